"""Messages, both ways. They are read as Chat Completions', and written as templates want them."""

from collections.abc import Sequence
from typing import Any

import attrs

from dragoman import (
    AIMessage,
    Media,
    Message,
    Refusal,
    Text,
    ToolCall,
    ToolMessage,
    WriteContext,
)
from dragoman.toolkit import Fields, extras_for, media_url, take_thoughts, write_text

from .. import openai_chat
from ..common.data_sets import takes_media
from ..common.training import take_weight
from .detect import is_valued
from .trainers import add_swift_call, read_valued, write_swift_call, write_valued


def read_turns(items: Sequence[Fields]) -> list[Message]:
    messages: list[Message] = []
    for item in items:
        if item.data.get("role") == "tool_call":
            add_swift_call(item, messages)
        elif is_valued(item.data.get("content")):
            messages.append(read_valued(item))
        else:
            messages.append(_read_chat(item))
    return messages


def _read_chat(item: Fields) -> Message:
    is_swift = item.data.get("role") == "tool_response"
    message = openai_chat.read_message(
        Fields({**item.data, "role": "tool"}, item) if is_swift else item
    )
    marks = {"swift": is_swift, "null_content": item.data.get("content", "") is None}
    hints = {"as_read": True, **{name: True for name, is_so in marks.items() if is_so}}
    return attrs.evolve(
        message, extras=extras_for(item.context.format, message.extras, hints=hints)
    )


def write_turns(messages: Sequence[Message], context: WriteContext) -> list[dict[str, Any]]:
    if not context.checking:
        return [_for_templates(message, context) for message in messages]
    return [out for message in messages for out in _as_it_came(message, context)]


def _as_it_came(message: Message, context: WriteContext) -> list[dict[str, Any]]:
    hints = context.hints(message)
    if hints.get("valued"):
        return [write_valued(message, context)]
    if not (hints.get("as_read") or hints.get("only_calls")):
        return [_for_templates(message, context)]
    apart = [p for p in message.parts if isinstance(p, ToolCall) and "swift" in context.hints(p)]
    calls = [write_swift_call(call, message, context) for call in apart]
    if apart:
        parts = [part for part in message.parts if "swift" not in context.hints(part)]
        if not parts and hints.get("only_calls"):
            return calls
        message = context.evolve(message, parts=parts)
    out = openai_chat.write_message(message, context)
    if out.get("content", "") is None and not hints.get("null_content"):
        out["content"] = ""
    if hints.get("swift"):
        out["role"] = "tool_response"
    return [out, *calls]


def _for_templates(message: Message, context: WriteContext) -> dict[str, Any]:
    role = "system" if message.role == "developer" else message.role
    out: dict[str, Any] = {"role": role, "content": _content(message, context)}
    if message.name:  # Some templates show a result under its tool's name.
        context.take(message, "name")
        out["name"] = message.name
    if isinstance(message, ToolMessage) and message.tool_call_id:
        out["tool_call_id"] = message.tool_call_id
    if isinstance(message, AIMessage):
        if thoughts := take_thoughts(message, context):
            out[context.options["reasoning_key"]] = "\n\n".join(thoughts)
        if message.tool_calls:
            out["tool_calls"] = [_call(call, context) for call in message.tool_calls]
        if (weight := take_weight(message, context)) is not None:
            out["weight"] = weight
        if weight not in (None, 1):
            text = f"this turn has the weight {weight}, but TRL will learn it like any other"
            context.note("problem", "weight-ignored", text, weight, at=message)
    return out


def _content(message: Message, context: WriteContext) -> str | list[Any]:
    """A string wherever it can be, since templates for text print a list as it is."""
    if not any(isinstance(part, Media) and takes_media(part) for part in message.parts):
        return context.text(message)
    return context.blocks(message, {Text: write_text, Refusal: write_text, Media: _media})


def _media(media: Media, context: WriteContext) -> dict[str, Any] | None:
    key = f"{media.kind}_url"
    return {"type": key, key: {"url": media_url(media, context)}} if takes_media(media) else None


def _call(call: ToolCall, context: WriteContext) -> dict[str, Any]:
    function = {"name": call.name, "arguments": context.arguments(call)}
    return {**({"id": call.id} if call.id else {}), "type": "function", "function": function}
