"""Haystack's `ChatMessage`, and what its agents and chat generators return and stream."""

from collections.abc import Iterator
from typing import Any

import dragoman
from dragoman import Conversation, Match, Message, Part, ReadContext, Sample, WriteContext
from dragoman.toolkit import require, steps

from .read import ROLES, read_agent_output, read_messages, read_replies
from .stream import read_stream
from .write import takes_media, write_messages

__all__ = ["Haystack"]

_KEYS = frozenset({"role", "content", "name", "meta"})


class Haystack(dragoman.Adapter):
    name = "haystack"
    description = "Haystack's chat messages, agent outputs and streams"
    shapes: tuple[str, ...] = ("messages",)
    holds: frozenset[str] = frozenset(
        {"system", "names", "tool-calls", "call-ids", "tool-errors", "reasoning"}
        | {"images", "audio", "video", "documents", "filenames", "usage", "model", "finish-reason"}
    )
    packages: tuple[str, ...] = ("haystack",)
    steps: tuple[Any, ...] = (
        steps.known_roles(),
        steps.pair_results(),
        steps.call_ids(),  # Its generators refuse a call without one.
    )

    def detect(self, sample: Sample) -> Match | None:
        if "start" in sample.keys and any(map(_is_chunk, sample.items)):
            return Match(Match.MARKED, "streaming chunks")
        if "replies" in sample.top:
            return _judge(sample.inner("replies"))
        return _judge(sample.history("messages"))

    def is_fragment(self, record: dict[str, Any]) -> bool:
        return _is_chunk(record) or type(record.get("_content")) is list

    def unpack(self, value: Any) -> Any:
        if hasattr(value, "_content") and hasattr(value, "to_dict"):
            return value.to_dict()
        if type(value).__name__ == "State":
            return value.data
        return NotImplemented

    def read(self, data: Any, context: ReadContext) -> Iterator[Conversation]:
        items = context.each(data)
        first = items[0].data
        is_envelope = type(data) is dict and not (first.get("role") or first.get("_role"))
        if any(_is_chunk(item.data) for item in items):
            yield read_stream(items, context)
        elif is_envelope and first.get("replies") is not None:
            yield read_replies(items[0])
        elif is_envelope:
            yield read_agent_output(items[0])
        else:
            yield Conversation(read_messages(items))

    def write(self, conversation: Conversation, context: WriteContext) -> Any:
        return write_messages(conversation.messages, context)

    def build(self, data: Any, context: WriteContext) -> Any:
        message = require("haystack.dataclasses", "haystack-ai").ChatMessage
        return [message.from_dict(item) for item in data]

    def accepts(self, part: Part, message: Message, context: WriteContext) -> bool:
        if isinstance(part, dragoman.Media):
            return takes_media(part, message, context)
        return super().accepts(part, message, context)


def _is_chunk(data: dict[str, Any]) -> bool:
    has_fields = type(data.get("start")) is bool and type(data.get("content")) is str
    return has_fields and data.get("role") is None and type(data.get("meta")) is dict


def _judge(history: Sample) -> Match | None:
    keys = history.keys
    if "_content" in keys and "_role" in keys:
        has_parts = any(type(item.get("_content")) is list for item in history.items)
        return Match(Match.MARKED, "its dataclass's fields") if has_parts else None
    if "role" not in keys or "content" not in keys:
        return None
    if "haystack" in history.packages:
        return Match(Match.CERTAIN, "its message class")
    content = history.inner("content")
    if "tool_call_result" in content.keys or "tool_name" in content.inner("tool_call").keys:
        return Match(Match.MARKED, "tool_call or tool_call_result parts")
    if "meta" in keys and content.keys and "type" not in content.keys and keys <= _KEYS:
        return Match(Match.MARKED, "meta beside a list of untagged parts")
    is_old = all(item.keys() == _KEYS and type(item["content"]) is str for item in history.items)
    if is_old and history.values("role") <= ROLES and history.inner("meta").items:
        return Match(Match.LIKELY, "name and meta beside text, as saved before 2.9")
    return None


@dragoman.hookimpl
def dragoman_get_adapters() -> list[dragoman.Adapter]:
    return [Haystack()]
