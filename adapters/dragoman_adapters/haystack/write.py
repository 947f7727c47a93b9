"""Writes messages as `ChatMessage.to_dict()` gives them."""

from collections.abc import Callable
from copy import deepcopy
from typing import Any

import attrs

from dragoman import (
    AIMessage,
    Media,
    Message,
    Reasoning,
    Refusal,
    SystemMessage,
    Text,
    ToolCall,
    ToolMessage,
    Unknown,
    WriteContext,
)
from dragoman.toolkit import answered_calls, from_text, media_bytes, media_type_of

from .._carriers import joins, result_role
from ..common import RASTER_TYPES, head_of
from .links import saved_id
from .read import FINISH_REASONS

_DATA_KEYS = {"image": "base64_image", "file": "base64_data"}
_IMAGE_TYPES = RASTER_TYPES | {"image/palm", "application/pdf", "application/postscript"}


def write_messages(messages: tuple[Message, ...], context: WriteContext) -> list[dict[str, Any]]:
    writer = _Writer(context)
    calls = answered_calls(messages)
    written: list[dict[str, Any]] = []
    for index, message in enumerate(messages):
        if isinstance(message, ToolMessage) and not context.hints(message).get("no_result"):
            out = writer.result(message, calls.get(index))
        else:
            out = writer.turn(message)
        if joins(message, written, context) and type(written[-1]["content"]) is list:
            written[-1]["content"] += out["content"]
        else:
            written.append(out)
    return written


def takes_media(media: Media, message: Message, context: WriteContext) -> bool:
    """Haystack has only inline media, and its generators send it only from users and tools."""
    if media.data is None:
        return False
    if context.format in media.extras:
        return True
    if message.role not in ("user", "tool"):
        return False
    media_type = media_type_of(media)
    if media.kind != "image":
        return media.kind == "document" or bool(media_type)
    # Haystack guesses a missing type, and refuses HEIC and AVIF, which share this container.
    return media_type in _IMAGE_TYPES if media_type else head_of(media)[4:8] != b"ftyp"


class _Writer:
    def __init__(self, context: WriteContext) -> None:
        self._context = context
        self._calls: dict[int, dict[str, Any]] = {}

    def turn(self, message: Message) -> dict[str, Any]:
        context = self._context
        content = self._content(message)
        role = "system" if isinstance(message, SystemMessage) else message.role
        if not context.native:
            content = _with_one_text(content, message, context) if role != "user" else content
            if not content and role != "assistant":  # Its generators refuse an empty message.
                content = [{"text": ""}]
        spelt: Any = content
        if context.native and context.hints(message).get("string"):
            spelt = message.text if content in ([], [{"text": message.text}]) else content
        meta = _meta(message, context) if isinstance(message, AIMessage) else {}
        name = None if isinstance(message, ToolMessage) else message.name
        out = context.restore(message, {"role": role, "meta": meta, "name": name, "content": spelt})
        if isinstance(message, AIMessage) and message.finish_reason:
            _add_finish_reason(message.finish_reason, out)
        return out

    def result(self, result: ToolMessage, call: ToolCall | None) -> dict[str, Any]:
        context = self._context
        hints = context.hints(result)
        content = self._content(result)
        value: Any = content
        if not hints.get("list") and all(item.keys() == {"text"} for item in content):
            value = "\n".join([item["text"] for item in content])
            if hints.get("parsed") and context.native:
                value = from_text(value, value)
        if call is not None and not hints.get("own_origin") and id(call) in self._calls:
            origin = deepcopy(self._calls[id(call)])
        else:
            name, link = result.name or "", saved_id(result, result.tool_call_id, context)
            origin = {"tool_name": name, "arguments": {}, "id": link, "extra": None}
            context.take(result, "name")
        carrier: dict[str, Any] = {"role": result_role(result, context), "meta": {}, "name": None}
        body = {"result": value, "origin": origin, "error": result.is_error}
        item = context.restore(result, {"tool_call_result": body, "carrier": carrier})
        carrier = item.pop("carrier")
        return {**carrier, "content": [item]}

    def _content(self, message: Message) -> list[dict[str, Any]]:
        context = self._context
        content = []
        for part in message.parts:
            if isinstance(part, Unknown):
                context.take(part)
                content.append(part.data)
            elif (isinstance(part, Media) and not takes_media(part, message, context)) or (
                isinstance(message, ToolMessage) and isinstance(part, Reasoning | ToolCall)
            ):
                continue
            elif (write := _WRITERS.get(type(part))) and (item := write(part, context)):
                content.append(context.restore(part, item))
                if isinstance(part, ToolCall):
                    self._calls[id(part)] = item["tool_call"]
        return content


def _with_one_text(
    content: list[dict[str, Any]], message: Message, context: WriteContext
) -> list[dict[str, Any]]:
    """Of a system's or a model's texts, Haystack's `text` and its generators see only the first."""
    texts = [item for item in content if _is_text(item)]
    if len(texts) < 2:
        return content
    said = [part for part in message.parts if not context.hints(part).get("in_meta")]
    texts[0]["text"] = attrs.evolve(message, parts=said).text
    return [item for item in content if not _is_text(item) or item is texts[0]]


def _is_text(item: dict[str, Any]) -> bool:
    """An unknown part may have the key `text` too."""
    return item.get("text") is not None and item.get("type") is None


def _write_text(part: Text | Refusal, context: WriteContext) -> dict[str, Any] | None:
    return None if context.hints(part).get("in_meta") else {"text": part.text}


def _write_call(call: ToolCall, context: WriteContext) -> dict[str, Any]:
    arguments = context.arguments(call)
    body = {
        "tool_name": call.name,
        "arguments": arguments,
        "id": saved_id(call, call.id, context),
        "extra": None,
    }
    return {"tool_call": body}


def _write_reasoning(part: Reasoning, context: WriteContext) -> dict[str, Any] | None:
    if not part.text and context.format not in part.extras:
        return None
    signature = context.signature(part) if context.hints(part).get("signed") else None
    extra = {"encrypted_content": signature} if signature else {}
    return {"reasoning": {"reasoning_text": part.text, "extra": extra}}


def _write_media(media: Media, context: WriteContext) -> dict[str, Any]:
    own_kind = context.hints(media).get("kind")
    kind = own_kind or ("image" if media.kind == "image" else "file")
    body: dict[str, Any] = {_DATA_KEYS[kind]: context.base64(media)}
    if media_type := media.media_type if own_kind else media_type_of(media):
        body["mime_type"] = media_type
    if kind == "image":
        context.omit(media, "filename")
    elif media.filename:
        body["filename"] = media.filename
    if not own_kind and media_bytes(media) is None:
        body["validation"] = False
    return {kind: body}


_WRITERS: dict[type, Callable[[Any, WriteContext], dict[str, Any] | None]] = {
    Text: _write_text,
    Refusal: _write_text,
    ToolCall: _write_call,
    Reasoning: _write_reasoning,
    Media: _write_media,
}


def _meta(message: AIMessage, context: WriteContext) -> dict[str, Any]:
    meta: dict[str, Any] = {"model": message.model} if message.model else {}
    if usage := message.usage:
        is_new = context.hints(usage).get("input_output")
        keys = ("input", "output") if is_new else ("prompt", "completion")
        apart = context.hints(usage).get("apart", (0, 0))
        counts = zip(keys, (usage.input_tokens, usage.output_tokens), apart, strict=True)
        meta["usage"] = {f"{key}_tokens": n - less for key, n, less in counts if n is not None}
    for part in message.parts:
        if isinstance(part, Refusal) and context.hints(part).get("in_meta"):
            context.take(part)
            meta["refusal"] = part.text
    return meta


def _add_finish_reason(reason: str, out: dict[str, Any]) -> None:
    """A provider's own word stays as long as it still means the same."""
    meta = out["meta"] = dict(out.get("meta") or {})
    spelt = meta.get("finish_reason")
    if type(spelt) is not str or FINISH_REASONS.get(spelt, "other") != reason:
        meta["finish_reason"] = reason
