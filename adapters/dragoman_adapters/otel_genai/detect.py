"""Recognises the format's documents."""

from dragoman import Match, Sample

from ..traces.spans import is_export

_OWN_TYPES = frozenset(
    "tool_call tool_call_response server_tool_call server_tool_call_response blob uri".split()
)


def judge_messages(sample: Sample) -> Match | None:
    if "parts" not in sample.keys:
        return None
    parts = sample.inner("parts")
    types = parts.values("type")
    if types & _OWN_TYPES or (types and not parts.keys.isdisjoint(("content", "modality"))):
        return Match(Match.MARKED, "messages with the GenAI convention's parts")
    return None


def judge_spans(sample: Sample) -> Match | None:
    if is_export(sample):
        return Match(Match.MARKED, "OpenTelemetry spans, or a span's attributes")
    return None
