"""Reads messages, and the run's input that holds them."""

from typing import Any

import attrs

from dragoman import (
    AIMessage,
    Conversation,
    Message,
    Part,
    Reasoning,
    Signature,
    Text,
    Tool,
    ToolCall,
)
from dragoman.toolkit import Fields, message_class, read_definition, read_role, text_of

from .blocks import read_content
from .keys import found

ROLES = frozenset({"system", "developer", "user", "assistant", "tool", "reasoning", "activity"})

# Other keys are a dataset's columns.
_SETTINGS = frozenset(
    """context forwardedProps forwarded_props parentRunId parent_run_id protocolVersion
    protocol_version resume runId run_id state threadId thread_id""".split()
)


def read_request(request: Fields) -> Conversation:
    request.need("messages", list)
    messages, tools = read_messages(request.each("messages")), read_tools(request)
    metadata = request.columns(_SETTINGS)
    return Conversation(messages, tools=tools, metadata=metadata, extras=request.extras())


def read_tools(request: Fields) -> list[Tool]:
    tools = request.each("tools")
    for tool in tools:
        tool.absent(description="")
    return [read_definition(tool) for tool in tools]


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
