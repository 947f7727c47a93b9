"""Copies any input into plain JSON data, so that live objects and their saves read alike."""

from __future__ import annotations

import base64
import dataclasses
import enum
import sys
from collections import deque
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from functools import lru_cache
from typing import Any

import attrs

from .._contract.adapter import Adapter
from .._model.errors import DragomanError, InvalidInputError, LimitError, one_line
from .._model.json_text import MAX_DEPTH, SCALARS
from .._model.node import Node
from ..toolkit._objects import attributes, is_model

# Modules whose objects are spelt in full by `str`.
_PRINTABLE = frozenset({"uuid", "decimal", "fractions", "pathlib", "ipaddress", "datetime"})


class Copier:
    """Makes one input's copy, and remembers what it met on the way."""

    __slots__ = ("_adapters", "_classes", "_kept", "origins", "unreadable")

    def __init__(self, adapters: Callable[[], Iterable[Adapter]] = tuple) -> None:
        self._adapters = adapters
        self._classes: dict[type, tuple[frozenset[str], list[Adapter]]] = {}
        self._kept: list[Any] = []  # An id is unique only while its object lives.
        self.origins: dict[int, frozenset[str]] = {}
        self.unreadable: list[str] = []

    def copy(self, value: Any, depth: int = 1) -> Any:
        cls = type(value)
        if depth > MAX_DEPTH and cls not in SCALARS:
            raise LimitError(f"the data is nested over {MAX_DEPTH} levels deep, or contains itself")
        if cls is dict:
            result = value.copy()
            for key in value:
                if type(key) is not str and type(key) not in SCALARS:
                    return self.copy({self._key(k): v for k, v in value.items()}, depth)
                if type(item := value[key]) is not str and type(item) not in SCALARS:
                    result[key] = self.copy(item, depth + 1)
            return result
        if cls is list or cls is tuple:
            result = []
            for item in value:
                result.append(item if type(item) is str else self.copy(item, depth + 1))
            return result
        return value if cls in SCALARS else self._live(value, depth)

    def _key(self, key: Any) -> Any:
        plain = self.copy(key)
        return plain if type(plain) in SCALARS else str(plain)

    def _live(self, value: Any, depth: int) -> Any:
        packages, adapters = self._classes.get(type(value)) or self._known(type(value))
        try:
            for adapter in adapters:
                if (data := adapter.unpack(value)) is not NotImplemented:
                    break
            else:
                data = self._general(value)
        except DragomanError:
            raise
        except (Exception, SystemExit) as error:
            message = f"a {_class_name(value)} can't be read ({one_line(error)})"
            raise InvalidInputError(message) from error
        # One object may stand for another, and so on without end.
        result = self.copy(data, depth if type(data) in (dict, list, tuple) else depth + 1)
        if type(result) is dict:
            self.origins[id(result)] = packages
            self._kept.append(result)
        return result

    def _known(self, cls: type) -> tuple[frozenset[str], list[Adapter]]:
        """A class's packages, and the adapters that know them, the nearest class's first."""
        names = _packages_of(cls)
        installed = [adapter for adapter in self._adapters() if adapter.packages] if names else ()
        adapters = [adapter for name in names for adapter in installed if name in adapter.packages]
        return self._classes.setdefault(cls, (frozenset(names), adapters))

    def _general(self, value: Any) -> Any:
        cls = type(value)
        if isinstance(value, Node):
            raise InvalidInputError(
                f"a canonical {cls.__name__} stands among other data; read that data first, "
                "and give one Conversation or a list of messages"
            )
        if isinstance(value, enum.Enum):
            return value.value
        if isinstance(value, str):
            return str.__str__(value)
        if isinstance(value, int | float):
            return int(value) if isinstance(value, int) else float(value)
        if isinstance(value, bytes | bytearray | memoryview):
            return base64.b64encode(value).decode()
        if isinstance(value, Mapping):
            return dict(value)
        if is_model(cls):
            return value.root if cls.__pydantic_root_model__ else attributes(value)
        if dataclasses.is_dataclass(cls) or attrs.has(cls) or cls.__name__ == "SimpleNamespace":
            return attributes(value)
        if isinstance(value, Sequence | deque):
            return list(value)
        if isinstance(value, Set):
            return sorted(value, key=repr)
        if not isinstance(value, type):
            for method in ("isoformat", "tolist"):  # Dates and times; arrays and their scalars.
                if callable(getattr(cls, method, None)):
                    return getattr(value, method)()
            if cls.__module__.partition(".")[0] in _PRINTABLE or cls.__name__.endswith("Url"):
                return str(value)
        # A repr may hold an address, which would differ from run to run.
        self.unreadable.append(_class_name(value))
        return f"<{_class_name(value)} object>"


@lru_cache(maxsize=256)
def _packages_of(cls: type) -> tuple[str, ...]:
    """The packages of a class and its bases, without the standard library."""
    names = dict.fromkeys(str(base.__module__).partition(".")[0] for base in cls.__mro__)
    return tuple(name for name in names if name not in sys.stdlib_module_names)


def _class_name(value: Any) -> str:
    return f"{type(value).__module__}.{type(value).__qualname__}"


def plain(value: Any) -> Any:
    """A copy as JSON data that shares nothing mutable with `value`."""
    return Copier().copy(value)
