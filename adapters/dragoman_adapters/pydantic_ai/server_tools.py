"""The tools that a provider ran, both ways.

All of an MCP server's tools share the name `mcp_server:LABEL`. The real name and arguments are
inside `args`.
"""

import json
from typing import Any

import attrs

from dragoman import Part, ServerToolCall, ServerToolResult, WriteContext
from dragoman.toolkit import Fields, from_text, parse_if_text, to_text

Block = dict[str, Any]

_MCP = "mcp_server:"


def read_server_call(part: Fields) -> Part:
    name, id = part.need("tool_name", str), part.take("tool_call_id", str)
    args = part.take("args", object)
    match parse_if_text(args) if name.startswith(_MCP) else None:
        case {"action": "list_tools"}:
            return part.unknown()
        case {"action": "call_tool", "tool_name": str(tool), "tool_args": given, **rest} if (
            not rest
        ):
            part.leave("tool_name", name)
            call = ServerToolCall(tool, id=id, arguments=given)
            text = args if type(args) is str else None
            is_compact = text == _compact(_mcp_args(call))
            return attrs.evolve(call, extras=part.extras(mcp=True, text=is_compact or text))
    extras = part.extras(misfit=args is not None and type(args) not in (dict, str))
    return ServerToolCall(name, id=id, arguments=args, extras=extras)


def read_server_result(part: Fields, is_error: bool) -> Part:
    name, id = part.need("tool_name", str), part.take("tool_call_id", str)
    content = part.data.get("content")
    if name.startswith(_MCP) and type(content) is dict:
        if "tools" in content:
            return part.unknown()
        # OpenAI gives `output` or `error`, and Anthropic `content` beside `is_error`.
        keys = ("error", "output", "content") if content.get("error") else ("output", "content")
        if key := next((key for key in keys if key in content), None):
            part.leave("tool_name", name)
            output = part.child("content").take(key, object)
            has_failed = key == "error" or content.get("is_error") is True
            extras = part.extras(mcp=key, failed_inside=has_failed and not is_error)
            is_error |= has_failed
            return ServerToolResult(output, tool_call_id=id, is_error=is_error, extras=extras)
    part.absent(content=None)
    output = part.take("content", object)
    return ServerToolResult(
        output, name=name, tool_call_id=id, is_error=is_error, extras=part.extras()
    )


def write_server_call(call: ServerToolCall, context: WriteContext) -> Block:
    hints = context.hints(call)
    if "mcp" in hints:
        args: Any = _mcp_args(call)
        if text := hints.get("text"):
            args = text if type(text) is str and from_text(text) == args else _compact(args)
        return linked({"args": args, "part_kind": "builtin-tool-call"}, call.id)
    block: Block = {"tool_name": call.name, "part_kind": "builtin-tool-call"}
    if (args := call.arguments) is not None:
        is_as_read = context.checking and "misfit" in hints
        block["args"] = args if type(args) is dict or is_as_read else to_text(args)
    return linked(block, call.id)


def write_server_result(result: ServerToolResult, context: WriteContext) -> Block:
    key = context.hints(result).get("mcp")
    content = {key: result.output} if key else result.output
    return linked({"content": content, "part_kind": "builtin-tool-return"}, result.tool_call_id)


def linked(block: Block, id: str | None) -> Block:
    if id:
        block["tool_call_id"] = id
    return block


def _mcp_args(call: ServerToolCall) -> Block:
    return {"action": "call_tool", "tool_name": call.name, "tool_args": call.arguments}


def _compact(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
