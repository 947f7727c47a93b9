"""Messages in two trainers' own forms: ms-swift's roles, and LLaMA-Factory's typed values."""

from typing import Any

import attrs

from dragoman import (
    AIMessage,
    Media,
    Message,
    Part,
    Reasoning,
    Text,
    ToolCall,
    WriteContext,
)
from dragoman.toolkit import (
    Fields,
    extras_for,
    leftovers_of,
    media_from_url,
    media_url,
    message_class,
    read_call_text,
    read_role,
    to_text,
    write_call_text,
)

_MEDIA: dict[str, Any] = {f"{kind}_url": kind for kind in ("image", "audio", "video")}


def _read_call(owner: Fields, key: str) -> tuple[ToolCall, dict[str, Any]]:
    read = read_call_text(to_text(owner.need(key, object)))
    return read or owner.fail("expected JSON text with a call's name and arguments", key)


def add_swift_call(message: Fields, messages: list[Message]) -> None:
    """A `tool_call` message joins the model's turn before it, unless their further keys differ."""
    format, last = message.context.format, messages[-1] if messages else None
    message.ignore("role")
    call, spelling = _read_call(message, "content")
    call = attrs.evolve(call, extras=extras_for(format, hints={"swift": spelling}))
    turn = AIMessage(call, extras=message.extras(only_calls=True))
    if isinstance(last, AIMessage) and leftovers_of(last, format) == leftovers_of(turn, format):
        messages[-1] = attrs.evolve(last, parts=(*last.parts, call))
    else:
        messages.append(turn)


def write_swift_call(call: ToolCall, turn: Message, context: WriteContext) -> dict[str, Any]:
    text = write_call_text(call, context.hints(call)["swift"], context)
    return context.restore(turn, {"role": "tool_call", "content": text})


def read_valued(message: Fields) -> Message:
    role = read_role(message, ("system", "user", "assistant", "tool"))
    parts = [_read_block(block) for block in message.each("content")]
    message.refuse_strays()
    return message_class(role)(parts, role=role, extras=message.extras(valued=True))


def _read_block(block: Fields) -> Part:
    kind = block.need("type", str)
    if kind == "tool_call":
        call, spelling = _read_call(block, "value")
        return attrs.evolve(call, extras=block.extras(spelling=spelling))
    if kind in _MEDIA:
        return media_from_url(block.need("value", str), _MEDIA[kind], extras=block.extras())
    if kind not in ("text", "reasoning"):
        return block.unknown()
    return (Text if kind == "text" else Reasoning)(block.need("value", str), extras=block.extras())


def write_valued(message: Message, context: WriteContext) -> dict[str, Any]:
    blocks = context.blocks(message, dict.fromkeys((Text, Reasoning, ToolCall, Media), _block))
    return context.restore(message, {"role": message.role, "content": blocks})


def _block(part: Text | Reasoning | ToolCall | Media, context: WriteContext) -> Any:
    if isinstance(part, ToolCall):
        text = write_call_text(part, context.hints(part).get("spelling", {}), context)
        return {"type": "tool_call", "value": text}
    if isinstance(part, Media):
        url = media_url(part, context) if f"{part.kind}_url" in _MEDIA else None
        return url and {"type": f"{part.kind}_url", "value": url}
    return {"type": "text" if isinstance(part, Text) else "reasoning", "value": part.text}
