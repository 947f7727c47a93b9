"""The AI SDK's (npm: `ai`) model messages, UI messages, results and streams."""

from collections.abc import Sequence

import dragoman
from dragoman.toolkit import Document, Lazy

from . import detect

__all__ = ["VercelAI"]

own = Lazy(__name__)


class VercelAI(dragoman.Adapter):
    name = "vercel-ai"
    description = "Vercel AI SDK's model messages, UI messages, results and streams"
    documents: Sequence[Document] = (
        Document(
            "stream", decoder=own("stream.ChunkDecoder"), keys=["type"], when=detect.is_stream
        ),
        Document(
            "result",
            own("stream.read_result"),
            keys=["steps"],
            when=lambda sample: sample.top and "role" not in sample.top,
            match=detect.judge_result,
        ),
        # One chunk is no stream, but as a line of a file it joins the chunks around it.
        Document(
            "history",
            own("documents.read_history"),
            keys=["role", "prompt", "type"],
            under="messages",
            match=detect.judge_history,
            lines=detect.is_chunk,
        ),
    )
    shapes: tuple[str, ...] = ("messages", "request", "ui", "stream")
    holds: frozenset[str] = frozenset(
        {"system", "tool-calls", "call-ids", "tool-errors", "reasoning", "signatures"}
        | {"images", "audio", "video", "documents", "filenames", "settings"}
    )
    packages: tuple[str, ...] = ("pydantic_ai",)  # It has classes for UI messages and their chunks.

    steps = own("rules.STEPS")
    accepts = own("rules.accepts")
    issuer = own("rules.issuer")
    write = own("documents.write")
    encoder = own("encoder.ChunkEncoder")
    unpack = own("objects.unpack")


@dragoman.hookimpl
def dragoman_get_adapters() -> list[dragoman.Adapter]:
    return [VercelAI()]
