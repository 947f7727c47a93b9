"""Images, sound, video and files, both ways."""

from typing import Any

from dragoman import Media, Part, WriteContext
from dragoman.toolkit import Fields, media_bytes, media_kind, media_type_of

from .keys import Written, block_extras, first_text, take_signature, take_text

# Each field's standard key, and then those of 0.3, of LangChain.js and of Google's integrations.
MEDIA_KEYS = {
    "data": ("base64", "data"),
    "text": ("text",),
    "url": ("url", "file_uri", "fileUri"),
    "file_id": ("file_id", "fileId"),
    "media_type": ("mime_type", "mimeType"),
    "filename": ("extras.filename", "filename", "metadata.filename"),
}
SOURCES = {"data": "base64", "text": "text", "url": "url", "file_id": "id"}


def read_media(block: Fields) -> Part | None:
    data, kind = block.data, block.data["type"]
    keys = {field: first_text(data, options) for field, options in MEDIA_KEYS.items()}
    if data.get("source_type") == "id":
        keys["file_id"] = keys["file_id"] or first_text(data, ["id"])
    if keys["data"] or kind not in ("text-plain", "file"):
        keys["text"] = None
    if not any(keys[field] for field in SOURCES):
        return None
    values: dict[str, Any] = {field: take_text(block, key) for field, key in keys.items() if key}
    if "text" in values:
        values["data"] = values.pop("text").encode(errors="surrogatepass")
    untyped = "media_type" not in values and (kind == "text-plain" or bool(keys["text"]))
    if untyped:
        values["media_type"] = "text/plain"
    if kind not in ("image", "audio", "video"):
        kind = media_kind(values.get("media_type"))
    block.spelling("source_type")
    signature = take_signature(block, keys)
    return Media(
        kind, **values, signature=signature, extras=block_extras(block, keys, untyped=untyped)
    )


def write_media(media: Media, context: WriteContext) -> Written:
    keys = context.hints(media).get("keys")
    values = {field: getattr(media, field) for field in ("url", "file_id", "filename")}
    values["media_type"] = media.media_type
    kind: str = "file" if media.kind == "document" else media.kind
    is_plain = "text" in keys if keys else (kind, media.media_type) == ("file", "text/plain")
    if is_plain and (text := _decoded(media)):
        kind, values["text"] = "text-plain", text
    elif media.data is not None:
        values["data"] = media.data if keys else context.base64(media)
        if "data" not in (keys or ()):  # LangChain needs a type beside inline data.
            values["media_type"] = media_type_of(media)
    return kind, {field: options[0] for field, options in MEDIA_KEYS.items()}, values


def _decoded(media: Media) -> str | None:
    try:
        return (media_bytes(media) or b"").decode(errors="surrogatepass")
    except UnicodeDecodeError:
        return None
