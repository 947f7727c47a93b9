"""Reads messages and their blocks."""

from typing import Any

import attrs

from dragoman import (
    AIMessage,
    Citation,
    Media,
    Message,
    Part,
    Reasoning,
    Refusal,
    Signature,
    Text,
    ToolMessage,
)
from dragoman.toolkit import Fields, extras_for, label, message_class, one_of

from .calls import add_copies, read_call
from .media import KEYS, read_media
from .objects import holds_bytes

ROLES = {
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
# The key under which each provider's plugin keeps its signature.
_ISSUERS = {"signature": "anthropic", "encrypted_content": "openai", "thought_signature": "google"}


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
    spelt = one_of(message, "role", ROLES)
    role = ROLES[spelt]
    hints: dict[str, Any] = {"role": spelt if spelt != role else None}
    if message.data.get("blocks") is None and "content" in message.data:  # As saved before 0.12.
        text = message.take("content", str)
        parts: list[Part] = [Text(text)] if text else []
        hints["content"] = "null" if text is None else "text"
    else:
        parts = read_blocks(message, hints, holds_bytes(message.data))
    message.absent(additional_kwargs={}, blocks=[])
    kwargs = message.child("additional_kwargs")
    name = label(kwargs, "name")
    if role == "assistant" and kwargs.data:
        add_copies(parts, kwargs)
        _add_prose(parts, kwargs)
    message.refuse_strays()
    if role == "tool":
        id = label(kwargs, "tool_call_id")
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


def read_blocks(owner: Fields, hints: dict[str, Any], was_bytes: bool) -> list[Part]:
    parts: list[Part] = []
    cache_points: dict[int, Any] = {}
    for place, block in enumerate(owner.each("blocks")):
        kind = block.data.get("block_type")
        if kind == "cache":
            cache_points[place] = block.data
        elif kind == "citable":
            parts += _read_citable(block, was_bytes)
        elif kind == "citation" and _cites_last(block, parts):
            cited: Any = parts[-1]
            parts[-1] = attrs.evolve(cited, citations=(*cited.citations, _read_citation(block)))
        else:
            parts.append(_read_block(block, was_bytes))
    if cache_points:
        owner.leave("cache_points", list(cache_points.values()))
        hints["cache_places"] = list(cache_points)
    return parts


def _read_block(block: Fields, was_bytes: bool) -> Part:
    kind = block.need("block_type", str)
    if kind == "text":
        return Text(block.need("text", str), extras=block.extras())
    if kind == "tool_call":
        return read_call(block)
    if kind == "thinking":
        return _read_thinking(block)
    return read_media(block, was_bytes) if kind in KEYS else block.unknown()


def _read_thinking(block: Fields) -> Part:
    text, more = block.take("content", str), block.child("additional_information")
    key = next(
        (key for key in _ISSUERS if type(more.data.get(key)) is str and more.data[key]), None
    )
    signature = Signature(_ISSUERS[key], value=more.need(key, str)) if key else None
    extras = block.extras(own=True, signed=key)
    return Reasoning(text or "", signature=signature, extras=extras)


def _read_citable(block: Fields, was_bytes: bool) -> list[Part]:
    """A source that the model may cite is what it holds. Its first part keeps the wrapping."""
    if type(block.data.get("content")) is not list or not block.data["content"]:
        return [block.unknown()]
    parts = [_read_block(item, was_bytes) for item in block.each("content")]
    if not all(isinstance(part, Text | Media) for part in parts):
        return [block.unknown()]
    block.ignore("block_type")
    format = block.context.format
    inner = {"citable": block.extras()}
    first = extras_for(format, parts[0].extras, inner=inner, hints={"citable": "opens"})
    later = [extras_for(format, part.extras, hints={"citable": "goes on"}) for part in parts[1:]]
    return [attrs.evolve(p, extras=e) for p, e in zip(parts, [first, *later], strict=True)]


def _cites_last(block: Fields, parts: list[Part]) -> bool:
    cited = block.data.get("cited_content")
    is_text = type(cited) is dict and cited.get("block_type") == "text"
    return is_text and bool(parts) and isinstance(parts[-1], Text)


def _read_citation(block: Fields) -> Citation:
    block.ignore("block_type")
    cited = block.child("cited_content")
    cited.ignore("block_type")
    is_url = str(block.data.get("source")).startswith(("http://", "https://"))
    return Citation(
        block.take("source", str) if is_url else None,
        title=block.take("title", str),
        text=cited.need("text", str),
        extras=block.extras(own=True),
    )
