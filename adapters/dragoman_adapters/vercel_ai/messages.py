"""Reads model messages of versions 4 to 7, and writes a form that versions 6 and 7 both take."""

from collections.abc import Sequence
from typing import Any

import attrs

from dragoman import (
    AIMessage,
    HumanMessage,
    Media,
    Message,
    Part,
    SystemMessage,
    Text,
    ToolMessage,
    Unknown,
    WriteContext,
)
from dragoman.toolkit import Fields, called_names, read_role

from ..common.cut_text import join_pieces
from .blocks import ENCLOSING, Block, read_value, restore, write_value
from .parts import FAILURES, output_type, read_part, write_parts
from .read_ui import is_ui_message, read_ui_message

_CLASSES: dict[str, type[Message]] = {
    "system": SystemMessage,
    "user": HumanMessage,
    "assistant": AIMessage,
    "tool": ToolMessage,
}


def read_messages(items: list[Fields]) -> tuple[list[Message], bool]:
    """The messages, and whether any was a UI message."""
    messages: list[Message] = []
    later: dict[int, list[Part]] = {}
    is_ui = False
    for item in items:
        role = read_role(item, _CLASSES)
        if is_ui_message(item.data):
            messages += read_ui_message(item, role)
            is_ui = True
        elif role == "assistant" and messages and _only_asks_approval(item):
            later.setdefault(len(messages) - 1, []).append(item.unknown(beside="next"))
        elif role != "tool":
            messages.append(_read_message(item, role))
        elif results := _read_results(item):
            messages += results
        else:  # It only answers requests for approval.
            if not messages:
                messages.append(AIMessage(extras=Fields({}, item).extras(no_message=True)))
            later.setdefault(len(messages) - 1, []).append(item.unknown(beside="next"))
    for index, parts in later.items():
        messages[index] = attrs.evolve(messages[index], parts=(*messages[index].parts, *parts))
    return messages, is_ui


def _only_asks_approval(message: Fields) -> bool:
    content = message.data.get("content")
    if type(content) is not list or not content:
        return False
    return all(type(p) is dict and p.get("type") == "tool-approval-request" for p in content)


def _read_message(message: Fields, role: str) -> Message:
    content = message.need("content", object)
    if type(content) is str:
        parts: list[Part] = [Text(content)] if content else []
    elif type(content) is list:
        parts = [read_part(Fields(item, message, "content", i)) for i, item in enumerate(content)]
    else:
        message.fail("expected a string or a list of parts", "content")
    if role == "assistant":
        parts = join_pieces(parts, message.context.format, lambda text: True)
    message.refuse_strays()
    extras = message.extras(list=type(content) is list)
    return _CLASSES.get(role, Message)(parts, role=role, extras=extras)


def _read_results(message: Fields) -> list[Message]:
    message.need("content", list)
    results: list[Fields] = []
    others: list[list[Fields]] = [[]]  # The parts before each result, and those after the last.
    for part in message.each("content"):
        if part.data.get("type") == "tool-result":
            results.append(part)
            others.append([])
        else:
            others[-1].append(part)
    message.refuse_strays()
    if not results:
        for part in others[0]:
            if part.unknown().data.get("type") != "tool-approval-response":
                part.fail("expected a 'tool-result' or a 'tool-approval-response'", "type")
        return []
    results[0].leave(ENCLOSING, message.rest())
    return [
        _read_result(result, others[index], others[-1] if result is results[-1] else [])
        for index, result in enumerate(results)
    ]


def _read_result(part: Fields, before: list[Fields], after: list[Fields]) -> Message:
    part.ignore("type")
    hints: dict[str, Any] = {}
    name, id = part.need("toolName", str), part.need("toolCallId", str)
    if part.data.get("output") is None and "result" in part.data:  # Version 4.
        parts, hints["old"] = read_value(part.take("result", object), hints), True
        is_error = bool(part.take("isError", bool))
    elif type(part.data.get("output")) is str:  # Mastra logs a text without its envelope.
        parts, is_error = read_value(part.need("output", str), hints), False
    else:
        part.need("output", dict)
        parts = _read_output(part.child("output"), hints)
        is_error = part.data["output"]["type"] in FAILURES
    parts = [
        *[other.unknown(beside="before") for other in before],
        *parts,
        *[other.unknown(beside="after") for other in after],
    ]
    extras = part.extras(**hints)
    return ToolMessage(parts, name=name, tool_call_id=id or None, is_error=is_error, extras=extras)


def _read_output(output: Fields, hints: dict[str, Any]) -> list[Part]:
    kind = output.need("type", str)
    if kind in ("text", "error-text"):
        return read_value(output.need("value", str), hints)
    hints["output"] = kind
    if kind == "content":
        output.need("value", list)
        return [read_part(item) for item in output.each("value")]
    if kind == "execution-denied":
        return read_value(output.take("reason", str) or "", hints)
    if kind not in ("json", "error-json") or "value" not in output.data:
        output.fail("expected text, json, content or an error, with a value", "type")
    return read_value(output.take("value", object), hints)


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
        content = write_parts(parts, message.role, context)
        if not as_list and len(content) < 2 and all(map(_is_bare, content)):
            content = content[0]["text"] if content else ""
    role = "system" if isinstance(message, SystemMessage) else message.role
    return restore(message, {"role": role, "content": content}, context)


def _is_bare(block: Block) -> bool:
    return len(block) == 2 and block.get("type") == "text"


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
        block["output"] = {"type": "content", "value": write_parts(parts, "tool", context)}
    else:
        value = write_value(result, context)
        block["output"] = {
            "type": (kind := output_type(hints.get("output", ""), result.is_error, value))
        }
        if kind != "execution-denied" or value:
            block["output"]["reason" if kind == "execution-denied" else "value"] = value
    return restore(result, block, context)
