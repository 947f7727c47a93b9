"""Tool calls and tool definitions, both ways."""

from typing import Any

import attrs

from dragoman import Signature, Tool, ToolCall, WriteContext
from dragoman.toolkit import (
    Arguments,
    Custom,
    Default,
    Fields,
    Key,
    Shape,
    Table,
    from_text,
    to_text,
    without_nulls,
)

from ..common import free_text_schema, is_free_text
from .signatures import packed_id


def _read_custom(call: Fields, issuer: str) -> ToolCall:
    """Its input is free text."""
    id, custom = call.take("id", str), call.child("custom")
    name, text = custom.need("name", str), custom.need("input", str)
    return ToolCall.from_json(name, text, id=id, extras=call.extras(custom=True))


def is_custom(call: ToolCall, context: WriteContext) -> bool:
    return bool(call.extras and context.hints(call).keys() & {"custom", "free_text"})


def _write_custom(call: ToolCall, context: WriteContext) -> dict[str, Any] | None:
    if not is_custom(call, context):
        return None
    custom = {"name": call.name, "input": context.arguments_text(call)}
    return {**({"id": call.id} if call.id else {}), "type": "custom", "custom": custom}


def _odd_arguments(function: Fields) -> Any:
    if function.data.get("arguments") is None:
        for key in ("parameters", "args", "input"):
            if function.data.get(key):  # To read no arguments here would be a false record.
                function.fail(f"expected the arguments under 'arguments', not {key!r}", key)
    function.absent(arguments="{}")
    return function.take("arguments", object)


def _spelt_arguments(call: ToolCall, context: WriteContext) -> Any:
    text, hints = context.arguments_text(call), context.hints(call)
    if context.checking and hints.get("parsed"):
        return from_text(text, text)
    return None if context.checking and hints.get("null") and not call.arguments else text


def _note_spelling(call: ToolCall, fields: Fields) -> ToolCall:
    """For a call that lacks a key, or has a further one."""
    is_legacy = "function" not in fields.data
    function = fields.data.get("function", fields.data)
    arguments, signature = function.get("arguments"), google_signature(fields)
    fields.spelling("index")
    fields.hint(
        lacking=arguments is None or not (is_legacy or fields.data.get("type")),
        parsed=arguments is not None and type(arguments) is not str,
        null=arguments is None and "arguments" in function,
        untyped=not fields.data.get("type", True),
        no_id=not call.id,
        signed=bool(signature),
    )
    return attrs.evolve(call, signature=signature) if signature else call


def _respell(call: ToolCall, out: dict[str, Any], context: WriteContext) -> None:
    if call.extras:
        hints = context.hints(call)
        if hints.get("untyped") and context.checking:
            out["type"] = None
        if (packed := packed_id(call, context)) and context.checking:
            context.signature(call)
            out["id"] = packed
        is_signed = hints.get("signed") or (packed and not context.checking)
        if is_signed and (signature := context.signature(call)):
            out["extra_content"] = {"google": {"thought_signature": signature}}


_FUNCTION = {
    "name": Key("name", need=True),
    "arguments": Arguments(text=True, otherwise=_odd_arguments, write=_spelt_arguments),
}
CALLS = Table(
    Custom(ToolCall, {"type": "custom"}, read=_read_custom, write=_write_custom),
    Shape(
        ToolCall,
        {
            "id": Key("id", otherwise=lambda call: call.take("id", str)),
            "type": Default("function"),
            "function": _FUNCTION,
        },
        read=_note_spelling,
        write=_respell,
    ),
    otherwise=lambda call, issuer: call.need("function", dict),
)
# `function_call`, which came before `tool_calls`.
LEGACY_CALLS = Table(
    Shape(ToolCall, _FUNCTION, hints={"legacy": True, "no_id": True}, read=_note_spelling)
)


def is_repeated(function: dict[str, Any], calls: Any) -> bool:
    """Some gateways also put one of the calls under the legacy key."""
    return type(calls) is list and any(
        _meaning(call["function"]) == _meaning(function)
        for call in calls
        if type(call) is dict and type(call.get("function")) is dict
    )


def _meaning(function: dict[str, Any]) -> tuple[Any, Any]:
    text = to_text(function.get("arguments") or {})
    return function.get("name"), from_text(text, text)


def google_signature(owner: Fields) -> Signature | None:
    """Gemini's compatible endpoint puts its signature on a call or on a message."""
    extra = owner.data.get("extra_content")
    google = extra.get("google") if type(extra) is dict else None
    if type(google) is not dict or not google.get("thought_signature"):
        return None
    value = owner.child("extra_content").child("google").need("thought_signature", str)
    return Signature("google", value=value)


def _respell_tool(tool: Tool, out: dict[str, Any], context: WriteContext) -> None:
    context.take(tool, "strict")
    if tool.strict is False and not context.native:  # That is the default here.
        out["function"].pop("strict", None)
    if context.checking and context.hints(tool).get("untyped"):
        out["type"] = None


def _note_type(tool: Tool, fields: Fields) -> Tool:
    fields.hint(untyped=fields.data.get("type", "") is None)
    return tool


def _definitions(keys: dict[str, Any], lacking: str, **more: Any) -> Table:
    row = Shape(Tool, keys, read=_note_type, **more)
    return Table(
        row,
        otherwise=lambda tool, issuer: tool.need(lacking, dict if lacking == "function" else str),
    )


_DEFINITION = {
    "name": Key("name", need=True),
    "description": Key("description"),
    "parameters": Key("parameters", dict),
}
_TOOLS = _definitions(
    {"type": Default("function"), "function": {**_DEFINITION, "strict": Key("strict", bool)}},
    "function",
    write=_respell_tool,
)
_LEGACY_TOOLS = _definitions(_DEFINITION, "name", hints={"legacy": True})
_BARE_TOOLS = _definitions(_DEFINITION, "name", hints={"bare": True})


def _read_custom_tool(tool: Fields) -> Tool:
    tool.ignore("type")
    custom = tool.child("custom")
    format = custom.data.get("format")
    return Tool(
        custom.need("name", str),
        description=custom.take("description", str),
        parameters=free_text_schema(format.get("grammar") if type(format) is dict else None),
        extras=tool.extras(free_text="input"),
    )


def read_tool(tool: Fields, legacy: bool = False, bare: bool = False) -> Tool | None:
    """The definition in one item of `tools`, or None for one of a vendor's own tools."""
    if tool.data.get("type") == "custom" and type(tool.data.get("custom")) is dict:
        return _read_custom_tool(tool)
    is_function = tool.data.get("type") in ("function", None) and tool.data.get("function")
    table = _LEGACY_TOOLS if legacy else _BARE_TOOLS if bare else _TOOLS if is_function else None
    return table.read(tool) if table else None


def write_tool(tool: Tool, context: WriteContext, legacy: bool = False) -> dict[str, Any]:
    """One item of `tools`."""
    if tool.extras and is_free_text(tool, context):
        custom = without_nulls({"name": tool.name, "description": tool.description})
        return context.restore(tool, {"type": "custom", "custom": custom})
    return (_LEGACY_TOOLS if legacy else _TOOLS).write(tool, context) or {}
