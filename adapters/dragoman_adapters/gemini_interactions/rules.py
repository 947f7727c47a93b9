"""The rules of the Interactions API."""

from dragoman import (
    Adapter,
    Conversation,
    Media,
    Message,
    Part,
    Reasoning,
    ServerToolCall,
    ServerToolResult,
    SystemMessage,
    WriteContext,
)
from dragoman.toolkit import steps

from .blocks import takes_media
from .settings import SETTINGS

_PAIRED, _PAIRED_AFTER_SERVER = steps.pair_results(), steps.pair_results(orphans="keep")


def accepts(part: Part, message: Message, context: WriteContext) -> bool:
    if isinstance(part, Media):
        is_instruction = isinstance(message, SystemMessage) and not context.hints(message)
        return takes_media(part) and not is_instruction
    if isinstance(part, Reasoning):
        return message.role == "assistant" and bool(
            part.text or part.signature or context.hints(part)
        )
    if isinstance(part, ServerToolCall | ServerToolResult):
        return "step" in context.hints(part)
    return Adapter.accepts(context.adapter, part, message, context)


def paired(conversation: Conversation, context: WriteContext) -> Conversation:
    """After `previous_interaction_id`, a result's call is on the server."""
    is_continued = context.shape == "request" and context.hints(conversation).get("continued")
    return (_PAIRED_AFTER_SERVER if is_continued else _PAIRED)(conversation, context)


STEPS = (
    steps.tolerated(steps.true_media_types()),
    steps.known_roles(),
    steps.tolerated(steps.hoist_system()),
    paired,
    steps.drop_unheld(),
    steps.tolerated(steps.drop_blank()),
    steps.user_first(always=False),
    steps.call_ids(),
    steps.tool_names("a-zA-Z0-9_.:-", max_length=128, first="a-zA-Z_"),
    steps.tolerated(steps.choice_among_tools()),
    SETTINGS,
)
