"""Anthropic's Messages API, also through Bedrock's InvokeModel and Vertex AI.

Adapters whose messages embed its blocks build on the names in `__all__`.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import dragoman
from dragoman.toolkit import Document, Lazy

from . import detect

if TYPE_CHECKING:
    from .blocks import is_block, is_result, read_block, read_result, write_block, write_result
    from .response import finish_reason_of, read_usage

__all__ = [
    "Anthropic",
    "finish_reason_of",
    "is_block",
    "is_result",
    "read_block",
    "read_result",
    "read_usage",
    "write_block",
    "write_result",
]

own = Lazy(__name__)
__getattr__ = own.names("blocks", "response")


class Anthropic(dragoman.Adapter):
    name = "anthropic"
    description = "Anthropic's Messages API"
    documents: Sequence[Document] = (
        Document(
            "line of a batch",
            own("documents.read_line"),
            keys=["params"],
            when=lambda sample: (
                sample.top == {"custom_id", "params"} and "messages" in sample.inner("params").top
            ),
        ),
        Document(
            "stream",
            decoder=own("stream.EventDecoder"),
            keys=["type"],
            when=detect.is_stream,
            match=detect.judge_stream,
            lines=detect.is_event,
        ),
        Document(
            "response",
            own("documents.read_responses"),
            keys=["stop_reason", "usage"],
            when=lambda sample: (
                "messages" not in sample.top and all(map(detect.is_response, sample.items))
            ),
            match=detect.judge_history,
        ),
        Document(
            "history",
            own("documents.read_history"),
            keys=["content"],
            under="messages",
            match=detect.judge_history,
        ),
    )
    shapes: tuple[str, ...] = ("request", "messages", "response", "stream", "batch")
    holds: frozenset[str] = frozenset(
        {"system", "tool-calls", "call-ids", "tool-errors", "tools", "signatures", "reasoning"}
        | {"images", "documents", "filenames", "settings", "strict-tools"}
    )
    codes = {
        "incomplete-dropped": (
            "content",
            "Blocks that the service marked as unfinished weren't read.",
        ),
        "server-tool-unpaired": (
            "rule",
            "A server tool lacks its call or its result. `repair` removes it.",
        ),
        "call-misplaced": ("rule", "A call precedes blocks of a provider's own tool; it is moved."),
        "trailing-space": ("rule", "A final assistant turn ends in white space; that is removed."),
    }
    packages: tuple[str, ...] = ("anthropic",)
    generality = 50

    steps = own("rules.STEPS")
    accepts = own("rules.accepts")
    issuer = own("rules.issuer")
    write = own("documents.write")
    encoder = own("stream.EventEncoder")
    unpack = own("objects.unpack")
    build = own("objects.build")


@dragoman.hookimpl
def dragoman_get_adapters() -> list[dragoman.Adapter]:
    return [Anthropic()]
