"""What a history must be like, and what it can hold."""

from dragoman import (
    Adapter,
    Conversation,
    Media,
    Message,
    Part,
    Refusal,
    SystemMessage,
    Text,
    Unknown,
    WriteContext,
)
from dragoman.toolkit import steps

STEPS = (steps.known_roles(), steps.pair_results(), steps.call_ids())


def accepts(part: Part, message: Message, context: WriteContext) -> bool:
    if isinstance(part, Media):
        if message.role == "assistant":
            return part.data is not None
        is_held = part.data is not None or part.url is not None or context.format in part.extras
        return is_held and not isinstance(message, SystemMessage)
    if isinstance(part, Text | Refusal | Unknown):
        return Adapter.accepts(context.adapter, part, message, context)
    return message.role == "assistant"


def issuer(conversation: Conversation) -> str | None:
    return None  # Each part has a `provider_name`.
