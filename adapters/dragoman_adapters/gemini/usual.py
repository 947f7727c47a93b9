"""Short ways for what nearly every history is made of: plain text, calls and results.

Each function gives just what the general reader or writer would, or None to leave it to them.
"""

from typing import Any

from dragoman import (
    AIMessage,
    HumanMessage,
    Message,
    Part,
    Signature,
    Text,
    ToolCall,
    ToolMessage,
    WriteContext,
)
from dragoman.toolkit import to_text

from .blocks import ISSUER, Block
from .chunks import join_chunks
from .results import response_of, wrapper_of


def read_usual(content: Any, format: str) -> Message | None:
    """The one message in a content."""
    try:
        role, blocks = content["role"], content["parts"]
        if len(content) != 2 or type(blocks) is not list or not blocks:
            return None
        if role == "model":
            parts = _read_parts(blocks, format)
            return AIMessage(join_chunks(parts, format)) if parts else None
        if role != "user" or len(blocks) != 1 or len(block := blocks[0]) != 1:
            return None
        if "text" not in block:
            return _read_result(block["functionResponse"], format)
        if type(text := block["text"]) is str and text:
            return HumanMessage([Text(text)])
    except (KeyError, TypeError):  # It has another shape.
        pass
    return None


def _read_parts(blocks: list[Any], format: str) -> list[Part] | None:
    parts: list[Part] = []
    for block in blocks:
        signature = None
        if len(block) != 1:
            if len(block) != 2 or type(value := block["thoughtSignature"]) is not str or not value:
                return None
            signature = Signature(ISSUER, value=value)
        if "text" in block:
            if type(text := block["text"]) is not str or not text:
                return None
            parts.append(Text(text, signature=signature))
        elif call := _read_call(block["functionCall"], signature, format):
            parts.append(call)
        else:
            return None
    return parts


def _read_call(call: Any, signature: Signature | None, format: str) -> Part | None:
    name, arguments = call["name"], call["args"]
    if type(name) is not str or type(arguments) is not dict or not (name and arguments):
        return None
    if len(call) == 2:
        extras = {format: {"hints": {"no_id": True}}}
        return ToolCall(name, arguments=arguments, signature=signature, extras=extras)
    if len(call) == 3 and type(id := call["id"]) is str and id:
        return ToolCall(name, id=id, arguments=arguments, signature=signature)
    return None


def _read_result(result: Any, format: str) -> Message | None:
    name, response, id = result["name"], result["response"], result.get("id")
    if type(name) is not str or type(response) is not dict or not (name and response):
        return None
    if len(result) != (3 if type(id) is str and id else 2) or "error" in response:
        return None
    wrapper = wrapper_of(response)
    value = response[wrapper] if wrapper else response
    hints = {"apart": True, "wrapper": wrapper or ""}
    if type(value) is not str:
        value, hints["parsed"] = to_text(value), True
    if not id:
        hints["no_id"] = True
    parts = [Text(value)] if value else []
    return ToolMessage(parts, name=name, tool_call_id=id, extras={format: {"hints": hints}})


def write_usual(message: Message, context: WriteContext, wrapper: str) -> Block | None:
    """The one part for a message that is alone in its content."""
    if len(message.parts) != 1:
        return None
    part = message.parts[0]
    if type(part) is Text and not isinstance(message, ToolMessage):
        text = context.bare_text(message)
        return None if text is None else {"text": text}
    is_own = context.format in message.extras or context.format in part.extras
    if is_own or part.signature or not context.options.get("call_ids", True):
        return None
    if type(message) is AIMessage and type(part) is ToolCall and part.id:
        context.take(message)
        return {"functionCall": {"name": part.name, "args": context.arguments(part), "id": part.id}}
    if type(message) is ToolMessage and type(part) is Text:
        name, id = message.name, message.tool_call_id
        if name and id:
            context.take(message, "name")
            response = response_of(message, {}, context, wrapper)
            return {"functionResponse": {"name": name, "response": response, "id": id}}
    return None
