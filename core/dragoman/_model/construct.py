"""Builds and copies frozen nodes about three times as fast as attrs does.

attrs gets past a frozen class's `__setattr__` with a call for each field, which took a quarter of
a conversion's time. Here an object is for a moment of a twin class without that guard, so that
its slots are filled by plain assignments. A user's subclass is built by attrs as usual.
"""

from collections.abc import Callable
from typing import Any, TypeVar

import attrs

T = TypeVar("T")

_COPIERS: dict[type, Callable[[Any, dict[str, Any]], Any]] = {}
# Each builds a node from its first field alone, unconverted and unchecked.
MAKERS: dict[type, Callable[[Any], Any]] = {}

_SOURCE = """
def __init__(self, {first}, *, {others}):
    if type(self) is not cls:
        return slow(self, {passed})
    {convert}
    set_class(self, twin)
    {assign}
    self.__class__ = cls
    {post_init}

def make(value):
    self = twin()
    {preset}
    self.__class__ = cls
    return self

def copy(old, changes):
    self = twin()
    {carry}
    for name, value in changes.items():
        setattr(self, name, converters[name](value) if name in converters else value)
    self.__class__ = cls
    return self
"""


def quick(cls: type[T]) -> type[T]:
    """For a frozen, slotted attrs class with one positional field and no factories."""
    fields = sorted(attrs.fields(cls), key=lambda field: field.kw_only)  # type: ignore[arg-type]
    names = [field.name for field in fields]
    defaults = {field.name: field.default for field in fields if field.default is not attrs.NOTHING}
    converters = {field.name: field.converter for field in fields if field.converter}
    first, *others = [f"{n}=default_{n}" if n in defaults else n for n in names]
    source = _SOURCE.format(
        first=first,
        others=", ".join(others),
        passed=", ".join(f"{name}={name}" for name in names),
        convert="; ".join(
            f"{n} = {n} if {n} is default_{n} else convert_{n}({n})" for n in converters
        ),
        assign="; ".join(f"self.{name} = {name}" for name in names),
        preset="; ".join(
            f"self.{n} = {f'default_{n}' if i else 'value'}" for i, n in enumerate(names)
        ),
        carry="; ".join(f"self.{name} = old.{name}" for name in names),
        post_init="self.__attrs_post_init__()" if hasattr(cls, "__attrs_post_init__") else "",
    )
    unguarded = {
        "__slots__": (),
        "__init__": object.__init__,
        "__setattr__": object.__setattr__,
        "__delattr__": object.__delattr__,
    }
    scope: dict[str, Any] = {
        "__name__": cls.__module__,
        "cls": cls,
        "twin": type(f"_Open{cls.__name__}", (cls,), unguarded),
        "slow": cls.__init__,
        "set_class": vars(object)["__class__"].__set__,
        "converters": converters,
        **{f"default_{name}": value for name, value in defaults.items()},
        **{f"convert_{name}": converter for name, converter in converters.items()},
    }
    exec(compile(source, f"<quick {cls.__name__}>", "exec"), scope)
    for detail in ("__qualname__", "__annotations__"):
        setattr(scope["__init__"], detail, getattr(cls.__init__, detail))
    cls.__init__ = scope["__init__"]  # type: ignore[method-assign]
    _COPIERS[cls], MAKERS[cls] = scope["copy"], scope["make"]
    return cls


def changed(node: T, **changes: Any) -> T:
    """`attrs.evolve`. A change to a call's arguments takes the long way, which checks them."""
    copy = _COPIERS.get(type(node))
    if copy is None or "arguments" in changes or "raw_arguments" in changes:
        return attrs.evolve(node, **changes)  # type: ignore[misc]
    result: T = copy(node, changes)
    return result
