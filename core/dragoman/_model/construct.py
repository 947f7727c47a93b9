"""Builds and copies frozen nodes about three times as fast as attrs does.

attrs gets past a frozen class's `__setattr__` with a call for each field, which took a quarter of
a conversion's time. Here a new object belongs for a moment to an unfrozen subclass, so that plain
assignments fill its slots. A user's subclass is built by attrs as usual.
"""

import functools
from collections.abc import Callable
from typing import Any, TypeVar

import attrs

T = TypeVar("T")

_COPIERS: dict[type, Callable[[Any, dict[str, Any]], Any]] = {}
_UNFROZEN: dict[type, type] = {}
set_field = object.__setattr__  # For a node that was just made, and that nobody else holds.

_INIT = """
def __init__(self, {first}, *, {others}):
    if type(self) is not cls:
        return slow(self, {passed})
    {convert}
    set_class(self, unfrozen)
    {assign}
    self.__class__ = cls
    {post_init}
"""
_COPY = """
def copy(old, changes):
    self = unfrozen()
    {carry}
    for name, value in changes.items():
        setattr(self, name, converters[name](value) if name in converters else value)
    self.__class__ = cls
    return self
"""


def unfrozen(cls: type) -> type:
    """A subclass that takes no arguments and has no guard. Set `__class__` once it is filled."""
    if cls not in _UNFROZEN:
        plain = {name: getattr(object, name) for name in ("__init__", "__setattr__", "__delattr__")}
        _UNFROZEN[cls] = type(f"_Unfrozen{cls.__name__}", (cls,), {"__slots__": (), **plain})
    return _UNFROZEN[cls]


def fast_init(cls: type[T]) -> type[T]:
    """For a frozen, slotted attrs class with one positional field and no factories.

    Its functions are compiled when first needed, which keeps `import dragoman` short.
    """
    slow = cls.__init__

    @functools.wraps(slow)
    def first_init(self: T, /, *arguments: Any, **keywords: Any) -> None:
        cls.__init__ = init = _compiled(cls, slow, _INIT)  # type: ignore[method-assign]
        for detail in ("__qualname__", "__annotations__"):
            setattr(init, detail, getattr(slow, detail))
        init(self, *arguments, **keywords)

    def first_copy(old: T, changes: dict[str, Any]) -> Any:
        copy = _COPIERS[cls] = _compiled(cls, slow, _COPY)
        return copy(old, changes)

    cls.__init__ = first_init  # type: ignore[method-assign, assignment]
    _COPIERS[cls] = first_copy
    return cls


def _compiled(cls: type[Any], slow: Callable[..., None], template: str) -> Any:
    fields = sorted(attrs.fields(cls), key=lambda field: field.kw_only)
    names = [field.name for field in fields]
    defaults = {field.name: field.default for field in fields if field.default is not attrs.NOTHING}
    converters = {field.name: field.converter for field in fields if field.converter}
    first, *others = [f"{n}=default_{n}" if n in defaults else n for n in names]
    source = template.format(
        first=first,
        others=", ".join(others),
        passed=", ".join(f"{name}={name}" for name in names),
        convert="; ".join(
            f"{n} = {n} if {n} is default_{n} else convert_{n}({n})" for n in converters
        ),
        assign="; ".join(f"self.{name} = {name}" for name in names),
        carry="; ".join(f"self.{name} = old.{name}" for name in names),
        post_init="self.__attrs_post_init__()" if hasattr(cls, "__attrs_post_init__") else "",
    )
    scope: dict[str, Any] = {
        "__name__": cls.__module__,
        "cls": cls,
        "unfrozen": unfrozen(cls),
        "slow": slow,
        "set_class": vars(object)["__class__"].__set__,
        "converters": converters,
        **{f"default_{name}": value for name, value in defaults.items()},
        **{f"convert_{name}": converter for name, converter in converters.items()},
    }
    exec(compile(source, f"<constructor of {cls.__name__}>", "exec"), scope)
    return scope["__init__" if template is _INIT else "copy"]


def changed(node: T, **changes: Any) -> T:
    """`attrs.evolve`. A change to a call's arguments goes through attrs, which checks them."""
    copy = _COPIERS.get(type(node))
    if copy is None or "arguments" in changes or "raw_arguments" in changes:
        return attrs.evolve(node, **changes)  # type: ignore[misc]
    result: T = copy(node, changes)
    return result
