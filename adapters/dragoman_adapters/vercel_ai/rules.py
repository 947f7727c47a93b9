"""What the format takes, and the steps that make a conversation fit."""

import dragoman
from dragoman import Conversation, Message, Part, WriteContext
from dragoman.toolkit import steps

STEPS = (
    steps.known_roles(),
    steps.pair_results(),
    steps.move_result_media(),
    steps.call_ids(),
)


def accepts(part: Part, message: Message, context: WriteContext) -> bool:
    if isinstance(part, dragoman.Media):
        if message.role == "tool":
            return context.shape != "ui" and (part.data, part.url) != (None, None)
        return message.role in ("user", "assistant") and (part.data, part.url) != (None, None)
    if isinstance(part, dragoman.ServerToolCall | dragoman.ServerToolResult):
        return context.format in part.extras
    if isinstance(part, dragoman.Reasoning | dragoman.ToolCall):
        return message.role == "assistant"
    return dragoman.Adapter.accepts(context.adapter, part, message, context)


def issuer(conversation: Conversation) -> str | None:
    return None  # Each signature is kept under its provider's name.
