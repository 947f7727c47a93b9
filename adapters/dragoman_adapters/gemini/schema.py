"""Turns the OpenAPI dialect of a declaration's `parameters` into JSON Schema, and back."""

from collections.abc import Callable
from typing import Any

from .spelling import camel

_RENAMED = {"defs": "$defs", "ref": "$ref"}
_COUNTS = frozenset(
    {"minItems", "maxItems", "minLength", "maxLength", "minProperties", "maxProperties"}
)


def to_json_schema(schema: Any) -> Any:
    if type(schema) is not dict:
        return schema
    out = {_RENAMED.get(k) or camel(k): value for k, value in schema.items() if value is not None}
    if type(kind := out.get("type")) is str:
        out["type"] = [kind.lower(), "null"] if out.pop("nullable", False) else kind.lower()
    if type(target := schema.get("ref")) is str:
        out["$ref"] = target.replace("#/defs/", "#/$defs/")
    for key in _COUNTS & out.keys():  # Protocol buffers spell 64-bit numbers as text.
        if type(count := out[key]) is str and count.isdecimal() and len(count) < 20:
            out[key] = int(count)
    return _with_inner(out, to_json_schema)


def in_capitals(schema: Any) -> Any:
    if type(schema) is not dict:
        return schema
    out = dict(schema)
    if type(kind := out.get("type")) is list and kind[1:] == ["null"]:
        kind, out["nullable"] = kind[0], True
    if type(kind) is str:
        out["type"] = kind.upper()
    return _with_inner(out, in_capitals)


def _with_inner(schema: dict[str, Any], change: Callable[[Any], Any]) -> dict[str, Any]:
    for key, value in schema.items():
        if key in ("properties", "$defs") and type(value) is dict:
            schema[key] = {name: change(inner) for name, inner in value.items()}
        elif key == "anyOf" and type(value) is list:
            schema[key] = [change(inner) for inner in value]
        elif key in ("items", "additionalProperties"):
            schema[key] = change(value)
    return schema
