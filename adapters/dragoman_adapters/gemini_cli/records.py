"""Gemini CLI's messages. Their content is Gemini's parts, and a call holds its own result."""

import re
from collections.abc import Iterator
from datetime import datetime
from itertools import pairwise
from typing import Any

import attrs

from dragoman import Conversation, Part, ReadContext, Reasoning, Text, ToolCall, ToolMessage, Usage
from dragoman.toolkit import Fields, dig, tool_call

from ..common.agent_logs import (
    Injected,
    Log,
    RecordTypes,
    Thread,
    kept,
    take_time,
    token_usage,
)
from ..gemini import is_result, read_block, read_result
from .history import histories

_INJECTED = Injected(
    tags=("session_context", "state_snapshot", "hook_context", "loaded_context"),
    openings=("This is the Gemini CLI. We are setting up", "System: Please continue."),
)
_SLASH_COMMAND = re.compile(r"/[a-z][\w:-]*(\s|$)")
_FILES = "--- Content from referenced files ---"
# What the CLI puts in the model's mouth after injected context and after a summary.
_STAND_INS = ("Got it. Thanks for the context!", "Got it. Thanks for the additional context!")
_FOR_THE_SCREEN = ("displayName", "description", "resultDisplay", "renderOutputAsMarkdown")


def read(data: Any, context: ReadContext) -> Iterator[Conversation]:
    log, messages = Log(context), _Messages()
    for history in histories(data if type(data) is list else [data]):
        session = history.header.get("sessionId")
        is_sub_agent = history.header.get("kind") == "subagent"
        thread = log.sub_agent(history) if is_sub_agent else log.new_session()
        thread.describe(session_id=session, title=history.header.get("summary"))
        if is_sub_agent and (call := messages.call_of_agent.get(str(session))):
            name = (call.arguments or {}).get("agent_name") or call.name
            thread.describe(agent=name, parent_call_id=call.id)
        thread.abandon(history.rewound)
        messages.answered.clear()
        records = list(history.messages.values())
        messages.prompts = {id(a) for a, b in pairwise(records) if dig(b, "type") == "gemini"}
        log.read_into(thread, records, messages.types)
    return log.conversations()


class _Messages:
    """Newer versions log a result twice: in its call, and as the next `user` message."""

    def __init__(self) -> None:
        self.answered: set[str | None] = set()
        self.prompts: set[int] = set()
        """The records that the model replied to, by `id()`. "/tmp is full" is then no command."""
        self.call_of_agent: dict[str, ToolCall] = {}
        self.types: RecordTypes = {
            "user": self._user,
            "gemini": self._gemini,
            "error": _error,
            **dict.fromkeys(["info", "warning"]),
        }

    def _user(self, record: Fields, thread: Thread) -> None:
        record.ignore("id", "displayContent")
        time, (parts, results) = take_time(record), _content(record, "content")
        for result in results:
            if result.tool_call_id not in self.answered:
                thread.add(attrs.evolve(result, time=time))
        texts = [part.text.lstrip() if type(part) is Text else "" for part in parts]
        end = next((at for at, text in enumerate(texts) if text.startswith(_FILES)), len(parts))
        if texts and _SLASH_COMMAND.match(texts[0]) and id(record.data) not in self.prompts:
            return thread.system(parts, time, record)
        # Only the user's turn can hold a referenced image.
        media = [part for part in parts[end:] if type(part) is not Text]
        thread.user(parts[:end] + media, time, record, _INJECTED)
        thread.system([part for part in parts[end:] if type(part) is Text], time)

    def _gemini(self, record: Fields, thread: Thread) -> None:
        time, (parts, _) = take_time(record), _content(record, "content")
        usage, thoughts = _usage(record.child("tokens")), record.each("thoughts")
        calls = [self._call(call, time) for call in record.each("toolCalls")]
        if not (calls or usage) and any(parts == [Text(text)] for text in _STAND_INS):
            return thread.system(parts, time, record)
        if not any(type(part) is Reasoning for part in parts):
            parts[:0] = map(_thought, thoughts)
        in_content = {part.id for part in parts if type(part) is ToolCall}
        model, reply = record.take("model", str), thread.reply(record.take("id", str), time)
        reply.parts += parts + [call for call, _ in calls if call.id not in in_content]
        reply.model, reply.usage = model, usage
        reply.keep(record)
        for _, result in calls:
            if result:
                self.answered.add(result.tool_call_id)
                thread.add(result)

    def _call(self, record: Fields, time: datetime | None) -> tuple[ToolCall, ToolMessage | None]:
        record.ignore(*_FOR_THE_SCREEN)
        name, id = record.need("name", str), record.take("id", str)
        failed = record.take("status", str) in ("error", "cancelled")
        time, agent = take_time(record) or time, record.take("agentId", str)
        parts, results = _content(record, "result")
        call = tool_call(name, id, record.take("args", object), extras=kept(record))
        if agent:
            self.call_of_agent[agent] = call
        if not (parts or results):
            return call, None
        # Some versions store the results of all parallel calls in each of them.
        own = [result for result in results if result.tool_call_id == id] or results
        return call, ToolMessage(
            [part for result in own for part in result.parts] + parts,
            tool_call_id=id,
            name=name,
            is_error=failed or any(result.is_error for result in own),
            time=time,
            extras=own[0].extras if own else {},
        )


def _error(record: Fields, thread: Thread) -> None:
    thread.note(
        "problem", "stream-error", "Gemini CLI reported an error", record.data.get("content")
    )


def _content(owner: Fields, key: str) -> tuple[list[Part], list[ToolMessage]]:
    """The parts and results in a string, a part, or a list of either."""
    content = owner.take(key, object) or []
    blocks = [
        Fields({"text": item} if type(item) is str else item, owner, key, index)
        for index, item in enumerate(content if type(content) is list else [content])
    ]
    parts = [read_block(block) for block in blocks if not is_result(block.data)]
    return parts, [read_result(block) for block in blocks if is_result(block.data)]


def _thought(thought: Fields) -> Reasoning:
    thought.ignore("timestamp")
    subject, text = thought.take("subject", str), thought.take("description", str) or ""
    return Reasoning(f"**{subject}**\n{text}" if subject else text, extras=kept(thought))


def _usage(tokens: Fields) -> Usage | None:
    tokens.ignore("total")
    asked, answered = tokens.take("input", int), tokens.take("output", int)
    thoughts, tool = tokens.take("thoughts", int), tokens.take("tool", int)
    return token_usage(
        None if asked is None else asked + (tool or 0),
        None if answered is None else answered + (thoughts or 0),
        cached=tokens.take("cached", int),
        reasoning=thoughts,
    )
