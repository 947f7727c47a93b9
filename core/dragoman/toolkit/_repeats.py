"""Keys that a stream sends more than once, and that no reader knows how to join."""

from collections.abc import Iterable, Mapping
from itertools import groupby
from typing import Any


def every_value(values: Iterable[Any]) -> Any:
    """The one value that is repeated, or else the list of them. Null is no value."""
    changes = [value for value, _ in groupby(value for value in values if value is not None)]
    return changes if len(changes) > 1 else next(iter(changes), None)


def by_key(objects: Iterable[Mapping[str, Any]]) -> dict[str, list[Any]]:
    found: dict[str, list[Any]] = {}
    for fields in objects:
        for key, value in fields.items():
            found.setdefault(key, []).append(value)
    return found


def gathered(objects: Iterable[Mapping[str, Any]]) -> dict[str, Any]:
    """The objects as one, with `every_value` of each key."""
    whole = {key: every_value(values) for key, values in by_key(objects).items()}
    return {key: value for key, value in whole.items() if value is not None}
