"""Reads a response as the one turn that it holds."""

from typing import Any

from dragoman import AIMessage, Usage
from dragoman.toolkit import Fields, merged

from ..common import refuse_history
from .blocks import read_block
from .detect import UNNAMED

FINISH_REASONS: dict[str | None, Any] = {
    None: None,
    "end_turn": "stop",
    "stop_sequence": "stop",
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
    "tool_use": "tool_calls",
    "content_filtered": "content_filter",
    "guardrail_intervened": "content_filter",
    "malformed_model_output": "error",
    "malformed_tool_use": "error",
}
_CACHED = ("cacheReadInputTokens", "cacheWriteInputTokens")


def read_response(response: Fields, error: Any = None, issuer: str = UNNAMED) -> AIMessage:
    """`error` is what a stream reported in place of this response's end."""
    response.need("output", dict)
    refuse_history(response)
    message = response.child("output").one("message")
    message.ignore("role")
    message.need("content", list)
    blocks = message.each("content")
    for block in blocks:
        if block.data.get("type") == "text":  # Some models add it, and no request may.
            block.ignore("type")
    parts = [read_block(block, issuer) for block in blocks]
    message.refuse_strays()
    reason = response.take("stopReason", str)
    finish_reason = FINISH_REASONS.get(reason, "other")
    usage = _usage(response.child("usage"))
    aside = merged(response.rest(), message.rest())
    if finish_reason in ("other", "error"):
        aside["stopReason"] = reason
    turn = AIMessage(
        parts,
        usage=usage,
        finish_reason="error" if error else finish_reason,
        extras=message.extras(aside),
    )
    if error:
        note = response.context.note
        note("problem", "stream-error", "the service reported an error", error, at=turn)
    return turn


def _usage(usage: Fields) -> Usage | None:
    usage.ignore("totalTokens")
    fresh, written = usage.take("inputTokens", int), usage.take("outputTokens", int)
    if fresh is None:
        return None if written is None else Usage(output_tokens=written)
    cached = sum(count for key in _CACHED if type(count := usage.data.get(key)) is int)
    return Usage(fresh + cached, output_tokens=written)
