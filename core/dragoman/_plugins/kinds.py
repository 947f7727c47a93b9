"""The two kinds of plugin, adapters and filters, and what each must be."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any, Generic, NamedTuple, TypeVar

from .._contract.adapter import ABILITIES, Adapter
from .._contract.documents import Document
from .._contract.filter import Filter
from .._contract.lazy import Deferred
from .._model.errors import DragomanError, OptionError, PluginError, UnknownFormatError

T = TypeVar("T", Adapter, Filter)

_COLLECTIONS = {"shapes": str, "holds": str, "packages": str, "magic": bytes, "documents": Document}
_MEMBERS: dict[str, tuple[type, str]] = {
    "description": (str, "a string"),
    "dialect_of": (str, "a format's name"),
    "generality": (int, "an int"),
    "options": (Mapping, "a dict"),
    "codes": (Mapping, "a dict"),
}


class Kind(NamedTuple, Generic[T]):
    """`noun` is what a plugin's name names, and `unknown` the error for a name that none has."""

    noun: str
    cls: type[T]
    verified: Callable[[Any], T]
    unknown: type[DragomanError]

    @property
    def plural(self) -> str:
        return f"{self.cls.__name__.lower()}s"

    @property
    def group(self) -> str:
        return f"dragoman.{self.plural}"

    @property
    def hook(self) -> str:
        return f"dragoman_get_{self.plural}"


def _verified_adapter(adapter: Any) -> Adapter:
    """Catches the slips that would otherwise surface while some other format is in use."""
    if not isinstance(adapter, Adapter):
        raise PluginError(f"expected an instance of dragoman.Adapter, got {adapter!r}")
    if not isinstance(adapter.name, str) or not adapter.name:
        raise PluginError(f"{type(adapter).__name__} has no name")
    for member, kind in _COLLECTIONS.items():
        value = getattr(adapter, member)
        is_collection = isinstance(value, tuple | list | set | frozenset)
        if not is_collection or not all(isinstance(item, kind) for item in value):
            raise PluginError(f"{member} must be a tuple or set of {kind.__name__}, not {value!r}")
    for member, (cls, wanted) in _MEMBERS.items():
        if not isinstance(value := getattr(adapter, member), cls):
            raise PluginError(f"{member} must be {wanted}, not {value!r}")
    if not isinstance(inspect.getattr_static(adapter, "steps"), Deferred):
        steps = adapter.steps
        if not isinstance(steps, tuple | list) or not all(map(callable, steps)):
            raise PluginError(f"steps must be a tuple of functions, not {steps!r}")
    return adapter


def abilities_of(adapter: Adapter) -> tuple[str, ...]:
    """In the usual order. Those of a later release are left out, so that its plugins load."""
    everything = "extras" in adapter.holds
    return tuple(name for name in ABILITIES if everything or name in adapter.holds)


def _verified_filter(filter: Any) -> Filter:
    if not isinstance(filter, Filter) or not callable(filter.function):
        raise PluginError(f"expected a dragoman.Filter with a function, got {filter!r}")
    if not isinstance(filter.name, str) or not filter.name or "=" in filter.name:
        raise PluginError(f"{filter.name!r} can't be a filter's name")
    return filter


ADAPTERS = Kind("format", Adapter, _verified_adapter, UnknownFormatError)
FILTERS = Kind("filter", Filter, _verified_filter, OptionError)
