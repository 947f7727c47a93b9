"""For frameworks whose one message may carry several results, or results among other parts.

Such a message reads as several canonical ones. The first keeps the message's extras, and each
later one has the hint `joined`, the role of the message that it goes back into.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import attrs

from dragoman import (
    AIMessage,
    HumanMessage,
    Message,
    Part,
    SystemMessage,
    ToolMessage,
    WriteContext,
)
from dragoman.toolkit import Fields

Extras = Mapping[str, Mapping[str, Any]]

_CLASSES: dict[str, type[Message]] = {
    "system": SystemMessage,
    "developer": SystemMessage,
    "user": HumanMessage,
    "assistant": AIMessage,
    "tool": ToolMessage,
}


def nested(outer: Extras, key: str, inner: Extras) -> Extras:
    """Two objects' extras as one node's. `restore` puts the inner one's back under `key`."""
    for format, kept in inner.items():
        own = outer.get(format, {})
        return {format: {**own, "inner": {**own.get("inner", {}), key: kept}}}
    return outer


def hinted(extras: Extras, format: str, **hints: Any) -> Extras:
    """The same extras with further hints."""
    own = extras.get(format, {})
    return {format: {**own, "hints": {**own.get("hints", {}), **hints}}}


def split(
    carrier: Fields, role: str, items: Sequence[Part | ToolMessage], **fields: Any
) -> list[Message]:
    """The messages for one `carrier`. `fields` go to the first, which mustn't be a result."""
    format = carrier.context.format
    pieces: list[ToolMessage | list[Part]] = []
    for item in items:
        if isinstance(item, ToolMessage):
            pieces.append(item)
        elif pieces and isinstance(pieces[-1], list):
            pieces[-1].append(item)
        else:
            pieces.append([item])
    messages: list[Message] = []
    for piece in pieces or [[]]:
        if isinstance(piece, list):
            cls = _CLASSES.get(role, Message)
            hints: dict[str, Any] = {"no_result": True} if role == "tool" else {}
            if messages:
                extras = hinted({}, format, joined=role, **hints)
                messages.append(cls(piece, role=role, extras=extras))
            else:
                extras = carrier.extras(**hints)
                messages.append(cls(piece, role=role, **fields, extras=extras))
            continue
        if messages:
            extras = hinted(piece.extras, format, joined=role)
        else:
            extras = hinted(nested(piece.extras, "carrier", carrier.extras()), format, role=role)
        messages.append(attrs.evolve(piece, extras=extras))
    return messages


def joins(message: Message, written: list[dict[str, Any]], context: WriteContext) -> bool:
    """Whether this was a later piece of a message like the one that was written last."""
    role = context.hints(message).get("joined")
    if not (role and written and written[-1].get("role") == role):
        return False
    return context.native or (role == "tool" and isinstance(message, ToolMessage))


def result_role(result: ToolMessage, context: WriteContext) -> str:
    """The role of the message that a result opens."""
    role: str = context.hints(result).get("role", "tool") if context.native else "tool"
    return role
