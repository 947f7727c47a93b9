"""Token counts in OpenAI's spellings, with the parts that some vendors count apart."""

from typing import Any

import attrs

from dragoman import Usage, WriteContext
from dragoman.toolkit import Fields, without_nulls


def read_usage(usage: Fields, input_key: str, output_key: str) -> Usage | None:
    """The two counts, with their cached and reasoning parts and the cost."""
    if (counts := _totals(usage, input_key, output_key)) is None:
        return None
    asked, answered = f"{input_key}_details", f"{output_key}_details"
    cached = (asked, "cached_tokens"), ("", "prompt_cache_hit_tokens"), ("", "cached_tokens")
    written = (asked, "cache_write_tokens"), ("", "cache_creation_input_tokens")
    return attrs.evolve(
        counts,
        cached_tokens=_first(usage, *cached, ("", "cache_read_input_tokens")),
        cache_write_tokens=_first(usage, *written),
        reasoning_tokens=_first(usage, (answered, "reasoning_tokens"), ("", "reasoning_tokens")),
        cost=usage.take("cost", float) if type(usage.data.get("cost")) in (int, float) else None,
    )


def _first(usage: Fields, *places: tuple[str, str]) -> int | None:
    """Take a count from each place that has it. Gateways give one under several names."""
    counts = []
    for outer, key in places:
        owner = usage.child(outer) if type(usage.data.get(outer)) is dict else usage
        if (owner is not usage or not outer) and type(owner.data.get(key)) is int:
            counts.append(owner.need(key, int))
    return max(counts, default=None)


def _totals(usage: Fields, input_key: str, output_key: str) -> Usage | None:
    """What the total has beyond the two counts is thinking, unless it is named as input."""
    asked, answered = usage.take(input_key, int), usage.take(output_key, int)
    usage.ignore("total_tokens")
    if asked is None or answered is None:
        return None if asked is answered else Usage(asked, output_tokens=answered)
    data = usage.data
    total = _count(data, "total_tokens")
    surplus = max(total - asked - answered, 0)
    thought = _count(data.get(f"{output_key}_details"), "reasoning_tokens")
    if surplus:
        read = 0 if surplus == thought else min(surplus, _other_input(data, input_key))
        return Usage(asked + read, output_tokens=answered + surplus - read)
    # Perplexity leaves its reasoning out of the total too. A part can't exceed its whole.
    thought = _count(data, "reasoning_tokens") or (0 if total else thought)
    return Usage(asked, output_tokens=answered + thought if thought > answered else answered)


def _other_input(usage: dict[str, Any], input_key: str) -> int:
    """Claude's cache, as gateways pass it on, and what ERNIE's search and plugins added."""
    plugins = usage.get("plugins")
    return (
        _count(usage, "cache_read_input_tokens")
        + _count(usage, "cache_creation_input_tokens")
        + _count(usage.get(f"{input_key}_details"), "search_tokens")
        + sum(_count(item, "total_tokens") for item in (plugins if type(plugins) is list else ()))
    )


def _count(counts: Any, key: str) -> int:
    count = counts.get(key) if type(counts) is dict else None
    return count if type(count) is int else 0


def counted_apart(total: Any, asked: Any, answered: Any, part: Any) -> int:
    """`part`, if the total shows that it is in neither `asked` nor `answered`, and else 0."""
    if not all(type(count) is int for count in (total, asked, answered, part)):
        return 0
    return int(part) if 0 < part <= total - asked - answered else 0


def write_usage(
    usage: Usage, input_key: str, output_key: str, context: WriteContext
) -> dict[str, Any]:
    """The reverse of `read_usage`. It takes the counts that it writes."""
    context.take(usage, "cached_tokens", "cache_write_tokens", "reasoning_tokens")
    asked, answered = usage.input_tokens or 0, usage.output_tokens or 0
    cached = {"cached_tokens": usage.cached_tokens, "cache_write_tokens": usage.cache_write_tokens}
    details = {
        f"{input_key}_details": without_nulls(cached),
        f"{output_key}_details": without_nulls({"reasoning_tokens": usage.reasoning_tokens}),
    }
    counts = {input_key: asked, output_key: answered, "total_tokens": asked + answered}
    return counts | {key: value for key, value in details.items() if value}
