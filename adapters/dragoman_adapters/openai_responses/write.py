"""Writes requests, and spreads their turns over flat items."""

from collections.abc import Sequence
from typing import Any

from dragoman import (
    AIMessage,
    Conversation,
    Media,
    Message,
    Part,
    Refusal,
    Text,
    ToolCall,
    ToolMessage,
    Unknown,
    WriteContext,
)
from dragoman.toolkit import with_tools

from ..common import message_id
from .blocks import write_block
from .builtin import Item, add_outcome
from .calls import function_call, write_tool
from .content import fitting, write_blocks, write_content
from .read import ENVELOPE
from .results import answer, function_output
from .usual import write_usual

_BARE = {"type", "text"}


def write_request(conversation: Conversation, context: WriteContext) -> dict[str, Any]:
    request: dict[str, Any] = {}
    messages = conversation.messages
    if messages and _is_instructions(messages[0], context):
        request["instructions"] = context.text(messages[0])
        messages = messages[1:]
    items = request["input"] = write_items(messages, context)
    hints = context.hints(conversation)
    if hints.get("text_input") and len(items) == 1:
        text = items[0].get("content")
        if type(text) is str and items[0] == {"role": "user", "content": text}:
            request["input"] = text
    context.restore(conversation, request)
    tools = [write_tool(tool, context) for tool in conversation.tools]
    return with_tools(request, tools, hints.get("tool_places", ()))


def _is_instructions(message: Message, context: WriteContext) -> bool:
    is_marked = context.hints(message).get("instructions") and message.role == "system"
    return bool(is_marked) and all(type(part) is Text for part in message.parts)


def write_items(messages: Sequence[Message], context: WriteContext) -> list[Item]:
    items: list[Item] = []
    calls: dict[str | None, tuple[ToolCall, Item]] = {}
    for message in messages:
        if usual := write_usual(message, calls, context):
            items.append(usual)
        elif isinstance(message, AIMessage):
            _write_turn(message, items, calls, context)
        elif isinstance(message, ToolMessage):
            items.append(_write_result(message, calls, context))
        else:
            items += _write_message(message, context)
    return items


def _write_message(message: Message, context: WriteContext) -> list[Item]:
    context.take(message)
    parts = message.parts
    whole: list[Item] = []
    if len(parts) != 1 or type(parts[0]) is not Text:
        loose = [part for part in parts if _is_item(part, context)]
        whole = [item for part in loose if (item := write_block(part, context))]
        parts = tuple([part for part in parts if _is_said(part, message, context)])
        if whole and not parts:
            return whole
    item = {"role": message.role, "content": write_blocks(parts, context)}
    # A repaired result has become the user's turn, and its fields have no place there.
    if message.extras and "type" not in context.hints(message):
        context.restore(message, item)
    return [item, *whole]


def _is_item(part: Part, context: WriteContext) -> bool:
    return isinstance(part, Unknown) and bool(context.hints(part).get("item"))


def _is_said(part: Part, message: Message, context: WriteContext) -> bool:
    if isinstance(part, Media):
        return context.adapter.accepts(part, message, context)
    return not _is_item(part, context)


def _write_result(
    message: ToolMessage, calls: dict[str | None, tuple[ToolCall, Item]], context: WriteContext
) -> Item:
    call, call_item = calls.get(message.tool_call_id, (None, {}))
    if item := answer(message, call_item.get("type"), context):
        return item
    if call is not None:
        text = f"this result can't answer a {call_item['type']}, so the call is a function's"
        context.note("change", "call-retyped", text, dict(call_item), at=call)
        call_item.clear()
        call_item |= function_call(call, context)
    return function_output(message, context)


def _write_turn(
    message: AIMessage,
    items: list[Item],
    calls: dict[str | None, tuple[ToolCall, Item]],
    context: WriteContext,
) -> None:
    context.take(message)
    start = len(items)
    spoken: list[Part] = []
    for part in message.parts:
        hints = context.hints(part)
        is_block = isinstance(part, Media | Unknown) and not ("item" in hints or "outcome" in hints)
        is_spoken = is_block or isinstance(part, Text | Refusal)
        if is_spoken and not hints.get("opens"):
            if not isinstance(part, Media) or (hints and context.checking):
                spoken.append(part)
            continue
        if not (is_spoken or "outcome" in hints or context.adapter.accepts(part, message, context)):
            continue
        if spoken:
            items.append(_write_answer(spoken, len(items), context))
            spoken = []
        if is_spoken:
            spoken.append(part)
        elif "outcome" in hints:
            add_outcome(part, items[-1] if len(items) > start else {}, context)
        elif item := write_block(part, context):
            items.append(item)
            if isinstance(part, ToolCall):
                calls[part.id] = part, item
    if spoken:
        items.append(_write_answer(spoken, len(items), context))
    if len(items) == start:
        envelope = {ENVELOPE: {"role": "assistant", "content": ""}}
        items.append(context.restore(message, envelope)[ENVELOPE])


def _write_answer(parts: list[Part], index: int, context: WriteContext) -> Item:
    """One message item. It is a plain string where it can be, since blocks call for an id."""
    first = parts[0]
    item: Item = {"role": "assistant"}
    if all(isinstance(part, Text) and "type" not in context.hints(part) for part in parts):
        for part in parts:
            context.take(part)
        item["content"] = AIMessage(parts).text
    else:
        blocks = [write_content(p, context, fitting(p, "output_text", context)) for p in parts]
        item["content"] = [block for block in blocks if block is not None]
        for block in item["content"]:
            block.pop(ENVELOPE, None)
    is_own = context.hints(first).get("opens")
    if is_own:
        item = context.restore(first, {ENVELOPE: item})[ENVELOPE]
    if type(item.get("content")) is list and not (item.get("id") or (is_own and context.checking)):
        _complete(item, message_id(index), parts, context)
    return item


def _complete(item: Item, id: str, parts: list[Part], context: WriteContext) -> None:
    """Make a string of blocks that say no more than one would, and else give their item an id."""
    blocks = item["content"]
    if all(
        block.get("type") == "output_text" and not any(block[key] for key in block.keys() - _BARE)
        for block in blocks
    ):
        item["content"] = AIMessage(parts).text
        if item.get("status") == "completed":
            del item["status"]
        return
    item |= {"type": "message", "id": id, "status": item.get("status") or "completed"}
    text = f"a message with blocks needs an id, and got {id!r}"
    context.note("change", "id-missing", text, id, at=parts[0])
