"""Strands Agents: Converse's messages, with a few keys of its own and in its envelopes."""

from collections.abc import Sequence
from typing import Any

import dragoman
from dragoman import Conversation, Match, Message, Part, WriteContext
from dragoman.toolkit import Document, Lazy, require

from ..bedrock import Bedrock
from . import detect

__all__ = ["Strands"]

own = Lazy(__name__)
_OF_REQUESTS = {"system", "tools", "strict-tools", "settings"}


class Strands(Bedrock):
    """It keeps Bedrock's rules, since that is where an agent sends its history by default."""

    name = "strands"
    description = "Strands Agents' messages, sessions, snapshots and results"
    documents: Sequence[Document] = (
        Document(
            "result",
            own("documents.read_result"),
            keys=["message", "results"],
            when=detect.is_result,
            match=Match.CERTAIN,
        ),
        Document(
            "snapshot",
            own("documents.read_snapshot"),
            keys=["data"],
            when=lambda sample: sample.top and detect.is_envelope(sample),
            match=detect.judge_snapshot,
        ),
        Document(
            "session",
            own("documents.read_rows"),
            keys=["message_id"],
            when=detect.is_envelope,
            match=detect.judge_rows,
            lines=lambda row: "redact_message" in row,
        ),
        Document(
            "stream",
            own("documents.read_stream"),
            decoder=own("stream.AgentDecoder"),
            keys=["init_event_loop"],
            when=detect.is_envelope,
            match=detect.judge_stream,
        ),
        Document(
            "history",
            own("documents.read_history"),
            keys=["content"],
            under="messages",
            match=detect.judge_history,
        ),
    )
    shapes: tuple[str, ...] = ("messages", "snapshot")
    holds: frozenset[str] = (Bedrock.holds - _OF_REQUESTS) | {"ids", "usage", "token-details"}
    packages: tuple[str, ...] = ("strands",)
    generality = 0

    write = own("documents.write")
    encoder = None
    unpack = own("objects.unpack")

    def build(self, data: Any, context: WriteContext) -> Any:
        if context.shape == "messages":
            return super().build(data, context)
        snapshot = require("strands.types._snapshot", "strands-agents").Snapshot
        built = {key: super(Strands, self).build(v, context) for key, v in data["data"].items()}
        return snapshot.from_dict(data | {"data": built})

    def issuer(self, conversation: Conversation) -> None:
        return None

    def accepts(self, part: Part, message: Message, context: WriteContext) -> bool:
        if isinstance(part, dragoman.Reasoning):
            return message.role == "assistant" and bool(part.text or part.signature)
        return bool(super().accepts(part, message, context))


@dragoman.hookimpl
def dragoman_get_adapters() -> list[dragoman.Adapter]:
    return [Strands()]
