"""Calls that put each argument between tags, as Qwen3-Coder and GLM do in place of JSON.

A text is written without quotes, so only the tool's schema tells the number 7 from the text "7".
"""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from .._model.json_text import from_text, is_strict
from .._model.parts import ToolCall
from ._layout import dump_json
from ._values import tool_call


class _Style(NamedTuple):
    """Patterns for reading, and templates for writing."""

    call: re.Pattern[str]
    argument: re.Pattern[str]
    call_template: str
    argument_template: str


_STYLES = {
    "function": _Style(
        re.compile(r"(?s)<function=([^<>\n]+)>(.*)</function>"),
        re.compile(r"(?s)\s*<parameter=([^<>\n]+)>\n?(.*?)\n?</parameter>(?=\s*(?:<param|\Z))"),
        "<function={}>{}\n</function>",
        "\n<parameter={}>\n{}\n</parameter>",
    ),
    "arg_key": _Style(
        re.compile(r"(?s)(\w[\w.-]*)((?:\s*<arg_key>.*)?)"),
        re.compile(r"(?s)\s*<arg_key>([^<>\n]+)</arg_key>\s*<arg_value>(.*?)</arg_value>"),
        "{}{}",
        "\n<arg_key>{}</arg_key>\n<arg_value>{}</arg_value>",
    ),
}
_PYTHONS = {"True": "true", "False": "false", "None": "null"}  # As Jinja prints them.


def read_tagged_call(
    text: str, schemas: Mapping[str, Any]
) -> tuple[ToolCall, dict[str, Any]] | None:
    """The call, and a hint for `write_tagged_call`. `schemas` has each tool's parameters."""
    for style in _STYLES:
        if split := _split(text, style):
            name, texts = split
            declared = (schemas.get(name) or {}).get("properties")
            schema = declared if type(declared) is dict else {}
            arguments = {key: _value(value, schema.get(key)) for key, value in texts.items()}
            call, spelling = tool_call(name, None, arguments), {"style": style}
            is_usual = write_tagged_call(call, spelling) == text
            return call, spelling if is_usual else {**spelling, "text": text}
    return None


def write_tagged_call(call: ToolCall, spelling: Mapping[str, Any]) -> str:
    """Text in a layout of its own stays until an edit."""
    style, arguments = _STYLES[spelling["style"]], call.arguments or {}
    texts = {k: value if type(value) is str else dump_json(value) for k, value in arguments.items()}
    name, before = _split(spelling.get("text", ""), spelling["style"]) or ("", {})
    for key in before.keys() & arguments.keys():
        if type(arguments[key]) is not str:
            before[key] = dump_json(_data(before[key]))
    if (name, before) == (call.name, texts):
        return str(spelling["text"])
    listed = "".join(style.argument_template.format(*pair) for pair in texts.items())
    return style.call_template.format(call.name, listed)


def _split(text: str, style: str) -> tuple[str, dict[str, str]] | None:
    """The name and each argument's text, or None if anything would be left over."""
    if not (call := _STYLES[style].call.fullmatch(text)):
        return None
    texts: dict[str, str] = {}
    position = 0
    while (argument := _STYLES[style].argument.match(call[2], position)) and (
        argument[1] not in texts
    ):
        texts[argument[1]], position = argument[2], argument.end()
    return None if call[2][position:].strip() else (call[1], texts)


def _value(text: str, schema: Any) -> Any:
    """Without a schema, only an object or a list is taken for data."""
    data = _data(text)
    if type(schema) is not dict:
        return data if type(data) in (dict, list) else text
    options = schema.get("anyOf") if type(schema.get("anyOf")) is list else [schema]
    types = [each.get("type") for each in options or () if type(each) is dict]
    return (
        text if any(t == "string" or (type(t) is list and "string" in t) for t in types) else data
    )


def _data(text: str) -> Any:
    data = from_text(_PYTHONS.get(text, text), text)
    return data if type(data) is not str and is_strict(data) else text
