"""The rule on ids, which binds only what comes from elsewhere."""

from dragoman import Conversation, WriteContext
from dragoman.toolkit import steps

_call_ids = steps.call_ids()


def give_ids(conversation: Conversation, context: WriteContext) -> Conversation:
    """Calls have ids here and results have none, which is no fault of its own histories."""
    return conversation if context.native else _call_ids(conversation, context)
