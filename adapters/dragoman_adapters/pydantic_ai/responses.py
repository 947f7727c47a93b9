"""A `ModelResponse`, both ways."""

from collections.abc import Collection
from itertools import groupby
from typing import Any

from dragoman import (
    AIMessage,
    Part,
    Usage,
    WriteContext,
)
from dragoman.toolkit import Fields, first_value, hints_of, parse_if_text

from ..common import Counts, counted_apart, read_time, write_time
from ..common.cut_text import join_pieces
from .answers import is_output
from .blocks import Block, read_answer, read_parts, write_parts

# The key under which a response keeps the next request, if nothing is said in that.
NEXT = "next_request"
_FINISH_REASONS: dict[str, Any] = {
    "stop": "stop",
    "length": "length",
    "tool_call": "tool_calls",
    "content_filter": "content_filter",
    "error": "error",
}
_FINISH_WORDS = {reason: word for word, reason in _FINISH_REASONS.items()}
_THOUGHTS = ("thoughts_tokens", "reasoning_tokens")
_COUNTS = Counts(
    cached_tokens="cache_read_tokens",
    cache_write_tokens="cache_write_tokens",
    reasoning_tokens="output_reasoning_tokens details.reasoning_tokens details.thoughts_tokens",
)


def read_response(
    response: Fields, outputs: set[str], unused: Collection[Any], **hints: Any
) -> AIMessage:
    model = response.take("model_name", str)
    parts = _read_said(response, model, outputs, unused)
    reason = response.data.get("finish_reason")
    finish_reason = _FINISH_REASONS.get(reason) if type(reason) is str else None
    if finish_reason:
        response.ignore("finish_reason")
    usage = _read_usage(response.one("usage")) if response.data.get("usage") else None
    response.refuse_strays()
    time = read_time(response, "timestamp")
    extras = response.extras(**hints)
    return AIMessage(
        parts, model=model, usage=usage, finish_reason=finish_reason, time=time, extras=extras
    )


def _read_said(
    response: Fields, model: str | None, outputs: set[str], unused: Collection[Any]
) -> list[Part]:
    format = response.context.format
    said: list[Part] = []
    # Texts with different ids were separate messages of the provider's.
    for _, items in groupby(response.each("parts"), lambda item: item.data.get("id")):
        parts: list[Part] = []
        for item in items:
            if item.data.get("part_kind") != "tool-call" or not is_output(item.data, outputs):
                parts += read_parts(item, model)
            elif (id := item.data.get("tool_call_id")) and id in unused:
                parts.append(item.unknown())
            else:
                parts.append(read_answer(item, model))
        said += join_pieces(parts, format, lambda text: not hints_of(text, format))
    return said


def write_response(message: AIMessage, context: WriteContext) -> Block:
    response: Block = {"parts": write_parts(message.parts, context), "kind": "response"}
    if message.usage is not None:
        response["usage"] = _write_usage(message.usage, context)
    if message.model:
        response["model_name"] = message.model
    if message.finish_reason in _FINISH_WORDS:
        response["finish_reason"] = _FINISH_WORDS[message.finish_reason]
    else:
        context.omit(message, "finish_reason")
    return write_time(message, context.restore(message, response), "timestamp", context)


def _read_usage(usage: Fields) -> Usage:
    is_old = usage.data.get("request_tokens") is not None and usage.data.get("input_tokens") is None
    given = usage.take("request_tokens" if is_old else "input_tokens", int)
    made = usage.take("response_tokens" if is_old else "output_tokens", int)
    usage.spelling(*[key for key, value in usage.data.items() if value == 0])
    details = usage.data.get("details")
    thoughts = first_value(details, *_THOUGHTS) if type(details) is dict else None
    if apart := counted_apart(usage.data.get("total_tokens"), given, made, thoughts):
        made = (made or 0) + apart
    counts, places = _COUNTS.read(usage, least=1)  # Zero is the default of every count.
    if (cost := _cost(usage.data)) is not None:
        usage.spelling("cost")
    extras = usage.extras(old_names=is_old, reasoning_apart=apart or None, counts=places)
    return Usage(given, output_tokens=made, **counts, cost=cost, extras=extras)


def _cost(usage: Block) -> float | None:
    """A `Decimal`, which is saved as text."""
    cost = parse_if_text(usage.get("cost"))
    return cost if type(cost) in (int, float) else None


def _write_usage(usage: Usage, context: WriteContext) -> Block:
    is_old = "old_names" in context.hints(usage)
    keys = ("request_tokens", "response_tokens") if is_old else ("input_tokens", "output_tokens")
    made = usage.output_tokens
    if made is not None:
        made = max(made - context.hints(usage).get("reasoning_apart", 0), 0)
    counts: Any = zip(keys, (usage.input_tokens, made), strict=True)
    out = _COUNTS.write(usage, {key: count for key, count in counts if count is not None}, context)
    if usage.cost not in (None, _cost(context.restore(usage, out))):
        out["cost"] = str(usage.cost)
    return out
