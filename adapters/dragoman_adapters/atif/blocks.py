"""A step's `message` and a result's `content`, both ways: a string, or a list of parts."""

from typing import Any

from dragoman import Media, Message, Part, Refusal, Text, WriteContext
from dragoman.toolkit import Fields, media_type_of, media_url, to_text, write_text

_SUBTYPES = {
    "image": frozenset({"jpeg", "png", "gif", "webp"}),
    "audio": frozenset(
        """wav mpeg mp4 aac ogg flac webm aiff mp3 mpga x-mpeg x-wav wave vnd.wave x-m4a m4a x-aac
        x-flac x-aiff""".split()
    ),
}


def read_content(owner: Fields, key: str, hints: dict[str, Any]) -> list[Part]:
    content = owner.take(key, object)
    if content is None:
        hints["no_content"] = True
        return []
    if type(content) is str:
        return [Text(content)] if content else []
    if type(content) is list and all(type(item) is dict and "type" in item for item in content):
        hints["list"] = True
        return [_read_block(Fields(item, owner, key, i)) for i, item in enumerate(content)]
    if key == "message":
        owner.fail("expected a string, or a list of parts that each have a type", key)
    hints["parsed"] = True
    return [Text(to_text(content))]


def _read_block(block: Fields) -> Part:
    kind: Any = block.need("type", str)
    if kind == "text":
        return Text(block.need("text", str), extras=block.extras())
    if kind not in _SUBTYPES:
        return block.unknown()
    source = block.child("source")
    media_type, path = source.take("media_type", str), source.need("path", str)
    inline = f"data:{media_type};base64,"
    place: Any = {"data": path[len(inline) :]} if path.startswith(inline) else {"url": path}
    known = block.extras(own=True, untyped=not media_type)
    return Media(kind, media_type=media_type, **place, extras=known)


def write_content(message: Message, context: WriteContext) -> Any:
    blocks = context.blocks(message, {Text: write_text, Refusal: write_text, Media: _write_media})
    if context.hints(message).get("list") or len(blocks) > 1:
        return blocks
    if blocks and blocks[0].keys() != {"type", "text"}:
        return blocks
    return blocks[0]["text"] if blocks else ""


def takes_media(media: Media, context: WriteContext) -> bool:
    if context.checking and context.hints(media).get("own"):
        return True
    kind, _, subtype = (media_type_of(media) or "").partition("/")
    is_there = media.url is not None or media.data is not None
    return is_there and kind == media.kind and subtype in _SUBTYPES.get(kind, ())


def _write_media(media: Media, context: WriteContext) -> dict[str, Any] | None:
    if not takes_media(media, context):
        return None
    media_type = media_type_of(media)
    path = media_url(media, context)
    untyped = context.checking and context.hints(media).get("untyped")
    source = {"path": path} if untyped else {"media_type": media_type, "path": path}
    return {"type": media.kind, "source": source}
