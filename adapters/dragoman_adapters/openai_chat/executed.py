"""Groq's `executed_tools`, its record of the tools that it ran itself, both ways."""

from typing import Any

from dragoman import Part, ServerToolCall, ServerToolResult, WriteContext
from dragoman.toolkit import Fields, extras_for

from ..common.server_arguments import read_arguments, write_arguments

KEY = "executed_tools"


def read_executed(message: Fields) -> list[Part]:
    parts: list[Part] = []
    for index, tool in enumerate(message.each(KEY)):
        tool.spelling("index")
        name_key = "name" if tool.data.get("name") else "type"
        id, name = f"executed_{index}", tool.take(name_key, str) or "tool"
        hints: dict[str, Any] = {"key": KEY, "name": name_key if tool.data.get(name_key) else None}
        arguments = read_arguments(tool.take("arguments", object), hints)
        keys = ("output", "search_results", "code_results", "browser_results")
        outcome = next((key for key in keys if tool.data.get(key)), "output")
        output = tool.take(outcome, object)
        parts.append(ServerToolCall(name, id=id, arguments=arguments, extras=tool.extras(**hints)))
        if output is not None:
            extras = extras_for(tool.context.format, hints={"key": KEY, "outcome": outcome})
            parts.append(ServerToolResult(output, tool_call_id=id, name=name, extras=extras))
    return parts


def write_executed(parts: list[Part], context: WriteContext) -> list[dict[str, Any]]:
    items: dict[str | None, dict[str, Any]] = {}
    for part in parts:
        hints = context.hints(part)
        if isinstance(part, ServerToolCall):
            item = {hints["name"]: part.name} if "name" in hints else {}
            if (arguments := write_arguments(part.arguments, hints)) is not None:
                item["arguments"] = arguments
            items[part.id] = context.restore(part, item)
        elif isinstance(part, ServerToolResult) and part.tool_call_id in items:
            items[part.tool_call_id][hints["outcome"]] = part.output
            context.take(part)
    return list(items.values())
