"""Images and files, both ways."""

import re
from typing import Any

import attrs

from dragoman import Media, Part, WriteContext
from dragoman.toolkit import Fields, media_from_url, media_kind, media_type_of, media_url

from .blocks import Block, is_own

_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]{0,31}:")
# For each type of part, the key of its source.
SOURCE_KEYS = {
    "image": "image",
    "file": "data",
    "media": "data",
    "image-data": "data",
    "file-data": "data",
    "image-url": "url",
    "file-url": "url",
}


def read_media(part: Fields, kind: str, key: str, **hints: Any) -> Part:
    source, given = part, part.data.get(key)
    if type(given) is dict and given.get("type") in ("data", "url"):
        source, key = part.child(key), given["type"]
        source.spelling("type")
        hints["tagged"] = key
    if type(source.data.get(key)) is not str:  # A provider's or a tracing tool's reference.
        return part.unknown(**({"ui": True} if "ui" in hints else {}))
    type_key = "mimeType" if part.data.get("mimeType") else "mediaType"
    value, declared = source.need(key, str), part.take(type_key, str)
    # "image" and "image/*" give the kind, but are no type that another format would take.
    media_type = declared if declared and "/" in declared and "*" not in declared else None
    known: dict[str, Any] = {"media_type": media_type, "filename": part.take("filename", str)}
    if key == "url" or _SCHEME.match(value):
        media = media_from_url(value, **known)
    else:
        media = Media("document", data=value, **known)
    hints |= {
        "type": kind,
        "type_key": type_key if type_key != "mediaType" else None,
        "data_url": media.data is not None and media.data != value,
        "declared": (declared or "") if declared != media.media_type or not declared else None,
    }
    media_class = media_kind("image" if kind.startswith("image") else media.media_type or declared)
    return attrs.evolve(media, kind=media_class, extras=part.extras(**hints))


def write_media(media: Media, role: str, context: WriteContext) -> Block | None:
    if media.data is None and media.url is None:
        return None
    is_ui, is_image = context.shape in ("ui", "stream"), media.kind == "image"
    hints = context.hints(media) if is_own(media, context) else {}
    if not is_ui and not context.checking:  # Only a round trip keeps an older version's form.
        hints = {}
    if role == "tool":
        usual = f"{'image' if is_image else 'file'}-{'url' if media.data is None else 'data'}"
    else:
        usual = "image" if is_image and role == "user" and not (is_ui or media.filename) else "file"
    kind = hints.get("type", usual)
    media_type = media_type_of(media)
    is_url = media.data is None or is_ui or "data_url" in hints
    value: Any = media_url(media, context) if is_url else context.base64(media)
    if "tagged" in hints:
        value = {hints["tagged"]: value}
    block: Block = {"type": kind, "url" if is_ui else SOURCE_KEYS[kind]: value}
    if "declared" in hints:
        media_type = hints["declared"]
    elif kind in ("image", "image-url", "file-url") and media.data is None:
        media_type = media.media_type
    elif not media_type and kind != "image":
        media_type = "application/octet-stream" if media.kind == "document" else f"{media.kind}/*"
    if media_type:
        block[hints.get("type_key", "mediaType")] = media_type
    if media.filename and (hints or kind in ("file", "file-data")):
        block["filename"] = media.filename
    else:
        context.omit(media, "filename")
    return block
