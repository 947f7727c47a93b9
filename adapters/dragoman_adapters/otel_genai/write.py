"""Writes a conversation as the attributes of the model call that ends it."""

from collections.abc import Sequence
from typing import Any

from dragoman import AIMessage, Conversation, Message, Tool, ToolMessage, WriteContext
from dragoman.toolkit import in_order, laid_out, without_nulls, write_definition

from ..traces import FINISH_REASONS, INPUT, MESSAGE_KEYS, OUTPUT, PART_KEYS, SYSTEM, TOOLS
from .answers import receipts_of
from .blocks import write_parts, write_result
from .read import RESPONSE_KEYS, TOOL_KEYS, USAGE_KEYS


def write_attributes(conversation: Conversation, context: WriteContext) -> dict[str, Any]:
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
        key: items if layouts.get(key) == "list" else laid_out(items, layouts.get(key))
        for key, items in lists.items()
        if items or key == INPUT
    }
    if messages[end:] and isinstance(reply := messages[-1], AIMessage):
        out |= _response(reply, context)
    return context.restore(conversation, out)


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
    out = {key: getattr(reply, field) for field, key in RESPONSE_KEYS.items()}
    if reply.usage:
        out |= zip(USAGE_KEYS, (reply.usage.input_tokens, reply.usage.output_tokens), strict=True)
    return without_nulls(out)


def write_messages(messages: Sequence[Message], context: WriteContext) -> list[Any]:
    written: list[dict[str, Any]] = []
    for message in messages:
        out = _write_message(message, context)
        is_joined = context.checking and context.hints(message).get("joined")
        if is_joined and written and written[-1]["role"] == out["role"]:
            written[-1]["parts"] = [*(written[-1].get("parts") or ()), *out["parts"]]
        else:
            written.append(out)
        if context.checking:
            written += receipts_of(message, context)
    return written


def _write_message(message: Message, context: WriteContext) -> dict[str, Any]:
    hints = context.hints(message)
    context.omit(message, "id", "model", "usage")
    out: dict[str, Any] = {"role": message.role}
    if context.checking:
        out["role"] = hints.get("role", message.role)
    if isinstance(message, ToolMessage) and not (context.checking and hints.get("bare")):
        block = write_result(message, context)
        block = context.restore(message, out).pop("part", {}) | block
        out["parts"] = [in_order(block, hints.get("part_order", PART_KEYS))]
        return in_order(out, hints.get("order", MESSAGE_KEYS))
    if message.name:
        context.take(message, "name")
        out["name"] = message.name
    out["parts"] = write_parts(message, context)
    if isinstance(message, AIMessage) and (reason := message.finish_reason):
        spelt = hints.get("finish_reason", "")
        is_same = spelt and FINISH_REASONS.get(spelt.lower(), "other") == reason
        out["finish_reason"] = spelt if is_same else reason.replace("tool_calls", "tool_call")
    return in_order(context.restore(message, out), hints.get("order", MESSAGE_KEYS))


def _write_tool(tool: Tool, context: WriteContext) -> dict[str, Any]:
    hints = context.hints(tool)
    out = {"type": hints.get("type", "function"), **write_definition(tool)}
    return in_order(context.restore(tool, out), hints.get("order", TOOL_KEYS))
