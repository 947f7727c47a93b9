"""Microsoft Agent Framework's messages, responses, sessions and streamed updates."""

from collections.abc import Iterator
from typing import Any

import dragoman
from dragoman import Conversation, Match, ReadContext, Sample, WriteContext
from dragoman.toolkit import require, steps

from .read import read_messages, read_response, read_session
from .stream import UPDATES, read_stream
from .write import write_messages

__all__ = ["AgentFramework"]

_RESPONSES = ("agent_response", "chat_response")


class AgentFramework(dragoman.Adapter):
    name = "agent-framework"
    description = "Microsoft Agent Framework's messages, responses and sessions"
    shapes: tuple[str, ...] = ("messages",)
    holds: frozenset[str] = frozenset(
        {"system", "developer", "custom-roles", "names", "ids", "tool-calls", "call-ids"}
        | {"tool-errors", "reasoning", "refusals", "citations"}
        | {"images", "audio", "video", "documents", "filenames"}
    )
    packages: tuple[str, ...] = ("agent_framework",)
    steps: tuple[Any, ...] = (steps.pair_results(), steps.call_ids())

    def detect(self, sample: Sample) -> Match | None:
        if sample.top:
            kind = sample.data.get("type")
            if kind in _RESPONSES and "messages" in sample.top:
                return Match(Match.CERTAIN, "its response")
            if kind == "session" and {"session_id", "state"} <= sample.top:
                return Match(Match.CERTAIN, "its session")
        if "contents" not in sample.keys:
            return None
        types = sample.values("type")
        if not types.isdisjoint(UPDATES):
            return Match(Match.CERTAIN, "its streamed updates")
        if "role" in sample.keys and (
            "message" in types or "type" in sample.inner("contents").keys
        ):
            return Match(Match.MARKED, "messages with typed contents")
        return None

    def is_fragment(self, record: dict[str, Any]) -> bool:
        return record.get("type") in UPDATES

    def unpack(self, value: Any) -> Any:
        return value.to_dict() if hasattr(value, "to_dict") else NotImplemented

    def read(self, data: Any, context: ReadContext) -> Iterator[Conversation]:
        items = context.each(data)
        kind = items[0].data.get("type")
        if kind in UPDATES:
            yield read_stream(items, context)
        elif kind in _RESPONSES:
            yield from map(read_response, items)
        elif kind == "session":
            for item in items:
                yield from read_session(item)
        else:
            yield Conversation(read_messages(items))

    def write(self, conversation: Conversation, context: WriteContext) -> Any:
        return write_messages(conversation.messages, context)

    def build(self, data: Any, context: WriteContext) -> Any:
        message = require("agent_framework", "agent-framework-core").Message
        return [message.from_dict(item) for item in data]


@dragoman.hookimpl
def dragoman_get_adapters() -> list[dragoman.Adapter]:
    return [AgentFramework()]
