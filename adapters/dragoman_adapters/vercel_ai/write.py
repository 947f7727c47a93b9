"""Writes model messages, in a form that versions 6 and 7 both take."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from dragoman import (
    Conversation,
    Media,
    Message,
    Part,
    Reasoning,
    Refusal,
    ServerToolCall,
    ServerToolResult,
    SystemMessage,
    Text,
    ToolCall,
    ToolMessage,
    Unknown,
    WriteContext,
)
from dragoman.toolkit import called_names, write_pieces

from .blocks import ENCLOSING, Block, is_own, restore, sign, write_input, write_value
from .media import write_media

_OPTIONS = "providerOptions"


def write_request(conversation: Conversation, context: WriteContext) -> Block:
    """The leading system text goes beside the messages, where version 7 insists on it."""
    messages, hints = conversation.messages, context.hints(conversation)
    keeps_places = "request" in hints and not context.repair
    request: Block = {}
    count = 0
    for message in messages:
        key = context.hints(message).get("key")
        if not isinstance(message, SystemMessage) or (keeps_places and not key):
            break
        key, text = key or "system", context.text(message)
        request[key] = f"{request[key]}\n{text}" if key in request else text
        count += 1
    request["prompt" if "prompt" in hints else "messages"] = write_messages(
        messages[count:], context
    )
    return context.restore(conversation, request)


def write_messages(messages: Sequence[Message], context: WriteContext) -> list[Block]:
    written: list[Block] = []
    called = called_names(messages)
    takes_results = False
    for index, message in enumerate(messages):
        places: dict[str | None, list[Any]] = {None: [], "before": [], "after": [], "next": []}
        for part in message.parts:
            place = context.hints(part).get("beside")
            if place and isinstance(part, Unknown):
                context.take(part)
                places[place].append(part.data)
            else:
                places[None].append(part)
        if isinstance(message, ToolMessage):
            name = message.name or called.get(index, "")
            result = _write_result(message, name, places[None], context)
            if ENCLOSING in result or not takes_results:
                written.append({"role": "tool", "content": [], **result.pop(ENCLOSING, {})})
            written[-1]["content"] += [*places["before"], result, *places["after"]]
        elif places[None] or "no_message" not in context.hints(message):
            written.append(_write_message(message, places[None], context))
        else:
            context.take(message)
        written += places["next"]
        takes_results = isinstance(message, ToolMessage) and not places["next"]
    return written


def _write_message(message: Message, parts: list[Part], context: WriteContext) -> Block:
    as_list = "list" in context.hints(message)
    content: Any
    if isinstance(message, SystemMessage) and not (as_list and context.checking):
        content = context.text(message)
    else:
        content = _write_parts(parts, message.role, context)
        if not as_list and len(content) < 2 and all(map(_is_bare, content)):
            content = content[0]["text"] if content else ""
    role = "system" if isinstance(message, SystemMessage) else message.role
    return restore(message, {"role": role, "content": content}, context)


def _is_bare(block: Block) -> bool:
    return len(block) == 2 and block.get("type") == "text"


def _write_parts(parts: list[Part], role: str, context: WriteContext) -> list[Block]:
    blocks = []
    for part in parts:
        block: Block | None = None
        if isinstance(part, Text | Refusal):
            block = sign({"type": "text", "text": part.text}, _OPTIONS, part, context)
        elif isinstance(part, Media):
            block = write_media(part, role, context)
        elif isinstance(part, Unknown):
            block = part.data if is_own(part, context) else None
        elif role == "assistant" or context.checking:
            block = _write_action(part, context)
        if block is not None:
            blocks += write_pieces(part, block, "text", context, partial(restore, context=context))
    return blocks


def _write_action(part: Part, context: WriteContext) -> Block | None:
    block: Block
    if isinstance(part, Reasoning):
        old_key = context.hints(part).get("old_key") if context.checking else None
        if old_key == "data" and part.signature and not part.text:
            return {"type": "redacted-reasoning", "data": context.signature(part)}
        block = {"type": "reasoning", "text": part.text}
        if old_key and part.signature:
            return block | {"signature": context.signature(part)}
        return sign(block, _OPTIONS, part, context)
    if isinstance(part, ToolCall):
        block = {"type": "tool-call", "toolCallId": part.id or "", "toolName": part.name}
        write_input(part, block, context)
        return sign(block, _OPTIONS, part, context)
    # A provider's package parses its own tools' results, and would refuse another format's.
    if context.format not in part.extras:
        return None
    if isinstance(part, ServerToolCall):
        block = {"type": "tool-call", "toolCallId": part.id, "toolName": part.name}
        if part.arguments is not None or not context.checking:
            block["input"] = part.arguments
        return block | {"providerExecuted": True}
    if isinstance(part, ServerToolResult):
        kind = _kind(context.hints(part).get("output", "json"), part.is_error, part.output)
        output: Block = {"type": kind}
        if kind != "execution-denied" or part.output is not None:
            output["reason" if kind == "execution-denied" else "value"] = part.output
        block = {"type": "tool-result", "toolCallId": part.tool_call_id, "toolName": part.name}
        return block | {"output": output}
    return None


def _kind(given: str, is_error: bool, value: Any) -> str:
    """The output's type: the `given` one, as far as it is still true."""
    if (given == "execution-denied" and is_error) or (given == "content" and not is_error):
        return given
    kind = "json" if given.endswith("json") or type(value) is not str else "text"
    return f"error-{kind}" if is_error else kind


def _write_result(
    result: ToolMessage, name: str, parts: list[Part], context: WriteContext
) -> Block:
    hints = context.hints(result)
    block: Block = {
        "type": "tool-result",
        "toolCallId": result.tool_call_id or "",
        "toolName": name,
    }
    context.take(result, "name")
    if "old" in hints and context.checking:
        block["result"] = write_value(result, context)
        if result.is_error:
            block["isError"] = True
    elif not result.is_error and (
        hints.get("output") == "content" or any(isinstance(part, Media) for part in parts)
    ):
        block["output"] = {"type": "content", "value": _write_parts(parts, "tool", context)}
    else:
        value = write_value(result, context)
        block["output"] = {"type": (kind := _kind(hints.get("output", ""), result.is_error, value))}
        if kind != "execution-denied" or value:
            block["output"]["reason" if kind == "execution-denied" else "value"] = value
    return restore(result, block, context)
