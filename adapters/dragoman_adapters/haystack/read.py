"""Reads messages, and the outputs of agents and generators."""

from collections.abc import Callable, Mapping
from typing import Any

from dragoman import (
    Conversation,
    InvalidInputError,
    Media,
    Message,
    Part,
    Reasoning,
    Refusal,
    Signature,
    Text,
    ToolCall,
    ToolMessage,
    Usage,
)
from dragoman.toolkit import Fields, extras_for, media_kind, to_text

from .._carriers import split
from .._values import one_of

ROLES = frozenset({"system", "user", "assistant", "tool"})
FINISH_REASONS: dict[str, Any] = {
    "stop": "stop",
    "end_turn": "stop",
    "length": "length",
    "max_tokens": "length",
    "tool_calls": "tool_calls",
    "tool_use": "tool_calls",
    "content_filter": "content_filter",
    "error": "error",
}
# `to_dict` wraps a part in its kind's key. A dataclass dump doesn't, and a field tells the kind.
_TELLING_FIELD = {
    "tool_call": "tool_name",
    "tool_call_result": "origin",
    "reasoning": "reasoning_text",
    "image": "base64_image",
    "file": "base64_data",
}
_OF_AGENTS = ("step_count", "token_usage", "tool_call_counts", "exit_reason")

Extras = Mapping[str, Mapping[str, Any]]
Keep = Callable[..., Extras]


def read_agent_output(output: Fields) -> Conversation:
    output.need("messages", list)
    messages = read_messages(output.each("messages"))
    if output.data.get("last_message") in output.data["messages"][-1:]:
        output.ignore("last_message")
    metadata = output.columns((*_OF_AGENTS, "last_message"))
    aside = output.rest()
    return Conversation(messages, metadata=metadata, extras=output.extras(aside, derived=True))


def read_replies(output: Fields) -> Conversation:
    replies = output.each("replies")
    messages = read_messages(replies[:1])
    if others := [reply.data for reply in replies[1:]]:
        text = "only the first reply was read"
        output.context.note("content", "choices-dropped", text, others, at=messages[0])
    return Conversation(messages, extras=output.extras(output.rest(), derived=True))


def read_messages(items: list[Fields]) -> list[Message]:
    reader = _Reader()
    return [message for item in items for message in reader.read(item)]


class _Reader:
    """Remembers the calls, so that a result's `origin` is known for the copy that it is."""

    def __init__(self) -> None:
        self._waiting: dict[str, list[dict[str, Any]]] = {}

    def read(self, message: Fields) -> list[Message]:
        if message.data.get("role") is not None or message.data.get("_role") is None:
            return self._read(message)
        try:
            return self._read(_respelt(message))
        except InvalidInputError as error:
            outer = f"{message.path}." if message.path else ""
            if error.path.startswith(outer):
                error.path = f"{outer}_{error.path.removeprefix(outer)}"
            raise

    def _read(self, message: Fields) -> list[Message]:
        role = one_of(message, "role", ROLES)
        items: list[Part | ToolMessage] = []
        if type(text := message.data.get("content")) is str:  # As saved before 2.9.
            message.ignore("content")
            items += [Text(text)] if text else []
        else:
            message.need("content", list)
            if role == "assistant":
                self._waiting = {}
            items += map(self._read_item, message.each("content"))
        message.absent(name=None, meta={})
        fields: dict[str, Any] = {}
        if not (items and isinstance(items[0], ToolMessage)) and role != "tool":
            fields["name"] = message.take("name", str)
            if role == "assistant":
                fields |= _read_meta(message.child("meta"), items)
        message.refuse_strays()
        return split(message, role, items, **fields)

    def _read_item(self, item: Fields) -> Part | ToolMessage:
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
        if kind == "tool_call":
            self._waiting.setdefault(_link(body), []).append(body.data)
        return _READERS[kind](body, keep)

    def _read_result(self, result: Fields, keep: Keep) -> ToolMessage:
        result.need("origin", dict)
        origin = result.child("origin")
        name, id = origin.need("tool_name", str), origin.take("id", str)
        calls = self._waiting.get(_link(origin))
        is_copy = bool(calls and calls.pop(0) == origin.data)
        if is_copy:
            origin.ignore(*origin.data)
        else:
            origin.absent(arguments={}, id=None, extra=None)
        value = result.take("result", object)
        is_list = type(value) is list and all(map(_is_result_part, value))
        parts: list[Any] = []
        if is_list:
            parts += map(self._read_item, result.each("result"))
        elif value != "":
            parts.append(Text(to_text(value)))
        is_error = bool(result.take("error", bool))
        result.absent(error=False)
        parsed = not is_list and type(value) is not str
        extras = keep(list=is_list, parsed=parsed, own_origin=not is_copy)
        return ToolMessage(parts, name=name, tool_call_id=id, is_error=is_error, extras=extras)


def _respelt(message: Fields) -> Fields:
    """A dataclass dump, with the keys that `to_dict` has."""
    keys = {"_role": "role", "_content": "content", "_name": "name", "_meta": "meta"}
    data = {key: value for key, value in message.data.items() if key not in keys}
    data |= {new: message.data[old] for old, new in keys.items() if old in message.data}
    return Fields(data, message)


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


def _read_call(call: Fields, keep: Keep) -> ToolCall:
    name, id = call.need("tool_name", str), call.take("id", str)
    arguments = call.need("arguments", dict)
    call.absent(id=None, extra=None)
    return ToolCall(name, id=id, arguments=arguments, extras=keep())


def _read_reasoning(reasoning: Fields, keep: Keep) -> Reasoning:
    text = reasoning.need("reasoning_text", str)
    encrypted = reasoning.child("extra").take("encrypted_content", str)
    reasoning.absent(extra={})
    signature = Signature("openai", value=encrypted) if encrypted else None
    return Reasoning(text, signature=signature, extras=keep(signed=bool(signature)))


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


_READERS: dict[str, Callable[[Fields, Keep], Part]] = {
    "tool_call": _read_call,
    "reasoning": _read_reasoning,
    "image": _read_image,
    "file": _read_file,
}


def _read_meta(meta: Fields, items: list[Part | ToolMessage]) -> dict[str, Any]:
    """`meta` is the user's own too, so a known key may hold anything."""
    if not meta.data:
        return {}
    meta.spelling("index")
    fields: dict[str, Any] = {}
    if type(meta.data.get("model")) is str:
        fields["model"] = meta.take("model", str)
    if type(reason := meta.data.get("finish_reason")) is str and reason:
        fields["finish_reason"] = FINISH_REASONS.get(reason, "other")
        if reason == fields["finish_reason"]:
            meta.ignore("finish_reason")
    if type(meta.data.get("usage")) is dict:
        fields["usage"] = _read_usage(meta.child("usage"))
    if type(refusal := meta.data.get("refusal")) is str and refusal:
        meta.ignore("refusal")
        items.append(Refusal(refusal, extras=Fields({}, meta).extras(in_meta=True)))
    return fields


def _read_usage(usage: Fields) -> Usage | None:
    is_new = type(usage.data.get("input_tokens")) is int
    keys = ("input_tokens", "output_tokens") if is_new else ("prompt_tokens", "completion_tokens")
    asked, answered = (usage.take(k, int) if type(usage.data.get(k)) is int else None for k in keys)
    if asked is None and answered is None:
        return None
    usage.spelling("total_tokens")
    return Usage(
        asked, output_tokens=answered, extras=Fields({}, usage).extras(input_output=is_new)
    )
