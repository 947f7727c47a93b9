"""A step's metrics, both ways. They count as `Usage` does."""

from typing import Any

from dragoman import Usage
from dragoman.toolkit import Fields, without_nulls

# ATIF has no keys for these. Its specification and Harbor put them under `extra`.
_EXTRA = {
    "cache_write_tokens": "cache_creation_input_tokens",
    "reasoning_tokens": "reasoning_tokens",
}


def read_metrics(metrics: Fields) -> Usage | None:
    known: dict[str, Any] = {
        "input_tokens": metrics.take("prompt_tokens", int),
        "output_tokens": metrics.take("completion_tokens", int),
        "cached_tokens": _number(metrics, "cached_tokens", int),
        "cost": _number(metrics, "cost_usd", int, float),
    }
    if type(metrics.data.get("extra")) is dict:
        extra = metrics.child("extra")
        known |= {field: _number(extra, key, int) for field, key in _EXTRA.items()}
    return Usage(**known) if without_nulls(known) else None


def _number(owner: Fields, key: str, *kinds: type) -> Any:
    return owner.take(key, object) if type(owner.data.get(key)) in kinds else None


def write_metrics(usage: Usage) -> dict[str, Any]:
    extra = without_nulls({key: getattr(usage, field) for field, key in _EXTRA.items()})
    counts = {"prompt_tokens": usage.input_tokens, "completion_tokens": usage.output_tokens}
    more = {"cached_tokens": usage.cached_tokens, "cost_usd": usage.cost, "extra": extra or None}
    return without_nulls(counts | more)
