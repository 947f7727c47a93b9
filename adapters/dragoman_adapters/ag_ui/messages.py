"""Reads and writes messages."""

from collections.abc import Mapping, Sequence
from typing import Any

import attrs

from dragoman import (
    AIMessage,
    Message,
    Part,
    Reasoning,
    Refusal,
    Signature,
    SystemMessage,
    Text,
    ToolCall,
    ToolMessage,
    Unknown,
    WriteContext,
)
from dragoman.toolkit import Fields, message_class, read_role, text_of

from ..common import message_id
from .blocks import Block, read_content, write_content
from .detect import ROLES
from .keys import found, spelt


def read_messages(items: list[Fields]) -> list[Message]:
    """Reasoning joins the assistant's next message, and an activity the message beside it."""
    messages: list[Message] = []
    waiting: list[Part] = []
    later: dict[int, list[Part]] = {}
    for item in items:
        role = read_role(item, ROLES)
        if role == "reasoning":
            waiting.append(_read_reasoning(item))
        elif role == "activity" and messages and not waiting:
            later.setdefault(len(messages) - 1, []).append(item.unknown(beside="after"))
        elif role == "activity":
            waiting.append(item.unknown(beside="before"))
        else:
            if role != "assistant" and any(isinstance(part, Reasoning) for part in waiting):
                messages.append(_unspoken(waiting, item))
                waiting = []
            messages.append(_read_message(item, role, waiting))
            waiting = []
    if waiting:
        messages.append(_unspoken(waiting, items[-1]))
    for index, parts in later.items():
        messages[index] = attrs.evolve(messages[index], parts=(*messages[index].parts, *parts))
    return messages


def _unspoken(parts: list[Part], near: Fields) -> Message:
    return AIMessage(parts, extras=Fields({}, near).extras(no_message=True))


def _read_message(message: Fields, role: str, first: list[Part]) -> Message:
    hints: dict[str, Any] = {}
    known: dict[str, Any] = {"id": message.take("id", str), "name": message.take("name", str)}
    hints["no_id"] = not known["id"]
    if role == "assistant":
        text = message.take("content", str)
        parts: list[Part] = [Text(text)] if text else []
        parts += map(_read_call, message.each(found(message, "toolCalls", hints)))
    else:
        parts = read_content(message, hints)
    message.absent(content="")
    if role == "tool":
        known["tool_call_id"] = message.take(found(message, "toolCallId", hints), str)
        hints["named"] = bool(known["name"])
        error = message.take("error", str)
        known["is_error"] = error is not None
        if error and error != text_of(parts):
            parts.append(Text(error, extras=Fields({}, message).extras(error=True)))
        elif error == "":
            hints["blank_error"] = True
    message.refuse_strays()
    return message_class(role)([*first, *parts], role=role, **known, extras=message.extras(**hints))


def _read_signature(owner: Fields, hints: dict[str, Any]) -> Signature | None:
    # The protocol doesn't say whose it is, so it goes back to AG-UI alone.
    value = owner.take(found(owner, "encryptedValue", hints), str)
    return Signature(owner.context.format, value=value) if value else None


def _read_reasoning(message: Fields) -> Part:
    hints: dict[str, Any] = {"no_id": not message.data.get("id")}
    text, signature = message.need("content", str), _read_signature(message, hints)
    message.refuse_strays()
    return Reasoning(text, signature=signature, extras=message.extras(**hints))


def _read_call(call: Fields) -> Part:
    hints: dict[str, Any] = {}
    id, signature = call.need("id", str), _read_signature(call, hints)
    if call.data.get("type") == "function":
        call.ignore("type")
    elif "type" in call.data:
        hints["retyped"] = True
    call.absent(type="function")
    call.need("function", dict)
    function = call.child("function")
    name, text = function.need("name", str), function.need("arguments", str)
    extras = call.extras(**hints)
    return ToolCall.from_json(name, text, id=id or None, signature=signature, extras=extras)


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
