"""Reads the two forms that are written back as they came: message attributes, and a bare list."""

from typing import Any

import attrs

from dragoman import AIMessage, Conversation, Message, SystemMessage, Tool, Usage
from dragoman.toolkit import Fields, layout_of, order_of, parsed

from ..traces import (
    HOLLOW,
    INFERENCE_KEYS,
    INPUT,
    NO_ARGUMENTS,
    OUTPUT,
    SYSTEM,
    TOOLS,
    MessageReader,
    declared_arguments,
    declared_output_tools,
    label,
    settle,
    unrecorded_calls,
    with_arguments,
)
from .answers import read_messages

TOOL_KEYS = ("type", "name", "description", "parameters")
RESPONSE_KEYS = {"id": "gen_ai.response.id", "model": "gen_ai.response.model"}
USAGE_KEYS = ("gen_ai.usage.input_tokens", "gen_ai.usage.output_tokens")


def is_attributes(data: Any) -> bool:
    """Whether these are one conversation's attributes, and need nothing that a span's may."""
    if type(data) is not dict or any(data.get(key) is not None for key in INFERENCE_KEYS):
        return False
    if (data.get(INPUT) is None and data.get(OUTPUT) is None) or declared_output_tools(data):
        return False
    system, output = parsed(data.get(SYSTEM) or []), parsed(data.get(OUTPUT) or [])
    return type(system) is list and (type(output) is not list or len(output) < 2)


def read_list(items: list[Fields]) -> Conversation:
    reader = MessageReader()
    return Conversation(_settled(read_messages(reader, items), reader, items[0], []))


def read_attributes(attributes: Fields) -> Conversation:
    reader, layouts = MessageReader(), dict[str, Any]()
    system = [reader.part(block) for block in _listed(attributes, SYSTEM, layouts)]
    messages: list[Message] = [SystemMessage(system)] if system else []
    messages += read_messages(reader, _listed(attributes, INPUT, layouts), side="input")
    output = reader.messages(_listed(attributes, OUTPUT, layouts), side="output")
    if output and isinstance(reply := output[-1], AIMessage):
        output[-1] = _with_response(reply, attributes)
    attributes.absent(**{INPUT: "[]"})
    tools = _read_tools(attributes, layouts)
    messages = _settled([*messages, *output], reader, attributes, tools)
    metadata = attributes.columns([key for key in attributes.data if "." in str(key)])
    extras = attributes.extras(layouts=layouts or None)
    return Conversation(messages, tools=tools, metadata=metadata, extras=extras)


def _settled(
    messages: list[Message], reader: MessageReader, place: Fields, tools: list[Tool]
) -> list[Message]:
    messages, is_missing = settle(messages, is_hollow=reader.is_hollow)
    if is_missing or reader.is_hollow:
        place.context.note("problem", "content-missing", HOLLOW)
        return messages
    messages = with_arguments(messages, lambda call: declared_arguments(call, tools))
    if unknown := unrecorded_calls(messages):
        place.context.note("problem", "content-missing", NO_ARGUMENTS, [c.name for c in unknown])
    return messages


def _listed(attributes: Fields, key: str, layouts: dict[str, Any]) -> list[Fields]:
    if (given := attributes.take(key, object)) is None:
        return []
    items = parsed(given)
    if type(items) is not list:
        attributes.fail("expected a list, or JSON text of one; a length limit may have cut it", key)
    if layout := layout_of(given, items) if type(given) is str else "list":
        layouts[key] = layout
    if not items and key != INPUT:
        attributes.leave(key, given)
        attributes.spelling(key)
    return [Fields(item, attributes, key, index) for index, item in enumerate(items)]


def _with_response(reply: AIMessage, attributes: Fields) -> AIMessage:
    known = {field: label(attributes, key) for field, key in RESPONSE_KEYS.items()}
    taken, given = (label(attributes, key, kind=int) for key in USAGE_KEYS)
    usage = None if taken is None and given is None else Usage(taken, output_tokens=given)
    return attrs.evolve(reply, **known, usage=usage)


def _read_tools(attributes: Fields, layouts: dict[str, Any]) -> list[Tool]:
    """Definitions of another form than the convention's stay among the attributes."""
    items = parsed(attributes.data.get(TOOLS))
    if type(items) is not list or not all(type(i) is dict and i.get("name") for i in items):
        return []
    return [_read_tool(item) for item in _listed(attributes, TOOLS, layouts)]


def _read_tool(tool: Fields) -> Tool:
    tool.absent(type="function")
    kind = tool.take("type", str)
    return Tool(
        tool.need("name", str),
        description=tool.take("description", str),
        parameters=tool.take("parameters", dict),
        extras=tool.extras(
            type=None if kind == "function" else kind, order=order_of(tool.data, TOOL_KEYS)
        ),
    )
