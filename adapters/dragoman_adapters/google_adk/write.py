"""Writes events."""

from collections.abc import Mapping
from typing import Any

from dragoman import (
    AIMessage,
    Conversation,
    Message,
    SystemMessage,
    Text,
    ToolMessage,
    WriteContext,
)
from dragoman.toolkit import to_time

from ..gemini import Spelling, write_contents, write_outcome
from . import chunks
from .answers import checksum, is_copy, without_action, without_copies


def write_events(conversation: Conversation, context: WriteContext) -> list[dict[str, Any]]:
    agent = default = context.options["agent"]
    firsts: set[int] = set()
    layouts: list[Mapping[str, Any]] = []

    def event(message: Message, content: dict[str, Any]) -> dict[str, Any]:
        nonlocal agent
        firsts.add(id(message))
        if isinstance(message, AIMessage):
            agent = message.name if message.name not in (None, "", "user") else default
        author = agent if isinstance(message, AIMessage | ToolMessage) else "user"
        if context.checking or isinstance(message, ToolMessage):
            author = context.hints(message).get("author", author)
        out = {"author": author or default, "content": content}
        if message.name != out["author"] and not isinstance(message, ToolMessage):
            context.omit(message, "name")
        if message.id:
            out["id"] = message.id
        if message.time:
            stamp = context.hints(message).get("timestamp")
            is_same = to_time(stamp) == message.time
            out["timestamp"] = stamp if is_same else message.time.timestamp()
        layouts.append(context.hints(message))
        return out | _outcome(message, context) if isinstance(message, AIMessage) else out

    # Instructions belong to the agent, and are in no session.
    messages = [
        message
        for message in conversation.messages
        if not isinstance(message, SystemMessage) or context.format in message.extras
    ]
    # An answer that was edited is written as plain text, so that no copy keeps the old words.
    answers = context.hints(conversation).get("answers")
    is_intact = context.checking and answers in (None, checksum(messages, context.format))
    events = []
    written = write_contents(messages, context, event, wrapper="result")
    for out, hints in zip(written, layouts, strict=True):
        hidden = out.pop("hidden_parts", ())
        if context.checking and hidden:
            _put_back(hidden, out["content"]["parts"], hints, is_intact=is_intact)
        if not is_intact:
            out = without_action(out)
            if hints.get("stand_in") and out["content"].get("role") == "user":
                out["author"] = "user"  # A rejection that is no longer a result.
        events += chunks.split(out, hints["chunk_sizes"]) if "chunk_sizes" in hints else [out]
    for message in messages:
        if id(message) not in firsts:
            context.omit(message, "id", "time", "usage", "model", "finish_reason")
    others = context.restore(conversation, {}).get("events", ())
    for place, other in zip(
        context.hints(conversation).get("event_places", ()), others, strict=False
    ):
        events.insert(place, other if is_intact or answers is None else without_copies(other))
    return events


def _put_back(
    hidden: list[Any], parts: list[Any], hints: Mapping[str, Any], *, is_intact: bool
) -> None:
    if is_intact and hints.get("stand_in"):
        parts.pop()
    for place, part in zip(hints.get("hidden_places", ()), hidden, strict=False):
        if is_intact or not is_copy(part):
            parts.insert(place, part)


def _outcome(turn: AIMessage, context: WriteContext) -> dict[str, Any]:
    hints = context.hints(turn)
    out = write_outcome(turn, context)
    if turn.finish_reason == hints.get("finish"):  # The event had no reason, or its extras do.
        out.pop("finishReason", None)
        context.take(turn, "finish_reason")
    if "usageMetadata" in out:
        out["usageMetadata"] = _spelt(out["usageMetadata"], hints)
    for part in turn.parts if hints.get("cited") else ():
        if isinstance(part, Text) or context.hints(part).get("grounding"):
            context.take(part, "citations")
            for citation in part.citations if isinstance(part, Text) else ():
                context.take(citation)
    return _spelt(out, hints)


def _spelt(data: dict[str, Any], hints: Any) -> dict[str, Any]:
    spelt = {"snake": hints.get("event_snake", ())}
    return {Spelling.key(spelt, key): value for key, value in data.items() if value is not None}
