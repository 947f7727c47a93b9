"""The view of an input that all detectors share."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

_NONE: frozenset[str] = frozenset()


class Sample:
    """A summary of a group of JSON objects: a list's items, or a lone object.

    Whatever one detector asks for is worked out once and kept for the others. A sample looks
    only where it is asked to, so tool arguments and results never colour it.
    """

    __slots__ = ("_inner", "_origins", "_values", "data", "items", "keys", "packages", "top")

    data: Any
    """The input, as plain JSON data."""
    items: list[dict[str, Any]]
    """The objects that are summed up."""
    keys: frozenset[str]
    """The keys that are not null in at least one of them."""
    top: frozenset[str]
    """The same as `keys` if the input is a lone object, and empty for a list."""
    packages: frozenset[str]
    """Of those that were live objects, the top-level packages in their classes' MROs."""

    def __init__(self, data: Any, origins: Mapping[int, frozenset[str]]) -> None:
        self.data = data
        if type(data) is dict:
            items = [data]
            self.keys = self.top = frozenset([key for key in data if data[key] is not None])
        else:
            items = [item for item in data if type(item) is dict] if type(data) is list else []
            self.keys, self.top = _filled_keys(items), _NONE
        self.items = items
        self.packages = (
            _NONE.union(*[origins.get(id(item), _NONE) for item in items]) if origins else _NONE
        )
        self._origins = origins
        self._inner: dict[str, Sample] = {}
        self._values: dict[str, frozenset[str]] = {}

    def values(self, key: str) -> frozenset[str]:
        """The strings found under `key`, stripped and in lower case. For tags such as `role`."""
        if key not in self.keys:
            return _NONE
        found = self._values.get(key)
        if found is None:
            try:
                spelt = {item[key] for item in self.items}
            except (KeyError, TypeError):  # Not all have it, or one has a list or an object.
                spelt = {item[key] for item in self.items if type(item.get(key)) is str}
            words = [value.strip().lower() for value in spelt if type(value) is str]
            found = self._values[key] = frozenset(words)
        return found

    def inner(self, key: str) -> Sample:
        """The sample of everything under `key`, with lists joined into one."""
        if key not in self.keys:
            return _EMPTY
        found = self._inner.get(key)
        if found is None:
            if self.top:
                found = Sample(self.data[key], self._origins)
            else:
                data = []
                for item in self.items:
                    if key in item and type(value := item[key]) is not str:
                        if type(value) is list:
                            data += value
                        elif type(value) is dict:
                            data.append(value)
                found = Sample(data, self._origins) if data else _EMPTY
            self._inner[key] = found
        return found

    def history(self, key: str) -> Sample:
        """The sample under `key` if the input is an object that has it, and else this one.

        It lets a detector treat a request, a bare list and one message alike.
        """
        if key not in self.top:
            return self
        return self._inner.get(key) or self.inner(key)


def _filled_keys(items: list[dict[str, Any]]) -> frozenset[str]:
    keys = _NONE.union(*items)
    if len(keys) > 16:
        return frozenset({key for item in items for key in item if item[key] is not None})
    # With few keys it is quicker to look for each one's first value, which mostly comes early.
    for key in keys:
        for item in items:
            if key in item and item[key] is not None:
                break
        else:
            keys -= {key}
    return keys


_EMPTY = Sample([], {})
