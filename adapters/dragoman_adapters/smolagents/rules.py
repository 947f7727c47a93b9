"""What the format takes, and the steps that make a conversation fit."""

import dragoman
from dragoman import Conversation, Message, Part, WriteContext
from dragoman.toolkit import steps

from .blocks import takes_media

_call_ids = steps.call_ids()


def _give_ids(conversation: Conversation, context: WriteContext) -> Conversation:
    """Calls have ids here and results have none, which is no fault of its own histories."""
    return conversation if context.native else _call_ids(conversation, context)


STEPS = (steps.known_roles(), steps.pair_results(in_call_order=True), _give_ids)


def accepts(part: Part, message: Message, context: WriteContext) -> bool:
    if isinstance(part, dragoman.Media):
        return takes_media(part, context)
    return dragoman.Adapter.accepts(context.adapter, part, message, context)
