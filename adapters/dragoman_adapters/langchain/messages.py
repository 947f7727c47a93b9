"""One message, both ways. It is written as `messages_to_dict` saves it."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache, partial
from typing import Any

import attrs

from dragoman import AIMessage, Message, Part, Text, ToolCall, ToolMessage, WriteContext
from dragoman.toolkit import (
    Content,
    Extra,
    Fields,
    Key,
    Redundant,
    Shape,
    Table,
    from_text,
    message_class,
    to_text,
    usual_role,
    without_nulls,
)

from .assistant import Answers, read_assistant, write_parts
from .blocks import BLOCKS, is_block, read_item, take_content
from .detect import KIND_OF_TYPE
from .forms import ROLE_KEY, USUAL_TYPES, WRAPPER, Entry
from .keys import put
from .metadata import write_metadata

_TYPE_OF_ROLE = {
    "user": "human",
    "assistant": "ai",
    "system": "system",
    "developer": "system",
    "tool": "tool",
}


def _answered(entries: Sequence[Entry], start: int) -> set[str]:
    """The ids of the calls that are answered before the model speaks again."""
    ids = set()
    for index in range(start, len(entries)):
        if entries[index].kind == "ai":
            break
        if type(id := entries[index].body.data.get("tool_call_id")) is str:
            ids.add(id)
    return ids


def read_message(entry: Entry, entries: Sequence[Entry] = (), following: int = 0) -> Message:
    """`following` is the index in `entries` of the message after this one."""
    body, data = entry.body, entry.body.data
    if "content" not in data and (entry.wrapped or not data.get("tool_calls")):
        body.need("content", str)
    word = body.need("role", str) if entry.kind == "chat" else entry.kind
    message: Message
    if (role := role_of(word)) == "assistant":
        hints = {"role": _spelt_role(data)} if entry.kind == "chat" else {}
        message = read_assistant(entry, hints, partial(_answered, entries, following))
    else:
        message = _table(entry.type, role, entry.wrapped).read(body)
        if type(data.get("content")) is list:
            refuse_calls(enumerate(message.parts), body)
    if entry.cut_off:
        problem = "the stream ends before this message does"
        body.context.note("problem", "stream-cut-off", problem, at=message)
    return message


@lru_cache(maxsize=256)
def _table(word: str, role: str, wrapped: bool) -> Table:
    """The row for a message that isn't the model's. `word` is its type, which `Entry` has read."""
    kind, cls = KIND_OF_TYPE[word], message_class(role)
    keys: dict[str, Any] = {
        "response_metadata": Extra(kind=dict),
        "type": Redundant(keep=wrapped),
        "content": Content(BLOCKS, hints_lists=True, is_blocks=_are_objects, otherwise=_content_of),
        "additional_kwargs": Extra(kind=dict),
        "name": Key("name"),
        "id": Key("id"),
        "chunk_position": Redundant(),
        "example": Extra(False, None, "", [], {}),
    }
    hints: dict[str, Any] = {"wrapped": wrapped, "type": word not in USUAL_TYPES and word}
    if kind == "chat":
        keys["role"] = Redundant(keep=False)
        hints["role"] = lambda data, _: _spelt_role(data)
    elif kind == "system":
        keys["additional_kwargs"] = Extra(None, {})
    if cls is ToolMessage:
        keys["content"] = Content(
            BLOCKS,
            hints_lists=True,
            is_blocks=lambda items: _are_objects(items) and _is_blocks(items),
            otherwise=partial(_output_of, wrapped=wrapped),
        )
        keys["tool_call_id"] = Key("tool_call_id")
        keys["status"] = Extra("success")

    def read_rest(message: Message, body: Fields) -> Message:
        if kind == "system" and body.child("additional_kwargs").data.get(ROLE_KEY) == "developer":
            return attrs.evolve(message, role=body.child("additional_kwargs").need(ROLE_KEY, str))
        if isinstance(message, ToolMessage) and body.data.get("status") == "error":
            body.ignore("status")
            return attrs.evolve(message, is_error=True)
        return message

    return Table(Shape(cls, keys, fixed={"role": role}, hints=hints, read=read_rest))


def _spelt_role(data: dict[str, Any]) -> str | None:
    """A `ChatMessage`'s own word, where the canonical role is another."""
    word: str = data["role"]
    return word if role_of(word) != word else None


@lru_cache(maxsize=256)
def role_of(word: str) -> str:
    """The canonical role for a message's type, or for the `role` of a `ChatMessage`."""
    return "tool" if word == "function" else usual_role(word) or word


def _are_objects(items: list[Any]) -> bool:
    return all(type(item) is dict for item in items)


def _is_blocks(content: list[Any]) -> bool:
    """A tool that returns a list may mean blocks by it, or data."""
    are_items = all(type(item) in (str, dict) for item in content)
    return are_items and (all(type(item) is str for item in content) or any(map(is_block, content)))


def _content_of(body: Fields) -> list[Part]:
    """Content that is empty, or that has strings among its blocks."""
    content = take_content(body)
    if type(content) is str:
        return [Text(content)] if content else []
    body.hint(list=bool(content))
    return [read_item(item, body, index) for index, item in enumerate(content)]


def _output_of(body: Fields, wrapped: bool) -> list[Part]:
    """A tool's content may also be any data, which is read as JSON text."""
    content = body.data.get("content")
    if content is None or type(content) is str or (type(content) is list and _is_blocks(content)):
        return _content_of(body)
    body.hint(parsed=wrapped or type(content) is list)
    return [Text(to_text(body.take("content", object)))]


def refuse_calls(parts: Iterable[tuple[int, Part]], body: Fields) -> None:
    for index, part in parts:
        if isinstance(part, ToolCall):
            body.fail("only an AI message can hold a call", f"content[{index}]")


def write_message(
    message: Message, context: WriteContext, answers: Answers = None
) -> dict[str, Any]:
    hints = context.hints(message)
    if "provider" in hints:  # Its extras are those of a block.
        context.take(message)
        data, hints = {}, {}
    else:
        data = context.restore(message, {})
    exact = context.native and bool(hints.get("wrapped"))
    if isinstance(message, AIMessage):
        write_metadata(message, data, context)
    if (text := context.bare_text(message)) is not None:
        data["content"] = text
    elif blocks := write_parts(message, data, exact, context, answers):
        data["content"] = _content(blocks, hints)
    elif data.get("content") is None and not (exact and "content" in data):
        data["content"] = ""
    if message.name:
        data["name"] = message.name
        context.take(message, "name")
    if message.id:
        data["id"] = message.id
    if isinstance(message, ToolMessage):
        if message.tool_call_id:
            data["tool_call_id"] = message.tool_call_id
        if message.is_error:
            data["status"] = "error"
    kind = _type(message, hints, data)
    if KIND_OF_TYPE[kind] == "chat":
        is_same = role_of(hints.get("role", "")) == message.role
        data["role"] = hints["role"] if is_same else message.role
    elif message.role == "developer":
        put(data, f"additional_kwargs.{ROLE_KEY}", message.role)
    return wrap(kind, data, exact and kind == hints.get("type", kind))


def _type(message: Message, hints: Mapping[str, Any], data: dict[str, Any]) -> str:
    """The type that the message was read with, as long as that can hold it."""
    usual = _TYPE_OF_ROLE.get(message.role, "chat")
    read: str = hints.get("type", usual)
    kind = KIND_OF_TYPE.get(read)
    if kind == "chat":
        return usual if any(map(data.get, ("tool_calls", "tool_call_id"))) else read
    if kind == "function":
        return read if usual == "tool" and not data.get("tool_call_id") else usual
    return read if kind == usual else usual


def _blank(kind: str) -> dict[str, Any]:
    """The dump of an empty message."""
    fields: dict[str, Any] = {
        "content": "",
        "additional_kwargs": {},
        "response_metadata": {},
        "type": kind,
        "name": None,
        "id": None,
    }
    if KIND_OF_TYPE[kind] == "ai":
        fields.update(tool_calls=[], invalid_tool_calls=[], usage_metadata=None)
        if kind != "ai":
            fields.update(tool_call_chunks=[], chunk_position=None)
    elif KIND_OF_TYPE[kind] == "tool":
        fields.update(tool_call_id="", artifact=None, status="success")
    return fields


def wrap(kind: str, data: dict[str, Any], exact: bool) -> dict[str, Any]:
    """Unless `exact`, every field of the class is there, as in a dump."""
    fields = _blank(kind)
    wrapper = data.pop(WRAPPER, {})
    if exact:
        fields = {key: data[key] for key in fields if key in data} | data
    else:
        fields |= without_nulls(data)
        fields["type"] = kind
    return {"type": kind, "data": fields, **wrapper}


def _content(blocks: list[Any], hints: Mapping[str, Any]) -> Any:
    only = blocks[0]
    if hints.get("list") or len(blocks) > 1 or type(only) is not dict:
        return blocks
    if len(only) != 2 or only.get("type") != "text" or "text" not in only:
        return blocks
    return from_text(only["text"], only["text"]) if hints.get("parsed") else only["text"]
