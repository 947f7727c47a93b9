"""Reads messages, and the outputs of agents and generators."""

from collections.abc import Callable, Mapping
from typing import Any

import attrs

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
from dragoman.toolkit import Fields, extras_for, media_kind, one_of, to_text

from .._carriers import split
from .links import linked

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
_INPUT_APART = (
    "cache_read_input_tokens",
    "cache_creation_input_tokens",
    "cache_write_input_tokens",
    "tool_use_prompt_token_count",
)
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
    messages = [message for item in items for message in reader.read(item)]
    _note_server_history(items)
    return linked(messages, reader.answers, items[0].context.format) if items else messages


def _note_server_history(items: list[Fields]) -> None:
    """The Responses API's generator keeps the response's fields in `meta`."""
    for item in items:
        if (item.data.get("role") or item.data.get("_role")) == "assistant":
            meta = item.data.get("meta") or item.data.get("_meta") or {}
            if earlier := meta.get("previous_response_id"):
                problem = "the turns before the first answer were left on the provider's server"
                item.context.note("problem", "content-missing", problem, earlier)
            return


class _Reader:
    """Remembers the calls, so that a result's `origin` is known for the copy that it is."""

    def __init__(self) -> None:
        self._waiting: dict[str, list[tuple[dict[str, Any], Part]]] = {}
        self.answers: list[Part] = []
        """The answered calls that share their link with another, in their results' order."""
        self._shared: set[str] = set()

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
                self._waiting, self._shared = {}, set()
            items += map(self._read_item, message.each("content"))
        message.absent(name=None, meta={})
        fields: dict[str, Any] = {}
        if not (items and isinstance(items[0], ToolMessage)) and role != "tool":
            fields["name"] = message.take("name", str)
            if role == "assistant":
                fields |= _read_meta(message.child("meta"), items)
        message.refuse_strays()
        messages = split(message, role, items, **fields)
        if type(text) is str:
            extras = extras_for(message.context.format, messages[0].extras, hints={"string": True})
            messages[0] = attrs.evolve(messages[0], extras=extras)
        return messages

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
            parts += map(self._read_item, result.each("result"))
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
    apart = None
    if asked is not None and answered is not None:
        apart = _counted_apart(usage.data, asked + answered)
        asked, answered = (asked + apart[0], answered + apart[1]) if apart else (asked, answered)
    extras = Fields({}, usage).extras(input_output=is_new, apart=apart)
    return Usage(asked, output_tokens=answered, extras=extras)


def _counted_apart(usage: dict[str, Any], counted: int) -> list[int] | None:
    """The input and output tokens that a provider's two counts leave out. A total shows which."""

    def count(owner: Any, *keys: str) -> int:
        values = map(owner.get, keys) if type(owner) is dict else ()
        return sum(value for value in values if type(value) is int)

    asked = count(usage, *_INPUT_APART)
    thought = count(usage, "thoughts_token_count")
    options = [[asked, thought]]
    if total := count(usage, "total_tokens"):
        thought = thought or count(usage.get("completion_tokens_details"), "reasoning_tokens")
        options = [[asked, thought], [0, thought], [asked, 0]]
        options = [option for option in options if counted + sum(option) == total]
    return next(filter(any, options), None)
