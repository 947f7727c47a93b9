"""Pydantic AI's message histories, run results and event streams."""

from collections.abc import Sequence

import dragoman
from dragoman.toolkit import Document, Lazy

from . import detect

__all__ = ["PydanticAI"]

own = Lazy(__name__)


class PydanticAI(dragoman.Adapter):
    name = "pydantic-ai"
    description = "Pydantic AI's message histories, run results and event streams"
    documents: Sequence[Document] = (
        Document(
            "event stream",
            own("stream.read_stream"),
            decoder=own("stream.EventDecoder"),
            keys=["event_kind"],
            match=detect.judge_stream,
            lines=detect.is_event,
        ),
        Document(
            "history",
            own("documents.read_history"),
            keys=["kind", "parts"],
            under="messages",
            match=detect.judge_history,
            lines=detect.is_message,
        ),
    )
    shapes: tuple[str, ...] = ("messages",)
    holds: frozenset[str] = frozenset(
        {"system", "tool-calls", "call-ids", "tool-errors", "server-tools", "reasoning"}
        | {"signatures", "citations", "images", "audio", "video", "documents", "usage", "model"}
        | {"finish-reason", "token-details", "cost", "time"}
    )
    packages: tuple[str, ...] = ("pydantic_ai",)

    steps = own("rules.STEPS")
    accepts = own("rules.accepts")
    issuer = own("rules.issuer")
    write = own("documents.write")
    unpack = own("objects.unpack")
    build = own("objects.build")


@dragoman.hookimpl
def dragoman_get_adapters() -> list[dragoman.Adapter]:
    return [PydanticAI()]
