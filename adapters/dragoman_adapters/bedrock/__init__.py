"""Amazon Bedrock's Converse API.

Adapters whose messages embed its blocks build on the names in `__all__`.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import dragoman
from dragoman.toolkit import Document, Lazy

from . import detect

if TYPE_CHECKING:
    from .blocks import (
        BLOCKS,
        USER_BLOCKS,
        is_block,
        is_result,
        read_block,
        read_result,
        write_block,
        write_result,
    )
    from .messages import History, TurnBlocks

__all__ = [
    "BLOCKS",
    "USER_BLOCKS",
    "Bedrock",
    "History",
    "TurnBlocks",
    "is_block",
    "is_result",
    "read_block",
    "read_result",
    "write_block",
    "write_result",
]

own = Lazy(__name__)
__getattr__ = own.names("blocks", "messages")


class Bedrock(dragoman.Adapter):
    name = "bedrock"
    description = "Amazon Bedrock's Converse API"
    documents: Sequence[Document] = (
        Document(
            "response",
            own("documents.read_output"),
            keys=["output"],
            when=lambda sample: sample.top and sample.top.isdisjoint(("messages", "role")),
            match=detect.judge_response,
        ),
        Document(
            "stream",
            own("documents.read_events"),
            decoder=own("stream.EventDecoder"),
            keys=[*detect.STREAM_KEYS, "metadata", "stream"],
            when=detect.is_stream,
            match=detect.judge_stream,
            lines=detect.is_event,
        ),
        Document(
            "history",
            own("documents.read_history"),
            keys=["messages", "role", "modelId"],
            match=detect.judge_history,
        ),
    )
    shapes: tuple[str, ...] = ("request", "messages", "response", "stream", "batch", "training")
    holds: frozenset[str] = frozenset(
        {"system", "tool-calls", "call-ids", "tool-errors", "tools", "signatures", "reasoning"}
        | {"images", "documents", "video", "audio", "filenames", "settings", "strict-tools"}
    )
    codes = {
        "document-needs-text": (
            "rule",
            "A turn has a document and no text. `repair` adds a stand-in.",
        ),
        "empty-error": ("rule", "A failed result has no content. `repair` adds a stand-in."),
        "too-much-media": (
            "rule",
            "A turn has over 20 images or 5 documents. `repair` drops the rest.",
        ),
        "tools-missing": (
            "rule",
            "There are calls but no tool definitions. `repair` makes stand-ins.",
        ),
        "not-base64": ("problem", "Inline data doesn't decode, and the SDK needs its bytes."),
    }
    packages: tuple[str, ...] = ("botocore",)
    generality = 40

    steps = own("rules.STEPS")
    accepts = own("rules.accepts")
    issuer = own("rules.issuer")
    write = own("documents.write")
    encoder = own("stream.EventEncoder")
    unpack = own("objects.unpack")
    build = own("objects.build")


@dragoman.hookimpl
def dragoman_get_adapters() -> list[dragoman.Adapter]:
    return [Bedrock()]
