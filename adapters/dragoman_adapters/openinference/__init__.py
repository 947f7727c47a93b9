"""Span exports in the OpenInference convention."""

import dragoman
from dragoman import Match, Sample

from ..traces import INFERENCE_KEYS, SpanAdapter, has_attribute, is_export

__all__ = ["OpenInference"]


class OpenInference(SpanAdapter):
    name = "openinference"
    description = "OpenTelemetry span exports in the OpenInference convention"

    def detect(self, sample: Sample) -> Match | None:
        if is_export(sample) and has_attribute(sample.data, INFERENCE_KEYS):
            return Match(Match.CERTAIN, "spans with OpenInference's attributes")
        return None


@dragoman.hookimpl
def dragoman_get_adapters() -> list[dragoman.Adapter]:
    return [OpenInference()]
