"""The events of V0: actions, and the observations that they cause."""

from typing import Any

from dragoman import Part, Text, ToolCall, ToolMessage
from dragoman.toolkit import Fields, dig, media_from_url, to_text, tool_call

from ..common.agent_logs import (
    Log,
    RecordTypes,
    Reply,
    Thread,
    describe_reply,
    kept,
    read_chat_message,
    take_time,
)
from ..openai_chat import read_tool

_ENVELOPE = (
    "id source message action observation cause timeout tool_call_metadata llm_metrics".split()
)
_ACTIONS = (
    "read write edit run run_ipython browse browse_interactive call_tool_mcp think finish reject "
    "task_tracking push send_pr condensation_request"
)
_OBSERVATIONS = (
    "read write edit run run_ipython browse mcp think error success user_rejected download "
    "task_tracking condense loop_detection chat message null"
)
_CONTROLS = "null start pause resume stop change_agent_state recall loop_recovery"
_RECALLED = ("repo_instructions", "additional_agent_instructions", "conversation_instructions")


class V0:
    """A delegate's events are inline, between the action that starts it and its result."""

    def __init__(self, log: Log) -> None:
        self._log = log
        self._agents = [log.main]
        self._calls: dict[object, ToolCall] = {}

    def read(self, events: list[Any]) -> None:
        types: RecordTypes = {
            "action system": _system,
            "action message": self._message,
            "action condensation": _summary,
            "action delegate": self._delegate,
            "observation delegate": self._delegate_ended,
            "observation recall": _recall,
            "observation agent_state_changed": None,
            **{f"action {name}": self._action for name in _ACTIONS.split()},
            **{f"observation {name}": self._observation for name in _OBSERVATIONS.split()},
            **{f"action {name}": None for name in _CONTROLS.split()},
        }
        self._log.read(events, types, type_of=_type, thread_of=lambda _: self._agents[-1])

    def _charge(self, event: Fields, reply: Reply) -> None:
        """Delegates add to their parent's total."""
        self._agents[0].charge(dig(event.data, "llm_metrics", "accumulated_cost"), reply)

    def _message(self, event: Fields, thread: Thread) -> None:
        arguments, time = _arguments(event), take_time(event)
        arguments.ignore("wait_for_response")
        parts: list[Part] = [Text(arguments.need("content", str))]
        urls = arguments.take("image_urls", list) or ()
        parts += [media_from_url(to_text(url), "image") for url in urls]
        if (source := event.data.get("source")) != "agent":
            return (thread.user if source == "user" else thread.system)(parts, time, event)
        reply = thread.reply(None, time)
        reply.parts = parts
        self._charge(event, reply)
        reply.keep(event)

    def _action(self, event: Fields, thread: Thread) -> None:
        id, name, time = event.take("id", int), event.need("action", str), take_time(event)
        arguments, about = dict(event.take("args", dict) or {}), _about_call(event)
        event.ignore(*_ENVELOPE)
        if about.data:
            response = about.one("model_response")
            choices, call_id = response.each("choices"), about.need("tool_call_id", str)
            parts = read_chat_message(choices[0].one("message")).parts if choices else ()
            calls = [part for part in parts if type(part) is ToolCall and part.id == call_id]
            call = (
                calls[0]
                if calls
                else tool_call(about.need("function_name", str), call_id, arguments)
            )
            reply = thread.reply(response.take("id", str), time)
            if not reply.parts:  # Each of a reply's actions repeats the whole response.
                reply.parts += [part for part in parts if type(part) is not ToolCall]
                describe_reply(reply, response)
        elif event.data.get("source") != "agent":
            # The user's own command or edit, which the model gets as context.
            return thread.system(to_text(arguments.get("command") or arguments), time, event)
        else:
            thought, reply = arguments.pop("thought", None), thread.reply(None, time)
            reply.parts += [Text(to_text(thought))] if thought else []
            call = tool_call(name, None if id is None else f"call_{id}", arguments)
        self._calls[id] = call
        reply.parts.append(call)
        self._charge(event, reply)
        reply.keep(event)

    def _observation(self, event: Fields, thread: Thread) -> None:
        cause, time = event.take("cause", int), take_time(event)
        call = None if cause is None else self._calls.get(cause)
        kind, about = event.need("observation", str), _about_call(event)
        id = about.take("tool_call_id", str) or (call.id if call else None)
        event.ignore(*_ENVELOPE, "success")
        extras, content = event.child("extras"), event.take("content", str)
        # Where an edit has both, `content` is a diff for the screen.
        text = extras.take("formatted_output_and_error", str) or content or ""
        if id is None or (kind == "null" and not about.data):
            return thread.system(text, time, event)
        name, failed = about.take("function_name", str), kind in ("error", "user_rejected")
        thread.add(
            ToolMessage(
                text, tool_call_id=id, name=name, is_error=failed, time=time, extras=kept(event)
            )
        )

    def _delegate(self, event: Fields, thread: Thread) -> None:
        self._action(event, thread)
        self._agents.append(agent := self._log.sub_agent(object()))
        call = self._calls.get(event.data.get("id"))
        agent.describe(agent=dig(event.data, "args", "agent"), parent_call_id=call and call.id)

    def _delegate_ended(self, event: Fields, thread: Thread) -> None:
        if len(self._agents) > 1:
            id = self._agents.pop().metadata.get("parent_call_id")
            event = Fields(event.data | {"tool_call_metadata": {"tool_call_id": id}}, event)
        self._observation(event, self._agents[-1])


def _type(event: dict[str, Any]) -> object:
    return next(
        (f"{key} {event[key]}" for key in ("action", "observation") if event.get(key)), None
    )


def _about_call(event: Fields) -> Fields:
    return Fields(event.take("tool_call_metadata", dict) or {}, event, "tool_call_metadata")


def _arguments(event: Fields) -> Fields:
    event.ignore(*_ENVELOPE)
    return event.child("args")


def _system(event: Fields, thread: Thread) -> None:
    arguments = _arguments(event)
    thread.describe(agent_version=arguments.take("openhands_version", str))
    thread.tools = [tool for each in arguments.each("tools") if (tool := read_tool(each))]
    thread.system(arguments.need("content", str), take_time(event), event)


def _summary(event: Fields, thread: Thread) -> None:
    thread.system(_arguments(event).take("summary", str) or "", take_time(event))


def _recall(event: Fields, thread: Thread) -> None:
    event.ignore(*_ENVELOPE, "content")
    extras = event.child("extras")
    thread.describe(cwd=extras.take("working_dir", str), git_branch=extras.take("repo_branch", str))
    extras.ignore("custom_secrets_descriptions")
    texts = [extras.take(key, str) for key in _RECALLED]
    texts += [each.take("content", str) for each in extras.each("microagent_knowledge")]
    thread.system([Text(text) for text in texts if text], take_time(event), event)
