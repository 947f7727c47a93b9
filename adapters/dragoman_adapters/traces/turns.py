"""Makes one turn of the items, chunks and copies that a model's turn was recorded as."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import attrs

from dragoman import (
    AIMessage,
    Message,
    Part,
    Reasoning,
    ServerToolCall,
    ServerToolResult,
    Text,
    ToolCall,
    ToolMessage,
)
from dragoman.toolkit import extras_for, from_text, leftovers_of, merge_objects

# Instrumentations record a provider's own tools as ordinary calls. Their names or ids show them.
_SERVER_NAME = re.compile(r"(web_search|file_search|code_interpreter|image_generation)_call")
_SERVER_ID = re.compile(r"(srv|mcp)toolu_\w+|mcp_[0-9a-f]+")
# The last character of one text and the first of the next, where the second starts afresh.
_FRESH_START = re.compile(r"[.!?:)`}][^\sa-z\d.,;:!?)]|[a-z\d][A-Z]")


def whole_turns(messages: Sequence[Message], *, is_reply: bool = False) -> list[Message]:
    """The messages, with each turn of the model's as one message."""
    if _are_whole(messages):  # Fast path.
        return list(messages)
    turns: list[list[Message]] = []
    for given in messages:
        message = _as_server_result(given) if type(given) is ToolMessage else given
        last = turns[-1][-1] if turns else None
        if type(message) is type(last) is AIMessage and _goes_on(last, message, is_reply):
            turns[-1].append(message)
        else:
            turns.append([message])
    return [_tidied(items[0] if len(items) == 1 else _joined(items)) for items in turns]


def _are_whole(messages: Sequence[Message]) -> bool:
    """Whether the model's turns stand apart, each with one part, and no provider ran a tool."""
    before: type | None = None
    for message in messages:
        if (cls := type(message)) is AIMessage:
            if before is AIMessage or len(message.parts) != 1 or _is_servers(message.parts[0]):
                return False
        elif type(message) is ToolMessage and _SERVER_ID.fullmatch(message.tool_call_id or ""):
            return False
        before = cls
    return True


def is_cut(left: str, right: str) -> bool:
    """Whether two neighbouring texts of a model's are pieces of one, as "Se" and "ven." are."""
    return not _FRESH_START.match(left[-1:] + right[:1])


def _goes_on(last: Message, message: Message, is_reply: bool) -> bool:
    if message.name not in (None, last.name):
        return False
    if last.parts and all(type(part) is Reasoning for part in last.parts):
        return True
    if last.parts and _is_servers(last.parts[-1]):
        return True
    match last.parts[-1:], message.parts[:1]:
        case [Text(left)], [Text(right)] if is_reply and is_cut(left, right):
            return True
    return bool(message.parts) and not any(type(part) is Text for part in message.parts)


def _joined(items: list[Message]) -> Message:
    parts = [part for item in items for part in item.parts]
    extras: Mapping[str, Any] = {}
    for format in dict.fromkeys(format for item in items for format in item.extras):
        aside = merge_objects(*[leftovers_of(item, format, aside=True) for item in items])
        extras = extras_for(format, extras, aside=aside)
    return attrs.evolve(items[-1], parts=parts, name=items[0].name, extras=extras)


def _is_servers(part: Part) -> bool:
    if type(part) is ToolCall:
        return bool(_SERVER_NAME.fullmatch(part.name) or _SERVER_ID.fullmatch(part.id or ""))
    return isinstance(part, ServerToolCall | ServerToolResult)


def _as_server_result(result: ToolMessage) -> Message:
    id = result.tool_call_id
    if not id or not _SERVER_ID.fullmatch(id) or any(type(p) is not Text for p in result.parts):
        return result
    output = from_text(result.text, result.text)
    part = ServerToolResult(output, tool_call_id=id, name=result.name, is_error=result.is_error)
    return AIMessage([part], extras=result.extras)


def _tidied(turn: Message) -> Message:
    if type(turn) is not AIMessage or (
        len(turn.parts) < 2 and not any(map(_is_servers, turn.parts))
    ):
        return turn
    parts: list[Part] = []
    calls: dict[tuple[str, str], ToolCall] = {}
    for part in turn.parts:
        if type(part) is ToolCall and part.id:
            first = calls.setdefault((part.id, part.name), part)
            if first is not part and is_same_call(first, part):
                continue
        if type(part) is ToolCall and _is_servers(part):
            parts.append(
                ServerToolCall(part.name, id=part.id, arguments=part.arguments, extras=part.extras)
            )
        elif parts and (text := _one_text(parts[-1], part)):
            parts[-1] = text
        else:
            parts.append(part)
    return turn if tuple(parts) == turn.parts else attrs.evolve(turn, parts=parts)


def is_same_call(one: ToolCall, other: ToolCall) -> bool:
    """Whether two calls have the same name and arguments, whatever their ids."""
    if one.name != other.name or one.arguments != other.arguments:
        return False
    return one.arguments is not None or one.raw_arguments == other.raw_arguments


def _one_text(left: Part, right: Part) -> Text | None:
    if type(left) is not Text or type(right) is not Text or not is_cut(left.text, right.text):
        return None
    if left.citations or right.citations or left.signature:  # They belong to the piece.
        return None
    if any(leftovers_of(left, format, aside=True) for format in left.extras):
        return None
    return attrs.evolve(right, text=left.text + right.text)
