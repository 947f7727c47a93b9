"""What the format takes, and the steps that make a conversation fit."""

import dragoman
from dragoman import Message, Part, WriteContext
from dragoman.toolkit import steps

STEPS = (steps.known_roles(), steps.pair_results(), steps.call_ids())


def accepts(part: Part, message: Message, context: WriteContext) -> bool:
    if isinstance(part, dragoman.Media):
        has_source = (part.data, part.url, part.file_id) != (None, None, None)
        return has_source and message.role in ("user", "tool")
    if isinstance(part, dragoman.Reasoning | dragoman.ToolCall):
        return message.role == "assistant"
    return dragoman.Adapter.accepts(context.adapter, part, message, context)
