"""The calls and results of tools that the provider ran, both ways."""

import attrs

from dragoman import Part, ServerToolCall, ServerToolResult, WriteContext
from dragoman.toolkit import Fields, hints_of

from .keys import Written, block_extras, first_text, hinted, take_signature, take_text


def read_server_call(block: Fields) -> Part:
    keys: dict[str, str | None] = {"name": "name", "id": "id", "arguments": "args"}
    name, arguments = block.take("name", str) or "", block.take("args", object)
    if name == "remote_mcp" and (key := first_text(block.data, ["extras.tool_name"])):
        block.leave("name", name)
        block.spelling("name")
        keys["name"], name = key, take_text(block, key)
    if arguments is None and (key := first_text(block.data, ["extras.arguments"])):
        keys["arguments"], arguments = key, take_text(block, key)  # They are no JSON.
    return ServerToolCall(
        name,
        id=block.take("id", str),
        arguments=arguments,
        signature=take_signature(block, keys),
        extras=block_extras(block, keys),
    )


def with_providers_name(part: Part, provider: str, format: str) -> Part:
    """A standard block has OpenAI's name for Anthropic's and Google's tool that runs code."""
    if not isinstance(part, ServerToolCall) or part.name != "code_interpreter":
        return part
    is_standard = hints_of(part, format).get("keys", {}).get("name") == "name"
    if not (is_standard and provider.startswith(("anthropic", "google"))):
        return part
    names = {"code_execution": part.name}
    return hinted(attrs.evolve(part, name="code_execution"), format, names=names)


def write_server_call(call: ServerToolCall, context: WriteContext) -> Written:
    values = {"id": call.id, "name": call.name, "arguments": call.arguments}
    return "server_tool_call", {"id": "id", "name": "name", "arguments": "args"}, values


def read_server_result(block: Fields) -> Part:
    named = first_text(block.data, ["extras.name"])
    keys = {"output": "output", "tool_call_id": "tool_call_id", "is_error": "status", "name": named}
    is_error = block.data.get("status") == "error"
    (block.ignore if is_error else block.spelling)("status")
    output = block.take("output", object)
    if output is None and (key := first_text(block.data, ["extras.error"])):
        keys["output"], output = key, take_text(block, key)
    return ServerToolResult(
        output,
        tool_call_id=block.take("tool_call_id", str),
        name=named and take_text(block, named),
        is_error=is_error,
        signature=take_signature(block, keys),
        extras=block_extras(block, keys),
    )


def write_server_result(result: ServerToolResult, context: WriteContext) -> Written:
    keys = {"tool_call_id": "tool_call_id", "output": "output", "name": "extras.name"}
    values = {field: getattr(result, field) for field in keys}
    values["is_error"] = "error" if result.is_error else "success"
    return "server_tool_result", {**keys, "is_error": "status"}, values


def read_code(block: Fields) -> Part | None:
    """Google's integration has the code that Gemini ran as text."""
    if type(block.data.get("executable_code")) is not str:
        return None
    spelt = {"code": "executable_code", "language": "language"}
    keys: dict[str, str | None] = {"id": "id"}
    return ServerToolCall(
        "code_execution",
        id=block.data.get("id") if type(block.data.get("id")) is str else None,
        arguments={name: block.take(k, object) for name, k in spelt.items() if block.data.get(k)},
        signature=take_signature(block, keys),
        extras=block_extras(block, keys, argument_keys=spelt),
    )


def read_code_result(block: Fields) -> Part | None:
    if type(block.data.get("code_execution_result")) is not str:
        return None
    keys: dict[str, str | None]
    keys = {"output": "code_execution_result", "tool_call_id": "tool_call_id"}
    return ServerToolResult(
        block.take("code_execution_result", str),
        tool_call_id=block.take("tool_call_id", str),
        is_error=block.data.get("outcome") not in (None, 1, "OUTCOME_OK"),
        signature=take_signature(block, keys),
        extras=block_extras(block, keys),
    )
