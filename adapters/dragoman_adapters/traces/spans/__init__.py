"""Reads OpenTelemetry spans as observations, for the adapters `otel-genai` and `openinference`.

One export, and even one run, may hold both conventions, so either adapter reads both.

    export                  any form of export, as a list of `Span`
    backends                the spans of Jaeger, Zipkin and Phoenix, in the usual spelling
    observations            each `Span` as an `Observation`
    genai, openinference    the attributes of each convention
    vercel                  those of the Vercel AI SDK
    bodies                  the raw request and response, where they hold more than the attributes
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import dragoman
from dragoman import Match, Sample
from dragoman.toolkit import Document, Lazy

from .. import CODES
from .detect import EXPORT_KEYS, INFERENCE_KEYS, has_attribute, is_export, is_piece

if TYPE_CHECKING:
    from .calls import FINISH_REASONS, take_first
    from .documents import read_spans
    from .genai import INPUT, OUTPUT, SYSTEM, TOOLS
    from .genai_messages import MEDIA, MESSAGE_KEYS, PART_KEYS, RESPONSE, MessageReader
    from .output_tools import declared_output_tools
    from .settings import read_settings, write_settings
    from .usage import read_exact_usage, write_usage

__all__ = [
    "FINISH_REASONS",
    "INFERENCE_KEYS",
    "INPUT",
    "MEDIA",
    "MESSAGE_KEYS",
    "OUTPUT",
    "PART_KEYS",
    "RESPONSE",
    "SYSTEM",
    "TOOLS",
    "MessageReader",
    "SpanAdapter",
    "declared_output_tools",
    "has_attribute",
    "is_export",
    "read_exact_usage",
    "read_settings",
    "read_spans",
    "span_documents",
    "take_first",
    "write_settings",
    "write_usage",
]

own = Lazy(__name__)
_read_spans = own("documents.read_spans")
__getattr__ = own.names(
    "calls", "genai", "genai_messages", "output_tools", "documents", "settings", "usage"
)


class SpanAdapter(dragoman.Adapter):
    """The base class of the adapters that read span exports."""

    packages: tuple[str, ...] = ("opentelemetry",)
    codes = CODES

    unpack = own("objects.unpack")


def span_documents(
    match: Callable[[Sample], Match | None], read: Any = _read_spans
) -> tuple[Document, ...]:
    """The kinds of export. `match` says how well one fits the adapter's convention."""
    return (
        Document("spans as JSON text", read, match=match),
        Document("span export", read, keys=EXPORT_KEYS, match=match, lines=is_piece),
    )
