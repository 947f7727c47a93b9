"""Short ways for what nearly every history is made of: plain text, calls and results.

Each function gives just what the general reader or writer would, or None to leave it to them.
"""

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

from .builtin import Item
from .calls import function_call


def read_usual(item: Any, format: str) -> Message | Part | None:
    """The message for an item, or the part for one of the model's."""
    try:
        if len(item) == 2:
            role, text = item["role"], item["content"]
            if type(text) is not str or not text:
                return None
            if role == "assistant":
                return Text(text, extras={format: {"hints": {"opens": True}}})
            return HumanMessage([Text(text)]) if role == "user" else None
        kind, id = item["type"], item["call_id"]
        extras = {format: {"hints": {"type": kind}}}
        if kind == "function_call" and len(item) == 4:
            name, text = item["name"], item["arguments"]
            if type(id) is type(name) is type(text) is str and id and name and text:
                return ToolCall(name, id=id, raw_arguments=text, extras=extras)
        elif kind == "function_call_output" and len(item) == 3:
            text = item["output"]
            if type(id) is type(text) is str and id and text:
                return ToolMessage([Text(text)], tool_call_id=id, extras=extras)
    except (KeyError, TypeError):  # It has another shape.
        pass
    return None


def write_usual(
    message: Message, calls: dict[str | None, tuple[ToolCall, Item]], context: WriteContext
) -> Item | None:
    """The one item for a message. `calls` are those written so far, by id, and get a new one."""
    if type(message) is ToolMessage:
        id = message.tool_call_id
        answers_a_function = id and id in calls and calls[id][1]["type"] == "function_call"
        if answers_a_function and (text := context.bare_text(message)):
            return {"type": "function_call_output", "output": text, "call_id": id}
    elif len(message.parts) == 1 and type(call := message.parts[0]) is ToolCall:
        is_the_models = type(message) is AIMessage and message.role == "assistant"
        if is_the_models and context.format not in call.extras:
            context.take(message)
            item = function_call(call, context)
            calls[call.id] = call, item
            return item
    elif type(message) is HumanMessage or type(message) is AIMessage:
        role = "assistant" if type(message) is AIMessage else message.role
        if text := context.bare_text(message):
            return {"role": role, "content": text}
    return None
