"""The AG-UI protocol's messages, run inputs and event streams."""

from collections.abc import Iterator
from typing import Any

import dragoman
from dragoman import Conversation, Match, Message, Part, ReadContext, Sample, WriteContext
from dragoman.toolkit import require, steps, unpack_model

from .read import ROLES, read_messages, read_request
from .stream import is_event, read_stream
from .write import write_messages, write_request

__all__ = ["AgUi"]

_PLAIN_KEYS = frozenset({"id", "role", "content", "name"})
_CAMEL_KEYS = frozenset({"toolCalls", "toolCallId", "encryptedValue", "subagentRunId"})
_SNAKE_KEYS = frozenset({"encrypted_value", "subagent_run_id", "activity_type"})
_CHAT_KEYS = _PLAIN_KEYS | {"tool_calls", "tool_call_id", "error", "metadata"}


class AgUi(dragoman.Adapter):
    name = "ag-ui"
    description = "The AG-UI protocol's messages, run inputs and event streams"
    shapes: tuple[str, ...] = ("messages", "request")
    holds: frozenset[str] = frozenset(
        {"system", "developer", "names", "ids", "tool-calls", "call-ids", "tool-errors"}
        | {"reasoning", "signatures", "images", "audio", "video", "documents"}
    )
    options: dict[str, Any] = {"thread_id": "", "run_id": ""}
    packages: tuple[str, ...] = ("ag_ui",)
    steps: tuple[Any, ...] = (steps.known_roles(), steps.pair_results(), steps.call_ids())

    def detect(self, sample: Sample) -> Match | None:
        if "type" in sample.keys and any(map(is_event, sample.items[:8])):
            return Match(Match.MARKED, "its event types")
        if "messages" in sample.top and (
            sample.top >= {"threadId", "runId"}
            or sample.top >= {"thread_id", "run_id", "forwarded_props"}
            or "ag_ui" in sample.packages
        ):
            return Match(Match.CERTAIN, "a run's input")
        history = sample.history("messages")
        if "id" not in history.keys or not (roles := history.values("role")):
            return None
        if "ag_ui" in history.packages:
            return Match(Match.CERTAIN, "its message classes")
        if "parts" in history.keys or not roles <= ROLES:
            return None
        if history.keys & (_CAMEL_KEYS | _SNAKE_KEYS) or roles & {"reasoning", "activity"}:
            return Match(Match.MARKED, "toolCalls, toolCallId or its own roles, beside ids")
        if not history.keys <= _CHAT_KEYS or not all(item.get("id") for item in history.items):
            return None
        blocks = history.inner("content")
        if "value" in blocks.inner("source").keys or "binary" in blocks.values("type"):
            return Match(Match.MARKED, "its media parts")
        if any(map(_is_python_dump, history.items)):
            return Match(Match.MARKED, "ids throughout, and turns as its Python classes dump them")
        if history.keys <= _PLAIN_KEYS and "tool" not in roles and blocks.keys <= {"type", "text"}:
            return Match(Match.PLAIN, "messages with an id and a role")
        return None

    def is_fragment(self, record: dict[str, Any]) -> bool:
        return is_event(record)

    def unpack(self, value: Any) -> Any:
        return unpack_model(value, by_alias=True)

    def read(self, data: Any, context: ReadContext) -> Iterator[Conversation]:
        items = context.each(data)
        if any(is_event(item.data) for item in items[:8]):
            yield from read_stream(items, context)
        elif type(data) is dict and data.get("role") is None:
            yield read_request(items[0])
        else:
            yield Conversation(read_messages(items))

    def write(self, conversation: Conversation, context: WriteContext) -> Any:
        messages = write_messages(conversation.messages, context)
        if context.shape == "messages":
            return messages
        return write_request(conversation, messages, context)

    def build(self, data: Any, context: WriteContext) -> Any:
        core = require("ag_ui.core", "ag-ui-protocol")
        if context.shape == "messages":
            return core.MessagesSnapshotEvent(messages=data).messages
        if not {"threadId", "thread_id"} & data.keys() or not {"runId", "run_id"} & data.keys():
            raise dragoman.OptionError("a RunAgentInput needs the options thread_id and run_id")
        return core.RunAgentInput.model_validate(data)

    def accepts(self, part: Part, message: Message, context: WriteContext) -> bool:
        if isinstance(part, dragoman.Media):
            has_source = (part.data, part.url, part.file_id) != (None, None, None)
            return has_source and message.role in ("user", "tool")
        if isinstance(part, dragoman.Reasoning | dragoman.ToolCall):
            return message.role == "assistant"
        return super().accepts(part, message, context)


def _is_python_dump(message: dict[str, Any]) -> bool:
    """Chat Completions gives a calling turn null content, and has no `error` on a result."""
    if message.get("role") == "tool":
        return type(message.get("error")) is str
    calls = message.get("tool_calls")
    first = calls[0] if type(calls) is list and calls else None
    return "content" not in message and type(first) is dict and type(first.get("function")) is dict


@dragoman.hookimpl
def dragoman_get_adapters() -> list[dragoman.Adapter]:
    return [AgUi()]
