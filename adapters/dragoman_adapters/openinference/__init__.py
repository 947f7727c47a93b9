"""Span exports in the OpenInference convention."""

from collections.abc import Sequence

import dragoman
from dragoman import Conversation, Match, Message, Part, ReadContext, Sample, WriteContext
from dragoman.toolkit import (
    Document,
    Fields,
    Lazy,
    class_names,
    derived,
    require,
    steps,
    unpack_model,
)

from ..traces.spans import INFERENCE_KEYS, SpanAdapter, has_attribute, is_export, span_documents

__all__ = [
    "Conversation",
    "Fields",
    "Lazy",
    "Message",
    "OpenInference",
    "Part",
    "ReadContext",
    "WriteContext",
    "class_names",
    "derived",
    "require",
    "steps",
    "unpack_model",
]


def _judge(sample: Sample) -> Match | None:
    if is_export(sample) and has_attribute(sample.data, INFERENCE_KEYS):
        return Match(Match.CERTAIN, "spans with OpenInference's attributes")
    return None


class OpenInference(SpanAdapter):
    name = "openinference"
    description = "OpenTelemetry span exports in the OpenInference convention"
    documents: Sequence[Document] = span_documents(_judge)


@dragoman.hookimpl
def dragoman_get_adapters() -> list[dragoman.Adapter]:
    return [OpenInference()]
