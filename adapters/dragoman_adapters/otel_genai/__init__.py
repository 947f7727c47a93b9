"""OpenTelemetry's GenAI convention: span exports, and the attributes that hold messages."""

from collections.abc import Sequence

import dragoman
from dragoman.toolkit import Document, Lazy

from ..traces.spans import SpanAdapter, span_documents
from . import detect

__all__ = ["OtelGenAI"]

own = Lazy(__name__)


class OtelGenAI(SpanAdapter):
    name = "otel-genai"
    description = "OpenTelemetry GenAI span exports and message attributes"
    documents: Sequence[Document] = (
        Document(
            "messages",
            own("documents.read_list"),
            keys=["role"],
            when=lambda sample: sample.items[0].get("role") is not None,
            match=detect.judge_messages,
        ),
        *span_documents(detect.judge_spans, own("documents.read_export")),
    )
    shapes: tuple[str, ...] = ("attributes", "messages")
    holds: frozenset[str] = frozenset(
        {"system", "developer", "custom-roles", "names", "tool-calls", "call-ids", "tools"}
        | {"server-tools", "reasoning", "images", "audio", "video", "documents", "finish-reason"}
        | {"strict-tools", "settings"}
        | {"ids", "usage", "token-details", "model"}  # Only those of the last reply.
    )
    codes = {
        **SpanAdapter.codes,
        "answer-as-call": ("problem", "Structured output was read as a call of a tool."),
    }

    steps = own("rules.STEPS")
    write = own("documents.write")


@dragoman.hookimpl
def dragoman_get_adapters() -> list[dragoman.Adapter]:
    return [OtelGenAI()]
