"""Blocks such as `{"type": "image"}`, whose file is named in the block or listed in a column."""

from collections import deque
from typing import Any

import attrs

from dragoman import Media, Message, Part, Unknown, WriteContext
from dragoman.toolkit import Fields, extras_for, media_from_url, media_url, without_nulls

from .detect import MEDIA_KINDS

_SOURCES = ("url", "path", "base64", *MEDIA_KINDS)


def read_media(messages: list[Message], record: Fields) -> list[Message]:
    """A column is used only if it has a file for each block that names none."""
    blocks = [block for message in messages for block in map(_block, message.parts) if block]
    if not blocks:
        return messages
    waiting: dict[str, deque[tuple[Any, dict[str, Any]]]] = {}
    for kind in MEDIA_KINDS:
        column = f"{kind}s" if record.data.get(f"{kind}s") else kind
        given = record.data.get(column)
        files = given if type(given) is list else [given]
        count = sum(block["type"] == kind and not _source_key(block) for block in blocks)
        if count == len(files) and all(map(_is_file, files)):
            record.ignore(column)
            hints = {"column": column, "single": files is not given}
            waiting[kind] = deque((file, hints) for file in files)

    def read(part: Part) -> Part:
        if not (block := _block(part)) or not isinstance(part, Unknown):
            return part
        kind, rest = block["type"], dict(part.data)
        if key := _source_key(block):
            file, hints = rest.pop(key), dict[str, Any](key=key)
        elif waiting.get(kind):
            file, hints = waiting[kind].popleft()
        else:
            return part
        hints = {**hints, "block": rest, "stored": type(file) is dict}
        return _media(file, kind, key, extras_for(record.context.format, hints=hints))

    return [attrs.evolve(message, parts=list(map(read, message.parts))) for message in messages]


def _block(part: Part) -> dict[str, Any] | None:
    if isinstance(part, Unknown) and type(data := part.data) is dict:
        return data if data.get("type") in MEDIA_KINDS else None
    return None


def _source_key(block: dict[str, Any]) -> str | None:
    return next((key for key in _SOURCES if type(block.get(key)) is str), None)


def _is_file(file: Any) -> bool:
    """A path or a URL, or a file as data sets store it."""
    if type(file) is dict and file.keys() <= {"bytes", "path"}:
        return type(file.get("bytes") or file.get("path")) is str
    return type(file) is str


def _media(file: Any, kind: Any, key: str | None, extras: Any) -> Media:
    if type(file) is dict and file.get("bytes"):
        return Media(kind, data=file["bytes"], filename=file.get("path"), extras=extras)
    if key == "base64":
        return Media(kind, data=file, extras=extras)
    return media_from_url(file["path"] if type(file) is dict else file, kind, extras=extras)


def as_it_came(message: Message, columns: dict[str, Any], context: WriteContext) -> Message:
    """The message with its media as the blocks they were. Listed files are added to `columns`."""
    if not any("block" in context.hints(part) for part in message.parts):
        return message
    parts = list(message.parts)
    for index, part in enumerate(parts):
        if isinstance(part, Media) and "block" in (hints := context.hints(part)):
            block, file = dict(hints["block"]), _file(part, context)
            if "key" in hints:
                block[hints["key"]] = file
            elif hints.get("single"):
                columns[hints["column"]] = file
            else:
                columns.setdefault(hints["column"], []).append(file)
            parts[index] = Unknown(context.format, data=block)
    return context.evolve(message, parts=parts)


def _file(media: Media, context: WriteContext) -> Any:
    hints = context.hints(media)
    context.take(media, "filename")
    if hints.get("stored"):
        return without_nulls({"bytes": media.data, "path": media.url or media.filename})
    return media.data if hints.get("key") == "base64" else media_url(media, context)
