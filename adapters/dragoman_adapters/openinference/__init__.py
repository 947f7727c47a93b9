"""Span exports in the OpenInference convention."""

from collections.abc import Sequence

import dragoman
from dragoman import Match, Sample
from dragoman.toolkit import Document

from ..traces.spans import INFERENCE_KEYS, SpanAdapter, has_attribute, is_export, span_documents

__all__ = ["OpenInference"]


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
