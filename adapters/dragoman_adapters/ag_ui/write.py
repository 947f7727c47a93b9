"""Writes messages, and the run's input that holds them."""

from collections.abc import Mapping, Sequence
from typing import Any

from dragoman import (
    AIMessage,
    Conversation,
    Message,
    Part,
    Reasoning,
    Refusal,
    SystemMessage,
    Text,
    ToolCall,
    ToolMessage,
    Unknown,
    WriteContext,
)

from ..common import message_id
from .blocks import Block, write_content
from .keys import spelt


def write_request(
    conversation: Conversation, messages: list[Block], context: WriteContext
) -> Block:
    request: Block = {"messages": messages}
    tools = []
    for tool in conversation.tools:
        out: Block = {"name": tool.name, "description": tool.description or ""}
        if tool.parameters is not None:
            out["parameters"] = tool.parameters
        tools.append(context.restore(tool, out))
        if not context.checking:  # It may have been read without one.
            out["description"] = tool.description or ""
    if tools:
        request["tools"] = tools
    context.restore(conversation, request)
    for option, key in (("thread_id", "threadId"), ("run_id", "runId")):
        if context.options[option]:
            request[option if option in request else key] = context.options[option]
    return request


def write_messages(messages: Sequence[Message], context: WriteContext) -> list[Block]:
    written: list[Block] = []
    for message in messages:
        own: list[Part] = []
        after: list[Block] = []
        for part in message.parts:
            if isinstance(part, Reasoning) and isinstance(message, AIMessage):
                written.append(_write_reasoning(part, context))
            elif isinstance(part, Unknown) and (place := context.hints(part).get("beside")):
                context.take(part)
                (written if place == "before" else after).append(part.data)
            else:
                own.append(part)
        if own or "no_message" not in context.hints(message):
            written.append(_write_message(message, own, context))
        else:
            context.take(message)
            context.omit(message, "id", "name")
        written += after
    _give_ids(written, context)
    return written


def _start(id: str | None, role: str, hints: Mapping[str, Any], context: WriteContext) -> Block:
    """A message's head. An id that is still `...` when all are written is given then."""
    if not id and "no_id" in hints and context.checking:
        return {"role": role}
    return {"id": id or ..., "role": role}


def _give_ids(written: list[Block], context: WriteContext) -> None:
    """Clients key their messages by id, so each needs one of its own."""
    used = {id for message in written if type(id := message.get("id")) is str}
    seen: set[str] = set()
    given = []
    for number, message in enumerate(written, 1):
        old = message.get("id")
        if type(old) is str and (context.checking or old not in seen):
            seen.add(old)
        elif type(old) is str or old is ...:
            new = message["id"] = message_id(number, used)
            if old is ...:
                given.append(new)
            else:
                problem = f"the message id {old!r} is used twice, and became {new!r}"
                context.note("change", "id-illegal", problem, {"old": old, "new": new})
    if given:
        problem = f"every message needs an id, and {len(given)} got one"
        context.note("change", "id-missing", problem, given)


def _write_message(message: Message, parts: list[Part], context: WriteContext) -> Block:
    hints = context.hints(message)
    out = _start(message.id, message.role, hints, context)
    if isinstance(message, AIMessage):
        calls = [_write_call(part, context) for part in parts if isinstance(part, ToolCall)]
        if (text := context.text(message)) or not (calls or context.format in message.extras):
            out["content"] = text
        if calls:
            out[spelt("toolCalls", hints)] = calls
    elif isinstance(message, ToolMessage):
        _write_result(message, parts, out, context)
    elif isinstance(message, SystemMessage) and "list" not in hints:
        out["content"] = context.text(message)
    else:
        out["content"] = write_content(parts, "list" in hints, context)
    if message.name and (not isinstance(message, ToolMessage) or "named" in hints):
        out["name"] = message.name
        context.take(message, "name")
    context.restore(message, out)
    if isinstance(message, ToolMessage) and not message.is_error and out.get("error") == "":
        del out["error"]
    return out


def _write_result(
    result: ToolMessage, parts: list[Part], out: Block, context: WriteContext
) -> None:
    hints, error = context.hints(result), None
    if result.is_error and parts and "error" in context.hints(parts[-1]):
        *parts, last = parts
        context.take(last)
        error = last.text if isinstance(last, Text | Refusal) else None
    out["content"] = write_content(parts, "list" in hints, context)
    if result.tool_call_id:
        out[spelt("toolCallId", hints)] = result.tool_call_id
    if result.is_error:
        out["error"] = "" if "blank_error" in hints else error or result.text


def _write_reasoning(part: Reasoning, context: WriteContext) -> Block:
    hints = context.hints(part)
    out = context.restore(part, {"role": "reasoning", "content": part.text})
    if signature := context.signature(part):
        out[spelt("encryptedValue", hints)] = signature
    return out if out.get("id") else out | _start(None, "reasoning", hints, context)


def _write_call(call: ToolCall, context: WriteContext) -> Block:
    hints = context.hints(call)
    function = {"name": call.name, "arguments": context.arguments_text(call)}
    out: Block = {"id": call.id or "", "type": "function", "function": function}
    if "retyped" in hints:
        del out["type"]
    if signature := context.signature(call):
        out[spelt("encryptedValue", hints)] = signature
    return context.restore(call, out)
