"""Arranges a conversation for reading: turns, with each result beside its call."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from .._model.credentials import masked
from .._model.json_text import to_text
from .._model.messages import AIMessage, Conversation, Message, ToolMessage
from .._model.notices import Notice
from .._model.pairing import pair
from .._model.parts import (
    Media,
    Part,
    Reasoning,
    Refusal,
    ServerToolCall,
    ServerToolResult,
    Text,
    ToolCall,
    Unknown,
)
from .._reading.to_json import plain
from ..toolkit._media import media_bytes, media_type_of

_TURN = re.compile(r"messages\[(\d+)\]")


class Block(NamedTuple):
    """`kind` is text, reasoning, media, call, result, error or notice. All strings are raw."""

    kind: str
    label: str = ""
    text: str = ""
    inner: tuple[Block, ...] = ()
    media: Media | None = None


class Turn(NamedTuple):
    role: str
    title: str
    blocks: list[Block]


class Transcript(NamedTuple):
    title: str
    preface: list[Block]
    turns: list[Turn]


def transcript(conversation: Conversation) -> Transcript:
    messages = conversation.messages
    pairs = pair(messages)
    answers = {place: index for index, place in pairs.items()}
    notices: dict[int | None, list[Block]] = {}
    for notice in conversation.notices:
        match = _TURN.match(notice.path)
        at = int(match[1]) if match and int(match[1]) < len(messages) else None
        notices.setdefault(at, []).append(_notice(notice))
    turns = []
    for index, message in enumerate(messages):
        if index in pairs:
            continue
        blocks: list[Block] = []
        if isinstance(message, ToolMessage):
            blocks = [_result(message, []), Block("notice", "problem", "This answers no call.")]
        else:
            for position, part in enumerate(message.parts):
                answer = answers.get((index, position))
                result = answer is not None and _result(messages[answer], notices.get(answer, []))
                blocks += _blocks(part, result or None)
        turns.append(Turn(message.role, _title(message), blocks + notices.get(index, [])))
    facts = (conversation.location, conversation.source, f"{len(messages)} messages")
    title = " · ".join(str(fact) for fact in facts if fact)
    return Transcript(title, [*_preface(conversation), *notices.get(None, [])], turns)


def _preface(conversation: Conversation) -> Iterator[Block]:
    if conversation.tools:
        yield Block("result", "tools", ", ".join(tool.name for tool in conversation.tools))
    if conversation.metadata:
        yield Block("result", "metadata", _json(masked(plain(conversation.metadata))))


def _title(message: Message) -> str:
    facts = [message.role, message.name]
    if isinstance(message, AIMessage):
        facts.append(message.model)
        if message.finish_reason not in (None, "stop", "tool_calls"):
            facts.append(f"ended by {message.finish_reason}")
    return " · ".join(filter(None, facts))


def _blocks(part: Part, result: Block | None = None) -> list[Block]:
    match part:
        case Text():
            cited = [" ".join(filter(None, (c.title, c.url))) or c.text for c in part.citations]
            sources = [Block("result", "sources", "\n".join(filter(None, cited)))] if cited else []
            return [Block("text", text=part.text), *sources]
        case Refusal():
            return [Block("error", "refusal", part.text)]
        case Reasoning():
            return [Block("reasoning", "reasoning", part.text or "(encrypted)")]
        case Media():
            return [Block("media", part.kind, _describe(part), media=part)]
        case ToolCall():
            broken = [Block("notice", "problem", "The arguments are no JSON object.")]
            answer = result or Block("notice", "problem", "This call has no result.")
            text = part.raw_arguments or "" if part.arguments is None else _json(part.arguments)
            inner = (*(broken if part.arguments is None else ()), answer)
            return [Block("call", part.name, text, inner)]
        case ServerToolCall():
            return [Block("call", f"{part.name} (run by the provider)", _json(part.arguments))]
        case ServerToolResult():
            kind = "error" if part.is_error else "result"
            return [Block(kind, f"{kind} from the provider", _json(part.output))]
        case Unknown():
            return [Block("result", f"a block of {part.format}", _json(masked(plain(part.data))))]
    return [Block("result", type(part).__name__, repr(part))]


def _result(message: Message, notices: list[Block]) -> Block:
    kind = "error" if isinstance(message, ToolMessage) and message.is_error else "result"
    others = [
        b for part in message.parts if not isinstance(part, Text | Refusal) for b in _blocks(part)
    ]
    return Block(kind, kind, message.text, (*others, *notices))


def _notice(notice: Notice) -> Block:
    return Block("notice", notice.kind, f"{notice.message} [{notice.code}]")


def _describe(media: Media) -> str:
    data = media_bytes(media)
    size = media.data and ("undecodable data" if data is None else f"{len(data)} bytes")
    facts = (media.filename, media_type_of(media), media.url, media.file_id, size)
    return ", ".join(filter(None, facts))


def _json(value: object) -> str:
    return to_text(plain(value))
