"""Messages, both ways. They are written as `ChatMessage.to_dict()` gives them."""

from typing import Any, cast

import attrs

from dragoman import (
    AIMessage,
    InvalidInputError,
    Message,
    Part,
    SystemMessage,
    Text,
    ToolMessage,
    WriteContext,
)
from dragoman.toolkit import Fields, message_class, one_of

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
    writer = Writer(messages, context)
    return [_write_turn(turn, writer, context) for turn in _TURNS.join(messages, context)]


def _write_turn(turn: Message, writer: Writer, context: WriteContext) -> dict[str, Any]:
    role = "system" if isinstance(turn, SystemMessage) else turn.role
    content: Any = []
    run: list[Part] = []
    for item in cast("tuple[Part | ToolMessage, ...]", turn.parts):
        if isinstance(item, ToolMessage):
            if run:
                content += _write_run(run, turn, writer, context)
                run = []
            content.append(writer.write_result(item))
        else:
            run.append(item)
    if run or not content:
        content += _write_run(run, turn, writer, context)
    was_string = context.native and context.hints(turn).get("string")
    if was_string and content in ([], [{"text": turn.text}]):
        content = turn.text
    meta = write_meta(turn, context) if isinstance(turn, AIMessage) else {}
    out = context.restore(turn, {"role": role, "meta": meta, "name": turn.name, "content": content})
    if isinstance(turn, AIMessage) and turn.finish_reason:
        add_finish_reason(turn.finish_reason, out)
    return out


def _write_run(
    parts: list[Part], turn: Message, writer: Writer, context: WriteContext
) -> list[dict[str, Any]]:
    """The items for a run of parts between results."""
    content = writer.write_parts(parts, turn)
    if context.native:
        return content
    if not content and turn.role != "assistant":  # Its generators refuse an empty message.
        return [{"text": ""}]
    if len(content) < 2 or turn.role == "user":
        return content
    return _with_one_text(content, parts, turn, context)


def _with_one_text(
    content: list[dict[str, Any]], parts: list[Part], message: Message, context: WriteContext
) -> list[dict[str, Any]]:
    """Of a system's or a model's texts, Haystack's `text` and its generators see only the first."""
    texts = [item for item in content if _is_text(item)]
    if len(texts) < 2:
        return content
    said = [part for part in parts if not context.hints(part).get("in_meta")]
    texts[0]["text"] = attrs.evolve(message, parts=said).text
    return [item for item in content if not _is_text(item) or item is texts[0]]


def _is_text(item: dict[str, Any]) -> bool:
    """An unknown part may have the key `text` too."""
    return item.get("text") is not None and item.get("type") is None
