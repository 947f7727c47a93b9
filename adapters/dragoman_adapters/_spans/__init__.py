"""Span exports, for the adapters `otel-genai` and `openinference`.

One export, and even one run, may hold both conventions, so either adapter reads both. The way
from an export to its conversations:

    container            any form of export to a list of `Span`
    genai, inference     one span's attributes to a `Call` of a model or a `ToolRun`
    absent               values that a span leaves out, to empty ones or missing ones
    selection            each call once, with the agent and the session that it belongs to
    linking              calls to chains, one a run, by `link_rules` on their `histories`
    tools                tool spans to the calls that they ran
    answers              calls that are structured output, to the model's answer
    assembly             a chain to a conversation
"""

from collections.abc import Iterator
from typing import Any

import dragoman
from dragoman import Conversation, ReadContext

from .assembly import conversations
from .container import is_piece, read_export
from .objects import unpack


class SpanAdapter(dragoman.Adapter):
    packages: tuple[str, ...] = ("opentelemetry",)
    codes = {
        "spans-skipped": ("detail", "Spans that are no call of a model or a tool weren't read."),
        "span-ambiguous": ("problem", "The export doesn't show which call or run a span is of."),
        "call-retried": ("detail", "A model call failed, and the run went on."),
        "instructions-changed": ("content", "System text changed in mid-run; the last is kept."),
    }

    def is_fragment(self, record: dict[str, Any]) -> bool:
        return is_piece(record)

    def unpack(self, value: Any) -> Any:
        return unpack(value)

    def read(self, data: Any, context: ReadContext) -> Iterator[Conversation]:
        spans, columns = read_export(data, context)
        return conversations(spans, columns, context)
