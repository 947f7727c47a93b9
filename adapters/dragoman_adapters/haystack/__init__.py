"""Haystack's `ChatMessage`, and what its agents and chat generators return and stream."""

from collections.abc import Sequence

import dragoman
from dragoman.toolkit import Document, Lazy

from . import detect

__all__ = ["Haystack"]

own = Lazy(__name__)


class Haystack(dragoman.Adapter):
    name = "haystack"
    description = "Haystack's chat messages, agent outputs and streams"
    documents: Sequence[Document] = (
        Document(
            "stream",
            decoder=own("stream.ChunkDecoder"),
            keys=["start"],
            when=lambda sample: any(map(detect.is_chunk, sample.items)),
            lines=True,
        ),
        Document(
            "generator's output",
            own("documents.read_replies"),
            keys=["replies"],
            when=lambda sample: detect.is_envelope(sample.data),
            match=lambda sample: detect.judge(sample.inner("replies")),
        ),
        Document(
            "history",
            own("documents.read_history"),
            keys=["content", "_content"],
            under="messages",
            match=lambda sample: detect.judge(sample.history("messages")),
            lines=lambda record: type(record.get("_content")) is list,
        ),
    )
    shapes: tuple[str, ...] = ("messages",)
    holds: frozenset[str] = frozenset(
        {"system", "names", "tool-calls", "call-ids", "tool-errors", "reasoning"}
        | {"token-details", "cost", "images", "audio", "video", "documents", "filenames", "usage"}
        | {"model", "finish-reason"}
    )
    packages: tuple[str, ...] = ("haystack",)

    steps = own("rules.STEPS")
    accepts = own("rules.accepts")
    write = own("documents.write")
    unpack = own("objects.unpack")
    build = own("objects.build")


@dragoman.hookimpl
def dragoman_get_adapters() -> list[dragoman.Adapter]:
    return [Haystack()]
