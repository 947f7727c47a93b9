"""Google's JSON has each key in camelCase or in snake_case, and one document may mix them."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from dragoman import Part, Tool, WriteContext
from dragoman.toolkit import Fields

# What is under these keys is the user's or the model's own, and is never respelt.
_OPAQUE = frozenset({"args", "response", "partMetadata", "parsed", "error"})


@lru_cache(maxsize=512)
def snake(key: str) -> str:
    return re.sub("[A-Z]", lambda match: "_" + match[0].lower(), key)


@lru_cache(maxsize=512)
def camel(key: Any) -> Any:
    return re.sub("_([a-z])", lambda match: match[1].upper(), key) if type(key) is str else key


def both(*keys: str) -> frozenset[str]:
    return frozenset([*keys, *map(snake, keys)])


def in_camel_case(value: Any) -> Any:
    """A copy as the service itself spells it: in camelCase, and without nulls."""
    if type(value) is list:
        return [in_camel_case(item) for item in value]
    if type(value) is not dict:
        return value
    return {
        camel(key): item if camel(key) in _OPAQUE else in_camel_case(item)
        for key, item in value.items()
        if item is not None or key in ("nullValue", "null_value")
    }


class Spelling:
    """Finds one node's keys in either case. `snake` is the hint that lets them be written so."""

    __slots__ = ("snake",)

    def __init__(self) -> None:
        self.snake: list[str] | None = None

    def find(self, fields: Fields, key: str) -> str:
        """The camelCase `key` as `fields` spells it."""
        if fields.data.get(key) is not None or fields.data.get(other := snake(key)) is None:
            return key
        self.snake = [*(self.snake or ()), key]
        return other

    @staticmethod
    def key(hints: Mapping[str, Any], key: str) -> str:
        """The camelCase `key` as the node with these `hints` had it."""
        return snake(key) if key in hints.get("snake", ()) else key


def respell(node: Part | Tool, out: dict[str, Any], context: WriteContext) -> None:
    """Give the keys of `out` the case that they had in the node's input."""
    if node.extras and (hints := context.hints(node)).get("snake"):
        for key in list(out):
            out[Spelling.key(hints, key)] = out.pop(key)
