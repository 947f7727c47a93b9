"""Messages, both ways. They are those of Chat Completions, and may have files attached."""

from typing import Any

import attrs

from dragoman import Message, Unknown, WriteContext
from dragoman.toolkit import Fields, extras_for

from .. import openai_chat


def read_message(fields: Fields) -> Message:
    """Attached files are CrewAI's own objects, and so a part that only it has a use for."""
    files = fields.take("files", object) if fields.data.get("files") else None
    message = openai_chat.read_message(fields)
    if not files:
        return message
    format = fields.context.format
    part = Unknown(format, data=files, extras=extras_for(format, hints={"files": True}))
    return attrs.evolve(message, parts=(*message.parts, part))


def write_message(message: Message, context: WriteContext) -> dict[str, Any]:
    files = [p for p in message.parts if isinstance(p, Unknown) and "files" in context.hints(p)]
    if files:
        parts = [part for part in message.parts if part is not files[0]]
        message = context.evolve(message, parts=parts)
    out = openai_chat.write_message(message, context)
    if files:
        context.take(files[0])
        out["files"] = files[0].data
    if message.role == "developer" and not context.checking:
        out["role"] = "system"
    return out
