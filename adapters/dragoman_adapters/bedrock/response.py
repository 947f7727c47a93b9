"""A response, which holds one turn, both ways."""

from typing import Any

from dragoman import AIMessage, Conversation, Part, Reasoning, Usage, WriteContext
from dragoman.toolkit import Fields, leftovers_of, merge_objects

from ..common import refuse_history
from ..common.block_turns import Block
from ..common.block_turns.caching import AFTER, BEFORE
from ..common.block_turns.replies import input_counts, is_empty, stop_reason
from .blocks import read_block, write_block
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
INPUT_COUNTS = ("inputTokens", "cacheReadInputTokens", "cacheWriteInputTokens")
_NO_USAGE = Usage()


def read_response(response: Fields, issuer: str = UNNAMED) -> AIMessage:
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
    aside = merge_objects(response.rest(), message.rest())
    if finish_reason in ("other", "error"):
        aside["stopReason"] = reason
    return AIMessage(parts, usage=usage, finish_reason=finish_reason, extras=message.extras(aside))


def _usage(usage: Fields) -> Usage | None:
    usage.ignore("totalTokens")
    fresh, cached, stored = (usage.take(key, int) for key in INPUT_COUNTS)
    written = usage.take("outputTokens", int)
    if fresh is None and written is None:
        return None
    asked = None if fresh is None else fresh + (cached or 0) + (stored or 0)
    return Usage(asked, output_tokens=written, cached_tokens=cached, cache_write_tokens=stored)


def write_response(conversation: Conversation, context: WriteContext) -> Block:
    (turn,) = conversation.messages
    assert isinstance(turn, AIMessage)
    content = [block for part in turn.parts if (block := reply_block(part, context))]
    output = {"message": {"role": "assistant", "content": content}}
    return {"output": output, "stopReason": reason_of(turn, context), **counts_of(turn, context)}


def reply_block(part: Part, context: WriteContext) -> Block | None:
    """Unlike a request for Claude, a reply may hold reasoning that isn't signed."""
    if is_empty(part):
        return None
    if isinstance(part, Reasoning) and not part.signature:
        return context.restore(part, {"reasoningContent": {"reasoningText": {"text": part.text}}})
    block = write_block(part, context)
    return block and {key: value for key, value in block.items() if key not in (BEFORE, AFTER)}


def reason_of(turn: AIMessage, context: WriteContext) -> str | None:
    return stop_reason(turn, "stopReason", FINISH_REASONS, context)


def counts_of(turn: AIMessage, context: WriteContext) -> Block:
    """Clients need the counts and the latency, so what the source didn't give is 0."""
    context.take(turn, "usage", f"{context.format}.metrics")
    usage = turn.usage or _NO_USAGE
    counts = input_counts(usage, INPUT_COUNTS, context) | {"outputTokens": usage.output_tokens or 0}
    metrics = leftovers_of(turn, context.format, aside=True).get("metrics") or {"latencyMs": 0}
    return {"usage": counts | {"totalTokens": sum(counts.values())}, "metrics": metrics}
