"""Short ways for what nearly every history is made of: plain text, calls and results.

Each function gives just what the general reader or writer would, or None to leave it to them.
"""

from collections.abc import Callable
from typing import Any

from dragoman import (
    AIMessage,
    HumanMessage,
    Message,
    Part,
    SystemMessage,
    Text,
    ToolCall,
    ToolMessage,
    WriteContext,
)

_SPEAKERS: dict[str, Callable[[str], Message]] = {
    "user": HumanMessage,
    "assistant": AIMessage,
    "system": SystemMessage,
}


def read_usual(message: Any, format: str) -> Message | None:
    try:
        role, text, size = message["role"], message["content"], len(message)
        if size == 3 and role == "assistant":
            return _read_calls(text, message["tool_calls"])
        if type(text) is not str or not text:
            return None
        if size == 2:
            return _SPEAKERS[role](text)
        id = message["tool_call_id"]
        if role != "tool" or type(id) is not str or not id:
            return None
        if size == 3:
            return ToolMessage(text, tool_call_id=id)
        if size == 4 and type(name := message["name"]) is str and name:
            extras = {format: {"hints": {"named": True}}}
            return ToolMessage(text, name=name, tool_call_id=id, extras=extras)
    except (KeyError, TypeError):  # It has another shape.
        pass
    return None


def _read_calls(text: Any, calls: Any) -> Message | None:
    if type(calls) is not list or not calls or not (text is None or (type(text) is str and text)):
        return None
    parts: list[Part] = [Text(text)] if text else []
    for call in calls:
        id, function = call["id"], call["function"]
        name, arguments = function["name"], function["arguments"]
        if len(call) != 3 or len(function) != 2 or call["type"] != "function":
            return None
        if not (type(id) is type(name) is type(arguments) is str and id and name and arguments):
            return None
        parts.append(ToolCall(name, id=id, raw_arguments=arguments))
    return AIMessage(parts)


def write_usual(message: Message, context: WriteContext) -> dict[str, Any] | None:
    if type(message) is ToolMessage:
        if message.tool_call_id and (text := context.bare_text(message)):
            return {"role": "tool", "content": text, "tool_call_id": message.tool_call_id}
    elif message.name is None:
        if text := context.bare_text(message):
            return {"role": message.role, "content": text}
        if type(message) is AIMessage and context.format not in message.extras:
            return _write_calls(message, context)
    return None


def _write_calls(message: Message, context: WriteContext) -> dict[str, Any] | None:
    calls = []
    for call in message.parts:
        if type(call) is not ToolCall or not call.id or context.format in call.extras:
            return None
        calls.append(call)
    if not calls:
        return None
    context.take(message)
    written = []
    for call in calls:
        function = {"name": call.name, "arguments": context.arguments_text(call)}
        written.append({"id": call.id, "type": "function", "function": function})
    return {"role": "assistant", "content": None, "tool_calls": written}
