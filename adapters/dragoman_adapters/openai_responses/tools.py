"""Tools' definitions, both ways: functions, custom tools, and namespaces of either."""

from collections.abc import Sequence

import attrs

from dragoman import Tool, WriteContext
from dragoman.toolkit import (
    Custom,
    Fields,
    Key,
    Shape,
    Table,
    extras_for,
    read_tools,
    without_nulls,
)

from ..common import free_text_schema, is_free_text
from .kinds import Item

# Each tool of a namespace keeps the namespace's own fields under this key, in its extras.
_NAMESPACE = "namespace item"


def read_definitions(owner: Fields) -> tuple[list[Tool], list[int] | None]:
    """As `read_tools`, with a namespace's tools in its place."""
    tools: list[Tool] = []

    def read(item: Fields) -> Tool | None:
        found = (
            _read_namespace(item) if item.data.get("type") == "namespace" else [_TOOLS.read(item)]
        )
        tools.extend(filter(None, found))
        return next(iter(found), None)

    return tools, read_tools(owner, read)[1]


def _read_namespace(item: Fields) -> list[Tool]:
    name, tools = item.need("name", str), [_TOOLS.read(tool) for tool in item.each("tools")]
    if not (name and all(tools)):
        return []
    item.ignore("type")
    format, hints, inner = item.context.format, {"namespace": name}, {_NAMESPACE: item.extras()}
    return [
        attrs.evolve(tool, extras=extras_for(format, tool.extras, hints=hints, inner=inner))
        for tool in tools
    ]


def write_definitions(tools: Sequence[Tool], context: WriteContext) -> list[Item]:
    items: list[Item] = []
    for tool in tools:
        item = _TOOLS.write(tool, context) or {}
        if name := context.hints(tool).get("namespace"):
            namespace = {"type": "namespace", "name": name, **item.pop(_NAMESPACE, {})}
            if items and {**items[-1], "tools": None} == {**namespace, "tools": None}:
                items[-1]["tools"].append(item)
                continue
            item = namespace | {"tools": [item]}
        items.append(item)
    return items


def _read_custom(item: Fields, issuer: str) -> Tool:
    item.ignore("type")
    return Tool(
        item.need("name", str),
        description=item.take("description", str),
        parameters=free_text_schema(item.data.get("format")),
        extras=item.extras(free_text="input"),
    )


def _write_custom(tool: Tool, context: WriteContext) -> Item | None:
    if not is_free_text(tool, context):
        return None
    return without_nulls({"type": "custom", "name": tool.name, "description": tool.description})


def _read_strict(tool: Tool, fields: Fields) -> Tool:
    """False is what other formats mean by saying nothing."""
    if type(fields.data.get("strict")) is not bool or not fields.take("strict", bool):
        return tool
    fields.hint(strict=True)
    return attrs.evolve(tool, strict=True)


def _write_strict(tool: Tool, item: Item, context: WriteContext) -> None:
    """Unless told otherwise, this API alone makes a schema strict, and so every field required."""
    hints = context.hints(tool)
    if "type" not in hints:
        item["parameters"] = tool.parameters
    if tool.strict is not None or "type" not in hints or "strict" in hints:
        item["strict"] = bool(tool.strict)


# A tool that the API itself defines reads as None.
_TOOLS = Table(
    Custom(Tool, {"type": "custom"}, read=_read_custom, write=_write_custom),
    Shape(
        Tool,
        {
            "type": "function",
            "name": Key("name", need=True),
            "description": Key("description"),
            "parameters": Key("parameters", dict),
        },
        hints={"type": "function"},
        read=_read_strict,
        write=_write_strict,
    ),
    otherwise=lambda tool, issuer: None,
)
