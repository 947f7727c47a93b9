"""Tool calls and tool definitions, both ways."""

from typing import Any

from dragoman import Signature, Tool, ToolCall, WriteContext
from dragoman.toolkit import Fields, from_text, to_text


def read_call(call: Fields) -> ToolCall:
    """The call for one item of `tool_calls`."""
    id = call.take("id", str)
    if call.data.get("type") == "custom":  # Its input is free text.
        call.take("type", str)
        custom = call.child("custom")
        name, text = custom.need("name", str), custom.need("input", str)
        return ToolCall.from_json(name, text, id=id, extras=call.extras(custom=True))
    if (kind := call.take("type", str)) != "function":
        if kind:
            call.fail(f"expected 'function' or 'custom', found {kind!r}", "type")
        call.absent(type="function")
    signature = None
    if "index" in call.data or "extra_content" in call.data:
        call.spelling("index")
        signature = google_signature(call)
    call.need("function", dict)
    return read_function(call.child("function"), call, id, signature)


def read_function(
    function: Fields,
    owner: Fields,
    id: str | None = None,
    signature: Signature | None = None,
    legacy: bool = False,
) -> ToolCall:
    if function.data.get("arguments") is None:
        for key in ("parameters", "args", "input"):
            if function.data.get(key):  # To read no arguments here would be a false record.
                function.fail(f"expected the arguments under 'arguments', not {key!r}", key)
    name, arguments = function.need("name", str), function.take("arguments", object)
    untyped = not owner.data.get("type", True)
    lacking = arguments is None or not (legacy or owner.data.get("type"))
    if type(arguments) is str and id and not signature and not lacking:
        return ToolCall.from_json(name, arguments, id=id, extras=owner.extras())
    function.absent(arguments="{}")
    parsed = arguments is not None and type(arguments) is not str
    null = arguments is None and "arguments" in function.data
    extras = owner.extras(
        legacy=legacy,
        lacking=lacking,
        parsed=parsed,
        null=null,
        untyped=untyped,
        no_id=not id,
        signed=bool(signature),
    )
    if arguments is None or type(arguments) is dict:
        return ToolCall(name, id=id, arguments=arguments, signature=signature, extras=extras)
    return ToolCall.from_json(name, to_text(arguments), id=id, signature=signature, extras=extras)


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


def write_call(call: ToolCall, context: WriteContext) -> dict[str, Any]:
    """One item of `tool_calls`."""
    out: dict[str, Any] = {"id": call.id} if call.id else {}
    hints = context.hints(call)
    if hints.get("custom"):
        out |= {"type": "custom", "custom": {"name": call.name}}
        out["custom"]["input"] = context.arguments_text(call)
    else:
        out["type"] = None if hints.get("untyped") and context.checking else "function"
        out["function"] = write_function(call, context)
    if hints.get("signed") and (signature := context.signature(call)):
        out["extra_content"] = {"google": {"thought_signature": signature}}
    return context.restore(call, out)


def write_function(call: ToolCall, context: WriteContext) -> dict[str, Any]:
    arguments: Any = context.arguments_text(call)
    if call.extras and context.checking:
        hints = context.hints(call)
        if hints.get("parsed"):
            arguments = from_text(arguments, arguments)
        elif hints.get("null") and not call.arguments:
            arguments = None
    return {"name": call.name, "arguments": arguments}


def read_tool(tool: Fields, legacy: bool = False, bare: bool = False) -> Tool | None:
    """The definition in one item of `tools`, or None for a tool that is no function."""
    if not (legacy or bare):
        if tool.data.get("type", "function") not in ("function", None) or not tool.data.get(
            "function"
        ):
            return None
        tool.take("type", str)
        tool.absent(type="function")
    function = tool if legacy or bare else tool.child("function")
    return Tool(
        function.need("name", str),
        description=function.take("description", str),
        parameters=function.take("parameters", dict),
        extras=tool.extras(legacy=legacy, bare=bare, untyped=tool.data.get("type", "") is None),
    )


def write_tool(tool: Tool, context: WriteContext, legacy: bool = False) -> dict[str, Any]:
    """One item of `tools`."""
    function = {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
    function = {key: value for key, value in function.items() if value is not None}
    kind = None if context.checking and context.hints(tool).get("untyped") else "function"
    return context.restore(tool, function if legacy else {"type": kind, "function": function})
