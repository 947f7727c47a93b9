"""Arranges a conversation for reading: turns, with each result beside its call."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from .._model.credentials import masked
from .._model.json_text import to_text
from .._model.messages import AIMessage, Conversation, Message, SystemMessage, ToolMessage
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
from .._stats import Stats, parent_call_id, times_of
from ..toolkit._media import media_bytes, media_type_of
from .runs import Run
from .words import counted, dollars, duration, moment

_TURN = re.compile(r"messages\[(\d+)\]")

FOLD_CHARACTERS, FOLD_LINES = 500, 8


class Block(NamedTuple):
    """All strings are raw.

    `kind` is text, instructions, reasoning, media, call, result, error, notice or agent.
    """

    kind: str
    label: str = ""
    text: str = ""
    inner: tuple[Block, ...] = ()
    media: Media | None = None
    agent: Transcript | None = None


class Turn(NamedTuple):
    role: str
    title: str
    facts: str
    blocks: list[Block]


class Transcript(NamedTuple):
    """The figures in `title` and `stats` include the sub-agents'."""

    title: str
    preface: list[Block]
    turns: list[Turn]
    stats: Stats


def is_long(text: str) -> bool:
    return len(text) > FOLD_CHARACTERS or text.count("\n") > FOLD_LINES


def transcript(run: Run, is_nested: bool = False) -> Transcript:
    conversation = run.conversation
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
                inner = list(map(_sub_agent, run.sub_agents.get((index, position), ())))
                if answer is not None:
                    inner.append(_result(messages[answer], notices.get(answer, []), message))
                elif isinstance(part, ToolCall):
                    inner.append(Block("notice", "problem", "This call has no result."))
                blocks += _blocks(part, *inner)
        if isinstance(message, SystemMessage):
            blocks = [b._replace(kind="instructions") if b.kind == "text" else b for b in blocks]
        blocks += notices.get(index, [])
        turns.append(Turn(message.role, _title(message), _joined(_turn_facts(message)), blocks))
    stats = Stats(run.conversations())
    origin = () if is_nested else (_sub_agent_name(run), conversation.location, conversation.source)
    title = _joined([*origin, *_run_facts(stats)])
    return Transcript(title, [*_preface(conversation), *notices.get(None, [])], turns, stats)


def _sub_agent(run: Run) -> Block:
    shown = transcript(run, is_nested=True)
    return Block("agent", _sub_agent_name(run), shown.title, agent=shown)


def _sub_agent_name(run: Run) -> str:
    name = run.conversation.metadata.get("agent") or ""
    return f"sub-agent {name}".strip() if parent_call_id(run.conversation) else ""


def _run_facts(stats: Stats) -> Iterator[str]:
    yield counted(stats.roles.total(), "message")
    if stats.conversations > 1:
        yield counted(stats.conversations - 1, "sub-agent")
    if stats.first and stats.last and stats.first < stats.last:
        yield duration((stats.last - stats.first).total_seconds())
    if tokens := stats.tokens["input"] + stats.tokens["output"]:
        yield f"{tokens:,} tokens"
    if stats.cost is not None:
        is_partial = stats.replies_with_cost < stats.roles["assistant"]
        yield "at least " * is_partial + dollars(stats.cost)


def _turn_facts(message: Message) -> Iterator[str]:
    if isinstance(message, AIMessage) and (usage := message.usage):
        if usage.input_tokens is not None:
            cached = f" ({usage.cached_tokens:,} cached)" if usage.cached_tokens else ""
            yield f"{usage.input_tokens:,} tokens in{cached}"
        if usage.output_tokens is not None:
            thought = f" ({usage.reasoning_tokens:,} reasoning)" if usage.reasoning_tokens else ""
            yield f"{usage.output_tokens:,} out{thought}"
        if usage.cost is not None:
            yield dollars(usage.cost)
    if message.time:
        yield moment(message.time)


def _joined(facts: Iterable[object]) -> str:
    return " · ".join(str(fact) for fact in facts if fact)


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
    return _joined(facts)


def _blocks(part: Part, *inner: Block) -> list[Block]:
    """`inner` is what came of a call."""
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
        case ToolCall(arguments=dict(arguments)):
            return [Block("call", part.name, _arguments(arguments), inner)]
        case ToolCall():
            broken = Block("notice", "problem", "The arguments are no JSON object.")
            return [Block("call", part.name, part.raw_arguments or "", (broken, *inner))]
        case ServerToolCall():
            return [Block("call", f"{part.name} (run by the provider)", _json(part.arguments))]
        case ServerToolResult():
            kind = "error" if part.is_error else "result"
            return [Block(kind, f"{kind} from the provider", _json(part.output))]
        case Unknown():
            return [Block("result", f"a block of {part.format}", _json(masked(plain(part.data))))]
    return [Block("result", type(part).__name__, repr(part))]


def _arguments(arguments: dict[str, object]) -> str:
    """JSON, unless that would hide the lines of a script or a file."""
    if not any(isinstance(value, str) and "\n" in value for value in arguments.values()):
        return _json(arguments)
    texts = {key: v if isinstance(v, str) else _json(v) for key, v in arguments.items()}
    return "\n".join(key + (":\n" if "\n" in text else ": ") + text for key, text in texts.items())


def _result(message: Message, notices: list[Block], caller: Message | None = None) -> Block:
    kind = "error" if isinstance(message, ToolMessage) and message.is_error else "result"
    others = [
        b for part in message.parts if not isinstance(part, Text | Refusal) for b in _blocks(part)
    ]
    times = list(times_of([caller, message] if caller else []))
    seconds = (times[1] - times[0]).total_seconds() if len(times) == 2 else 0
    label = f"{kind} after {duration(seconds)}" if seconds >= 1 else kind
    return Block(kind, label, message.text, (*others, *notices))


def _notice(notice: Notice) -> Block:
    return Block("notice", notice.kind, f"{notice.message} [{notice.code}]")


def _describe(media: Media) -> str:
    data = media_bytes(media)
    size = media.data and ("undecodable data" if data is None else f"{len(data)} bytes")
    url = masked({"url": media.url})["url"]
    facts = (media.filename, media_type_of(media), url, media.file_id, size)
    return ", ".join(filter(None, facts))


def _json(value: object) -> str:
    return to_text(plain(value))
