"""A request's tools, both ways. Functions are canonical; Google's own tools stay in the extras."""

from typing import Any

import attrs

from dragoman import Conversation, Tool, WriteContext
from dragoman.toolkit import Fields, Key, Shape, Table

from .blocks import Block
from .schema import in_capitals, to_json_schema
from .spelling import Spelling, respell

_FUNCTIONS = "functionDeclarations"
_SCHEMA = "parametersJsonSchema"


def read_tools(owner: Fields, hints: dict[str, Any]) -> list[Tool]:
    """The hint `tool_groups` says what each item of `tools` held."""
    hints["lone_tool"] = type(owner.data.get("tools")) is dict
    tools: list[Tool] = []
    groups, others = [], []
    for item in [owner.one("tools")] if hints["lone_tool"] else owner.each("tools"):
        key = Spelling().find(item, _FUNCTIONS)
        group: dict[str, Any] = {}
        if item.data.get(key):
            declared = [_DECLARATIONS.read(declaration) for declaration in item.each(key)]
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


def write_tools(conversation: Conversation, others: Any, context: WriteContext) -> list[Block]:
    """`others` are the tools that waited in the extras."""
    waiting = _DECLARATIONS.write_all(conversation.tools, context)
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


def _read_schema(tool: Tool, fields: Fields) -> Tool:
    """A schema under a key in snake_case, or in the OpenAPI dialect."""
    if tool.parameters is not None:
        return tool
    spelling = Spelling()
    schema = fields.take(spelling.find(fields, _SCHEMA), dict)
    fields.hint(snake=spelling.snake)
    if schema is None and (given := fields.take("parameters", dict)) is not None:
        schema = to_json_schema(given)
        fields.hint(openapi=True, capitals=schema != given)
        if schema != given and in_capitals(schema) != given:
            fields.hint(spelt=given)  # Written back only while the schema is unchanged.
    return attrs.evolve(tool, parameters=schema)


def _write_schema(tool: Tool, out: Block, context: WriteContext) -> None:
    if not (hints := context.hints(tool)) or _SCHEMA not in out:
        return
    if "spelt" in hints and to_json_schema(hints["spelt"]) == out[_SCHEMA]:
        del out[_SCHEMA]
        out["parameters"] = hints["spelt"]
    elif hints.get("openapi") and "spelt" not in hints:
        schema = out.pop(_SCHEMA)
        out["parameters"] = in_capitals(schema) if hints.get("capitals") else schema
    respell(tool, out, context)


_DECLARATIONS = Table(
    Shape(
        Tool,
        {
            "name": Key("name", need=True),
            "description": Key("description"),
            _SCHEMA: Key("parameters", dict, otherwise=lambda tool: tool.take(_SCHEMA, dict)),
        },
        read=_read_schema,
        write=_write_schema,
    ),
    otherwise=lambda tool, issuer: tool.need("name", str),
)
