"""A model's turn as one string. LLaMA-Factory's `function_call` has its calls as JSON."""

import re
from typing import Any

from dragoman import AIMessage, Part, Reasoning, ToolCall, WriteContext
from dragoman.toolkit import (
    Fields,
    arguments_key,
    dump_json,
    from_text,
    has_markup,
    json_layout,
    key_order,
    leading_think,
    order_keys,
    split_padding,
    take_if_string,
    take_thoughts,
    to_text,
)

CALL_IN_TEXT = re.compile(r"^[ \t]*<(tool_call|functioncall)>\s*[{\[]", re.MULTILINE)
_THINK = ["<think>\n", "\n</think>\n\n"]
_CALL = ["<tool_call>", "</tool_call>"]
_CALL_KEYS = ("name", "arguments")


def read_function_call(
    value: str, turn: Fields, key: str, hints: dict[str, Any]
) -> tuple[list[Part], str, list[Part]]:
    """The turn's reasoning, text and calls. If the calls can't be made out, it is all text."""
    think = leading_think(value)
    said, calls = _read_calls(value[think.end :] if think else value, turn, key, hints)
    if not (calls and think):
        return [], said if calls else value, calls
    lead, before, after, gap = think.spaces
    tags = [f"{lead}<think>{before}", f"{after}</think>{gap}"]
    hints["think"] = None if tags == _THINK and think.body else tags
    return [Reasoning(think.body)] if think.body else [], said, calls


def _read_calls(
    value: str, turn: Fields, key: str, hints: dict[str, Any]
) -> tuple[str, list[Part]]:
    said, tags, body = "", ["", ""], value
    if (data := from_text(value)) is None and value.rstrip().endswith(_CALL[1]):
        said, opening, body = value.rstrip().removesuffix(_CALL[1]).partition(_CALL[0])
        data, tags = from_text(body), [opening, _CALL[1] + split_padding(value)[2]]
    items = data if type(data) is list else [data]
    if not items or not all(map(arguments_key, items)):
        return value, []
    before, body, after = split_padding(body)
    tags = [tags[0] + before, after + tags[1]]
    hints["around"] = None if tags == (_CALL if said else ["", ""]) else tags
    hints["layout"] = json_layout(body, data)
    hints["list"] = type(data) is list and len(items) == 1
    return said, [_read_call(Fields(item, turn, key, i)) for i, item in enumerate(items)]


def _read_call(call: Fields) -> Part:
    key = arguments_key(call.data) or "arguments"
    name, arguments = call.need("name", str), call.take(key, object)
    hints: dict[str, Any] = {"order": key_order(call.data, _CALL_KEYS)}
    hints["key"] = None if key == "arguments" else key
    id = take_if_string(call, "id") or None
    hints["with_id"] = bool(id)
    if arguments is None or type(arguments) is dict:
        call.absent(**{key: {}})
        return ToolCall(name, id=id, arguments=arguments, extras=call.extras(**hints))
    extras = call.extras(**hints, arguments="text" if type(arguments) is str else "data")
    return ToolCall.from_json(name, to_text(arguments), id=id, extras=extras)


def write_reply(message: AIMessage, said: str, context: WriteContext) -> str:
    """A model's turn as one string, given its visible text."""
    hints, value = context.hints(message), said
    thoughts = take_thoughts(message, context)
    is_misread = not thoughts and "think" not in hints and bool(leading_think(said))
    if calls := [_write_call(call, context) for call in message.tool_calls]:
        body = dump_json(
            calls if len(calls) > 1 or hints.get("list") else calls[0], hints.get("layout")
        )
        tags = hints.get("around", ["", ""])
        if said and _CALL[0] not in tags[0]:
            tags = _CALL
        is_misread = is_misread or _CALL[0] in said
        value = f"{said}{tags[0]}{body}{tags[1]}"
    elif not context.checking and CALL_IN_TEXT.search(said):
        is_misread = True
    if thoughts or "think" in hints:
        opening, closing = hints.get("think", _THINK)
        reasoning = "\n\n".join(thoughts)
        is_misread = is_misread or "</think>" in reasoning
        value = opening + reasoning + closing + value
    if is_misread and not has_markup(message):
        text = "this turn's own words hold the tags that mark reasoning or calls"
        context.note("problem", "markup-in-text", text, value, at=message)
    return value


def _write_call(call: ToolCall, context: WriteContext) -> dict[str, Any]:
    hints = context.hints(call)
    form = hints.get("arguments")
    arguments: Any = context.arguments_text(call) if form else context.arguments(call)
    if form == "data":
        arguments = from_text(arguments, arguments)
    out = context.restore(call, {"name": call.name, hints.get("key", "arguments"): arguments})
    if hints.get("with_id") and call.id:
        out["id"] = call.id
        context.take(call, "id")
    return order_keys(out, hints.get("order", _CALL_KEYS))
