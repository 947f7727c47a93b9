"""The stored form's JSON Schema."""

from datetime import datetime
from typing import Any

from dragoman import Conversation, Message, Notice, Part

from .layout import LAYOUT, PARTS, ROLES, SHELVES, VERSION, Key

_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean", dict: "object"}


def schema() -> dict[str, Any]:
    """The JSON Schema of the current version of the format."""
    definitions = {cls.__name__: _object(cls) for cls in LAYOUT}
    for kind, cls in PARTS.items():
        _require(definitions[cls.__name__], "type", {"const": kind})
    for cls in dict.fromkeys(ROLES.values()):
        roles = [role for role in ROLES if ROLES[role] is cls]
        _require(definitions[cls.__name__], "role", {"enum": roles})
    _require(definitions["Message"], "role", {"type": "string", "not": {"enum": list(ROLES)}})
    document = definitions.pop(Conversation.__name__)
    _require(document, "dragoman", {"const": VERSION})
    shelves = {shelf: {"type": "object"} for shelf in SHELVES} | {"inner": _ref("Extras")}
    kept = {"type": "object", "properties": shelves}
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": f"A conversation in the dragoman format, version {VERSION}",
        **document,
        "additionalProperties": True,
        "$defs": {**definitions, "Extras": {"type": "object", "additionalProperties": kept}},
    }


def _object(cls: type) -> dict[str, Any]:
    keys = LAYOUT[cls]
    extras = {} if cls is Notice else {"extras": _ref("Extras")}
    return {
        "type": "object",
        "properties": {name: _value(key) for name, key in keys.items()} | extras,
        "required": [name for name, key in keys.items() if key.required],
        "additionalProperties": False,
    }


def _value(key: Key) -> dict[str, Any]:
    if key.many:
        return {"type": "array", "items": _value(Key(key.holds))}
    if key.holds is Message or key.holds is Part:
        classes = PARTS.values() if key.holds is Part else dict.fromkeys([*ROLES.values(), Message])
        return {"oneOf": [_ref(cls.__name__) for cls in classes]}
    if key.holds is list:
        return {"type": "array", "items": {"type": "string"}}
    if key.holds is datetime:
        return {"type": "string", "format": "date-time"}
    if key.holds in LAYOUT:
        return _ref(key.holds.__name__)
    if type(key.holds) is tuple:
        return {"enum": list(key.holds)}
    return {"type": _TYPES[key.holds]} if key.holds in _TYPES else {}


def _require(definition: dict[str, Any], name: str, value: dict[str, Any]) -> None:
    definition["properties"] = {name: None} | definition["properties"] | {name: value}
    definition["required"] = list(dict.fromkeys([name, *definition["required"]]))


def _ref(name: str) -> dict[str, Any]:
    return {"$ref": f"#/$defs/{name}"}
