"""Messages, both ways. They are written as `ChatMessage.to_dict()` gives them."""

from itertools import count
from typing import Any

import attrs

from dragoman import (
    AIMessage,
    InvalidInputError,
    Message,
    SystemMessage,
    Text,
    ToolMessage,
    WriteContext,
)
from dragoman.toolkit import Fields, answered_calls, message_class, one_of

from ..common import RoleTurns
from .blocks import Reader, Writer
from .detect import ROLES
from .links import linked
from .meta import add_finish_reason, read_meta, write_meta

_TURNS = RoleTurns()


def read_messages(items: list[Fields]) -> list[Message]:
    if not items:
        return []
    reader, format = Reader(), items[0].context.format
    messages = _TURNS.split([_read_either_spelling(item, reader) for item in items], format)
    _note_server_history(items)
    return linked(messages, reader.answers, format)


def _note_server_history(items: list[Fields]) -> None:
    """The Responses API's generator keeps the response's fields in `meta`."""
    for item in items:
        if (item.data.get("role") or item.data.get("_role")) == "assistant":
            meta = item.data.get("meta") or item.data.get("_meta") or {}
            if earlier := meta.get("previous_response_id"):
                problem = "the turns before the first answer were left on the provider's server"
                item.context.note("problem", "content-missing", problem, earlier)
            return


def _read_either_spelling(message: Fields, reader: Reader) -> Message:
    if message.data.get("role") is not None or message.data.get("_role") is None:
        return _read_turn(message, reader)
    try:
        return _read_turn(_respelt(message), reader)
    except InvalidInputError as error:
        outer = f"{message.path}." if message.path else ""
        if error.path.startswith(outer):
            error.path = f"{outer}_{error.path.removeprefix(outer)}"
        raise


def _respelt(message: Fields) -> Fields:
    """A dataclass dump, with the keys that `to_dict` has."""
    keys = {"_role": "role", "_content": "content", "_name": "name", "_meta": "meta"}
    data = {key: value for key, value in message.data.items() if key not in keys}
    data |= {new: message.data[old] for old, new in keys.items() if old in message.data}
    return Fields(data, message)


def _read_turn(message: Fields, reader: Reader) -> Message:
    role = one_of(message, "role", ROLES)
    items: list[Any] = []
    if type(text := message.data.get("content")) is str:  # As saved before 2.9.
        message.ignore("content")
        items += [Text(text)] if text else []
    else:
        message.need("content", list)
        if role == "assistant":
            reader.forget_calls()
        items += map(reader.read_item, message.each("content"))
    message.absent(name=None, meta={})
    opens_with_result = bool(items) and isinstance(items[0], ToolMessage)
    fields: dict[str, Any] = {}
    if role != "tool" and not opens_with_result:
        fields["name"] = message.take("name", str)
        if role == "assistant":
            fields |= read_meta(message.child("meta"), items)
    message.refuse_strays()
    no_result = role == "tool" and not opens_with_result
    extras = message.extras(no_result=no_result, string=type(text) is str)
    return message_class(role)(items, role=role, **fields, extras=extras)


def write_messages(messages: tuple[Message, ...], context: WriteContext) -> list[dict[str, Any]]:
    writer = Writer(context)
    calls, indexes = answered_calls(messages), count()
    written: list[dict[str, Any]] = []
    for group in _TURNS.groups(messages, context):
        for place, message in enumerate(group):
            call = calls.get(next(indexes))
            if _TURNS.is_result(message, context):
                role = _TURNS.role_of(message, context)
                carrier: dict[str, Any] = {"role": role, "meta": {}, "name": None}
                item = {"tool_call_result": writer.write_result(message, call), "carrier": carrier}
                out = {**context.restore(message, item).pop("carrier"), "content": [item]}
            else:
                out = _write_message(message, writer, context)
            if place and type(written[-1]["content"]) is list:
                written[-1]["content"] += out["content"]
            else:
                written.append(out)
    return written


def _write_message(message: Message, writer: Writer, context: WriteContext) -> dict[str, Any]:
    content: Any = writer.write_parts(message)
    role = "system" if isinstance(message, SystemMessage) else message.role
    if not context.native:
        content = _with_one_text(content, message, context) if role != "user" else content
        if not content and role != "assistant":  # Its generators refuse an empty message.
            content = [{"text": ""}]
    elif context.hints(message).get("string") and content in ([], [{"text": message.text}]):
        content = message.text
    meta = write_meta(message, context) if isinstance(message, AIMessage) else {}
    name = None if isinstance(message, ToolMessage) else message.name
    out = context.restore(message, {"role": role, "meta": meta, "name": name, "content": content})
    if isinstance(message, AIMessage) and message.finish_reason:
        add_finish_reason(message.finish_reason, out)
    return out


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
