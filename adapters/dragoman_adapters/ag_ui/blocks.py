"""The parts of a user's or a tool's content, both ways."""

from typing import Any

from dragoman import Media, Part, Refusal, Text, Unknown, WriteContext
from dragoman.toolkit import Fields, media_kind, media_type_of, without_nulls

from .keys import found, spelt

Block = dict[str, Any]

_SOURCES = {"data": "data", "url": "url", "file": "file_id"}


def read_content(message: Fields, hints: dict[str, Any]) -> list[Part]:
    content = message.take("content", object)
    if type(content) is list:
        hints["list"] = True
        return [_read_block(Fields(item, message, "content", i)) for i, item in enumerate(content)]
    if content is not None and type(content) is not str:
        message.fail("expected a string or a list of parts", "content")
    return [Text(str(content))] if content else []


def _read_block(block: Fields) -> Part:
    kind: Any = block.take("type", str)
    hints: dict[str, Any] = {}
    if kind == "text":
        return Text(block.need("text", str), extras=block.extras())
    if kind == "binary":  # The form before 1.0.
        media_type = block.need(found(block, "mimeType", hints), str)
        return Media(
            media_kind(media_type),
            media_type=media_type,
            data=block.take("data", str),
            url=block.take("url", str),
            file_id=block.take("id", str),
            filename=block.take("filename", str),
            extras=block.extras(binary=True, **hints),
        )
    given = block.data.get("source")
    if kind not in ("image", "audio", "video", "document") or type(given) is not dict:
        return block.unknown()
    source = block.child("source")
    if (place := _SOURCES.get(source.need("type", str))) is None or given.get("value") is None:
        return block.unknown()
    known: dict[str, Any] = {place: source.need("value", str)}
    media_type_key = found(source, "mimeType", hints)
    known["media_type"] = source.take(media_type_key, str)
    return Media(kind, **known, extras=block.extras(**hints))


def write_content(parts: list[Part], as_list: bool, context: WriteContext) -> str | list[Block]:
    blocks = []
    for part in parts:
        if isinstance(part, Text | Refusal):
            blocks.append(context.restore(part, {"type": "text", "text": part.text}))
        elif isinstance(part, Media) and (block := _write_media(part, context)):
            blocks.append(context.restore(part, block))
        elif isinstance(part, Unknown):
            context.take(part)
            blocks.append(part.data)
    if as_list or len(blocks) > 1 or (blocks and blocks[0].keys() != {"type", "text"}):
        return blocks
    return str(blocks[0]["text"]) if blocks else ""


def _write_media(media: Media, context: WriteContext) -> Block | None:
    hints, media_type = context.hints(media), media.media_type
    type_key = spelt("mimeType", hints)
    if "binary" in hints and context.checking:
        context.take(media, "filename")
        block = {"type": "binary", type_key: media_type, "data": media.data, "url": media.url}
        block |= {"id": media.file_id, "filename": media.filename}
        return without_nulls(block)
    source: Block
    if media.data is not None:
        source = {"type": "data", "value": context.base64(media)}
        media_type = media_type_of(media) or "application/octet-stream"
    elif media.url is not None:
        source = {"type": "url", "value": media.url}
    elif media.file_id is not None:
        source = {"type": "file", "value": media.file_id}
    else:
        return None
    if media_type:
        source[type_key] = media_type
    return {"type": media.kind, "source": source}
