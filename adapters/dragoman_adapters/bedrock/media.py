"""Images, documents, video and sound, both ways."""

import base64
import re
from typing import Any

from dragoman import Media, WriteContext
from dragoman.toolkit import Fields, media_bytes, media_formats, media_text, media_types

from ..common.block_turns import Block, bare_texts, plain_type, split_text, text_bytes

# For each kind, Converse's formats with their media types.
_TYPES: dict[str, dict[str, str]] = {
    "image": media_types("image", "png", "jpeg", "gif", "webp"),
    "document": media_types("document", *"pdf csv doc docx xls xlsx html txt md".split()),
    "video": media_types("video", *"mkv mov mp4 webm flv mpeg mpg wmv".split())
    | {"three_gp": "video/3gpp"},
    "audio": media_types(
        "audio", *"mp3 mpeg mpga mp4 m4a mka mkv opus wav aac flac ogg x-aac pcm webm".split()
    ),
}
_FORMATS = {kind: media_formats(types) for kind, types in _TYPES.items()}

MEDIA_KINDS = tuple(_TYPES)

_ILLEGAL_IN_NAME = re.compile(r"[^A-Za-z0-9()\[\]-]+")
_EXTENSION = re.compile(r"(?<=.)\.[A-Za-z][A-Za-z0-9]{1,3}$")


def read_blob(owner: Fields, key: str) -> tuple[str, str | None]:
    """Bytes as base64, and the name of their spelling if it was another.

    JavaScript has its own JSON for a `Buffer` and for a `Uint8Array`, and Strands tags its bytes.
    """
    value = owner.need(key, object)
    if type(value) is str:
        return value, None
    if type(value) is dict:
        is_pair = len(value) == 2
        if is_pair and value.get("__bytes_encoded__") is True and type(value.get("data")) is str:
            return value["data"], "tagged"
        spelling = "buffer" if is_pair and value.get("type") == "Buffer" else "indexed"
        if spelling == "buffer":
            numbers = value.get("data")
        else:
            numbers = [value.get(str(index)) for index in range(len(value))]
        if type(numbers) is list and all(type(n) is int and 0 <= n < 256 for n in numbers):
            return base64.b64encode(bytes(numbers)).decode(), spelling
    owner.fail("expected bytes or base64", key)


def write_blob(data: str, spelling: str | None, context: WriteContext) -> Any:
    if spelling is None or not context.checking or context.objects:
        return data
    if spelling == "tagged":
        return {"__bytes_encoded__": True, "data": data}
    numbers = list(decoded(data) or b"")
    if spelling == "buffer":
        return {"type": "Buffer", "data": numbers}
    return {str(index): number for index, number in enumerate(numbers)}


def decoded(data: str) -> bytes | None:
    return media_bytes(Media("document", data=data))


def read_media(block: Fields, kind: Any, owner: Fields | None = None, **hints: Any) -> Media | None:
    """The media under `kind`, or None if its source is unknown. `owner` is a wrapper in `block`."""
    media = (owner or block).child(kind)
    media.need("source", dict)
    source = media.child("source")
    how = next((key for key, value in source.data.items() if value is not None), None)
    format = media.take("format", str)
    found: dict[str, Any] = {"media_type": _media_type(kind, format) if format else None}
    if how == "bytes":
        found["data"], hints["bytes"] = read_blob(source, how)
    elif how == "s3Location" or (how == "location" and _is_s3(source.data[how])):
        found["url"] = source.child(how).need("uri", str)
        source.child(how).spelling("type")
    elif how == "text":
        found["data"] = text_bytes(source.need(how, str))
    elif how == "content" and (texts := bare_texts(source.data[how])):
        source.ignore(how)
        found["data"], hints["cuts"] = text_bytes("\n".join(texts)), list(map(len, texts))
    else:
        return None
    if not format:
        hints["no_format"] = True
        found["media_type"] = "text/plain" if how in ("text", "content") else None
    elif _FORMATS[kind].get(found["media_type"]) != format:
        hints["format"] = format
    name = media.take("name", str) if kind == "document" else None
    return Media(kind, filename=name, extras=block.extras(source=how, **hints), **found)


def _is_s3(location: Any) -> bool:
    return type(location) is dict and location.get("type") == "s3"


def _media_type(kind: str, format: str) -> str:
    family = "application" if kind == "document" else kind
    return _TYPES[kind].get(format) or (format if "/" in format else f"{family}/{format}")


def format_of(media: Media) -> str | None:
    """Converse's name for the media's type. Any other text document is plain text there."""
    format = _FORMATS.get(media.kind, {}).get(plain_type(media))
    return format or ("txt" if media.kind == "document" and media_text(media) is not None else None)


def takes_media(media: Media, context: WriteContext) -> bool:
    """Whether Converse takes this media: of a known type, and inline or in S3."""
    if media.data is None and not (media.url or "").startswith("s3://"):
        return False
    hints = context.hints(media)
    if context.checking and media.kind == "image" and hints.get("format"):
        return False
    is_optional = media.kind == "document" and hints.get("no_format", False)
    return is_optional or format_of(media) is not None


def legal_name(filename: str | None) -> str:
    """The nearest name that a document may have."""
    stem = _EXTENSION.sub("", filename or "")
    return _ILLEGAL_IN_NAME.sub(" ", stem).strip()[:200].rstrip() or "Document"


def write_media(media: Media, context: WriteContext) -> Block | None:
    hints = context.hints(media)
    is_kept = context.checking and hints.get("source")
    if not (is_kept or takes_media(media, context)):
        return None
    out: Block = {}
    format, spelt = format_of(media), hints.get("format")
    if is_kept and spelt and _media_type(media.kind, spelt) == media.media_type:
        out["format"] = spelt
    elif format and not (hints.get("no_format") and (is_kept or media.kind == "document")):
        out["format"] = format
        if format == "txt" and plain_type(media) != "text/plain":
            message = "Converse has no format for this document, so it is given as plain text"
            context.note("change", "media-as-text", message, media.media_type, at=media)
    if media.kind != "document":
        context.omit(media, "filename")
    elif name := media.filename if is_kept else _name(media, context):
        context.take(media, "filename")
        out["name"] = name
    block: Block = {media.kind: out | {"source": _source(media, context)}}
    return {"guardContent": block} if hints.get("guarded") else block


def _name(media: Media, context: WriteContext) -> str:
    if (name := legal_name(media.filename)) != media.filename:
        note_renaming(media, name, context)
    return name


def note_renaming(media: Media, name: str, context: WriteContext) -> None:
    message = f"a document needs a plain name of its own, and got {name!r}"
    value = {"old": media.filename, "new": name}
    context.note("change", "filename-changed", message, value, at=media)


def _source(media: Media, context: WriteContext) -> Block:
    hints = context.hints(media)
    how = hints.get("source")
    if media.data is None:
        return {"location" if how == "location" else "s3Location": {"uri": media.url}}
    if how in ("text", "content") and (data := media_bytes(media)) is not None:
        try:
            text = data.decode(errors="surrogatepass")
        except UnicodeDecodeError:
            return {"bytes": context.base64(media)}
        if how == "text":
            return {how: text}
        return {how: [{"text": piece} for piece in split_text(text, hints["cuts"], 1)]}
    return {"bytes": write_blob(context.base64(media), hints.get("bytes"), context)}
