"""Calls of the application's functions and custom tools, and their definitions, both ways."""

from typing import Any

from dragoman import Signature, Tool, ToolCall, WriteContext
from dragoman.toolkit import Fields, from_text, to_text

from .content import without_nulls

CALL_TYPES = {"function_call": "arguments", "custom_tool_call": "input"}


def read_call(item: Fields) -> ToolCall:
    kind = item.need("type", str)
    id, name = item.need("call_id", str), item.need("name", str)
    arguments = item.take(CALL_TYPES[kind], object)
    if item.data.get("status") == "completed":
        item.spelling("status")
    signature = _google_signature(item) if "provider_data" in item.data else None
    extras = item.extras(
        type=kind,
        parsed=arguments is not None and type(arguments) is not str,
        no_arguments=arguments is None,
        signed=bool(signature),
    )
    if arguments is None:
        return ToolCall(name, id=id or None, signature=signature, extras=extras)
    text = to_text(arguments)
    return ToolCall.from_json(name, text, id=id or None, signature=signature, extras=extras)


def _google_signature(item: Fields) -> Signature | None:
    """Where the Agents SDK keeps Gemini's."""
    origin = item.data["provider_data"]
    if type(origin) is not dict or not origin.get("thought_signature"):
        return None
    return Signature("google", value=item.child("provider_data").need("thought_signature", str))


def write_call(call: ToolCall, context: WriteContext) -> dict[str, Any]:
    hints = context.hints(call)
    kind = hints.get("type", "function_call")
    item = function_call(call, context, kind)
    if not hints:
        return item
    key = CALL_TYPES[kind]
    if context.checking and hints.get("parsed"):
        item[key] = from_text(item[key], item[key])
    elif context.checking and hints.get("no_arguments") and not call.arguments:
        del item[key]
    if hints.get("signed") and (signature := context.signature(call)):
        item["provider_data"] = {"thought_signature": signature}
    return context.restore(call, item)


def function_call(
    call: ToolCall, context: WriteContext, kind: str = "function_call"
) -> dict[str, Any]:
    text = context.arguments_text(call)
    return {"type": kind, "call_id": call.id, "name": call.name, CALL_TYPES[kind]: text}


def read_tool(tool: Fields) -> Tool | None:
    """The definition in one item of `tools`, or None for a tool that is no function."""
    if tool.data.get("type") != "function":
        return None
    tool.take("type", str)
    if tool.data.get("strict") is False:
        tool.spelling("strict")
    return Tool(
        tool.need("name", str),
        description=tool.take("description", str),
        parameters=tool.take("parameters", dict),
        extras=tool.extras(type="function"),
    )


def write_tool(tool: Tool, context: WriteContext) -> dict[str, Any]:
    fields = {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
    item = context.restore(tool, {"type": "function", **without_nulls(fields)})
    if not context.hints(tool):
        # Unless told otherwise, this API alone makes a schema strict, and so every field required.
        item |= {"parameters": tool.parameters, "strict": False}
    return item
