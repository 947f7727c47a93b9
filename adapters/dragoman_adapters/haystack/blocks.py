"""The items of a message's `content`, both ways. A result has a copy of its call, as `origin`."""

from collections.abc import Callable, Mapping
from copy import deepcopy
from typing import Any

from dragoman import (
    Media,
    Message,
    Part,
    Reasoning,
    Refusal,
    Signature,
    Text,
    ToolCall,
    ToolMessage,
    Unknown,
    WriteContext,
)
from dragoman.toolkit import (
    Fields,
    extras_for,
    from_text,
    media_bytes,
    media_kind,
    media_type_of,
    to_text,
)

from .links import saved_id
from .rules import takes_media

# `to_dict` wraps a part in its kind's key. A dataclass dump doesn't, and a field tells the kind.
_TELLING_FIELD = {
    "tool_call": "tool_name",
    "tool_call_result": "origin",
    "reasoning": "reasoning_text",
    "image": "base64_image",
    "file": "base64_data",
}
_DATA_KEYS = {"image": "base64_image", "file": "base64_data"}

Extras = Mapping[str, Mapping[str, Any]]
Keep = Callable[..., Extras]


class Reader:
    """Remembers the calls, to recognise a result's `origin` as a copy of one."""

    def __init__(self) -> None:
        self._waiting: dict[str, list[tuple[dict[str, Any], Part]]] = {}
        self.answers: list[Part] = []
        """The answered calls that share their link with another, in their results' order."""
        self._shared: set[str] = set()

    def forget_calls(self) -> None:
        self._waiting, self._shared = {}, set()

    def read_item(self, item: Fields) -> Part | ToolMessage:
        data = item.data
        if data.get("text") is not None and data.get("type") is None:
            return Text(item.need("text", str), extras=item.extras())
        for kind, field in _TELLING_FIELD.items():
            if data.get(kind) is not None and data.get("type") is None:
                body, wrapper = item.one(kind), item
            elif data.get(field) is not None:
                body, wrapper = item, Fields({}, item)
            else:
                continue
            return self._read_body(kind, body, wrapper)
        return item.unknown()

    def _read_body(self, kind: str, body: Fields, wrapper: Fields) -> Part | ToolMessage:
        def keep(**hints: Any) -> Extras:
            format = body.context.format
            return extras_for(format, wrapper.extras(**hints), inner={kind: body.extras()})

        if kind == "tool_call_result":
            return self._read_result(body, keep)
        part = _READERS[kind](body, keep)
        if kind == "tool_call":
            if calls := self._waiting.setdefault(_link(body), []):
                self._shared.add(_link(body))
            calls.append((body.data, part))
        return part

    def _read_result(self, result: Fields, keep: Keep) -> ToolMessage:
        result.need("origin", dict)
        origin = result.child("origin")
        name, id = origin.need("tool_name", str), origin.take("id", str)
        calls = self._waiting.get(_link(origin), [])
        arguments = origin.data.get("arguments")
        alike = (i for i, (data, _) in enumerate(calls) if data["arguments"] == arguments)
        copy, call = calls.pop(next(alike, 0)) if calls else (None, None)
        is_copy = copy == origin.data
        if is_copy:
            origin.ignore(*origin.data)
        else:
            origin.absent(arguments={}, id=None, extra=None)
        value = result.take("result", object)
        is_list = type(value) is list and all(map(_is_result_part, value))
        parts: list[Any] = []
        if is_list:
            parts += map(self.read_item, result.each("result"))
        elif value != "":
            parts.append(Text(to_text(value)))
        is_error = bool(result.take("error", bool))
        result.absent(error=False)
        parsed = not is_list and type(value) is not str
        is_shared = False
        if call and _link(origin) in self._shared:
            self.answers.append(call)
            is_shared = True
        extras = keep(list=is_list, parsed=parsed, own_origin=not is_copy, shared_link=is_shared)
        return ToolMessage(parts, name=name, tool_call_id=id, is_error=is_error, extras=extras)


class Writer:
    """Remembers the calls, to copy each into its result."""

    def __init__(self, context: WriteContext) -> None:
        self._context = context
        self._calls: dict[int, dict[str, Any]] = {}

    def write_result(self, result: ToolMessage, call: ToolCall | None) -> dict[str, Any]:
        context = self._context
        hints = context.hints(result)
        content = self.write_parts(result)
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
        return {"result": value, "origin": origin, "error": result.is_error}

    def write_parts(self, message: Message) -> list[dict[str, Any]]:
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


def _link(call: Fields) -> str:
    return str(call.data.get("id") or call.data.get("tool_name"))


def _is_result_part(item: Any) -> bool:
    keys = ("text", "image", "file", "base64_image", "base64_data")
    return (
        type(item) is dict
        and item.get("type") is None
        and any(item.get(key) is not None for key in keys)
        and all(item.get(key) is None for key in ("tool_call_result", "origin"))
    )


def _write_text(part: Text | Refusal, context: WriteContext) -> dict[str, Any] | None:
    return None if context.hints(part).get("in_meta") else {"text": part.text}


def _read_call(call: Fields, keep: Keep) -> ToolCall:
    name, id = call.need("tool_name", str), call.take("id", str)
    arguments = call.need("arguments", dict)
    call.absent(id=None, extra=None)
    return ToolCall(name, id=id, arguments=arguments, extras=keep())


def _write_call(call: ToolCall, context: WriteContext) -> dict[str, Any]:
    arguments = context.arguments(call)
    body = {
        "tool_name": call.name,
        "arguments": arguments,
        "id": saved_id(call, call.id, context),
        "extra": None,
    }
    return {"tool_call": body}


def _read_reasoning(reasoning: Fields, keep: Keep) -> Reasoning:
    text = reasoning.need("reasoning_text", str)
    encrypted = reasoning.child("extra").take("encrypted_content", str)
    reasoning.absent(extra={})
    signature = Signature("openai", value=encrypted) if encrypted else None
    return Reasoning(text, signature=signature, extras=keep(signed=bool(signature)))


def _write_reasoning(part: Reasoning, context: WriteContext) -> dict[str, Any] | None:
    if not part.text and context.format not in part.extras:
        return None
    signature = context.signature(part) if context.hints(part).get("signed") else None
    extra = {"encrypted_content": signature} if signature else {}
    return {"reasoning": {"reasoning_text": part.text, "extra": extra}}


def _read_image(image: Fields, keep: Keep) -> Media:
    data, media_type = image.need("base64_image", str), image.take("mime_type", str)
    image.spelling("validation")
    return Media("image", data=data, media_type=media_type, extras=keep(kind="image"))


def _read_file(file: Fields, keep: Keep) -> Media:
    data, media_type = file.need("base64_data", str), file.take("mime_type", str)
    filename = file.take("filename", str)
    file.spelling("validation")
    kind = media_kind(media_type)
    return Media(
        kind, data=data, media_type=media_type, filename=filename, extras=keep(kind="file")
    )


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


_READERS: dict[str, Callable[[Fields, Keep], Part]] = {
    "tool_call": _read_call,
    "reasoning": _read_reasoning,
    "image": _read_image,
    "file": _read_file,
}

_WRITERS: dict[type, Callable[[Any, WriteContext], dict[str, Any] | None]] = {
    Text: _write_text,
    Refusal: _write_text,
    ToolCall: _write_call,
    Reasoning: _write_reasoning,
    Media: _write_media,
}
