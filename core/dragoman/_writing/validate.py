"""Checks a conversation that a caller built or edited, before any writer sees it."""

import functools
import typing
from collections import defaultdict
from collections.abc import Callable, Mapping
from datetime import datetime
from types import UnionType
from typing import Any, NoReturn

import attrs

from .._model.construct import changed, set_field
from .._model.errors import InvalidInputError, join_path
from .._model.extras import SHELVES
from .._model.messages import CLASS_OF_ROLE, Conversation, Message
from .._model.node import Node
from .._model.parts import ToolCall, parse_arguments
from .._reading.result_names import follow_renames
from .._reading.to_json import Copier


class _Walk(Copier):
    """What one validation shares: the copier for its values, and the nodes that it has met."""

    __slots__ = ("seen",)

    def __init__(self) -> None:
        super().__init__()
        self.seen: set[int] = set()


_Check = Callable[[Any, _Walk], Any]


def validated(conversation: Conversation) -> Conversation:
    """The conversation with each value's type checked, and each mutable value copied.

    Losses are counted by node, so a node that stands in two places becomes two.
    """
    checked: Conversation = _node(Conversation, conversation, _Walk())
    return changed(checked, messages=follow_renames(checked.messages))


# Each class gets a function of its own, which is several times as fast as a loop over its fields.
_NODE = """
def check(node, walk):
    changes = {{}}
    try:{fields}
    except InvalidInputError as error:
        error.path = join_path(name, error.path)
        raise
    if {is_misfit}:
        return rebuilt(node, cls, changes)
    if changes or id(node) in walk.seen:
        return copy(node, changes)
    walk.seen.add(id(node))
    return node
"""
_FIELD = """
        if (value := node.{0}) is not default_{0} and type(value) is not usual_{0}:
            name = "{0}"
            if (checked := check_{0}(value, walk)) is not value:
                changes[name] = checked"""

_CHECKS: dict[type, dict[type, _Check]] = defaultdict(dict)  # By expected class, then by actual.


def _node(kind: type[Any], node: Any, walk: _Walk) -> Any:
    checks, given = _CHECKS[kind], type(node)
    if given not in checks:
        if not isinstance(node, kind):
            _refuse(kind, node)
        checks[given] = _compiled(given)
    return checks[given](node, walk)


def _compiled(given: type[Any]) -> _Check:
    # Writers go by class, so a caller's subclass becomes the one that it derives from.
    cls = next(base for base in given.__mro__ if base.__module__.partition(".")[0] == "dragoman")
    fields = {field.name: field for field in attrs.fields(cls) if field.name != "notices"}
    scope = {**globals(), "cls": cls, "copy": _copy, "rebuilt": _rebuilt}
    for name, field in fields.items():
        scope[f"default_{name}"] = field.default
        scope[f"usual_{name}"], scope[f"check_{name}"] = _check_for(name, field.type)
    is_misfit = "False"
    if given is not cls:
        is_misfit = "True"
    elif issubclass(cls, Message):
        is_misfit = "CLASS_OF_ROLE.get(node.role, Message) is not cls"
    elif cls is ToolCall:
        is_misfit = "_has_outdated_text(node, changes)"
    source = _NODE.format(fields="".join(map(_FIELD.format, fields)), is_misfit=is_misfit)
    exec(compile(source, f"<validator of {given.__name__}>", "exec"), scope)
    check: _Check = scope["check"]
    return check


def _has_outdated_text(call: ToolCall, changes: dict[str, Any]) -> bool:
    """Arguments may be edited in place. Unlike `==`, `repr` tells 1 from 1.0 and true."""
    if call.raw_arguments is None:
        return False
    arguments = changes.get("arguments")
    return arguments is None or repr(parse_arguments(call.raw_arguments)) != repr(arguments)


def _copy(node: Any, changes: dict[str, Any]) -> Any:
    copy = changed(node)
    for name in changes:
        set_field(copy, name, changes[name])
    return copy


def _rebuilt(node: Any, cls: type[Any], changes: dict[str, Any]) -> Any:
    if issubclass(cls, Message):
        cls = _class_for_role(node, cls)
    given = {name: getattr(node, name) for name in attrs.fields_dict(cls) if hasattr(node, name)}
    return cls(**given | changes)


def _class_for_role(message: Any, cls: type[Message]) -> type[Message]:
    fitting = CLASS_OF_ROLE.get(message.role, Message)
    if cls is not Message and cls is not fitting:
        raise InvalidInputError(f"a {cls.__name__} can't have the role {message.role!r}")
    return fitting


def _check_for(name: str, kind: Any) -> tuple[Any, _Check]:
    """The type of value that needs no check, and the check for any other."""
    if isinstance(kind, UnionType) or typing.get_origin(kind) is typing.Union:
        kind = typing.get_args(kind)[0]  # The other is None, which is the default.
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if name == "extras":
        return None, _extras
    if origin is typing.Literal:
        return None, functools.partial(_word, arguments)
    if kind is datetime:
        return None, _time
    if origin is tuple and arguments[0] is str:
        return None, lambda texts, walk: tuple([_scalar(str, text, walk) for text in texts])
    if origin is tuple:
        return None, _items(arguments[0])
    if origin is None and kind is not Any and issubclass(kind, Node):
        return None, functools.partial(_node, kind)
    if origin is None and kind is not Any:
        return kind, functools.partial(_scalar, kind)
    return None, functools.partial(_data, origin or object)


def _items(kind: type[Any]) -> _Check:
    checks = _CHECKS[kind]

    def check_items(items: tuple[Any, ...], walk: _Walk) -> tuple[Any, ...]:
        checked, index = None, 0
        try:
            for item in items:
                check = checks.get(type(item))
                if (new := check(item, walk) if check else _node(kind, item, walk)) is not item:
                    checked = checked or list(items)
                    checked[index] = new
                index += 1
        except InvalidInputError as error:
            error.path = join_path(f"[{index}]", error.path)
            raise
        return tuple(checked) if checked else items

    return check_items


def _time(value: Any, walk: _Walk) -> Any:
    if not isinstance(value, datetime) or value.utcoffset() is None:
        raise InvalidInputError(f"expected a datetime with a time zone, found {value!r}")
    return value


def _word(words: tuple[str, ...], value: Any, walk: _Walk) -> Any:
    if value not in words:
        raise InvalidInputError(f"expected one of {', '.join(words)}")
    return value


def _scalar(kind: type, value: Any, walk: _Walk) -> Any:
    if kind is float and type(value) is int:
        return value
    if not isinstance(value, kind) or (type(value) is bool and kind is not bool):
        _refuse(kind, value)
    return _data(kind, value, walk) if kind in (str, int, float) else value


def _data(kind: type, value: Any, walk: _Walk) -> Any:
    if not isinstance(value, kind):
        _refuse(kind, value)
    value = walk.copy(value)
    if walk.unreadable:
        raise InvalidInputError(f"a {walk.unreadable[0]} has no JSON form")
    return value


def _extras(extras: Any, walk: _Walk) -> Any:
    copy = _data(dict if type(extras) is dict else Mapping, extras, walk)
    for format, kept in copy.items():
        _shelve(kept, format)
    return copy


def _shelve(kept: Any, path: object) -> None:
    """Extras that were written by hand, as plain fields, are put where the core looks for them."""
    if type(kept) is not dict:
        _refuse(dict, kept, str(path))
    plain = []
    for key in kept:
        if key not in SHELVES or type(kept[key]) is not dict:
            plain.append(key)
    for key in plain:
        value = kept.pop(key)
        kept["fields"] = {**kept.get("fields", {}), key: value}
    for key in kept.get("inner", ()):
        _shelve(kept["inner"][key], f"{path}.inner.{key}")


def _refuse(kind: type, value: Any, path: str = "") -> NoReturn:
    article = "an" if kind is int else "a"
    message = f"expected {article} {kind.__name__}, found a {type(value).__name__}"
    raise InvalidInputError(message, path=path)
