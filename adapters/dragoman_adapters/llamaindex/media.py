"""Image, audio, video and document blocks, both ways."""

from typing import Any
from urllib.parse import urlsplit

from dragoman import Media, Part, WriteContext
from dragoman.toolkit import (
    Fields,
    media_bytes,
    media_formats,
    media_from_url,
    media_type_of,
    media_types,
    media_url,
)

# For each kind of block: the keys of its data and of its type.
KEYS: dict[Any, tuple[str, str]] = {
    "image": ("image", "image_mimetype"),
    "audio": ("audio", "format"),
    "video": ("video", "video_mimetype"),
    "document": ("data", "document_mimetype"),
}
_HOSTED = ("http", "https", "ftp", "ws", "wss")
_UNTITLED = "input_document"
_AUDIO_TYPES = media_types("audio", "wav", "mp3", "m4a")
_AUDIO_FORMATS = media_formats(_AUDIO_TYPES)


def read_media(block: Fields, was_bytes: bool) -> Part:
    kind = block.data["block_type"]
    data_key, type_key = KEYS[kind]
    data, media_type = block.take(data_key, str), block.take(type_key, str)
    url = None if data else block.take("url", str)
    if not (data or url):  # Only a path, which is never opened.
        return block.unknown()
    hints: dict[str, Any] = {"own": True}
    if kind == "audio" and media_type:
        hints["format"], media_type = media_type, _audio_type(media_type)
    known: dict[str, Any] = {"media_type": media_type or None}
    if kind == "document" and block.data.get("title") == _UNTITLED:
        block.spelling("title")
    elif kind == "document":
        known["filename"] = block.take("title", str) or None
    if data:
        data = _once(data, kind, media_type, was_bytes)
        return Media(kind, data=data, **known, extras=block.extras(**hints))
    assert url
    hints["no_url"] = not _is_url(url)
    if url.startswith("data:"):  # It has a type of its own.
        hints["data_url"] = True
        if media_type:
            block.leave(type_key, block.data[type_key])
            block.spelling(type_key)
    return media_from_url(url, kind, **known, extras=block.extras(**hints))


def _audio_type(format: str) -> str:
    return _AUDIO_TYPES.get(format, f"audio/{format}")


def _once(data: str, kind: str, media_type: str | None, was_bytes: bool) -> str:
    """A block holds base64 as bytes, so a `model_dump()` has been encoded again on its way here."""
    head = media_bytes(Media("document", data=data[:32])) or b""
    if len(head) < 4 or not head.rstrip(b"=").translate(None, b"+/").isalnum():
        return data
    inner = (media_bytes(Media("document", data=data)) or b"").decode("latin-1")
    once = Media("document", data=inner)
    if len(inner) % 4 or not inner.rstrip("=").translate({43: "A", 47: "A"}).isalnum():
        return data
    if not media_bytes(once):
        return data
    # Only a document can be base64 text, and not one that is declared a PDF or the like.
    is_other_file = media_type is not None and media_type_of(once) == media_type
    return inner if was_bytes or kind != "document" or is_other_file else data


def takes_media(media: Media, context: WriteContext) -> bool:
    """Only a document's `url` may be any text. A block's `path` is no way out: it is opened."""
    if media.data is not None or media.url is None:
        return media.data is not None
    is_as_read = context.checking and "no_url" in context.hints(media)
    return media.kind == "document" or is_as_read or _is_url(media.url)


def _is_url(text: str) -> bool:
    try:
        url = urlsplit(text)
        host, _ = url.hostname or "", url.port
    except ValueError:
        return False
    # A scheme of one letter is a drive.
    return len(url.scheme) > 1 and " " not in host and bool(host or url.scheme not in _HOSTED)


def write_media(media: Media, context: WriteContext) -> dict[str, Any] | None:
    if not takes_media(media, context):
        return None
    hints = context.hints(media)
    data_key, type_key = KEYS[media.kind]
    block: dict[str, Any] = {"block_type": media.kind}
    media_type = media.media_type if hints else media_type_of(media)
    if media.data is None:
        block["url"] = media.url
    elif hints.get("data_url"):
        block["url"], media_type = media_url(media, context), None
    else:
        block[data_key] = context.base64(media)
    if media_type:
        block[type_key] = _format(media_type, hints) if media.kind == "audio" else media_type
    if media.kind != "document":
        context.omit(media, "filename")
    elif media.filename:
        block["title"] = media.filename
    return block


def _format(media_type: str, hints: Any) -> str:
    if (spelt := hints.get("format")) and _audio_type(spelt) == media_type:
        return str(spelt)
    subtype = media_type.partition("/")[2]
    return _AUDIO_FORMATS.get(f"audio/{subtype}", subtype)
