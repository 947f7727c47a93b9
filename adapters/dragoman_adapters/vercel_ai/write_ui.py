"""Writes UI messages. A result goes into its call's part, and a run's turns into one message."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from dragoman import (
    AIMessage,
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
from dragoman.toolkit import answered_calls, leftovers_of, to_text

from ..common import message_id
from ..common.cut_text import write_pieces
from .blocks import Block, is_own, restore, sign, write_input, write_value
from .media import write_media
from .read_ui import STEP_KEYS

_Results = dict[int, ToolMessage]  # By the identity of the call.


def write_ui_messages(messages: Sequence[Message], context: WriteContext) -> list[Block]:
    results: _Results = {}
    for index, call in answered_calls(messages).items():
        if isinstance(result := messages[index], ToolMessage):
            results[id(call)] = result
    written: list[Block] = []
    unnamed: list[Block] = []
    for index, message in enumerate(messages):
        if isinstance(message, ToolMessage):
            continue
        hints, parts = context.hints(message), _write_parts(message, results, context)
        in_run = bool(written) and written[-1]["role"] == "assistant"
        if "ui" in hints:
            continues = "continues" in hints and not message.id
        else:
            continues = not message.id and isinstance(messages[index - 1], ToolMessage)
        if in_run and continues and isinstance(message, AIMessage):
            restore(message, {}, context)
            written[-1]["parts"] += parts
            continue
        out: Block = {"id": message.id} if message.id else {}
        context.take(message, "id")
        if in_run and "steering" in hints:
            part = {"type": "steering-message", **out, "parts": parts}
            written[-1]["parts"].append(restore(message, part, context))
            continue
        if not parts and not isinstance(message, AIMessage) and "ui" not in hints:
            parts = [{"type": "text", "text": ""}]  # Only the assistant's may be empty.
        role = "system" if isinstance(message, SystemMessage) else message.role
        written.append(restore(message, {**out, "role": role, "parts": parts}, context))
        written[-1].pop(STEP_KEYS, None)
        if not message.id and ("no_id" not in hints or context.repair):
            unnamed.append(written[-1])
    _give_ids(unnamed, {message.id for message in messages}, context)
    return written


def _give_ids(unnamed: list[Block], used: set[str | None], context: WriteContext) -> None:
    for number, message in enumerate(unnamed, 1):
        message["id"] = message_id(number, used)
    if given := [message["id"] for message in unnamed]:
        problem = f"every UI message needs an id, and {len(given)} got one"
        context.note("change", "id-missing", problem, given)


def _write_parts(message: Message, results: _Results, context: WriteContext) -> list[Block]:
    blocks: list[Block] = []
    is_model = isinstance(message, AIMessage)
    served = {p.tool_call_id: p for p in message.parts if isinstance(p, ServerToolResult)}
    for part in message.parts:
        block: Block | None = None
        is_ours = context.format in part.extras
        if isinstance(part, Text | Refusal) or (
            isinstance(part, Reasoning) and (is_model or is_ours)
        ):
            kind = "reasoning" if isinstance(part, Reasoning) else "text"
            block = sign({"type": kind, "text": part.text}, "providerMetadata", part, context)
        elif isinstance(part, Media) and (is_ours or not isinstance(message, SystemMessage)):
            block = write_media(part, message.role, context)
        elif isinstance(part, Unknown) and is_own(part, context):
            place = max(len(blocks) - context.hints(part).get("before", 0), 0)
            blocks.insert(place, restore(part, part.data, context))
        elif isinstance(part, ToolCall) and is_model:
            blocks.append(_write_tool(part, results.get(id(part)), context))
        elif isinstance(part, ServerToolCall) and is_model and is_ours:
            blocks.append(_write_server_tool(part, served.pop(part.id, None), context))
        if block is not None:
            blocks += write_pieces(part, block, "text", context, partial(restore, context=context))
    if is_model:
        usual = [[0, {"type": "step-start"}]]
        own_keys = leftovers_of(message, context.format).get(STEP_KEYS, {})
        for place, mark in context.hints(message).get("step_starts", usual):
            blocks.insert(place, mark | own_keys.get(str(place), {}))
    return blocks


def _head(call: ToolCall | ServerToolCall, context: WriteContext) -> Block:
    if "dynamic" in context.hints(call):
        return {"type": "dynamic-tool", "toolName": call.name, "toolCallId": call.id or ""}
    return {"type": f"tool-{call.name}", "toolCallId": call.id or ""}


def _write_tool(call: ToolCall, result: ToolMessage | None, context: WriteContext) -> Block:
    block = sign(_head(call, context), "callProviderMetadata", call, context)
    write_input(call, block, context)
    if result is not None:
        value = context.text(result) if result.is_error else write_value(result, context)
        _answer(block, result, value, context)
    return _finish(call, block, context)


def _write_server_tool(
    call: ServerToolCall, result: ServerToolResult | None, context: WriteContext
) -> Block:
    block = _head(call, context) | {"providerExecuted": True}
    if call.arguments is not None or not is_own(call, context):
        block["input"] = call.arguments
    if result is not None:
        _answer(block, result, result.output, context)
    return _finish(call, block, context)


def _answer(
    block: Block, result: ToolMessage | ServerToolResult, value: Any, context: WriteContext
) -> None:
    context.take(result)
    if not result.is_error:
        block |= {"state": "output-available", "output": value}
    elif "denied" in context.hints(result):
        block |= {"state": "output-denied", **({"approval": {"reason": value}} if value else {})}
    else:
        block |= {"state": "output-error", "errorText": to_text(value)}


def _finish(call: Part, block: Block, context: WriteContext) -> Block:
    restore(call, block, context).setdefault("state", "input-available")
    return block
