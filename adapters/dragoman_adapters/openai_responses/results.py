"""The items in which the application answers a call, both ways."""

from typing import Any

import attrs

from dragoman import Media, Part, Text, ToolMessage, WriteContext
from dragoman.toolkit import Content, Extra, Fields, Key, Shape, Table, from_text, to_text

from .content import CONTENT, write_blocks, write_content
from .kinds import FUNCTION_RESULTS, RESULT_TYPES, Item

_ANSWERS = {call_type: kind for kind, (call_type, _) in RESULT_TYPES.items()}


def read_result(item: Fields) -> ToolMessage:
    """The message for an item that `is_result`."""
    # This one type has its call's id under `id`, though the Agents SDK says `call_id` there too.
    is_shell = item.data.get("type") == "local_shell_call_output"
    table = _UNDER_ID if is_shell and item.data.get("call_id") is None else _RESULTS
    result: ToolMessage = table.read(item)
    return (
        attrs.evolve(result, is_error=True) if _says_it_failed(item.data.get("output")) else result
    )


def _result(kind: str, id_key: str = "call_id") -> Shape:
    key = RESULT_TYPES[kind][1]
    output = Content(
        CONTENT,
        hints_lists=None,
        is_blocks=lambda items: kind in FUNCTION_RESULTS and all(map(_is_block, items)),
        otherwise=lambda item: _odd_output(item, key),
    )
    keys = {"type": kind, "id": Extra(kind=str), "status": Extra("completed"), "name": Key("name")}
    return Shape(
        ToolMessage,
        {**keys, id_key: Key("tool_call_id"), key: output},
        hints={
            "type": kind,
            "under_id": id_key == "id",
            "named": lambda data, _: bool(data.get("name")),
        },
        read=_read_status,
        only="reading",
    )


def _odd_output(item: Fields, key: str) -> list[Part]:
    """Output that is empty or missing, a screenshot, or data that wasn't made text."""
    output = item.take(key, object)
    item.absent(**{key: ""})
    if output in (None, "", []):
        return []
    if item.data["type"] == "computer_call_output" and _is_block(output):
        return [CONTENT.read(Fields(output, item, key))]
    item.hint(parsed=True)
    return [Text(to_text(output))]


def _read_status(result: ToolMessage, item: Fields) -> ToolMessage:
    status = item.data.get("status")
    if status == "failed":
        item.spelling("status")
    if status != "failed" and "" not in (result.name, result.tool_call_id):
        return result
    name, id = result.name or None, result.tool_call_id or None
    return attrs.evolve(result, name=name, tool_call_id=id, is_error=status == "failed")


def _says_it_failed(output: Any) -> bool:
    """The Agents SDK marks a tool's exception only by this sentence."""
    return type(output) is str and output.startswith("An error occurred while running the tool.")


def _refuse(item: Fields, issuer: str) -> None:
    item.fail(f"expected the type of a call's output, found {item.need('type', str)!r}", "type")


def _is_block(value: Any) -> bool:
    return type(value) is dict and type(value.get("type")) is str


_RESULTS = Table(*map(_result, RESULT_TYPES), otherwise=_refuse)
_UNDER_ID = Table(_result("local_shell_call_output", "id"))


def write_result(message: ToolMessage, context: WriteContext) -> Item:
    """The item for a result, with its extras restored."""
    return answer(message, None, context) or function_output(message, context)


def answer(message: ToolMessage, call_type: str | None, context: WriteContext) -> Item | None:
    """A result in the type that its call wants, or None if it doesn't fit that type."""
    hints = context.hints(message)
    own = hints.get("type")
    kind = own or _ANSWERS.get(call_type or "", "function_call_output")
    if kind in FUNCTION_RESULTS:
        output = write_blocks(message.parts, context)
        if hints.get("parsed") and context.checking and type(output) is str:
            output = from_text(output, output)
    elif (output := _builtin_output(message, kind, context)) is None:
        return None
    item = {"type": kind, RESULT_TYPES[kind][1]: output}
    if message.tool_call_id:
        under_id = hints.get("under_id") if own else kind == "local_shell_call_output"
        item["id" if under_id else "call_id"] = message.tool_call_id
    if hints.get("named") and message.name:
        item["name"] = message.name
        context.take(message, "name")
    context.restore(message, item)
    if item.get("status") == "failed" or (kind == "apply_patch_call_output" and not own):
        item["status"] = "completed"
        has_mark = True
    else:
        has_mark = kind == "apply_patch_call_output"
    if has_mark and message.is_error:
        item["status"] = "failed"
    if message.is_error and (has_mark or _says_it_failed(output)):
        context.take(message, "is_error")
    return item


def function_output(message: ToolMessage, context: WriteContext) -> Item:
    context.take(message)
    output = write_blocks(message.parts, context)
    return {"type": "function_call_output", "call_id": message.tool_call_id, "output": output}


def _builtin_output(message: ToolMessage, kind: str, context: WriteContext) -> Any:
    hints = context.hints(message)
    parts = message.parts
    if kind == "computer_call_output" and len(parts) == 1 and not isinstance(parts[0], Text):
        only = parts[0]
        if context.format in only.extras or not isinstance(only, Media):
            return write_content(only, context)
        if only.kind == "image" and (block := write_content(only, context)):
            del block["detail"]
            return block | {"type": "computer_screenshot"}
    if not all(isinstance(part, Text) for part in parts):
        return None
    text = message.text
    parsed = from_text(text)
    if hints.get("parsed") and parsed is not None:
        output = parsed
    elif hints.get("type") and not hints.get("parsed"):
        output = text
    elif kind == "shell_call_output":
        outcome = {"type": "exit", "exit_code": int(message.is_error)}
        output = [{"stdout": text, "stderr": "", "outcome": outcome}]
        context.take(message, "is_error")
        context.note("change", "result-wrapped", "the text is a command's `stdout`", at=message)
    elif kind in ("apply_patch_call_output", "local_shell_call_output"):
        output = text
    else:
        return None
    context.text(message)
    return output
