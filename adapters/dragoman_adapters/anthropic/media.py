"""Images and documents, both ways."""

from typing import Any

from dragoman import Media, WriteContext
from dragoman.toolkit import Fields, media_text

from ..common.block_turns import Block, bare_texts, plain_type, split_text, text_bytes

_IMAGE_TYPES = frozenset({"image/jpeg", "image/png", "image/gif", "image/webp"})
_PDF = "application/pdf"


def read_media(block: Fields, issuer: str) -> Media | None:
    """The media in an `image` or a `document`, or None if its source is of an unknown kind."""
    kind = block.data["type"]
    block.need("source", dict)
    source = block.child("source")
    how, cuts = source.take("type", str), None
    found: dict[str, Any]
    if how == "base64":
        found = {"data": source.need("data", str), "media_type": source.need("media_type", str)}
    elif how == "url":
        found = {"url": source.need("url", str)}
    elif how == "file":
        found = {"file_id": source.need("file_id", str)}
    elif how == "text" and source.data.get("media_type") == "text/plain":
        source.ignore("media_type")
        found = {"data": text_bytes(source.need("data", str)), "media_type": "text/plain"}
    elif how == "content" and (texts := bare_texts(source.data.get("content"), type="text")):
        source.ignore("content")
        found = {"data": text_bytes("\n".join(texts)), "media_type": "text/plain"}
        cuts = list(map(len, texts))
    else:
        return None
    title = block.take("title", str) if kind == "document" else None
    return Media(kind, filename=title, extras=block.extras(source=how, cuts=cuts), **found)


def takes_media(media: Media, context: WriteContext) -> bool:
    """Whether the service takes this media in a user's turn or in a result."""
    if media.kind not in ("image", "document"):
        return False
    own = context.hints(media).get("source")
    if media.data is not None:
        media_type = media.media_type if own and context.checking else plain_type(media)
        if media.kind == "image":
            return media_type in _IMAGE_TYPES
        is_refused = own == "base64" and context.checking
        return media_type == _PDF or (not is_refused and media_text(media) is not None)
    if media.url is None:
        return bool(media.file_id and (own or media.file_id.startswith("file_")))
    if not media.url.startswith(("http://", "https://")):
        return False
    # A document's URL must lead to a PDF, and many such URLs don't show a type.
    return bool(own) or media.kind == "image" or plain_type(media) in (_PDF, "")


def write_media(media: Media, context: WriteContext) -> Block | None:
    is_kept = context.checking and context.hints(media).get("source")
    if not (is_kept or takes_media(media, context)):
        return None
    block: Block = {"type": media.kind, "source": _source(media, context)}
    if media.kind == "document" and media.filename:
        block["title"] = media.filename
        context.take(media, "filename")
    else:
        context.omit(media, "filename")
    return block


def _source(media: Media, context: WriteContext) -> Block:
    if media.data is None:
        if media.url is not None:
            return {"type": "url", "url": media.url}
        return {"type": "file", "file_id": media.file_id}
    hints = context.hints(media)
    if hints.get("source") == "base64" and context.checking:
        return {"type": "base64", "media_type": media.media_type, "data": media.data}
    media_type = plain_type(media)
    if (text := media_text(media)) is None:
        return {"type": "base64", "media_type": media_type, "data": context.base64(media)}
    if hints.get("source") == "content":
        pieces = split_text(text, hints["cuts"], 1)
        return {"type": "content", "content": [{"type": "text", "text": p} for p in pieces]}
    if media_type != "text/plain":
        message = "a document is a PDF or plain text, so this one is given as plain text"
        context.note("change", "media-as-text", message, media.media_type, at=media)
    return {"type": "text", "media_type": "text/plain", "data": text}
