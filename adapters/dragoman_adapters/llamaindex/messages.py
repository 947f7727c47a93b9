"""Messages, both ways. They are written as `ChatMessage.model_dump(mode="json")` gives them."""

from typing import Any

from dragoman import AIMessage, Message, Part, Reasoning, Refusal, Text, ToolMessage, WriteContext
from dragoman.toolkit import Fields, extras_for, message_class, one_of, take_if_string

from .blocks import read_blocks, write_blocks
from .calls import add_copies
from .objects import holds_bytes

_ROLES = {
    "system": "system",
    "developer": "developer",
    "user": "user",
    "assistant": "assistant",
    "chatbot": "assistant",
    "model": "assistant",
    "tool": "tool",
    "function": "tool",
}
_PROSE_KEYS: dict[str, type[Reasoning | Refusal]] = {
    "reasoning_content": Reasoning,
    "thinking": Reasoning,
    "refusal": Refusal,
}


def read_messages(items: list[Fields]) -> list[Message]:
    messages = [read_message(item) for item in items]
    for message in messages:
        if isinstance(message, AIMessage) and not message.tool_calls and _is_react(message.text):
            problem = "a ReAct agent saves its calls as prose; convert its streamed events instead"
            items[0].context.note("problem", "calls-missing", problem, at=message)
    return messages


def _is_react(text: str) -> bool:
    return text.startswith(("Thought:", "Action:")) and "\nAction Input:" in text


def read_message(message: Fields) -> Message:
    spelt = one_of(message, "role", _ROLES)
    role = _ROLES[spelt]
    hints: dict[str, Any] = {"role": spelt if spelt != role else None}
    if message.data.get("blocks") is None and "content" in message.data:  # As saved before 0.12.
        text = message.take("content", str)
        parts: list[Part] = [Text(text)] if text else []
        hints["content"] = "null" if text is None else "text"
    else:
        parts = read_blocks(message, hints, holds_bytes(message.data))
    message.absent(additional_kwargs={}, blocks=[])
    kwargs = message.child("additional_kwargs")
    name = take_if_string(kwargs, "name")
    if role == "assistant" and kwargs.data:
        add_copies(parts, kwargs)
        _add_prose(parts, kwargs)
    message.refuse_strays()
    if role == "tool":
        id = take_if_string(kwargs, "tool_call_id")
        extras = message.extras(**hints, named=bool(name), no_id=not id)
        return ToolMessage(parts, name=name, tool_call_id=id, extras=extras)
    return message_class(role)(parts, role=role, name=name, extras=message.extras(**hints))


def _add_prose(parts: list[Part], kwargs: Fields) -> None:
    """Some plugins keep reasoning and refusals in `additional_kwargs`, and in no block."""
    for key, cls in _PROSE_KEYS.items():
        text = kwargs.data.get(key)
        if type(text) is str and text and not any(isinstance(part, cls) for part in parts):
            kwargs.ignore(key)
            part = cls(text, extras=extras_for(kwargs.context.format, hints={"kwarg": key}))
            parts.insert(0 if cls is Reasoning else len(parts), part)


def write_message(message: Message, context: WriteContext) -> dict[str, Any]:
    hints = context.hints(message)
    kwargs: dict[str, Any] = {}
    blocks = write_blocks(message, kwargs, context)
    if isinstance(message, ToolMessage):
        if message.tool_call_id:
            kwargs["tool_call_id"] = message.tool_call_id
        if message.name and hints.get("named"):
            kwargs["name"] = message.name
            context.take(message, "name")
    elif message.name:
        kwargs["name"] = message.name
    is_respelt = context.native and _ROLES.get(hints.get("role", "")) == message.role
    out: dict[str, Any] = {"role": hints["role"] if is_respelt else message.role}
    out["additional_kwargs"] = kwargs
    spelling = hints.get("content") if context.native else None
    if spelling and blocks in ([], [{"block_type": "text", "text": message.text}]):
        out["content"] = message.text or (None if spelling == "null" else "")
    else:
        out["blocks"] = blocks
    context.restore(message, out)
    for place, point in zip(
        hints.get("cache_places", ()), out.get("cache_points", ()), strict=False
    ):
        out.setdefault("blocks", []).insert(place, point)
    if "cache_places" in hints:
        del out["cache_points"]
    return out
