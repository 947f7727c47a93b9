"""Reads and writes messages."""

from typing import Any

from dragoman import (
    AIMessage,
    HumanMessage,
    Message,
    Part,
    Text,
    ToolCall,
    ToolMessage,
    WriteContext,
)
from dragoman.toolkit import Fields, one_of, take_if_string

from ..common import RAGAS_TYPES
from .labels import read_time, read_usage, write_labels


def read_message(message: Fields) -> Message:
    # ragas takes a dict without a type for the user's turn, whatever it is. We don't guess.
    kind = one_of(message, "type", RAGAS_TYPES)
    # `AIMessage.to_dict()` moves the text and the calls into `content`.
    nested = kind == "ai" and type(message.data.get("content")) is dict
    body = message.child("content") if nested else message
    text = body.need("text" if nested else "content", str)
    parts: list[Part] = [Text(text)] if text else []
    metadata = message.child("metadata")
    known: dict[str, Any] = {
        "name": take_if_string(metadata, "name"),
        "id": take_if_string(metadata, "id"),
    }
    if metadata.data:
        known["time"] = read_time(metadata)
    cls: type[Message] = HumanMessage
    if kind == "ai":
        cls, known["model"] = AIMessage, take_if_string(metadata, "model_name")
        known["usage"] = read_usage(metadata) if metadata.data else None
        parts += _read_calls(body.each("tool_calls"), metadata)
    elif kind == "tool":
        cls, known["tool_call_id"] = ToolMessage, take_if_string(metadata, "tool_call_id")
        known["is_error"] = metadata.data.get("is_error") is True and metadata.need(
            "is_error", bool
        )
    message.refuse_strays()
    labelled = bool(metadata.data)
    return cls(parts, **known, extras=message.extras(nested=nested, labelled=labelled))


def _read_calls(calls: list[Fields], metadata: Fields) -> list[Part]:
    ids: Any = metadata.data.get("tool_call_ids")
    if calls and type(ids) is list and [type(id) for id in ids] == [str] * len(calls) and all(ids):
        metadata.ignore("tool_call_ids")
    else:
        ids = [None] * len(calls)
    return [
        ToolCall(
            call.need("name", str), id=id, arguments=call.need("args", dict), extras=call.extras()
        )
        for call, id in zip(calls, ids, strict=True)
    ]


def write_message(message: Message, context: WriteContext) -> dict[str, Any]:
    hints = context.hints(message)
    out: dict[str, Any] = {"content": context.text(message), "type": "human"}
    if isinstance(message, ToolMessage):
        out["type"] = "tool"
    elif isinstance(message, AIMessage):
        out["type"] = "ai"
        calls = [
            context.restore(call, {"name": call.name, "args": context.arguments(call)})
            for call in message.tool_calls
        ]
        # No empty list: ragas would print a bare "Tools:" line into its judge's transcript.
        listed = {"tool_calls": calls} if calls else {}
        if hints.get("nested") and not context.objects and context.shape == "messages":
            out["content"] = {"text": out["content"], **listed}
        else:
            out |= listed
    if context.options.get("metadata") or hints.get("labelled"):
        out |= write_labels(message, context)
    return context.restore(message, out)
