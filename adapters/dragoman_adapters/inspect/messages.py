"""Reads and writes messages."""

import re
from typing import Any

from dragoman import (
    AIMessage,
    Message,
    Part,
    SystemMessage,
    Text,
    ToolCall,
    ToolMessage,
    WriteContext,
)
from dragoman.toolkit import Fields, message_class, one_of, text_of

from ..common import issuer_of
from .blocks import Block, read_block, write_blocks

_ROLES = ("system", "user", "assistant", "tool")
_UNPARSED = re.compile(r"[^\n]* tool call arguments:\n\n(.*)\n\nError details: ", re.DOTALL)


def read_message(message: Fields, model: str | None = None) -> Message:
    """`model` is the run's, for a message that doesn't name its own."""
    role = one_of(message, "role", _ROLES)
    known: dict[str, Any] = {"id": message.take("id", str) or None}
    if role == "assistant":
        known["model"] = message.take("model", str) or None
    content = message.need("content", object)
    hints: dict[str, Any] = {"list": type(content) is list}
    parts: list[Part]
    if type(content) is str:
        parts = [Text(content)] if content else []
    elif type(content) is list:
        issuer = issuer_of(known.get("model"), issuer_of(model, "unknown"))
        parts = [part for block in message.each("content") for part in read_block(block, issuer)]
    else:
        message.fail("expected a string or a list of blocks", "content")
    if role == "assistant":
        parts += map(_read_call, message.each("tool_calls"))
    elif role == "tool":
        known["name"] = message.take("function", str) or None
        known["tool_call_id"] = message.take("tool_call_id", str) or None
        known["is_error"] = bool(message.data.get("error"))
        hints["no_id"] = not known["tool_call_id"]
        if known["is_error"]:
            parts += _read_error(message.child("error"), parts, hints)
    message.refuse_strays()
    return message_class(role)(parts, role=role, **known, extras=message.extras(**hints))


def _read_error(error: Fields, parts: list[Part], hints: dict[str, Any]) -> list[Part]:
    """The error's message is what the model is shown, so it is part of the result."""
    text = error.need("message", str)
    hints["error_type"] = error.need("type", str)
    if hints["error_type"] != "unknown":
        error.leave("type", hints["error_type"])
    if text == text_of(parts):
        return []
    hints["error_apart"] = True
    return [Text(text, extras=Fields({}, error).extras(error=True))] if text else []


def _read_call(call: Fields) -> ToolCall:
    name, id = call.need("function", str), call.take("id", str) or None
    arguments = call.need("arguments", dict)
    if call.data.get("type") == "function":
        call.spelling("type")
    # Inspect gives broken arguments as `{}`, and quotes the model's text in its error.
    error = call.data.get("parse_error")
    match = _UNPARSED.match(error) if type(error) is str and not arguments else None
    if match and ToolCall.from_json(name, match[1]).arguments is None:
        call.ignore("parse_error")
        around = [match.string[: match.start(1)], match.string[match.end(1) :]]
        return ToolCall.from_json(name, match[1], id=id, extras=call.extras(parse_error=around))
    return ToolCall(name, id=id, arguments=arguments, extras=call.extras(no_id=not id))


def write_message(message: Message, context: WriteContext) -> Block:
    hints = context.hints(message)
    role = message.role if isinstance(message, AIMessage | ToolMessage) else "user"
    out: Block = {"id": message.id} if message.id else {}
    out["role"] = "system" if isinstance(message, SystemMessage) else role
    parts, said_in_error = list(message.parts), []
    if isinstance(message, ToolMessage) and message.is_error:
        said_in_error = [part for part in parts if context.hints(part).get("error")]
        parts = [part for part in parts if not context.hints(part).get("error")]
    blocks = write_blocks(parts, context)
    is_bare = len(blocks) == 1 and blocks[0] == {"type": "text", "text": blocks[0].get("text")}
    out["content"] = blocks[0]["text"] if is_bare and not hints.get("list") else blocks or ""
    if isinstance(message, AIMessage):
        if calls := [_write_call(call, context) for call in message.tool_calls]:
            out["tool_calls"] = calls
        if message.model:
            out["model"] = message.model
    elif isinstance(message, ToolMessage):
        known = {"tool_call_id": message.tool_call_id, "function": message.name}
        out |= {key: value for key, value in known.items() if value}
        context.take(message, "name")
        if message.is_error:
            apart = [block["text"] for block in write_blocks(said_in_error, context)]
            text = "\n".join(apart) if hints.get("error_apart") else message.text
            out["error"] = {"type": hints.get("error_type", "unknown"), "message": text}
    context.restore(message, out)
    if "error_type" in hints and isinstance(message, ToolMessage) and not message.is_error:
        out.pop("error", None)
    return out


def _write_call(call: ToolCall, context: WriteContext) -> Block:
    out: Block = {"id": call.id} if call.id else {}
    out["function"] = call.name
    around = context.hints(call).get("parse_error")
    if around and call.arguments is None:
        out |= {"arguments": {}, "parse_error": context.arguments_text(call).join(around)}
    else:
        out["arguments"] = context.arguments(call)
    return context.restore(call, out)
