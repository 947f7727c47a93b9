"""OpenTelemetry's GenAI convention: span exports, and the attributes that hold messages."""

from collections.abc import Iterator
from typing import Any

import dragoman
from dragoman import Conversation, Match, ReadContext, Sample, WriteContext
from dragoman.toolkit import steps

from ..traces import SpanAdapter, is_export
from .read import is_attributes, read_attributes, read_list
from .write import write_attributes, write_messages

__all__ = ["OtelGenAI"]

_OWN_TYPES = frozenset(
    "tool_call tool_call_response server_tool_call server_tool_call_response blob uri".split()
)


class OtelGenAI(SpanAdapter):
    name = "otel-genai"
    description = "OpenTelemetry GenAI span exports and message attributes"
    shapes: tuple[str, ...] = ("attributes", "messages")
    holds: frozenset[str] = frozenset(
        {"system", "developer", "custom-roles", "names", "tool-calls", "call-ids", "tools"}
        | {"server-tools", "reasoning", "images", "audio", "video", "documents", "finish-reason"}
        | {"ids", "usage", "model"}  # Only those of the reply that ends the conversation.
    )
    codes = {
        **SpanAdapter.codes,
        "answer-as-call": ("problem", "Structured output was read as a call of a tool."),
    }
    # A span records what happened, in any order, but its results find their calls by id.
    steps: tuple[Any, ...] = (steps.call_ids(),)

    def detect(self, sample: Sample) -> Match | None:
        if is_export(sample):
            return Match(Match.MARKED, "OpenTelemetry spans, or a span's attributes")
        if "parts" not in sample.keys or "role" not in sample.keys:
            return None
        parts = sample.inner("parts")
        types = parts.values("type")
        if types & _OWN_TYPES or (types and not parts.keys.isdisjoint(("content", "modality"))):
            return Match(Match.MARKED, "messages with the GenAI convention's parts")
        return None

    def read(self, data: Any, context: ReadContext) -> Iterator[Conversation]:
        first = data[0] if type(data) is list else data
        if type(first) is dict and first.get("role") is not None:
            yield read_list(context.each(data))
        elif is_attributes(data):
            yield read_attributes(context.each(data)[0])
        else:
            yield from super().read(data, context)

    def write(self, conversation: Conversation, context: WriteContext) -> Any:
        if context.shape == "messages":
            return write_messages(conversation.messages, context)
        return write_attributes(conversation, context)


@dragoman.hookimpl
def dragoman_get_adapters() -> list[dragoman.Adapter]:
    return [OtelGenAI()]
