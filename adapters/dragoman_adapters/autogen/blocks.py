"""What model messages and chat messages share: calls, results, images and usage."""

from collections.abc import Sequence
from typing import Any

import attrs

from dragoman import (
    Media,
    Message,
    Part,
    Refusal,
    Text,
    ToolCall,
    ToolMessage,
    Unknown,
    Usage,
    WriteContext,
)
from dragoman.toolkit import Fields, media_type_of, take_thoughts

from ..common import pillow_opens

Block = dict[str, Any]

CALLS, RESULTS = "ToolCallRequestEvent", "ToolCallExecutionEvent"

# The key under which the first of a row of results keeps the fields of the message around them.
ENCLOSING = "enclosing_message"
# The keys under which a message keeps the events beside it in which nothing new is said.
BEFORE, AFTER = "events_before", "events_after"


def read_content(message: Fields) -> list[Part]:
    """Text, or a list of texts and images."""
    content = message.need("content", object)
    if type(content) is str:
        return [Text(content)] if content else []
    if type(content) is not list:
        message.fail("expected a string or a list", "content")
    return [
        Text(item) if type(item) is str else _read_image(Fields(item, message, "content", index))
        for index, item in enumerate(content)
    ]


def _read_image(image: Fields) -> Part:
    if type(image.data.get("data")) is not str:
        return image.unknown()
    media = Media("image", data=image.need("data", str))
    extras = image.extras(misfit=not pillow_opens(media))
    return attrs.evolve(media, media_type=media_type_of(media), extras=extras)


def read_calls(message: Fields, key: str) -> list[Part]:
    calls: list[Part] = []
    for call in message.each(key):
        name, text, id = call.need("name", str), call.need("arguments", str), call.need("id", str)
        calls.append(ToolCall.from_json(name, text, id=id or None, extras=call.extras()))
    return calls


def read_results(message: Fields, key: str, **hints: Any) -> list[Message]:
    """One message for each result. The first keeps what is left of `message`."""
    results = message.each(key)
    if not results:
        message.fail("expected at least one result", key)
    message.refuse_strays()
    results[0].leave(ENCLOSING, message.rest())
    return [_read_result(result, hints) for result in results]


def _read_result(result: Fields, hints: dict[str, Any]) -> Message:
    text, name = result.need("content", str), result.take("name", str)
    result.absent(is_error=False)
    return ToolMessage(
        text or (),
        name=name or None,
        tool_call_id=result.need("call_id", str) or None,
        is_error=result.take("is_error", bool) or False,
        extras=result.extras(nameless=not name and ("name" in result.data or "absent"), **hints),
    )


def read_usage(message: Fields, key: str) -> Usage | None:
    if not message.data.get(key):
        return None
    usage = message.one(key)
    given, made = usage.take("prompt_tokens", int), usage.take("completion_tokens", int)
    return Usage(given, output_tokens=made, extras=usage.extras())


def restore(message: Message, out: Block, context: WriteContext) -> Block:
    """Neither family of messages has the other's fields, which are then reported as lost."""
    if ("chat" in context.hints(message)) == (context.shape == "chat"):
        return context.restore(message, out)
    context.take(message)
    return out


def takes_media(media: Media, context: WriteContext) -> bool:
    """AutoGen opens each image as it loads a message."""
    if media.kind != "image" or media.data is None:
        return False
    return pillow_opens(media) or (context.checking and "misfit" in context.hints(media))


def write_content(message: Message, context: WriteContext) -> str | list[Any]:
    items: list[Any] = []
    for part in message.parts:
        if isinstance(part, Text | Refusal):
            context.take(part)
            items.append(part.text)
        elif isinstance(part, Media) and takes_media(part, context):
            items.append(context.restore(part, {"data": context.base64(part)}))
        elif isinstance(part, Unknown) and "event" not in context.hints(part):
            context.take(part)
            items.append(part.data)
    is_plain = len(items) < 2 and all(type(item) is str for item in items)
    return "".join(items) if is_plain and "list" not in context.hints(message) else items


def write_calls(calls: Sequence[ToolCall], context: WriteContext) -> list[Block]:
    return [
        context.restore(
            call,
            {"id": call.id or "", "arguments": context.arguments_text(call), "name": call.name},
        )
        for call in calls
    ]


def write_reasoning(message: Message, context: WriteContext) -> str:
    return "\n".join(take_thoughts(message, context))


def add_result(
    result: ToolMessage, called: str, written: list[Block], head: Block, context: WriteContext
) -> None:
    """Add a result to the last message written, or else to a new one that starts as `head`."""
    out: Block = {"content": context.text(result), "name": result.name or called}
    if not result.name and context.checking and (nameless := context.hints(result).get("nameless")):
        out["name"] = ""
        if nameless == "absent":  # As in early saves.
            del out["name"]
    out |= {"call_id": result.tool_call_id or "", "is_error": result.is_error}
    context.take(result, "name")
    restore(result, out, context)
    if ENCLOSING in out or not written or written[-1].get("type") != head["type"]:
        written.append({"content": [], **head, **out.pop(ENCLOSING, {})})
    written[-1]["content"].append(out)
