"""A `ModelUsage`, both ways. Its `input_tokens` leave out the cache."""

from typing import Any

from dragoman import Usage, WriteContext
from dragoman.toolkit import Fields, without_nulls

from ..common import counted_apart

_PARTS = {
    "cached_tokens": "input_tokens_cache_read",
    "cache_write_tokens": "input_tokens_cache_write",
    "reasoning_tokens": "reasoning_tokens",
}


def read_usage(counts: Fields) -> Usage | None:
    if not counts.data:
        return None
    given, made = counts.take("input_tokens", int) or 0, counts.take("output_tokens", int)
    total = counts.take("total_tokens", int)
    parts: dict[str, Any] = {field: counts.take(key, int) for field, key in _PARTS.items()}
    cached = (parts["cached_tokens"] or 0) + (parts["cache_write_tokens"] or 0)
    if cached > given or total != given + (made or 0):  # Older logs may have it within.
        given += cached
    if apart := counted_apart(total, given, made, parts["reasoning_tokens"]):
        made = (made or 0) + apart
    cost = counts.take("total_cost", float)
    extras = counts.extras(without_nulls(counts.rest()))
    return Usage(given, output_tokens=made, **parts, cost=cost, extras=extras)


def write_usage(usage: Usage, given: int, made: int, context: WriteContext) -> dict[str, Any]:
    context.take(usage, *_PARTS, "cost")
    cached = (usage.cached_tokens or 0) + (usage.cache_write_tokens or 0)
    counts = {
        "input_tokens": max(given - cached, 0),
        "output_tokens": made,
        "total_tokens": given + made,
    }
    parts = {key: getattr(usage, field) for field, key in _PARTS.items()}
    return without_nulls({**counts, **parts, "total_cost": usage.cost})
