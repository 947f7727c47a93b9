"""Reads messages."""

from collections.abc import Sequence
from functools import partial
from itertools import groupby
from typing import Any

import attrs

from dragoman import (
    AIMessage,
    Message,
    Part,
    Signature,
    Text,
    ToolCall,
    ToolMessage,
)
from dragoman.toolkit import Fields, message_class, to_text, usual_role

from . import providers
from .cut_text import join_pieces
from .forms import CHUNK_TYPES, ROLE_KEY, WRAPPER, Entry
from .keys import hinted, value_at
from .kwargs import read_after, read_before
from .metadata import issuer_for, read_metadata
from .read_blocks import is_block, read_block, with_providers_name
from .read_calls import Call, Calls
from .usual import read_usual, read_usual_parts

HOST = "(message)"

_USUAL_ROLES = {"human": "user", "ai": "assistant", "system": "system", "tool": "tool"}


def read_messages(entries: list[Entry]) -> list[Message]:
    messages: list[Message] = []
    for index, entry in enumerate(entries):
        if entry.kind == "ai":
            messages.append(_read_message(entry, entries, index + 1))
        elif message := read_usual(entry):
            messages.append(message)
        elif _holds_results(entry.body.data.get("content")):
            messages += _read_with_results(entry)
        else:
            messages.append(_read_message(entry))
    return messages


def _holds_results(content: Any) -> bool:
    return type(content) is list and any(map(providers.is_result, content))


def _answered(entries: Sequence[Entry], start: int) -> set[str]:
    """The ids of the calls that are answered before the model speaks again."""
    ids = set()
    for index in range(start, len(entries)):
        if entries[index].kind == "ai":
            break
        if type(id := entries[index].body.data.get("tool_call_id")) is str:
            ids.add(id)
    return ids


def _read_message(entry: Entry, entries: Sequence[Entry] = (), following: int = 0) -> Message:
    """`following` is the index in `entries` of the message after this one."""
    body, data = entry.body, entry.body.data
    if "content" not in data and (entry.wrapped or not data.get("tool_calls")):
        body.need("content", str)
    hints: dict[str, Any] = {}
    if entry.wrapped:
        hints["wrapped"] = True
        body.spelling("type")
    else:
        body.ignore("type")
    if "chunk_position" in data or "example" in data:
        body.spelling("chunk_position", *(() if data.get("example") else ("example",)))
    name = body.take("name", str) if "name" in data else None
    id = body.take("id", str) if "id" in data else None
    if (role := _USUAL_ROLES.get(entry.type)) is None:
        hints["type"] = entry.type
    if role is None or role == "system":
        role = _role(body, entry.kind, hints)
    message: Message
    if role == "assistant":
        made = read_metadata(body, hints)
        unread: list[Any] = []
        if (parts := read_usual_parts(body)) is None:
            answered = partial(_answered, entries, following)
            parts = _read_turn(Calls(body, unread, answered), made.get("model"), hints)
        message = AIMessage(parts, name=name, id=id, **made, extras=_extras(body, hints))
        for copy in unread:
            why = "this copy of a call disagrees with the message's `tool_calls`, which were read"
            body.context.note("content", "copy-dropped", why, copy, at=message)
    elif role == "tool":
        message = _read_result(entry, name, id, hints)
    else:
        parts = _read_content(body, hints)
        cls = message_class(role)
        message = cls(parts, role=role, name=name, id=id, extras=_extras(body, hints))
    if entry.cut_off:
        problem = "the stream ends before this message does"
        body.context.note("problem", "stream-cut-off", problem, at=message)
    return message


def _extras(body: Fields, hints: dict[str, Any]) -> Any:
    body.refuse_strays()
    return body.extras(**hints)


def _read_result(
    entry: Entry, name: str | None, id: str | None, hints: dict[str, Any]
) -> ToolMessage:
    body = entry.body
    content = body.data.get("content")
    if content is None or type(content) is str or (type(content) is list and _is_blocks(content)):
        parts = _read_content(body, hints)
    else:
        parts = [Text(to_text(body.take("content", object)))]
        hints["parsed"] = entry.wrapped or type(content) is list
    call_id = body.take("tool_call_id", str)
    status = body.data.get("status")
    if status == "error":
        body.ignore("status")
    elif status == "success":
        body.spelling("status")
    return ToolMessage(
        parts,
        name=name,
        id=id,
        tool_call_id=call_id,
        is_error=status == "error",
        extras=_extras(body, hints),
    )


def _role(body: Fields, kind: str, hints: dict[str, Any]) -> str:
    if kind == "chat":
        word = body.need("role", str)
        hints["role"] = word if role_of(word) != word else None
        return role_of(word)
    if kind == "system" and body.child("additional_kwargs").data.get(ROLE_KEY) == "developer":
        return body.child("additional_kwargs").need(ROLE_KEY, str)
    return role_of(kind)


def role_of(word: str) -> str:
    """The canonical role for a message's type, or for the `role` of a `ChatMessage`."""
    return "tool" if word == "function" else usual_role(word) or word


def _read_content(body: Fields, hints: dict[str, Any], calls: Calls | None = None) -> list[Any]:
    """The parts, among which a call stands as the `Call` that is still being collected."""
    content = body.take("content", object)
    if type(content) is str:
        return [Text(content)] if content else []
    if content is None or content == []:
        return []
    if type(content) is not list:
        body.fail("expected a string or a list of blocks", "content")
    hints["list"] = True
    if calls is None:
        return [_read_item(item, body, index, None) for index, item in enumerate(content)]
    provider = str(value_at(body.data, "response_metadata.model_provider"))
    # Gemini's reply is its parts with nothing between them, also where it wasn't streamed.
    is_streamed = hints.get("type") in CHUNK_TYPES or provider.startswith("google")
    parts: list[Any] = []
    for index, item, pieces in join_pieces(content, is_streamed):
        if type(item) is dict and (
            hosted := providers.read_hosted(Fields(item, body, "content", index))
        ):
            parts += hosted
            continue
        part = _read_item(item, body, index, calls)
        if not isinstance(part, Call):
            part = with_providers_name(part, provider, body.context.format)
            part = hinted(part, body.context.format, pieces=pieces) if pieces else part
        parts.append(part)
    return parts


def _is_blocks(content: list[Any]) -> bool:
    """A tool that returns a list may mean blocks by it, or data."""
    are_items = all(type(item) in (str, dict) for item in content)
    return are_items and (all(type(item) is str for item in content) or any(map(is_block, content)))


def _read_item(item: Any, body: Fields, index: int, calls: Calls | None) -> Part | Call:
    if type(item) is str:
        return hinted(Text(item), body.context.format, string=True)
    block = Fields(item, body, "content", index)
    part = (calls and calls.block(block)) or read_block(block)
    if calls is None and isinstance(part, ToolCall):
        block.fail("only an AI message can hold a call")
    return part


def _read_turn(calls: Calls, model: str | None, hints: dict[str, Any]) -> list[Part]:
    body = calls.body
    kwargs = body.child("additional_kwargs")
    items = _read_content(body, hints, calls)
    if any(kwargs.data.values()):
        items = [*read_before(kwargs, items, hints), *items, *read_after(kwargs)]
    calls.finish(kwargs)
    items += [call for call in calls.all if "block" not in call.copies]
    if calls.all:
        hints["orders"] = calls.orders([item for item in items if type(item) is Call])
    if not calls.all and not any(item.signature for item in items):
        return items
    provider = body.child("response_metadata").data.get("model_provider")
    parts = [item.part(kwargs) if type(item) is Call else item for item in items]
    return [_with_issuer(part, provider, model) for part in parts]


def _with_issuer(part: Part, provider: Any, model: str | None) -> Part:
    if part.signature is None:
        return part
    issuer = issuer_for(provider, model, part.signature.issuer)
    return attrs.evolve(part, signature=Signature(issuer, value=part.signature.value))


def _read_with_results(entry: Entry) -> list[Message]:
    """A message whose blocks hold results, as Anthropic's do, is read as several.

    The first of them keeps the message's other fields, and each later one is a `sequel`.
    """
    body, format = entry.body, entry.body.context.format
    content = body.data["content"]
    wrapper = {key: value for key, value in body.rest().items() if key == WRAPPER}
    messages: list[Message] = []
    for are_results, run in groupby(enumerate(content), lambda item: providers.is_result(item[1])):
        if not are_results:
            parts = [_read_item(item, body, index, None) for index, item in run]
            data = {**body.data, **wrapper} if not messages else _speaker(body.data)
            shell = Fields({**data, "content": []}, body.context, body.path)
            empty = _read_message(Entry(entry.type, shell, entry.wrapped, entry.cut_off))
            message = attrs.evolve(empty, parts=parts)  # type: ignore[arg-type]
            messages.append(hinted(message, format, list=True, sequel=bool(messages)))
            continue
        for index, item in run:
            block = Fields(item, body, "content", index)
            hints: dict[str, Any] = {"sequel": True}
            if not messages:
                spelt = {"type": body.data["type"]} if "type" in body.data else {}
                others = {k: v for k, v in body.data.items() if k not in ("type", "content")}
                block.leave(HOST, {**others, **wrapper})
                hints = {"host": {"type": entry.type, "wrapped": entry.wrapped, "data": spelt}}
            messages.append(hinted(providers.read_result(block), format, **hints))
    return messages


def _speaker(data: dict[str, Any]) -> dict[str, Any]:
    return {key: data[key] for key in ("role", "tool_call_id") if key in data}
