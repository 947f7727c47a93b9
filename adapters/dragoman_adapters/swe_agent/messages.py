"""The messages of both agents. A command that the model wrote in its text becomes a call."""

import re
from datetime import datetime
from itertools import count
from typing import Any

import attrs

from dragoman import HumanMessage, Message, Part, SystemMessage, Text, ToolCall, ToolMessage
from dragoman.toolkit import Fields, dig, leftovers_of, text_of

from ..common import issuer_of
from ..common.agent_logs import (
    Log,
    RecordTypes,
    Thread,
    describe_reply,
    read_chat_message,
    take_time,
)
from ..openai_responses import read_items

# How mini-swe-agent's configurations have a model write its command.
_COMMAND = re.compile(
    r"(?s)```(?:mswea_bash_command|bash)\s*\n(.*?)\n```"
    r"|<mswea_bash_command>(.*?)</mswea_bash_command>"
)
# Version 1 of mini-swe-agent marks the user's own words only by how they start.
_FROM_THE_USER = ("Interrupted by user", "The user added a new task")


class Messages:
    def __init__(self, log: Log, is_mini: bool) -> None:
        self._log, self._is_mini = log, is_mini
        self._main_agent: str | None = None
        self._numbers = count(1)
        self._waiting: dict[Thread, list[ToolCall]] = {}
        """The commands from text whose output is still to come, as a `user` message."""

    def read(self, history: list[Any]) -> None:
        types: RecordTypes = {
            "assistant": self._assistant,
            "response": self._assistant,
            "user": self._user,
            "exit": _exit,
            "demo": _demo,
            **dict.fromkeys(["system", "developer", "tool", "function_call_output"], _as_it_is),
        }
        self._log.read(history, types, type_of=_type, thread_of=self._thread_of)

    def _thread_of(self, record: dict[str, Any]) -> Thread:
        if type(agent := record.get("agent")) is not str or record.get("is_demo"):
            return self._log.main
        self._main_agent = self._main_agent or agent
        if agent == self._main_agent:
            return self._log.main
        thread = self._log.sub_agent(agent)
        thread.describe(agent=agent)
        return thread

    def _assistant(self, record: Fields, thread: Thread) -> None:
        extra, time = _extra(record)
        action, thought = record.take("action", str), record.take("thought", str)
        commands = [each.need("command", str) for each in extra.each("actions")]
        cost, response = extra.take("cost", float), extra.take("response", dict)
        is_response, turns = record.data.get("object") == "response", list[Message]()
        if is_response:
            issuer = issuer_of(record.data.get("model"), "openai")
            turns += read_items(record.each("output"), issuer, one_turn=True)
        else:
            turns.append(_message(record, thread))
        parts = [part for turn in turns for part in turn.parts]
        self._waiting[thread] = []
        if not any(type(part) is ToolCall for part in parts):
            if self._is_mini:
                commands, thought = _written(text_of(parts), commands, "actions" in extra.data)
            elif action and action.strip():
                commands = [action.strip()]
            if commands:
                parts = self._with_calls(parts, thought, commands, thread)
        reply = thread.reply(None, time)
        reply.parts, reply.aside = parts, extra.rest()
        describe_reply(reply, record if is_response else Fields(response or {}, extra, "response"))
        reply.aside |= record.rest() if is_response else _left(turns[0], thread)
        if cost is not None and (reply.usage is None or reply.usage.cost is None):
            reply.add_cost(cost)

    def _with_calls(
        self, parts: list[Part], thought: str | None, commands: list[str], thread: Thread
    ) -> list[Part]:
        """The thought takes the place of the text, so that each command is there once."""
        if thought is not None:
            parts = [part for part in parts if type(part) is not Text]
            parts += [Text(thought.strip())] if thought.strip() else []
        self._waiting[thread] = [
            ToolCall("bash", id=f"call_{next(self._numbers)}", arguments={"command": command})
            for command in commands
        ]
        return [*parts, *self._waiting[thread]]

    def _user(self, record: Fields, thread: Thread) -> None:
        extra, time = _extra(record)
        interrupt = extra.take("interrupt_type", str) or ""
        message = _message(record, thread, extra)
        is_typed = interrupt.startswith("User") or message.text.startswith(_FROM_THE_USER)
        if self._waiting.get(thread) and not (interrupt or is_typed):
            id = self._waiting[thread].pop(0).id
            thread.add(
                ToolMessage(message.parts, tool_call_id=id, time=time, extras=message.extras)
            )
        elif is_typed or not any(type(turn) is HumanMessage for turn in thread.turns):
            thread.add(attrs.evolve(message, time=time))
        else:  # The agent's own complaint, as about a reply without a command.
            thread.add(SystemMessage(message.parts, time=time, extras=message.extras))


def _type(record: dict[str, Any]) -> object:
    if record.get("is_demo"):
        return "demo"
    return record.get("role") or record.get("object") or record.get("type")


def _written(text: str, commands: list[str], is_recorded: bool) -> tuple[list[str], str | None]:
    """The commands that ran, and the text without them. Version 1 ran one, or else none."""
    found = {match[0]: (match[1] or match[2] or "").strip() for match in _COMMAND.finditer(text)}
    if not is_recorded and len(found) == 1:
        commands = list(found.values())
    for block, command in found.items():
        if command in commands:
            text = text.replace(block, "")
    return commands, text


def _extra(record: Fields) -> tuple[Fields, datetime | None]:
    record.ignore("agent", "message_type", "is_demo", "object")
    extra = Fields(record.take("extra", dict) or {}, record, "extra")
    extra.ignore("raw_output")
    return extra, take_time(extra) or take_time(record)


def _message(record: Fields, thread: Thread, extra: Fields | None = None) -> Message:
    """The message in either of OpenAI's APIs. What is left of `extra` goes to its extras."""
    if ids := record.take("tool_call_ids", list):
        record.leave("tool_call_id", ids[0])
    if extra and (rest := extra.rest()):
        record.leave("extra", rest)
    if kind := record.data.get("type"):
        record.leave("type", kind)
        return read_items([Fields(record.rest(), record)])[0]
    return read_chat_message(record, thread.model)


def _left(message: Message, thread: Thread) -> dict[str, Any]:
    return dict(leftovers_of(message, thread.context.format, aside=True))


def _as_it_is(record: Fields, thread: Thread) -> None:
    extra, time = _extra(record)
    thread.add(attrs.evolve(_message(record, thread, extra), time=time))


def _demo(record: Fields, thread: Thread) -> None:
    """An example in the prompt. Its calls were never made in this run."""
    _, time = _extra(record)
    action, message = record.take("action", str), _message(record, thread)
    calls = [action] if action and any(type(part) is ToolCall for part in message.parts) else []
    thread.system("\n".join([message.text, *calls]).strip(), time)


def _exit(record: Fields, thread: Thread) -> None:
    status, submission = (dig(record.data, "extra", key) for key in ("exit_status", "submission"))
    thread.describe(exit_status=status, submission=submission)
    if error := dig(record.data, "extra", "exception_str"):
        thread.note("problem", "stream-error", "the run ended in an error", error)
