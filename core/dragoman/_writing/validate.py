"""Checks a conversation that a caller built or edited, before any writer sees it."""

from collections.abc import Mapping
from typing import Any, TypeVar, get_args

import attrs

from .._model.errors import InvalidInputError
from .._model.extras import SHELVES
from .._model.messages import CLASS_OF_ROLE, Conversation, FinishReason, Message, Tool, Usage
from .._model.node import Node
from .._model.parts import Citation, MediaKind, Part, Signature
from .._reading.result_names import follow_renames
from .._reading.to_json import Copier

N = TypeVar("N", bound=Node)

_NODES: dict[str, type[Node]] = {"usage": Usage, "signature": Signature}
_TUPLES: dict[str, type[Node]] = {
    "messages": Message,
    "tools": Tool,
    "parts": Part,
    "citations": Citation,
}
_WORDS = {"kind": get_args(MediaKind), "finish_reason": get_args(FinishReason)}
_TYPES: dict[str, type] = {"str": str, "int": int, "bool": bool, "dict": dict, "Mapping": Mapping}


def vetted(conversation: Conversation) -> Conversation:
    """A copy in which every node is an object of its own, and every value has its type.

    Building each call anew also discards argument text that an edit in place has outdated.
    """
    copy = _rebuilt(conversation, Conversation, "")
    return attrs.evolve(copy, messages=follow_renames(copy.messages))


def _rebuilt(node: Any, cls: type[N], path: str) -> N:
    _expect(node, cls, path)
    values: dict[str, Any] = {}
    for field in attrs.fields(_canonical_class(type(node))):
        name, value = field.name, getattr(node, field.name)
        inner = f"{path}.{name}" if path else name
        if name in _TUPLES:
            value = [_rebuilt(item, _TUPLES[name], f"{inner}[{i}]") for i, item in enumerate(value)]
        elif value is field.default or name in ("notices", "location"):
            pass
        elif name in _NODES:
            value = _rebuilt(value, _NODES[name], inner)
        else:
            _expect(value, _declared(field), inner)
            value = _checked(name, value, inner)
        values[name] = value
    built = _canonical_class(type(node))
    if isinstance(node, Message):
        fitting = CLASS_OF_ROLE.get(node.role, Message)
        if built is not Message and (fitting is Message or not isinstance(node, fitting)):
            raise InvalidInputError(
                f"a {built.__name__} can't have the role {node.role!r}", path=path
            )
        built = fitting
    values = {name: values[name] for name in attrs.fields_dict(built) if name in values}
    rebuilt: N = built(**values)
    return rebuilt


def _canonical_class(cls: type[Any]) -> type[Any]:
    """Writers go by class, so a caller's subclass is written as the class that it derives from."""
    return next(base for base in cls.__mro__ if base.__module__.partition(".")[0] == "dragoman")


def _checked(name: str, value: Any, path: str) -> Any:
    if name in _WORDS and value not in _WORDS[name]:
        raise InvalidInputError(f"expected one of {', '.join(_WORDS[name])}", path=path)
    if type(value) is str:
        return value
    copier = Copier()
    value = copier.copy(value)
    if copier.unreadable:
        raise InvalidInputError(f"a {copier.unreadable[0]} has no JSON form", path=path)
    if name == "extras":
        return {format: _shelved(kept, f"{path}.{format}") for format, kept in value.items()}
    return value


def _shelved(kept: Any, path: str) -> dict[str, Any]:
    """Extras that were written by hand, as plain fields, are put where the core looks for them."""
    _expect(kept, dict, path)
    shelves = {key: value for key, value in kept.items() if key in SHELVES and type(value) is dict}
    if loose := {key: value for key, value in kept.items() if key not in shelves}:
        shelves["fields"] = {**shelves.get("fields", {}), **loose}
    for key, inner in shelves.get("inner", {}).items():
        shelves["inner"][key] = _shelved(inner, f"{path}.inner.{key}")
    return shelves


def _declared(field: "attrs.Attribute[Any]") -> type:
    if field.name == "extras":
        return Mapping
    first = str(field.type).partition(" ")[0].partition("[")[0]
    return str if first in ("MediaKind", "FinishReason") else _TYPES.get(first, object)


def _expect(value: Any, cls: type, path: str) -> None:
    if not isinstance(value, cls):
        message = f"expected a {cls.__name__}, found a {type(value).__name__}"
        raise InvalidInputError(message, path=path)
