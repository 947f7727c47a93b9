"""Checks a conversation that a caller built or edited, before any writer sees it."""

import functools
import typing
from collections.abc import Callable, Mapping
from operator import attrgetter
from types import UnionType
from typing import Any, NamedTuple, NoReturn

import attrs

from .._model.construct import changed
from .._model.errors import InvalidInputError, join_path
from .._model.extras import SHELVES
from .._model.messages import CLASS_OF_ROLE, Conversation, Message
from .._model.node import Node
from .._model.parts import ToolCall, parse_arguments
from .._reading.result_names import follow_renames
from .._reading.to_json import Copier

_Check = Callable[[Any, set[int]], Any]


def validated(conversation: Conversation) -> Conversation:
    """The conversation with each value's type checked, and each mutable value copied.

    Losses are counted by node, so a node that stands in two places becomes two.
    """
    checked: Conversation = _node(Conversation, conversation, set())
    return changed(checked, messages=follow_renames(checked.messages))


class _Plan(NamedTuple):
    cls: type[Any]  # Writers go by class, so a caller's subclass becomes the one it derives from.
    values: Callable[[Any], tuple[Any, ...]]
    fields: list[tuple[str, Any, Any, _Check]]  # Each one's name, default, usual type and check.


def _node(kind: type[Any], node: Any, seen: set[int]) -> Any:
    if not isinstance(node, kind):
        _refuse(kind, node)
    cls, values, fields = _PLANS.get(type(node)) or _plan(type(node))
    changes: dict[str, Any] = {}
    for value, (name, default, usual, check) in zip(values(node), fields):  # noqa: B905
        if value is not default and type(value) is not usual:
            try:
                if (checked := check(value, seen)) is not value:
                    changes[name] = checked
            except InvalidInputError as error:
                error.path = join_path(name, error.path)
                raise
    if kind is Message and CLASS_OF_ROLE.get(node.role) is not cls:
        cls = _class_for_role(node, cls)
    elif cls is ToolCall and node.raw_arguments is not None:
        arguments = changes.get("arguments")
        # An edit in place has outdated the text. Unlike `==`, `repr` tells 1 from 1.0 and true.
        if arguments is None or repr(parse_arguments(node.raw_arguments)) != repr(arguments):
            return _rebuilt(node, cls, changes)
    if type(node) is not cls:
        return _rebuilt(node, cls, changes)
    if changes or id(node) in seen:
        return _copy(node, changes)
    seen.add(id(node))
    return node


def _copy(node: Any, changes: dict[str, Any]) -> Any:
    copy = changed(node)
    for name, value in changes.items():
        object.__setattr__(copy, name, value)
    return copy


def _rebuilt(node: Any, cls: type[Any], changes: dict[str, Any]) -> Any:
    given = {name: getattr(node, name) for name in attrs.fields_dict(cls) if hasattr(node, name)}
    return cls(**given | changes)


def _class_for_role(message: Any, cls: type[Message]) -> type[Message]:
    fitting = CLASS_OF_ROLE.get(message.role, Message)
    if cls is not Message and cls is not fitting:
        raise InvalidInputError(f"a {cls.__name__} can't have the role {message.role!r}")
    return fitting


_PLANS: dict[type, _Plan] = {}


def _plan(given: type[Any]) -> _Plan:
    cls = next(base for base in given.__mro__ if base.__module__.partition(".")[0] == "dragoman")
    fields = [field for field in attrs.fields(cls) if field.name != "notices"]
    checks = [(field.name, field.default, *_check_for(field.name, field.type)) for field in fields]
    plan = _PLANS[given] = _Plan(cls, attrgetter(*[field.name for field in fields]), checks)
    return plan


def _check_for(name: str, kind: Any) -> tuple[Any, _Check]:
    """The type of value that needs no check, and the check for any other."""
    if isinstance(kind, UnionType) or typing.get_origin(kind) is typing.Union:
        kind = typing.get_args(kind)[0]  # The other is None, which is the default.
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if name == "extras":
        return None, _extras
    if origin is typing.Literal:
        return None, functools.partial(_word, arguments)
    if origin is tuple:
        return None, functools.partial(_items, arguments[0])
    if origin is None and kind is not Any and issubclass(kind, Node):
        return None, functools.partial(_node, kind)
    if origin is None and kind is not Any:
        return kind, functools.partial(_scalar, kind)
    return None, functools.partial(_data, origin or object)


def _items(kind: type[Any], items: tuple[Any, ...], seen: set[int]) -> tuple[Any, ...]:
    check, checked, is_same = _node if issubclass(kind, Node) else _scalar, [], True
    try:
        for item in items:
            checked.append(new := check(kind, item, seen))
            if new is not item:
                is_same = False
    except InvalidInputError as error:
        error.path = join_path(f"[{len(checked)}]", error.path)
        raise
    return items if is_same else tuple(checked)


def _word(words: tuple[str, ...], value: Any, seen: set[int]) -> Any:
    if value not in words:
        raise InvalidInputError(f"expected one of {', '.join(words)}")
    return value


def _scalar(kind: type, value: Any, seen: set[int]) -> Any:
    if kind is float and type(value) is int:
        return value
    if not isinstance(value, kind):
        _refuse(kind, value)
    return _data(kind, value, seen) if kind in (str, int, float) else value


def _data(kind: type, value: Any, seen: set[int]) -> Any:
    if not isinstance(value, kind):
        _refuse(kind, value)
    copier = Copier()
    value = copier.copy(value)
    if copier.unreadable:
        raise InvalidInputError(f"a {copier.unreadable[0]} has no JSON form")
    return value


def _extras(extras: Any, seen: set[int]) -> Any:
    copy = _data(Mapping, extras, seen)
    return {format: _shelved(kept, str(format)) for format, kept in copy.items()}


def _shelved(kept: Any, path: str) -> dict[str, Any]:
    """Extras that were written by hand, as plain fields, are put where the core looks for them."""
    if type(kept) is not dict:
        _refuse(dict, kept, path)
    for key in [
        key for key, value in kept.items() if key not in SHELVES or type(value) is not dict
    ]:
        value = kept.pop(key)
        kept["fields"] = {**kept.get("fields", {}), key: value}
    for key, inner in kept.get("inner", {}).items():
        _shelved(inner, f"{path}.inner.{key}")
    return kept


def _refuse(kind: type, value: Any, path: str = "") -> NoReturn:
    message = f"expected a {kind.__name__}, found a {type(value).__name__}"
    raise InvalidInputError(message, path=path)
