"""What messages and steps share: blocks, calls, images and token counts."""

from typing import Any

import attrs

from dragoman import Media, Part, Text, ToolCall, Usage, WriteContext
from dragoman.toolkit import Fields, from_text, media_from_url, media_url, tool_call

from ..common import pillow_opens
from .detect import is_image


def read_content(owner: Fields, key: str) -> list[Part]:
    content = owner.data.get(key)
    if type(content) is list:
        return [_read_block(block) for block in owner.each(key)]
    text = owner.take(key, str)
    return [Text(text)] if text else []


def _read_block(block: Fields) -> Part:
    kind = block.take("type", str)
    if kind == "text":
        return Text(block.need("text", str), extras=block.extras())
    if kind == "image" and is_image(block.data.get("image")):
        image = media_from_url(block.need("image", str), "image")
        return attrs.evolve(image, extras=block.extras(misfit=not pillow_opens(image)))
    if kind == "image_url":
        url = block.child("image_url").need("url", str)
        return media_from_url(url, "image", extras=block.extras(as_url=True))
    return block.unknown()


def takes_media(media: Media, context: WriteContext) -> bool:
    """Inline data stands for a PIL image, unless it came as a message's `image_url`."""
    if media.kind != "image" or media.data is None:
        return media.kind == "image" and media.url is not None
    hints = context.hints(media)
    is_as_read = "as_url" in hints or ("misfit" in hints and context.checking)
    return pillow_opens(media) or (is_as_read and context.shape == "messages")


def image_url(media: Media, context: WriteContext) -> str | None:
    return media_url(media, context, "image/png") if takes_media(media, context) else None


def write_image(media: Media, context: WriteContext) -> dict[str, Any] | None:
    if (url := image_url(media, context)) is None:
        return None
    if media.data is None or context.hints(media).get("as_url"):
        return {"type": "image_url", "image_url": {"url": url}}
    return {"type": "image", "image": url}


def read_call(call: Fields) -> ToolCall:
    call.need("function", dict)
    function, id = call.child("function"), call.take("id", str)
    is_retyped = call.data.get("type", "function") != "function"
    if not is_retyped:
        call.ignore("type")
    call.absent(type="function", id=None)
    name, arguments = function.need("name", str), function.take("arguments", object)
    function.absent(arguments=None)
    is_text, is_null = type(arguments) is str, arguments is None
    is_parsed = not (is_text or is_null or type(arguments) is dict)
    extras = call.extras(
        text=is_text, null=is_null, parsed=is_parsed, no_id=not id, retyped=is_retyped
    )
    return tool_call(name, id, arguments, extras=extras)


def write_call(call: ToolCall, context: WriteContext) -> dict[str, Any]:
    """Without its extras. Arguments may be anything here, so broken ones stay text."""
    hints = context.hints(call)
    context.take(call, "id")
    arguments: Any = call.arguments
    if hints.get("text"):
        arguments = context.arguments_text(call)
    elif arguments is None:
        text = context.arguments_text(call)
        arguments = from_text(text, text) if hints.get("parsed") else text
    elif hints.get("null") and not arguments:
        arguments = None
    kind = {} if hints.get("retyped") and context.shape == "messages" else {"type": "function"}
    return {"id": call.id, **kind, "function": {"name": call.name, "arguments": arguments}}


def read_usage(owner: Fields) -> Usage | None:
    usage = owner.child("token_usage")
    asked, answered = usage.take("input_tokens", int), usage.take("output_tokens", int)
    if asked is None and answered is None:
        return None
    total = (asked or 0) + (answered or 0)
    is_sum = usage.data.get("total_tokens", total) == total
    if is_sum:
        usage.ignore("total_tokens")
    usage.absent(input_tokens=None, output_tokens=None, total_tokens=total)
    return Usage(
        asked, output_tokens=answered, extras=Fields({}, owner).extras(own_total=not is_sum)
    )


def write_usage(usage: Usage, context: WriteContext) -> dict[str, Any]:
    counts = {"input_tokens": usage.input_tokens, "output_tokens": usage.output_tokens}
    if context.hints(usage).get("own_total"):
        return counts
    return {**counts, "total_tokens": sum(filter(None, counts.values()))}
