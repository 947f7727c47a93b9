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

from .._turns.adapter import Block


def read_usual(turn: Any, before: Message | None) -> Message | None:
    try:
        role, content = turn["role"], turn["content"]
        if len(turn) != 2 or not content:
            return None
        if role == "assistant":
            return AIMessage(content) if type(content) is str else _read_calls(content)
        if role != "user" or type(before) is ToolMessage:
            return None
        if type(content) is str:
            return HumanMessage(content)
        if type(content) is list and len(content) == 1 and type(before) is AIMessage:
            return _read_result(content[0])
    except (KeyError, TypeError):  # It has another shape.
        pass
    return None


def _read_calls(blocks: Any) -> Message | None:
    parts: list[Part] = []
    for block in blocks if type(blocks) is list else ():
        if block["type"] == "text" and len(block) == 2 and len(blocks) > 1:
            if type(text := block["text"]) is not str or not text:
                return None
            parts.append(Text(text))
        elif block["type"] == "tool_use" and len(block) == 4:
            id, name, arguments = block["id"], block["name"], block["input"]
            if not (type(id) is type(name) is str and id and name and type(arguments) is dict):
                return None
            parts.append(ToolCall(name, id=id, arguments=arguments))
        else:
            return None
    return AIMessage(parts) if parts else None


def _read_result(block: Any) -> Message | None:
    id, text = block["tool_use_id"], block["content"]
    if block["type"] == "tool_result" and len(block) == 3 and type(id) is type(text) is str:
        return ToolMessage(text, tool_call_id=id) if id and text else None
    return None


def write_usual(message: Message, context: WriteContext) -> Block | None:
    if type(message) is ToolMessage:
        if message.is_error or (text := context.bare_text(message)) is None:
            return None
        block = {"type": "tool_result", "tool_use_id": message.tool_call_id or "", "content": text}
        return {"role": "user", "content": [block]}
    if (text := context.bare_text(message)) is not None:
        return {"role": message.role, "content": text}
    if type(message) is not AIMessage or not message.parts or context.format in message.extras:
        return None
    for part in message.parts:
        is_bare = type(part) is ToolCall or (type(part) is Text and not part.citations)
        if not is_bare or part.signature or context.format in part.extras:
            return None
    context.take(message)
    blocks: list[Block] = []
    for part in message.parts:
        if type(part) is ToolCall:
            given = context.arguments(part)
            blocks.append({"type": "tool_use", "id": part.id, "name": part.name, "input": given})
        elif type(part) is Text:
            context.take(part)
            blocks.append({"type": "text", "text": part.text})
    return {"role": "assistant", "content": blocks}
