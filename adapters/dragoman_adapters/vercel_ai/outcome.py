"""What a step says of its model call: usage, finish reason, model and time."""

from typing import Any

from dragoman import Usage
from dragoman.toolkit import Fields, to_time, without_nulls

FINISH_REASONS = {
    "stop": "stop",
    "length": "length",
    "tool-calls": "tool_calls",
    "content-filter": "content_filter",
    "error": "error",
    "other": "other",
}


def read_outcome(step: Fields) -> dict[str, Any]:
    """The fields of the step's turn."""
    response = step.child("response")
    response.ignore("messages")
    if time := to_time(response.data.get("timestamp")):
        response.ignore("timestamp")
    known = {"usage": _read_usage(step.child("usage")), "model": response.take("modelId", str)}
    return without_nulls({**known, "time": time, "finish_reason": read_finish_reason(step)})


def read_finish_reason(chunk: Fields) -> str | None:
    given = chunk.data.get("finishReason")
    if type(given) is not str or given not in FINISH_REASONS:
        return None
    return FINISH_REASONS[chunk.need("finishReason", str)]


def _read_usage(usage: Fields) -> Usage | None:
    asked, answered = usage.take("inputTokens", int), usage.take("outputTokens", int)
    if asked is None and answered is None:
        return None
    inputs, outputs = usage.child("inputTokenDetails"), usage.child("outputTokenDetails")
    cached = _either(inputs.take("cacheReadTokens", int), usage.take("cachedInputTokens", int))
    thought = _either(outputs.take("reasoningTokens", int), usage.take("reasoningTokens", int))
    # Version 5 passes on each provider's own counts, which may leave a part out of its whole.
    excess = (usage.take("totalTokens", int) or 0) - (asked or 0) - (answered or 0)
    if cached and cached > (asked or 0):
        asked = (asked or 0) + cached
    if thought and (thought > (answered or 0) or thought == excess):
        answered = (answered or 0) + thought
    inputs.ignore("noCacheTokens")
    outputs.ignore("textTokens")
    return Usage(
        asked,
        output_tokens=answered,
        cached_tokens=cached,
        cache_write_tokens=inputs.take("cacheWriteTokens", int),
        reasoning_tokens=thought,
    )


def _either(count: int | None, older: int | None) -> int | None:
    return older if count is None else count
