"""The items of a prompt's or a result's content, both ways: text and files."""

from typing import Any

from dragoman import Media, Part, Refusal, Text, Unknown, WriteContext
from dragoman.toolkit import (
    Fields,
    from_text,
    media_from_url,
    media_kind,
    media_type_of,
    media_url,
    to_text,
)

_LINKED: dict[str, Any] = {f"{kind}-url": kind for kind in ("image", "audio", "video", "document")}
_FILE_KEYS = {"binary": "data", "uploaded-file": "file_id", **dict.fromkeys(_LINKED, "url")}
_UNTYPED = frozenset({"untyped", "data_url"})
_ERROR_KEYS = {"type", "loc", "msg", "input"}


def read_prompt(owner: Fields, hints: dict[str, Any]) -> list[Part]:
    content = owner.need("content", object)
    if type(content) is str:
        return [Text(content)] if content else []
    if type(content) is not list:
        owner.fail("expected a string or a list", "content")
    hints["list"] = True
    return [
        Text(item) if type(item) is str else _read_item(Fields(item, owner, "content", index))
        for index, item in enumerate(content)
    ]


def _read_item(item: Fields) -> Part:
    kind = item.data.get("kind")
    if kind in ("text-content", "structured-content"):
        item.spelling("kind")
        return Text(item.need("content", str), extras=item.extras(tagged=True))
    return read_file(item) if is_file(item.data) else item.unknown()


def read_returned(owner: Fields, hints: dict[str, Any]) -> list[Part]:
    """What a tool gave: text, any JSON data, a file, or a list with files in it."""
    content = owner.take("content", object)
    if type(content) is str:
        return [Text(content)] if content else []
    if is_file(content):
        hints["lone_file"] = True
        return [read_file(Fields(content, owner, "content"))]
    if type(content) is list and any(map(is_file, content)):
        hints["list"] = True
        return [_read_value(item, owner, index) for index, item in enumerate(content)]
    if "content" not in owner.data:
        owner.fail("expected a value, found nothing", "content")
    hints["parsed"] = True
    return [Text(to_text(content))]


def _read_value(value: Any, owner: Fields, index: int) -> Part:
    if is_file(value):
        return read_file(Fields(value, owner, "content", index))
    return Text(to_text(value), extras=Fields({}, owner).extras(parsed=type(value) is not str))


def is_file(value: Any) -> bool:
    kind = value.get("kind") if type(value) is dict else None
    return type(kind) is str and kind in _FILE_KEYS and type(value.get(_FILE_KEYS[kind])) is str


def read_file(file: Fields, owner: Fields | None = None, **hints: Any) -> Media:
    """`owner` is the part of which `file` is a child, if the two make one `Media`."""
    kind, kept = file.need("kind", str), owner or file
    source = file.need(_FILE_KEYS[kind], str)
    if kind in _LINKED and (media := media_from_url(source)).data is not None:
        file.spelling("media_type")
        return media_from_url(source, _LINKED[kind], extras=kept.extras(data_url=True, **hints))
    media_type = file.take("media_type", str)
    if kind in _LINKED:
        extras = kept.extras(untyped=not media_type)
        return Media(_LINKED[kind], url=media.url, media_type=media_type, extras=extras)
    known: dict[str, Any] = {_FILE_KEYS[kind]: source, "media_type": media_type}
    hints |= {"uploaded": kind == "uploaded-file", "untyped": not media_type}
    return Media(media_kind(media_type), **known, extras=kept.extras(**hints))


def write_content(parts: list[Part], hints: Any, context: WriteContext, is_result: bool) -> Any:
    if len(parts) == 1 and type(only := parts[0]) is Text and not (only.extras or "list" in hints):
        context.take(only)
        context.omit(only, "citations")
        return from_text(only.text, only.text) if "parsed" in hints else only.text
    items = [item for part in parts for item in _write_item(part, context, is_result)]
    # A result's list without a file is data, which the model would be shown as JSON.
    if is_result and not any(map(is_file, items)):
        return items[0] if len(items) == 1 else "\n".join(map(to_text, items))
    if "list" in hints:
        return items
    if len(items) < 2 and all(type(item) is str for item in items):
        return "".join(items)
    return items[0] if "lone_file" in hints and len(items) == 1 else items


def is_feedback(content: Any) -> bool:
    """Whether a retry can hold this: text, or the errors of a validation."""
    if type(content) is not list:
        return type(content) is str
    return all(type(item) is dict and item.keys() >= _ERROR_KEYS for item in content)


def _write_item(part: Part, context: WriteContext, is_result: bool) -> list[Any]:
    """One item, which may be null, or none."""
    if isinstance(part, Text | Refusal):
        context.take(part)
        context.omit(part, "citations")
        hints = context.hints(part)
        if "tagged" in hints:
            return [context.restore(part, {"content": part.text})]
        return [from_text(part.text, part.text) if "parsed" in hints else part.text]
    if isinstance(part, Media) and (file := write_file(part, context)):
        # In a result, a link without a type would be loaded as plain data.
        is_as_read = context.native and not _UNTYPED.isdisjoint(context.hints(part))
        if is_result and "url" in file and not is_as_read:
            file.setdefault("media_type", media_type_of(part) or _any_type(part))
        return [context.restore(part, file)]
    if isinstance(part, Unknown):
        context.take(part)
        return [part.data]
    return []


def write_file(media: Media, context: WriteContext) -> dict[str, Any] | None:
    hints, media_type = context.hints(media), media.media_type
    file: dict[str, Any]
    if media.data is not None:
        media_type = media_type_of(media) or _any_type(media)
        if "data_url" in hints:
            return {"url": media_url(media, context, media_type), "kind": f"{media.kind}-url"}
        if "untyped" in hints and context.checking:
            media_type = media.media_type
        file = {"data": context.base64(media), "kind": "binary"}
    elif media.url is not None:
        file = {"url": media.url, "kind": f"{media.kind}-url"}
    elif "uploaded" in hints:  # Another format's file id doesn't say whose it is.
        file = {"file_id": media.file_id, "kind": "uploaded-file"}
    else:
        return None
    if media_type:
        file["media_type"] = media_type
    return file


def _any_type(media: Media) -> str:
    return "application/octet-stream" if media.kind == "document" else f"{media.kind}/*"
