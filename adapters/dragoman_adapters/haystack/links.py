"""Results that only their `origin`'s arguments tie to a call, since ids are missing or shared."""

from typing import Any

import attrs

from dragoman import Message, Part, ToolCall, ToolMessage, WriteContext
from dragoman.toolkit import answered_calls, extras_for, hints_of


def linked(messages: list[Message], answers: list[Part], format: str) -> list[Message]:
    """Gives such calls and their results ids, if pairing them in order would mix them up.

    `answers` has the call for each result with the hint `shared_link`.
    """
    if not answers:
        return messages
    places = [i for i, message in enumerate(messages) if isinstance(message, ToolMessage)]
    places = [i for i in places if "shared_link" in hints_of(messages[i], format)]
    in_order = answered_calls(messages)
    pairs = list(zip(answers, places, strict=True))
    if all(in_order.get(place) is call for call, place in pairs):
        return messages
    ids = {id(call): f"haystack_call_{place}" for call, place in pairs}
    messages = list(messages)
    for call, place in pairs:
        messages[place] = _with_id(messages[place], "tool_call_id", ids[id(call)], format)
    for place, message in enumerate(messages):
        if any(id(part) in ids for part in message.parts):
            parts = [
                _with_id(p, "id", ids[id(p)], format) if id(p) in ids else p for p in message.parts
            ]
            messages[place] = attrs.evolve(message, parts=parts)
    return messages


def _with_id(node: Any, field: str, made: str, format: str) -> Any:
    hints = {"made_id": {"made": made, "given": getattr(node, field)}}
    return attrs.evolve(node, **{field: made}, extras=extras_for(format, node.extras, hints=hints))


def saved_id(node: ToolCall | ToolMessage, id: str | None, context: WriteContext) -> str | None:
    """The id to write: a list goes back without those that `linked` made."""
    hint = context.hints(node).get("made_id")
    return hint["given"] if hint and context.checking and hint["made"] == id else id
