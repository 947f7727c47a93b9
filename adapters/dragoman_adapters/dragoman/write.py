"""Writes the stored form. What is unset is left out."""

from typing import Any

from dragoman import Conversation, InvalidInputError

from .layout import LAYOUT, PARTS, VERSION

_TYPES = {cls: kind for kind, cls in PARTS.items()}
_LEFT_OUT_IF_FALSE = ("metadata", "is_error", "redacted")


def write_document(conversation: Conversation) -> dict[str, Any]:
    return {"dragoman": VERSION, **_write(conversation)}


def _write(node: Any) -> dict[str, Any]:
    cls = type(node)
    if cls not in LAYOUT:
        raise InvalidInputError(f"a {cls.__name__} is no canonical class, and can't be stored")
    out: dict[str, Any] = {"type": _TYPES[cls]} if cls in _TYPES else {}
    for name, key in LAYOUT[cls].items():
        value = getattr(node, name)
        if key.many:
            if value or key.required:
                out[name] = [_write(item) for item in value]
        elif name in _LEFT_OUT_IF_FALSE:
            if value:
                out[name] = value
        elif value is not None:
            out[name] = _write(value) if key.holds in LAYOUT else value
    if extras := getattr(node, "extras", None):
        out["extras"] = extras
    return out
