"""Takes out of tools' schemas the nulls that Arrow pads them with, and puts them back.

A table gives every row's schema the keys of all the others, with null for a value.
"""

from collections.abc import Callable
from typing import Any

from .._model.construct import changed
from .._model.messages import Tool
from .._model.node import NOTHING

_HINT = "padded_schema"
_DATA = ("default", "const", "enum", "examples", "example")  # Null is a value there.


def unpadded_tools(tools: tuple[Tool, ...], format: str) -> tuple[Tool, ...]:
    return tuple([_unpadded_tool(tool, format) for tool in tools])


def padded_tools(
    tools: tuple[Tool, ...], format: str, evolve: Callable[..., Any]
) -> tuple[Tool, ...]:
    """The tools as they were read, but for those whose schema was edited."""
    restored = []
    for tool in tools:
        given = tool.extras.get(format, NOTHING).get("hints", NOTHING).get(_HINT)
        is_unedited = given and _unpadded(given) == tool.parameters
        restored.append(evolve(tool, parameters=given) if is_unedited else tool)
    return tuple(restored)


def _unpadded_tool(tool: Tool, format: str) -> Tool:
    if not _is_padded(tool.parameters):
        return tool
    kept = tool.extras.get(format, NOTHING)
    kept = {**kept, "hints": {**kept.get("hints", NOTHING), _HINT: tool.parameters}}
    extras = {**tool.extras, format: kept}
    return changed(tool, parameters=_unpadded(tool.parameters), extras=extras)


def _is_padded(schema: Any, is_properties: bool = False) -> bool:
    if type(schema) is list:
        return any(map(_is_padded, schema))
    if type(schema) is dict:
        for key, value in schema.items():
            if type(value) is not str and (is_properties or key not in _DATA):
                if value is None or _is_padded(value, key == "properties" and not is_properties):
                    return True
            elif value is None and key == "enum":
                return True
    return False


def _unpadded(schema: Any, is_properties: bool = False) -> Any:
    if type(schema) is list:
        return [_unpadded(item) for item in schema]
    if type(schema) is not dict:
        return schema
    return {
        key: value
        if key in _DATA and not is_properties
        else _unpadded(value, key == "properties" and not is_properties)
        for key, value in schema.items()
        if value is not None
    }
