"""Writes events."""

from typing import Any

from dragoman import AIMessage, Conversation, Message, SystemMessage, ToolMessage, WriteContext

from ..gemini import Spelling, write_contents

DEFAULT_AGENT = "agent"

_FINISH_REASONS = {
    "stop": "STOP",
    "tool_calls": "STOP",
    "length": "MAX_TOKENS",
    "content_filter": "SAFETY",
    "other": "OTHER",
}


def write_events(conversation: Conversation, context: WriteContext) -> list[dict[str, Any]]:
    agent = default = context.options["agent"]
    firsts: set[int] = set()
    hidden: list[list[int]] = []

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
        if places := context.hints(message).get("hidden_places"):
            hidden.append(places)
        return out | _outcome(message, context) if isinstance(message, AIMessage) else out

    # Instructions belong to the agent, and are in no session.
    messages = [
        message
        for message in conversation.messages
        if not isinstance(message, SystemMessage) or context.format in message.extras
    ]
    events = write_contents(messages, context, event, wrapper="result")
    owners = (out for out in events if "hidden_parts" in out)
    for places, out in zip(hidden, owners, strict=False):
        parts = out.pop("hidden_parts")
        for place, part in zip(places, parts if context.checking else (), strict=False):
            out["content"]["parts"].insert(place, part)
    for message in messages:
        if id(message) not in firsts:
            context.omit(message, "id", "usage", "model", "finish_reason")
    others = context.restore(conversation, {}).get("events", ())
    for place, other in zip(
        context.hints(conversation).get("event_places", ()), others, strict=False
    ):
        events.insert(place, other)
    return events


def _outcome(turn: AIMessage, context: WriteContext) -> dict[str, Any]:
    hints = context.hints(turn)
    out: dict[str, Any] = {"modelVersion": turn.model}
    if turn.finish_reason and turn.finish_reason != hints.get("finish"):
        out["finishReason"] = _FINISH_REASONS.get(turn.finish_reason)
        if out["finishReason"] is None:
            context.omit(turn, "finish_reason")
    if turn.usage:
        made = turn.usage.output_tokens
        if made and hints.get("thoughts"):  # Their count comes back with the extras.
            made = max(made - hints["thoughts"], 0) or (0 if hints.get("zero") else None)
        counts = {"promptTokenCount": turn.usage.input_tokens, "candidatesTokenCount": made}
        out["usageMetadata"] = _spelt(counts, hints)
    for part in turn.parts if hints.get("cited") else ():
        context.take(part, "citations")
    return _spelt(out, hints)


def _spelt(data: dict[str, Any], hints: Any) -> dict[str, Any]:
    spelt = {"snake": hints.get("event_snake", ())}
    return {Spelling.key(spelt, key): value for key, value in data.items() if value is not None}
