"""A turn's token counts, both ways."""

from typing import Any

from dragoman import AIMessage, Usage, WriteContext
from dragoman.toolkit import Fields

_CACHED = ("cacheReadInputTokens", "cacheWriteInputTokens")


def read_usage(metadata: Fields) -> Usage | None:
    """Some of its providers count cached tokens apart from the input, as the total then shows."""
    counts = metadata.data.get("usage")
    if type(counts) is not dict:
        return None
    read, written = counts.get("inputTokens"), counts.get("outputTokens")
    if type(read) is not int or type(written) is not int:
        return None
    usage = metadata.child("usage")
    usage.ignore("inputTokens", "outputTokens")
    cached = sum(count for key in _CACHED if type(count := counts.get(key)) is int)
    apart = cached if counts.get("totalTokens") == read + cached + written else 0
    is_summed = counts.get("totalTokens") == read + apart + written
    if is_summed:
        usage.ignore("totalTokens")
    hints = Fields({}, metadata).extras(cached_apart=apart or None, own_total=not is_summed)
    return Usage(read + apart, output_tokens=written, extras=hints)


def write_usage(
    message: AIMessage, usage: Usage, turn: dict[str, Any], context: WriteContext
) -> None:
    if usage.input_tokens is None or usage.output_tokens is None:
        context.omit(message, "usage")
        return
    hints = context.hints(usage)
    counts = {
        "inputTokens": usage.input_tokens - hints.get("cached_apart", 0),
        "outputTokens": usage.output_tokens,
    }
    if not hints.get("own_total"):
        counts["totalTokens"] = usage.input_tokens + usage.output_tokens
    metadata = turn.get("metadata") or {}
    turn["metadata"] = metadata | {"usage": (metadata.get("usage") or {}) | counts}
