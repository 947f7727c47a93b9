"""What ATIF takes, and where a trajectory that was read breaks its rules."""

import dragoman
from dragoman import AIMessage, Conversation, Media, Message, Part, ToolMessage, WriteContext
from dragoman.toolkit import steps

from ..common import is_tool_listing
from .blocks import takes_media


def _numbered_steps(conversation: Conversation, context: WriteContext) -> Conversation:
    for message in conversation.messages if context.native else ():
        hints = context.hints(message)
        if "step_id" in hints or "unnumbered" in hints:
            problem, remedy = "the steps don't count up from 1", "number them anew"
            context.fault("step-misnumbered", problem, remedy, hints.get("step_id"), at=message)
            break
    return conversation


def _object_arguments(conversation: Conversation, context: WriteContext) -> Conversation:
    for message in conversation.messages if context.native else ():
        for call in message.tool_calls if isinstance(message, AIMessage) else ():
            if context.hints(call).get("arguments") and call.raw_arguments is not None:
                problem = f"the arguments of {call.name!r} are no object"
                context.fault("arguments-illegal", problem, "make one", call.raw_arguments, at=call)
    return conversation


def _is_own_result(node: object, context: WriteContext) -> bool:
    """A result may do without an id, and a call may not."""
    return context.native and isinstance(node, ToolMessage) and context.format in node.extras


def _linked_results(conversation: Conversation, context: WriteContext) -> Conversation:
    """A step that lists its calls may have no result that names another."""
    if not context.native:
        return conversation
    ids: set[str | None] | None = None
    for message in conversation.messages:
        hints = context.hints(message)
        if not isinstance(message, ToolMessage):
            calls = message.tool_calls if isinstance(message, AIMessage) else ()
            ids = {call.id for call in calls} if calls or "empty_calls" in hints else None
        elif ids is not None and "own" in hints and (id := message.tool_call_id) and id not in ids:
            problem = f"the source_call_id {id!r} is that of no call in its step"
            context.fault("field-illegal", problem, "remove that id", id, at=message)
    return conversation


STEPS = (
    _numbered_steps,
    _object_arguments,
    steps.known_roles(),
    steps.server_calls(exempt=is_tool_listing),
    steps.drop_emptied(),
    # A trajectory records what happened, so either half of a pair may stand alone.
    steps.pair_results(unanswered="keep", orphans="keep"),
    steps.call_ids(exempt=_is_own_result),
    _linked_results,
)


def accepts(part: Part, message: Message, context: WriteContext) -> bool:
    if isinstance(part, Media):
        return takes_media(part, context)
    if isinstance(part, dragoman.ToolCall | dragoman.Reasoning):
        return message.role == "assistant"
    return dragoman.Adapter.accepts(context.adapter, part, message, context)
