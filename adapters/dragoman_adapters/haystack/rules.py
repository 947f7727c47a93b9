"""What a list of messages must be like, and what it can hold."""

from dragoman import Adapter, Media, Message, Part, WriteContext
from dragoman.toolkit import media_type_of, steps

from ..common import RASTER_TYPES, head_of

STEPS = (
    steps.known_roles(),
    steps.pair_results(),
    steps.call_ids(),  # Its generators refuse a call without one.
)

_IMAGE_TYPES = RASTER_TYPES | {"image/palm", "application/pdf", "application/postscript"}


def accepts(part: Part, message: Message, context: WriteContext) -> bool:
    if isinstance(part, Media):
        return takes_media(part, message, context)
    return Adapter.accepts(context.adapter, part, message, context)


def takes_media(media: Media, message: Message, context: WriteContext) -> bool:
    """Haystack has only inline media, and its generators send it only from users and tools."""
    if media.data is None:
        return False
    if context.format in media.extras:
        return True
    if message.role not in ("user", "tool"):
        return False
    media_type = media_type_of(media)
    if media.kind != "image":
        return media.kind == "document" or bool(media_type)
    # Haystack guesses a missing type, and refuses HEIC and AVIF, which share this container.
    return media_type in _IMAGE_TYPES if media_type else head_of(media)[4:8] != b"ftyp"
