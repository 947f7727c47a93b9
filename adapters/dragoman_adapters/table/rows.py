"""Rows to messages and back. A cell from a CSV file is text, whatever it stands for."""

import hashlib
from typing import Any

from dragoman import (
    AIMessage,
    Conversation,
    Message,
    Part,
    ReadContext,
    Text,
    ToolCall,
    ToolMessage,
    Usage,
    WriteContext,
)
from dragoman.toolkit import (
    Fields,
    extras_for,
    first_value,
    from_text,
    message_class,
    to_text,
    to_time,
    tool_call,
    usual_role,
    without_nulls,
)

_ROLES = ("system", "developer", "tool")
_IDS = ("conversation", "conversation_id", "thread_id", "session_id", "id")
_COUNTS = ("input_tokens", "output_tokens", "cached_tokens", "cache_write_tokens")
_USAGE = (*_COUNTS, "reasoning_tokens", "cost")
_TIMES = ("time", "timestamp", "created_at")
_ERRORS = {"true": True, "1": True, "1.0": True, "false": False, "0": False, "0.0": False}


def read(data: Any, context: ReadContext) -> Conversation:
    """A further column is the conversation's if all its rows agree, and else the message's."""
    rows = context.each(data)
    taken = [_take_message(row) for row in rows]
    left = [without_nulls(row.rest()) for row in rows]
    shared = {k: v for k, v in left[0].items() if all(other.get(k) == v for other in left)}
    messages = []
    for (cls, fields), columns in zip(taken, left, strict=True):
        own = {key: value for key, value in columns.items() if key not in shared}
        messages.append(cls(**fields, extras=extras_for(context.format, leftovers=own)))
    further = [key for key in shared if key != "conversation"]
    extras = extras_for(context.format, hints={"columns": further} if further else {})
    return Conversation(messages, metadata=shared, extras=extras)


def _take_message(row: Fields) -> tuple[type[Message], dict[str, Any]]:
    """The class and fields of a row's message. What is left in `row` has no home there."""
    row.ignore("position")
    spelt = _text(row, "role", "speaker", "sender", "author") or row.need("role", str)
    word = spelt.strip().lower()
    role = word if word in _ROLES else usual_role(word) or spelt
    text = _text(row, "text", "content", "message", "utterance")
    parts: list[Part] = [Text(text)] if text else []
    name = _text(row, "speaker" if row.data.get("role") else "name", "name")
    cls = message_class(role)
    fields: dict[str, Any] = {"role": role, "parts": parts, "name": name}
    for key in _TIMES:
        if time := to_time(row.data.get(key)):
            row.ignore(key)
            fields["time"] = time
            break
    if cls is AIMessage:
        parts += _calls(row)
        usage = without_nulls({key: _number(row, key) for key in _USAGE})
        fields |= {"model": _text(row, "model"), "usage": Usage(**usage) if usage else None}
    elif row.data.get("calls"):
        row.fail(f"only the model's row can have calls, and this one is {role!r}", "calls")
    if cls is ToolMessage:
        fields["tool_call_id"] = _text(row, "call_id", "tool_call_id")
    if (error := _ERRORS.get(str(row.data.get("error")).lower())) is False:
        row.ignore("error")
    elif cls is ToolMessage and row.data.get("error"):
        fields["is_error"] = True
        if error:  # Any other text says why, and is kept.
            row.ignore("error")
    return cls, fields


def _text(row: Fields, *keys: str) -> str | None:
    """The first of these cells that is filled. A data frame may have made its text a number."""
    for key in keys:
        if (value := row.data.get(key)) not in (None, "") and value == value:
            row.ignore(key)
            return to_text(value)
    row.ignore(keys[0])
    return None


def _number(row: Fields, key: str) -> Any:
    if (text := _text(row, key)) is None:
        return None
    number = from_text(text)
    if type(number) not in (int, float) or (key != "cost" and number % 1):
        row.fail(f"expected a {'number' if key == 'cost' else 'count'}, found {text!r}", key)
    return number if key == "cost" else int(number)


def _calls(row: Fields) -> list[ToolCall]:
    text = _text(row, "calls")
    if text is None:
        return []
    listed = Fields({"calls": from_text(text, text)}, row)
    return [_call(call) for call in listed.each("calls")]


def _call(call: Fields) -> ToolCall:
    name, id, arguments = (
        call.need("name", str),
        call.take("id", str),
        call.take("arguments", object),
    )
    return tool_call(name, id, arguments, extras=call.extras())


def write(conversation: Conversation, context: WriteContext) -> list[dict[str, Any]]:
    blank = dict.fromkeys(context.adapter.columns)
    rows = [
        {**blank, "position": position, **_row(message, context)}
        for position, message in enumerate(conversation.messages)
    ]
    metadata = conversation.metadata
    further = {
        k: metadata[k] for k in context.hints(conversation).get("columns", ()) if k in metadata
    }
    context.take(conversation, *[f"metadata.{key}" for key in further])
    id = _id(conversation, rows, context)
    for message, row in zip(conversation.messages, rows, strict=True):
        row |= {key: value for key, value in further.items() if row.get(key) is None}
        context.restore(message, row)["conversation"] = id
    return rows


def _row(message: Message, context: WriteContext) -> dict[str, Any]:
    row: dict[str, Any] = {
        "role": message.role,
        "speaker": message.name,
        "text": context.text(message),
        "time": message.time and message.time.isoformat(),
    }
    if isinstance(message, ToolMessage):
        row |= {"call_id": message.tool_call_id, "error": message.is_error}
    elif isinstance(message, AIMessage):
        calls = [_written_call(call, context) for call in message.tool_calls]
        row |= {"calls": to_text(calls) if calls else None, "model": message.model}
        row |= {key: getattr(message.usage, key, None) for key in _USAGE}
    return row


def _written_call(call: ToolCall, context: WriteContext) -> dict[str, Any]:
    arguments = call.raw_arguments if call.arguments is None else call.arguments
    written = without_nulls({"id": call.id, "name": call.name, "arguments": arguments})
    return context.restore(call, written)


def _id(conversation: Conversation, rows: list[dict[str, Any]], context: WriteContext) -> str:
    """The conversation's own id, or else a digest of its rows. A sub-agent shares its parent's."""
    metadata = conversation.metadata
    for key in _IDS:
        if type(id := metadata.get(key)) in (str, int) and str(id).strip():
            context.take(conversation, f"metadata.{key}")
            inner = key != "conversation" and first_value(metadata, "parent_call_id", "agent")
            return f"{id}/{inner}" if inner else str(id)
    return "c-" + hashlib.sha256(ascii(rows).encode()).hexdigest()[:16]
