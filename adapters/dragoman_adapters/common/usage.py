"""Token counts in OpenAI's spellings, with the parts that some vendors count apart."""

from typing import Any

from dragoman import Usage
from dragoman.toolkit import Fields


def read_usage(usage: Fields, input_key: str, output_key: str) -> Usage | None:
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
