"""Data URLs, base64 and media types."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import cache
from typing import TYPE_CHECKING, Any

from .._model.base64_text import decode_base64
from .._model.parts import Media, MediaKind

if TYPE_CHECKING:
    from .._contract.write_context import WriteContext

_DATA_URL = re.compile(r"data:([^,]+);base64,")
_MAGIC = (
    (b"\x89PNG", 0, "image/png"),
    (b"\xff\xd8\xff", 0, "image/jpeg"),
    (b"GIF8", 0, "image/gif"),
    (b"WEBP", 8, "image/webp"),
    (b"WAVE", 8, "audio/wav"),
    (b"ID3", 0, "audio/mpeg"),
    (b"OggS", 0, "audio/ogg"),
    (b"fLaC", 0, "audio/flac"),
    (b"%PDF", 0, "application/pdf"),
    (b"ftypisom", 4, "video/mp4"),
    (b"ftypmp4", 4, "video/mp4"),
)
# Other types may have these first bytes too: an animated PNG, Opus in Ogg, sound in MP4.
_MARKED = {type for _, _, type in _MAGIC} - {"video/mp4"}  # One frame may pass for a video.
_MARKED |= {"image/jpg", "image/heic", "image/bmp", "image/tiff"}
_OFFICE = "application/vnd.openxmlformats-officedocument"
# For each kind, the short names of formats that aren't simply the subtype, as png is of image/png.
_TYPES: dict[MediaKind, dict[str, str]] = {
    "image": {"svg": "image/svg+xml"},
    "audio": {
        **dict.fromkeys(("mp3", "mpga"), "audio/mpeg"),
        "m4a": "audio/mp4",
        **dict.fromkeys(("mka", "mkv"), "audio/x-matroska"),
    },
    "video": {
        "mkv": "video/x-matroska",
        "mov": "video/quicktime",
        "flv": "video/x-flv",
        "mpg": "video/mpeg",
        "wmv": "video/x-ms-wmv",
    },
    "document": {
        "csv": "text/csv",
        "doc": "application/msword",
        "docx": f"{_OFFICE}.wordprocessingml.document",
        "xls": "application/vnd.ms-excel",
        "xlsx": f"{_OFFICE}.spreadsheetml.sheet",
        "html": "text/html",
        "txt": "text/plain",
        "md": "text/markdown",
    },
}
_ALIASES = {"audio/mp3": "audio/mpeg", "audio/x-wav": "audio/wav", "audio/wave": "audio/wav"}
_TEXT_TYPES = ("text/", "application/json", "application/xml")
_KINDS: dict[str, MediaKind] = {"image": "image", "audio": "audio", "video": "video"}


def media_kind(media_type: str | None) -> MediaKind:
    """The kind of `Media` for a media type. What is no image, sound or video is a document."""
    return _KINDS.get((media_type or "").partition("/")[0].lower(), "document")


def media_types(kind: MediaKind, *formats: str) -> dict[str, str]:
    """The media type of each format's short name, as in `{"mp3": "audio/mpeg"}`."""
    family = "application" if kind == "document" else kind
    return {format: _TYPES[kind].get(format, f"{family}/{format}") for format in formats}


def media_formats(types: Mapping[str, str]) -> dict[str, str]:
    """The reverse of `media_types`, with each type's other spellings. The first name wins."""
    formats = {media_type: format for format, media_type in reversed(list(types.items()))}
    return formats | {
        alias: formats[usual] for alias, usual in _ALIASES.items() if usual in formats
    }


def media_from_url(url: str, kind: MediaKind | None = None, **fields: Any) -> Media:
    """`Media` for a URL. A base64 data URL becomes `data` and `media_type`, and so the kind."""
    if match := _DATA_URL.match(url):
        fields = {**fields, "media_type": match[1], "data": url[match.end() :]}
    else:
        fields = {**fields, "url": url}
    return Media(kind or media_kind(fields.get("media_type")), **fields)


def media_url(
    media: Media, context: WriteContext, default_type: str = "application/octet-stream"
) -> str | None:
    """A data URL for inline media, and for any other its `url`, which may be None."""
    if media.data is None:
        return media.url
    return f"data:{media_type_of(media) or default_type};base64,{context.base64(media)}"


def media_bytes(media: Media) -> bytes | None:
    """Inline media's bytes, or None if it has no data or the data doesn't decode."""
    return None if media.data is None else decode_base64(media.data)


def media_text(media: Media) -> str | None:
    """The text of an inline text, JSON or XML document in UTF-8, and None for any other media."""
    is_text = (media_type_of(media) or "").strip().lower().startswith(_TEXT_TYPES)
    data = media_bytes(media) if is_text else None
    try:
        return None if data is None else data.decode(errors="surrogatepass")
    except UnicodeDecodeError:
        return None


def media_type_of(media: Media) -> str | None:
    """The declared media type, or else the one that the data's first bytes or the name show."""
    if media.media_type:
        return media.media_type
    if shown := _shown_type(media):
        return shown
    name = media.filename or (media.url or "").partition("?")[0]
    return _types_by_suffix().get("." + name.rpartition(".")[2].lower()) if "." in name else None


def contradicting_type(media: Media) -> str | None:
    """The type that the data's first bytes show, if they rule out the declared one."""
    declared = (media.media_type or "").partition(";")[0].strip().lower()
    declared = _ALIASES.get(declared, declared)
    shown = _shown_type(media) if declared in _MARKED else None
    return None if shown == declared else shown


def _shown_type(media: Media) -> str | None:
    head = decode_base64((media.data or "")[:24]) or b""
    return next((type for magic, offset, type in _MAGIC if head.startswith(magic, offset)), None)


@cache
def _types_by_suffix() -> dict[str, str]:
    import mimetypes

    # The built-in table alone: the system's would make output depend on the machine.
    return {**mimetypes.MimeTypes().types_map[True], ".webp": "image/webp"}
