"""The blocks of a message's content and of a result's output, both ways."""

from typing import Any

from dragoman import Citation, Media, Part, Refusal, Text, Unknown, WriteContext
from dragoman.toolkit import (
    Custom,
    Fields,
    Key,
    Shape,
    Table,
    media_from_url,
    media_type_of,
    media_types,
    media_url,
    without_nulls,
)

from ..common import is_openai_file

Block = dict[str, Any]

_SUFFIXES = {
    media_type: f".{format}"
    for format, media_type in media_types("document", *"json pdf csv html md txt".split()).items()
}
_AUDIO_TYPES = frozenset(
    f"audio/{name}" for name in "wav x-wav wave mpeg mp3 mp4 m4a x-m4a webm ogg".split()
)


def _output_text(block: Fields, issuer: str) -> Part:
    block.absent(annotations=[])
    citations = [read_citation(item) for item in block.each("annotations")]
    text = block.need("text", str)
    return Text(text, citations=citations, extras=block.extras(type="output_text"))


def read_citation(item: Fields) -> Citation:
    item.spelling("type")
    title_key = "filename" if item.data.get("filename") is not None else "title"
    return Citation(
        item.take("url", str),
        title=item.take(title_key, str),
        start=item.take("start_index", int),
        end=item.take("end_index", int),
        extras=item.extras(title=title_key),
    )


def _linked(block: Fields, kind: Any, key: str) -> Part | None:
    """An image or a sound, by a URL under `key` or by a file's id."""
    # Tracing tools put a reference to an attachment of theirs in place of the URL.
    if type(block.data.get(key)) is dict:
        return None
    url, file_id = block.take(key, str), block.take("file_id", str) or None
    if block.data.get("detail") == "auto":
        block.spelling("detail")
    extras = block.extras(type=block.data["type"])
    if url:
        return media_from_url(url, kind, file_id=file_id, extras=extras)
    return Media(kind, file_id=file_id, extras=extras) if file_id else None


def _image(block: Fields, issuer: str) -> Part | None:
    return _linked(block, "image", "image_url")


def _audio(block: Fields, issuer: str) -> Part | None:
    if type(block.data.get("input_audio")) is not dict:
        return _linked(block, "audio", "audio_url")
    audio = block.child("input_audio")
    data, format = audio.need("data", str), audio.need("format", str)
    media_type = media_types("audio", "mp3").get(format, f"audio/{format}")
    extras = block.extras(type="input_audio", nested=True, mpeg=format == "mpeg")
    return Media("audio", data=data, media_type=media_type, extras=extras)


def _file(block: Fields, issuer: str) -> Part | None:
    if type(block.data.get("file_data")) is dict:
        return None
    data = block.take("file_data", str)
    known: dict[str, Any] = {
        "filename": block.take("filename", str) or None,
        "file_id": block.take("file_id", str) or None,
        "url": block.take("file_url", str) or None,
    }
    if data and (media := media_from_url(data)).data is not None:
        known |= {"data": media.data, "media_type": media.media_type}
        return Media(media.kind, extras=block.extras(type="input_file"), **known)
    if not (data or known["file_id"] or known["url"]):
        return None
    extras = block.extras(type="input_file", bare=bool(data))
    return Media("document", data=data or None, extras=extras, **known)


def write_blocks(parts: tuple[Part, ...], context: WriteContext) -> Any:
    """What a user or a tool says: a string where that will do, and else a list of blocks."""
    if len(parts) == 1 and type(only := parts[0]) is Text and context.format not in only.extras:
        context.take(only)
        return only.text
    blocks = [write_content(part, context, fitting(part, "input_text", context)) for part in parts]
    return [block for block in blocks if block is not None] or ""


def fitting(part: Part, text_type: str, context: WriteContext) -> str | None:
    """The type that text has in this place, or None to leave the one that it was read with."""
    return None if context.checking and "type" in context.hints(part) else text_type


def write_content(part: Part, context: WriteContext, text_type: str | None = None) -> Block | None:
    """A part's block, with its extras restored. `text_type` overrides the one it was read with."""
    if isinstance(part, Text) or (isinstance(part, Refusal) and text_type == "input_text"):
        return _write_text(part, context, text_type)
    if isinstance(part, Unknown):
        is_own = part.format == context.format and type(part.data) is dict
        return context.restore(part, dict(part.data)) if is_own else None
    return CONTENT.write(part, context)


def _write_text(part: Text | Refusal, context: WriteContext, text_type: str | None) -> Block:
    """Text gets its extras back only under the type that it was read with."""
    own = context.hints(part).get("type")
    block: Block = {"type": text_type or own or "input_text", "text": part.text}
    if block["type"] == "output_text":
        block["annotations"] = _annotations(part, context) if isinstance(part, Text) else []
    if block["type"] == own:
        return context.restore(part, block)
    context.take(part)
    return block


def _annotations(text: Text, context: WriteContext) -> list[Block]:
    """Only its own citations: those from elsewhere lack fields that an annotation needs."""
    annotations = []
    for citation in text.citations:
        if title_key := context.hints(citation).get("title"):
            cited = {
                "url": citation.url,
                title_key: citation.title,
                "start_index": citation.start,
                "end_index": citation.end,
            }
            annotations.append(context.restore(citation, without_nulls(cited)))
    if len(annotations) == len(text.citations):
        context.take(text, "citations")
    return annotations


def takes_media(media: Media) -> bool:
    """Whether OpenAI takes this media, from another format, from a user or a tool."""
    if media.kind == "video":
        return False
    if media.data is not None:
        return media.kind != "audio" or media_type_of(media) in _AUDIO_TYPES
    if media.url is not None:
        return media.kind != "audio" and media.url.startswith(("http://", "https://", "data:"))
    return is_openai_file(media.file_id)


def _write_media(media: Media, context: WriteContext) -> Block | None:
    hints = context.hints(media)
    if not (hints.get("type") or takes_media(media)):
        return None
    kind = hints.get("type") or (
        "input_file" if media.kind == "document" else f"input_{media.kind}"
    )
    block: Block = {"type": kind, "file_id": media.file_id}
    if kind == "input_file":
        block |= _file_fields(media, context)
    elif hints.get("nested") and media.data is not None:
        format = (media.media_type or "").removeprefix("audio/")
        format = "mp3" if format == "mpeg" and not hints.get("mpeg") else format
        block["input_audio"] = {"data": media.data, "format": format}
    else:
        block["audio_url" if kind == "input_audio" else "image_url"] = media_url(media, context)
    if kind != "input_file":
        context.omit(media, "filename")
    if kind == "input_image" and not hints.get("type"):
        block["detail"] = "auto"  # The default, which the SDK's type wants spelt out.
    return without_nulls(block)


def _file_fields(media: Media, context: WriteContext) -> Block:
    hints = context.hints(media)
    fields = {"file_url": media.url, "filename": media.filename}
    if media.data is not None:
        fields["file_data"] = media.data if hints.get("bare") else media_url(media, context)
    if hints.get("type"):
        return fields
    if media.data is None:  # The service takes a name only with the data.
        context.omit(media, "filename")
        return {"file_url": media.url}
    if not media.filename:
        name = fields["filename"] = "document" + _SUFFIXES.get(media_type_of(media) or "", "")
        message = f"an inline file needs a name, and got {name!r}"
        context.note("change", "filename-changed", message, name, at=media)
    return fields


_TEXT = Key("text", need=True)
# A text's type depends on who speaks, so `_write_text` writes it.
CONTENT = Table(
    Shape(
        Text, {"type": "input_text", "text": _TEXT}, hints={"type": "input_text"}, only="reading"
    ),
    # Chat Completions' word, which the service refuses here.
    Shape(Text, {"type": "text", "text": _TEXT}, hints={"type": "text"}, only="reading"),
    Custom(None, {"type": "output_text"}, read=_output_text),
    Shape(Refusal, {"type": "refusal", "refusal": _TEXT}, hints={"type": "refusal"}),
    Custom(None, {"type": "input_image"}, read=_image),
    Custom(None, {"type": "computer_screenshot"}, read=_image),
    Custom(None, {"type": "input_audio"}, read=_audio),
    Custom(None, {"type": "input_file"}, read=_file),
    Custom(Media, write=_write_media),
)
