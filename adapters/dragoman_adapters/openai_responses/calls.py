"""Calls of the application's functions and custom tools, both ways."""

from typing import Any

import attrs

from dragoman import Signature, ToolCall, WriteContext
from dragoman.toolkit import Arguments, Extra, Fields, Key, Shape, Table, from_text, to_text

from .kinds import CALL_TYPES, Item


def _call(kind: str, **how: Any) -> Shape:
    key = CALL_TYPES[kind]

    def read_odd_arguments(item: Fields) -> str | None:
        given = item.take(key, object)
        item.hint(parsed=given is not None and type(given) is not str, no_arguments=given is None)
        return None if given is None else to_text(given)

    keys = {
        "type": kind,
        "call_id": Key("id", need=True, otherwise=lambda item: item.need("call_id", str) or None),
        "name": Key("name", need=True),
        key: Arguments(text=True, otherwise=read_odd_arguments, write=_arguments),
        "id": Extra(kind=str),
        "status": Extra("completed"),
    }
    return Shape(
        ToolCall, keys, hints={"type": kind}, read=_read_further, write=_write_further, **how
    )


def _arguments(call: ToolCall, context: WriteContext) -> Any:
    text = context.arguments_text(call)
    if context.checking:
        hints = context.hints(call)
        if hints.get("parsed"):
            return from_text(text, text)
        if hints.get("no_arguments") and not call.arguments:
            return ...
    return text


def _read_further(call: ToolCall, item: Fields) -> ToolCall:
    """The Agents SDK keeps Gemini's signature in `provider_data`."""
    namespace = item.data.get("namespace")
    if type(namespace) is str and namespace not in ("", call.name):  # A deferred tool is its own.
        item.hint(namespace=namespace)
    origin = item.data.get("provider_data")
    if type(origin) is not dict or not origin.get("thought_signature"):
        return call
    item.hint(signed=True)
    value = item.child("provider_data").need("thought_signature", str)
    return attrs.evolve(call, signature=Signature("google", value=value))


def _write_further(call: ToolCall, item: Item, context: WriteContext) -> None:
    if call.extras and (namespace := context.hints(call).get("namespace")):
        item["namespace"] = namespace
    if call.signature and context.hints(call).get("signed") and (value := context.signature(call)):
        item["provider_data"] = {"thought_signature": value}


def _is_custom(call: ToolCall, context: WriteContext) -> bool:
    hints = context.hints(call)
    return hints.get("type") == "custom_tool_call" or "free_text" in hints


CALLS = Table(_call("custom_tool_call", when=_is_custom), _call("function_call"))
