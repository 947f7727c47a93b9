"""For frameworks whose one message may carry several results, or results among other parts.

Such a message reads as several canonical ones. The first keeps the message's extras, and each
later one has the hint `joined`, the role of the message that it goes back into.
"""

from collections.abc import Sequence
from typing import Any

import attrs

from dragoman import (
    Message,
    Part,
    ToolMessage,
    WriteContext,
)
from dragoman.toolkit import Fields, extras_for, message_class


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
            cls = message_class(role)
            hints: dict[str, Any] = {"no_result": True} if role == "tool" else {}
            if messages:
                extras = extras_for(format, hints={"joined": role, **hints})
                messages.append(cls(piece, role=role, extras=extras))
            else:
                extras = carrier.extras(**hints)
                messages.append(cls(piece, role=role, **fields, extras=extras))
            continue
        if messages:
            extras = extras_for(format, piece.extras, hints={"joined": role})
        else:
            inner = {"carrier": carrier.extras()}
            extras = extras_for(format, piece.extras, inner=inner, hints={"role": role})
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
