"""Reads a span's token counts, and adds the parts that an instrumentation counted apart."""

from typing import Any

from dragoman import Usage, WriteContext
from dragoman.toolkit import Fields, parse_if_text, without_nulls

_INPUT = (
    "gen_ai.usage.input_tokens",
    "gen_ai.usage.prompt_tokens",
    "llm.token_count.prompt",
    "ai.usage.inputTokens",
    "ai.usage.promptTokens",
)
_OUTPUT = (
    "gen_ai.usage.output_tokens",
    "gen_ai.usage.completion_tokens",
    "llm.token_count.completion",
    "ai.usage.outputTokens",
    "ai.usage.completionTokens",
)
_TOTAL = ("gen_ai.usage.total_tokens", "llm.usage.total_tokens", "llm.token_count.total")
_CACHE_READ = (
    "gen_ai.usage.cache_read.input_tokens",
    "gen_ai.usage.cache_read_input_tokens",
    "llm.token_count.prompt_details.cache_read",
    "ai.usage.cachedInputTokens",
)
_CACHE_WRITE = (
    "gen_ai.usage.cache_creation.input_tokens",
    "gen_ai.usage.cache_creation_input_tokens",
    "gen_ai.usage.cache_write_input_tokens",
    "llm.token_count.prompt_details.cache_write",
)
_REASONING = (
    "gen_ai.usage.reasoning.output_tokens",
    "gen_ai.usage.reasoning_tokens",
    "llm.token_count.completion_details.reasoning",
    "ai.usage.reasoningTokens",
)
# Each is a total, or its parts.
_COSTS = (
    ("gen_ai.usage.cost",),
    ("llm.cost.total",),
    ("operation.cost",),
    ("gen_ai.usage.input_cost", "gen_ai.usage.output_cost"),
)
_SIGNS = frozenset({*_INPUT, *_OUTPUT, *[keys[0] for keys in _COSTS]})
# The first key of each is the GenAI convention's.
_PARTS = {
    "cached_tokens": _CACHE_READ,
    "cache_write_tokens": _CACHE_WRITE,
    "reasoning_tokens": _REASONING,
}
_WRITTEN = {"input_tokens": _INPUT[0], "output_tokens": _OUTPUT[0]} | {
    field: keys[0] for field, keys in _PARTS.items()
}


def read_usage(attributes: Fields) -> Usage | None:
    """Cached tokens count as input, and reasoning as output.

    Both conventions say so, but some instrumentations pass on a provider's narrower counts. That
    shows where a part is larger than its whole, or where it is just what the total has in excess.
    """
    if _SIGNS.isdisjoint(attributes.data):
        return None
    input, output = _count(attributes, _INPUT, take=True), _count(attributes, _OUTPUT, take=True)
    cost = _cost(attributes)
    if input is None and output is None:
        return None if cost is None else Usage(cost=cost)
    total = _count(attributes, _TOTAL)
    parts: dict[str, Any] = {
        field: _count(attributes, keys, take=True) for field, keys in _PARTS.items()
    }
    cached = (parts["cached_tokens"] or 0) + (parts["cache_write_tokens"] or 0)
    reasoning = parts["reasoning_tokens"] or 0
    excess = (total or 0) - (input or 0) - (output or 0)
    if cached and (cached > (input or 0) or excess in (cached, cached + reasoning)):
        input, excess = (input or 0) + cached, excess - cached
    if reasoning and (reasoning > (output or 0) or excess == reasoning):
        output, excess = (output or 0) + reasoning, excess - reasoning
    if not excess:
        attributes.ignore("llm.token_count.total")
    return Usage(input, output_tokens=output, **parts, cost=cost)


def _cost(attributes: Fields) -> float | None:
    data = attributes.data
    for keys in _COSTS:
        if keys[0] in data:
            amounts = [parse_if_text(data.get(key)) for key in keys]
            if all(type(amount) in (int, float) for amount in amounts):
                attributes.ignore(*keys)
                total: float = sum(amounts)
                return total
    return None


def read_exact_usage(attributes: Fields) -> Usage | None:
    """Only the convention's own keys, and as they stand, so that `write_usage` gives them back."""
    counts: dict[str, Any] = {
        field: attributes.take(key, int)
        for field, key in _WRITTEN.items()
        if type(attributes.data.get(key)) is int
    }
    return Usage(**counts) if counts else None


def write_usage(usage: Usage, context: WriteContext) -> dict[str, Any]:
    context.take(usage, *_PARTS)
    return without_nulls({key: getattr(usage, field) for field, key in _WRITTEN.items()})


def _count(attributes: Fields, keys: tuple[str, ...], *, take: bool = False) -> int | None:
    """Some backends save every number as a float or as text."""
    for key in keys:
        if (value := attributes.data.get(key)) is None:
            continue
        is_digits = type(value) is str and value.isdecimal() and len(value) < 20
        if type(value) is int or is_digits or (type(value) is float and value.is_integer()):
            if take:
                attributes.ignore(key)
            return int(value)
    return None
