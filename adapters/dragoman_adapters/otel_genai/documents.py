"""Reads and writes a bare list of messages, and the attributes of a run's last model call."""

from collections.abc import Iterable, Sequence
from typing import Any

import attrs

from dragoman import (
    AIMessage,
    Conversation,
    Message,
    ReadContext,
    SystemMessage,
    Tool,
    WriteContext,
)
from dragoman.toolkit import (
    Fields,
    dump_json,
    json_layout,
    key_order,
    order_keys,
    parse_if_text,
    without_nulls,
    write_definition,
)

from ..traces import (
    HOLLOW,
    NO_ARGUMENTS,
    declared_arguments,
    settle,
    unrecorded_calls,
    with_arguments,
)
from ..traces.spans import (
    INFERENCE_KEYS,
    INPUT,
    OUTPUT,
    SYSTEM,
    TOOLS,
    MessageReader,
    declared_output_tools,
    read_exact_usage,
    read_settings,
    read_spans,
    take_first,
    write_settings,
    write_usage,
)
from .blocks import write_parts
from .messages import read_messages, write_messages

_TOOL_KEYS = ("type", "name", "description", "parameters")
_RESPONSE_KEYS = {"id": "gen_ai.response.id", "model": "gen_ai.response.model"}


def read_export(data: Any, context: ReadContext) -> Iterable[Conversation]:
    if _is_attributes(data):
        return [_read_attributes(Fields(data, context))]
    return read_spans(data, context)


def _is_attributes(data: Any) -> bool:
    """Whether these are one conversation's attributes, and need nothing that a span's may."""
    if type(data) is not dict or any(data.get(key) is not None for key in INFERENCE_KEYS):
        return False
    if (data.get(INPUT) is None and data.get(OUTPUT) is None) or declared_output_tools(data):
        return False
    system, output = parse_if_text(data.get(SYSTEM) or []), parse_if_text(data.get(OUTPUT) or [])
    return type(system) is list and (type(output) is not list or len(output) < 2)


def read_list(data: Any, context: ReadContext) -> Conversation:
    reader, items = MessageReader(), context.each(data)
    return Conversation(_settled(read_messages(reader, items), reader, items[0], []))


def _read_attributes(attributes: Fields) -> Conversation:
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
    settings = read_settings(attributes, exact=True)
    metadata = attributes.columns([key for key in attributes.data if "." in str(key)])
    extras = attributes.extras(layouts=layouts or None)
    return Conversation(messages, tools=tools, metadata=metadata, settings=settings, extras=extras)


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
    items = parse_if_text(given)
    if type(items) is not list:
        attributes.fail("expected a list, or JSON text of one; a length limit may have cut it", key)
    if layout := json_layout(given, items) if type(given) is str else "list":
        layouts[key] = layout
    if not items and key != INPUT:
        attributes.leave(key, given)
        attributes.spelling(key)
    return [Fields(item, attributes, key, index) for index, item in enumerate(items)]


def _with_response(reply: AIMessage, attributes: Fields) -> AIMessage:
    known = {field: take_first(attributes, key) for field, key in _RESPONSE_KEYS.items()}
    return attrs.evolve(reply, **known, usage=read_exact_usage(attributes))


def _read_tools(attributes: Fields, layouts: dict[str, Any]) -> list[Tool]:
    """Definitions of another form than the convention's stay among the attributes."""
    items = parse_if_text(attributes.data.get(TOOLS))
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
        strict=take_first(tool, "strict", kind=bool),
        extras=tool.extras(
            type=None if kind == "function" else kind, order=key_order(tool.data, _TOOL_KEYS)
        ),
    )


def write(conversation: Conversation, context: WriteContext) -> Any:
    if context.shape == "messages":
        return write_messages(conversation.messages, context)
    return _write_attributes(conversation, context)


def _write_attributes(conversation: Conversation, context: WriteContext) -> dict[str, Any]:
    messages = conversation.messages
    lists: dict[str, list[Any]] = {}
    if messages and _is_instructions(messages[0], context):
        context.omit(messages[0], "id")
        lists[SYSTEM], messages = write_parts(messages[0], context), messages[1:]
    end = _end_of_input(messages, context)
    lists[INPUT] = write_messages(messages[:end], context)
    lists[OUTPUT] = write_messages(messages[end:], context)
    lists[TOOLS] = [_write_tool(tool, context) for tool in conversation.tools]
    layouts = context.hints(conversation).get("layouts", {})
    out = {
        key: items if layouts.get(key) == "list" else dump_json(items, layouts.get(key))
        for key, items in lists.items()
        if items or key == INPUT
    }
    if messages[end:] and isinstance(reply := messages[-1], AIMessage):
        out |= _response(reply, context)
    return context.restore(conversation, out | write_settings(conversation, context))


def _is_instructions(message: Message, context: WriteContext) -> bool:
    is_plain = message.role == "system" and bool(message.parts) and not message.name
    return is_plain and not (context.native and "side" in context.hints(message))


def _end_of_input(messages: Sequence[Message], context: WriteContext) -> int:
    end = len(messages)
    while end and context.hints(messages[end - 1]).get("side") == "output":
        end -= 1
    is_reply = end == len(messages) > 0 and isinstance(messages[-1], AIMessage)
    return end - 1 if is_reply and "side" not in context.hints(messages[-1]) else end


def _response(reply: AIMessage, context: WriteContext) -> dict[str, Any]:
    context.take(reply, "id", "model", "usage")
    out = {key: getattr(reply, field) for field, key in _RESPONSE_KEYS.items()}
    if reply.usage:
        out |= write_usage(reply.usage, context)
    return without_nulls(out)


def _write_tool(tool: Tool, context: WriteContext) -> dict[str, Any]:
    hints = context.hints(tool)
    out = {"type": hints.get("type", "function"), **write_definition(tool)}
    out |= without_nulls({"strict": tool.strict})
    return order_keys(context.restore(tool, out), hints.get("order", _TOOL_KEYS))
