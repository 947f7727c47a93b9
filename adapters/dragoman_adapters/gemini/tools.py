"""A request's tools, both ways. Functions are canonical; Google's own tools stay in the extras."""

from typing import Any

from dragoman import Conversation, Tool, WriteContext
from dragoman.toolkit import Fields

from .blocks import Block
from .schema import in_capitals, to_json_schema
from .spelling import Spelling

_FUNCTIONS = "functionDeclarations"


def read_tools(owner: Fields, hints: dict[str, Any]) -> list[Tool]:
    """The hint `tool_groups` says what each item of `tools` held."""
    hints["lone_tool"] = type(owner.data.get("tools")) is dict
    tools: list[Tool] = []
    groups, others = [], []
    for item in [owner.one("tools")] if hints["lone_tool"] else owner.each("tools"):
        key = Spelling().find(item, _FUNCTIONS)
        group: dict[str, Any] = {}
        if item.data.get(key):
            declared = [_read_tool(declaration) for declaration in item.each(key)]
            tools += declared
            group = {"key": key, "count": len(declared)}
        rest = item.rest()
        if any(value is not None for value in rest.values()):
            group["other"] = True
            others.append(rest)
        elif rest:
            group["null"] = list(rest)
        groups.append(group)
    if others:
        owner.leave("tools", others)
    if groups and groups != [{"key": _FUNCTIONS, "count": len(tools)}]:
        hints["tool_groups"] = groups
    return tools


def _read_tool(tool: Fields) -> Tool:
    spelling, hints = Spelling(), dict[str, Any]()
    name, description = tool.need("name", str), tool.take("description", str)
    schema = tool.take(spelling.find(tool, "parametersJsonSchema"), dict)
    if schema is None and (given := tool.take("parameters", dict)) is not None:
        schema = to_json_schema(given)
        hints["openapi"] = True
        hints["capitals"] = schema != given
        if schema != given and in_capitals(schema) != given:
            hints["spelt"] = given  # Used only for as long as it still says the same.
    extras = tool.extras(snake=spelling.snake, **hints)
    return Tool(name, description=description, parameters=schema, extras=extras)


def write_tools(conversation: Conversation, others: Any, context: WriteContext) -> list[Block]:
    """`others` are the tools that waited in the extras."""
    waiting = [_write_tool(tool, context) for tool in conversation.tools]
    groups = context.hints(conversation).get("tool_groups", [])
    last = max((i for i, group in enumerate(groups) if "key" in group), default=None)
    rest, start = iter(others or ()), 0
    items: list[Block] = []
    for index, group in enumerate(groups):
        item = dict(next(rest, {})) if group.get("other") else dict.fromkeys(group.get("null", ()))
        end = len(waiting) if index == last else start + group.get("count", 0)
        if waiting[start:end]:
            item[group["key"]] = waiting[start:end]
        if item or not group:
            items.append(item)
        start = end
    return [*items, {_FUNCTIONS: waiting}] if last is None and waiting else items


def _write_tool(tool: Tool, context: WriteContext) -> Block:
    hints, schema = context.hints(tool), tool.parameters
    out: Block = {"name": tool.name}
    if tool.description is not None:
        out["description"] = tool.description
    if schema is None:
        pass
    elif "spelt" in hints and to_json_schema(hints["spelt"]) == schema:
        out["parameters"] = hints["spelt"]
    elif hints.get("openapi") and "spelt" not in hints:
        out["parameters"] = in_capitals(schema) if hints.get("capitals") else schema
    else:
        out[Spelling.key(hints, "parametersJsonSchema")] = schema
    return context.restore(tool, out)
