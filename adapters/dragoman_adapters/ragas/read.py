"""Reads ragas' messages and samples."""

from typing import Any

from dragoman import (
    AIMessage,
    Conversation,
    HumanMessage,
    Message,
    Part,
    Text,
    ToolCall,
    ToolMessage,
)
from dragoman.toolkit import Fields, label, one_of

from ..common import RAGAS_TYPES


def read_sample(sample: Fields) -> Conversation:
    if type(sample.data.get("user_input")) is str:  # A single-turn sample.
        messages: list[Message] = [HumanMessage(sample.need("user_input", str))]
        if (response := sample.take("response", str)) is not None:
            messages.append(AIMessage(response))
    else:
        sample.need("user_input", list)
        messages = [read_message(item) for item in sample.each("user_input")]
    return Conversation(messages, metadata=sample.columns(), extras=sample.extras())


def read_message(message: Fields) -> Message:
    # ragas takes a dict without a type for the user's turn, whatever it is. We don't guess.
    kind = one_of(message, "type", RAGAS_TYPES)
    # `AIMessage.to_dict()` moves the text and the calls into `content`.
    nested = kind == "ai" and type(message.data.get("content")) is dict
    body = message.child("content") if nested else message
    text = body.need("text" if nested else "content", str)
    parts: list[Part] = [Text(text)] if text else []
    metadata = message.child("metadata")
    known: dict[str, Any] = {"name": label(metadata, "name"), "id": label(metadata, "id")}
    cls: type[Message] = HumanMessage
    if kind == "ai":
        cls, known["model"] = AIMessage, label(metadata, "model_name")
        parts += _read_calls(body.each("tool_calls"), metadata)
    elif kind == "tool":
        cls, known["tool_call_id"] = ToolMessage, label(metadata, "tool_call_id")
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
