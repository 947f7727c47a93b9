"""Codex's token counts."""

from collections import Counter
from typing import Any

from dragoman import Usage

from ..common.agent_logs import token_usage


def counts_in(data: Any) -> Counter[str]:
    items = data.items() if type(data) is dict else ()
    return Counter({key: count for key, count in items if type(count) is int})


def usage_of(counts: Counter[str]) -> Usage | None:
    return token_usage(
        counts.get("input_tokens"),
        counts.get("output_tokens"),
        cached=counts.get("cached_input_tokens"),
        cache_write=counts.get("cache_write_input_tokens"),
        reasoning=counts.get("reasoning_output_tokens"),
    )
