"""A drop-in for `ragas.integrations.langgraph.convert_to_ragas_messages`."""

import json
from collections.abc import Iterable
from typing import Any

import dragoman
from dragoman.toolkit import require

from .objects import class_names

_CLASSES = {"human": "HumanMessage", "ai": "AIMessage", "tool": "ToolMessage"}
_ADVICE = 'dragoman.convert(messages, to="ragas", objects=True) takes it'


def convert_to_ragas_messages(messages: Iterable[Any], metadata: bool = False) -> list[Any]:
    """Convert LangChain's message objects to ragas' own, and skip system messages.

    With `metadata`, each message's fields but its content go to its `metadata`.

    Raises `TypeError` for content that is no string, and `ValueError` for any other class than
    `HumanMessage`, `AIMessage` and `ToolMessage`, or for raw arguments that are no JSON object.
    """
    ragas = require("ragas.messages", "ragas")
    converted = []
    for index, source in enumerate(messages):
        if "SystemMessage" in class_names(source):
            continue
        essentials = _essentials(source, index)
        (message,) = dragoman.read([essentials], source="langchain").messages
        fields: dict[str, Any] = {"content": message.text}
        if isinstance(message, dragoman.AIMessage):
            is_strict = "tool_calls" in source.additional_kwargs
            calls = [
                ragas.ToolCall(name=call.name, args=_arguments(call, is_strict))
                for call in message.tool_calls
            ]
            # The original gives a list, even an empty one, just where there are such kwargs.
            fields["tool_calls"] = calls if calls or source.additional_kwargs else None
        if metadata:
            fields["metadata"] = {k: v for k, v in vars(source).items() if k != "content"}
        converted.append(getattr(ragas, _CLASSES[essentials["type"]])(**fields))
    return converted


def _essentials(source: Any, index: int) -> dict[str, Any]:
    """The fields that reach ragas. No other can make the reading fail."""
    names, own = class_names(source), type(source).__name__
    kind = "ai" if "AIMessage" in names else None
    if names[:1] == [own]:  # As in the original, only an AI message may be of a subclass.
        kind = kind or next((kind for kind, name in _CLASSES.items() if name == own), None)
    if kind is None:
        raise ValueError(f"message {index} is of the unsupported type {own}; {_ADVICE}")
    if not isinstance(source.content, str):
        found = type(source.content).__name__
        raise TypeError(f"the content of {own} {index} must be a string, got {found}; {_ADVICE}")
    essentials: dict[str, Any] = {"type": kind, "content": source.content}
    if kind == "ai":
        raw = source.additional_kwargs.get("tool_calls")
        essentials["additional_kwargs"] = {"tool_calls": raw}
        if source.tool_calls or source.invalid_tool_calls:
            essentials["tool_calls"] = source.tool_calls
            essentials["invalid_tool_calls"] = source.invalid_tool_calls
    return essentials


def _arguments(call: dragoman.ToolCall, is_strict: bool) -> Any:
    """Broken text raises only where the original, which reads the raw copies alone, would."""
    if is_strict and call.raw_arguments is not None:
        return json.loads(call.raw_arguments)
    return {"_raw": call.raw_arguments} if call.arguments is None else call.arguments
