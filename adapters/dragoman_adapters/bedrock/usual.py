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

from ..common.block_turns import Block


def read_usual(turn: Any, before: Message | None) -> Message | None:
    try:
        role, blocks = turn["role"], turn["content"]
        if len(turn) != 2 or type(blocks) is not list or not blocks:
            return None
        if role == "assistant":
            return AIMessage(parts) if (parts := _read_parts(blocks)) else None
        if role != "user" or type(before) is ToolMessage:
            return None
        if "toolResult" not in blocks[0]:
            return HumanMessage(parts) if (parts := _read_parts(blocks)) else None
        if len(blocks) == len(blocks[0]) == 1 and type(before) is AIMessage:
            return _read_result(blocks[0]["toolResult"])
    except (KeyError, TypeError):  # It has another shape.
        pass
    return None


def _read_parts(blocks: list[Any]) -> list[Part] | None:
    parts: list[Part] = []
    for block in blocks:
        if len(block) != 1:
            return None
        if "text" in block:
            if type(text := block["text"]) is not str or not text:
                return None
            parts.append(Text(text))
            continue
        call = block["toolUse"]
        id, name, arguments = call["toolUseId"], call["name"], call["input"]
        is_whole = type(id) is type(name) is str and id and name and type(arguments) is dict
        if not is_whole or len(call) != 3:
            return None
        parts.append(ToolCall(name, id=id, arguments=arguments))
    return parts


def _read_result(result: Any) -> Message | None:
    id, blocks = result["toolUseId"], result["content"]
    if len(result) != 2 or type(id) is not str or not id or type(blocks) is not list:
        return None
    if not (parts := _read_parts(blocks)):
        return None
    return ToolMessage(parts, tool_call_id=id)


def write_usual(message: Message, context: WriteContext) -> Block | None:
    if type(message) is ToolMessage:
        if message.is_error or (text := context.bare_text(message)) is None:
            return None
        result = {"toolUseId": message.tool_call_id or "", "content": [{"text": text}]}
        return {"role": "user", "content": [{"toolResult": result}]}
    if (text := context.bare_text(message)) is not None:
        return {"role": message.role, "content": [{"text": text}]}
    if message.role != "assistant" or not message.parts or context.format in message.extras:
        return None
    for part in message.parts:
        is_bare = type(part) is ToolCall or (type(part) is Text and not part.citations)
        if not is_bare or context.format in part.extras:
            return None
    context.take(message)
    blocks: list[Block] = []
    for part in message.parts:
        if type(part) is ToolCall:
            call = {"toolUseId": part.id, "name": part.name, "input": context.arguments(part)}
            blocks.append({"toolUse": call})
        elif type(part) is Text:
            context.take(part)
            blocks.append({"text": part.text})
    return {"role": "assistant", "content": blocks}
