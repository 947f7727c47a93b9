"""Reads an observation's tokens and cost."""

from typing import Any

from dragoman import Usage

from ..traces.platforms import amount, count, object_of

_CACHED = ("input_cached_tokens", "input_cache_read", "cache_read_input_tokens")
_WRITTEN = ("input_cache_creation", "cache_creation_input_tokens")
_REASONING = ("output_reasoning_tokens", "output_reasoning", "completion_details.reasoning")


def read_usage(row: dict[str, Any]) -> Usage:
    details = object_of(row.get("usageDetails")) or object_of(row.get("usage"))
    input = count(details.get("input"), details.get("prompt_tokens"))
    output = count(details.get("output"), details.get("completion_tokens"))
    # Langfuse counts each kind of token apart. Older SDKs didn't, which their total shows.
    if (input or 0) + (output or 0) != count(details.get("total"), details.get("total_tokens")):
        input, output = _with_kinds(input, details, "input"), _with_kinds(output, details, "output")
    # An observation without a price has the total 0, and no details.
    total = amount(row.get("totalCost"), row.get("calculatedTotalCost")) or None
    asked = object_of(details.get("prompt_tokens_details"))
    answered = object_of(details.get("completion_tokens_details"))
    return Usage(
        input,
        output_tokens=output,
        cached_tokens=count(*map(details.get, _CACHED), asked.get("cached_tokens")),
        cache_write_tokens=count(*map(details.get, _WRITTEN)),
        reasoning_tokens=count(*map(details.get, _REASONING), answered.get("reasoning_tokens")),
        cost=amount(object_of(row.get("costDetails")).get("total"), total),
    )


def _with_kinds(plain: int | None, details: dict[str, Any], side: str) -> int | None:
    counts = [count(value) for key, value in details.items() if side in key and key != side]
    return None if plain is None else plain + sum(filter(None, counts))
