"""What a list of messages must be like, and what it can hold."""

from dragoman import Adapter, Media, Message, Part, WriteContext
from dragoman.toolkit import steps

from .media import takes_media

STEPS = (steps.known_roles(), steps.pair_results(), steps.call_ids())


def accepts(part: Part, message: Message, context: WriteContext) -> bool:
    if isinstance(part, Media):
        return takes_media(part, context)
    return Adapter.accepts(context.adapter, part, message, context)
