"""Keys that a stream sends more than once, and that no reader knows how to join."""

from collections.abc import Iterable, Mapping
from itertools import groupby
from typing import Any

__all__ = ["merge_repeats", "one_or_all", "values_by_key"]


def one_or_all(values: Iterable[Any]) -> Any:
    """The one value that is repeated, or else the list of them. Null is no value."""
    changes = [value for value, _ in groupby(value for value in values if value is not None)]
    return changes if len(changes) > 1 else next(iter(changes), None)


def values_by_key(objects: Iterable[Mapping[str, Any]]) -> dict[str, list[Any]]:
    found: dict[str, list[Any]] = {}
    for fields in objects:
        for key, value in fields.items():
            found.setdefault(key, []).append(value)
    return found


def merge_repeats(objects: Iterable[Mapping[str, Any]]) -> dict[str, Any]:
    """The objects as one, with `one_or_all` of each key."""
    whole = {key: one_or_all(values) for key, values in values_by_key(objects).items()}
    return {key: value for key, value in whole.items() if value is not None}
