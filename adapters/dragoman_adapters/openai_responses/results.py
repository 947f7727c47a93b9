"""The items in which the application answers a call, both ways."""

from typing import Any

from dragoman import Media, Part, Text, ToolMessage, WriteContext
from dragoman.toolkit import Fields, from_text, to_text

from .builtin import BUILTIN_RESULTS, Item, is_local
from .content import read_content, write_blocks, write_content

# For each type of result: the type of its call, and the key of the answer.
RESULT_TYPES = {
    "function_call_output": ("function_call", "output"),
    "custom_tool_call_output": ("custom_tool_call", "output"),
    **BUILTIN_RESULTS,
}
_ANSWERS = {call_type: kind for kind, (call_type, _) in RESULT_TYPES.items()}
_TAKE_BLOCKS = ("function_call_output", "custom_tool_call_output")


def is_result(data: Item) -> bool:
    """Whether this item is the application's answer to a call."""
    kind = data.get("type")
    if type(kind) is not str or kind not in RESULT_TYPES:
        return False
    return kind in _TAKE_BLOCKS or is_local(data, RESULT_TYPES[kind][0])


def read_result(item: Fields) -> ToolMessage:
    """The message for an item that `is_result`."""
    kind = item.need("type", str)
    if kind not in RESULT_TYPES:
        item.fail(f"expected the type of a call's output, found {kind!r}", "type")
    key = RESULT_TYPES[kind][1]
    # This one type has its call's id under `id`, though the Agents SDK says `call_id` there too.
    under_id = kind == "local_shell_call_output" and item.data.get("call_id") is None
    id, name = item.take("id" if under_id else "call_id", str), item.take("name", str)
    status = item.data.get("status")
    if status in ("completed", "failed"):
        item.spelling("status")
    hints: dict[str, Any] = {"type": kind, "under_id": under_id, "named": bool(name)}
    parts = _read_output(item, key, hints)
    item.absent(**{key: ""})
    item.refuse_strays()
    return ToolMessage(
        parts,
        name=name or None,
        tool_call_id=id or None,
        is_error=status == "failed",
        extras=item.extras(**hints),
    )


def _read_output(item: Fields, key: str, hints: dict[str, Any]) -> list[Part]:
    output = item.take(key, object)
    if type(output) is str:
        return [Text(output)] if output else []
    if output is None or output == []:
        return []
    if hints["type"] == "computer_call_output" and _is_block(output):
        return [read_content(Fields(output, item, key))]
    if hints["type"] in _TAKE_BLOCKS and type(output) is list and all(map(_is_block, output)):
        return [read_content(Fields(block, item, key, i)) for i, block in enumerate(output)]
    hints["parsed"] = True
    return [Text(to_text(output))]


def _is_block(value: Any) -> bool:
    return type(value) is dict and type(value.get("type")) is str


def write_result(message: ToolMessage, context: WriteContext) -> Item:
    """The item for a result, with its extras restored."""
    return answer(message, None, context) or function_output(message, context)


def answer(message: ToolMessage, call_type: str | None, context: WriteContext) -> Item | None:
    """A result in the type that its call wants, or None if it doesn't fit that type."""
    hints = context.hints(message)
    own = hints.get("type")
    kind = own or _ANSWERS.get(call_type or "", "function_call_output")
    if kind in _TAKE_BLOCKS:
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
