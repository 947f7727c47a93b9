"""What LLaMA-Factory packs into a turn's one string: reasoning, calls and several results."""

import re
from typing import Any

from dragoman import AIMessage, Part, Reasoning, Tool, ToolCall, WriteContext
from dragoman.toolkit import (
    Fields,
    from_text,
    in_order,
    label,
    laid_out,
    layout_of,
    order_of,
    parsed,
    take_thoughts,
    to_text,
    write_definition,
)

BETWEEN_RESULTS = "\n</tool_response>\n<tool_response>\n"
CALL_IN_TEXT = re.compile(r"^[ \t]*<(tool_call|functioncall)>\s*[{\[]", re.MULTILINE)
_THINK = ["<think>\n", "\n</think>\n\n"]
_CALL = ["<tool_call>", "</tool_call>"]
_OPENING = re.compile(r"\s*<think>")
_CALL_KEYS = ("name", "arguments")
_ARGUMENT_KEYS = ("arguments", "parameters", "args", "input")
_LABELS = frozenset({"name", "id", "call_id", "tool_call_id", "type", "index"})
_TOOL_KEYS = ("name", "description", "parameters")


def _padding(text: str) -> tuple[str, str, str]:
    """The white space before, the text itself, and the white space after."""
    start = len(text) - len(text.lstrip())
    end = max(start, len(text.rstrip()))
    return text[:start], text[start:end], text[end:]


def read_reasoning(value: str, hints: dict[str, Any]) -> tuple[list[Part], str]:
    """The reasoning that a turn opens with, and the rest of the turn."""
    if not (opening := _OPENING.match(value)):
        return [], value
    inside, closing, rest = value[opening.end() :].partition("</think>")
    before, thought, after = _padding(inside)
    if not closing:
        return [], value
    gap = _padding(rest)[0]
    tags = [opening[0] + before, after + closing + gap]
    hints["think"] = None if tags == _THINK and thought else tags
    return [Reasoning(thought)] if thought else [], rest[len(gap) :]


def read_calls(value: str, turn: Fields, key: str, hints: dict[str, Any]) -> tuple[str, list[Part]]:
    """The text of a `function_call` turn, and its calls: none if they can't be made out."""
    said, tags, body = "", ["", ""], value
    if (data := from_text(value)) is None and value.rstrip().endswith(_CALL[1]):
        said, opening, body = value.rstrip().removesuffix(_CALL[1]).partition(_CALL[0])
        data, tags = from_text(body), [opening, _CALL[1] + _padding(value)[2]]
    items = data if type(data) is list else [data]
    if not items or not all(map(_is_call, items)):
        return value, []
    before, body, after = _padding(body)
    tags = [tags[0] + before, after + tags[1]]
    hints["around"] = None if tags == (_CALL if said else ["", ""]) else tags
    hints["layout"] = layout_of(body, data)
    hints["list"] = type(data) is list and len(items) == 1
    return said, [_read_call(Fields(item, turn, key, i)) for i, item in enumerate(items)]


def _is_call(item: Any) -> bool:
    """Without a known key for the arguments, any other key may hold them."""
    if type(item) is not dict or type(item.get("name")) is not str:
        return False
    filled = {key for key, value in item.items() if value is not None}
    return filled <= _LABELS or not filled.isdisjoint(_ARGUMENT_KEYS)


def _read_call(call: Fields) -> Part:
    given = [key for key in _ARGUMENT_KEYS if call.data.get(key) is not None]
    key = max(given, key=lambda key: bool(call.data[key]), default="arguments")
    name, arguments = call.need("name", str), call.take(key, object)
    hints: dict[str, Any] = {"order": order_of(call.data, _CALL_KEYS)}
    hints["key"] = None if key == "arguments" else key
    id = label(call, "id") or None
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
    is_misread = not thoughts and "think" not in hints and read_reasoning(said, {})[1] != said
    if calls := [_write_call(call, context) for call in message.tool_calls]:
        body = laid_out(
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
    if is_misread:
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
    return in_order(out, hints.get("order", _CALL_KEYS))


def read_tools(record: Fields, hints: dict[str, Any]) -> list[Tool]:
    """The column `tools`: JSON text or a list. Anything else stays an ordinary column."""
    given = record.data.get("tools")
    items = parsed(given)
    if not items and given in ("", "[]", []):
        record.spelling("tools")
    if not items or type(items) is not list or not all(map(_is_function, items)):
        return []
    record.ignore("tools")
    hints["tools_layout"] = layout_of(given, items) if type(given) is str else None
    hints["tools_list"] = type(given) is list
    return [_read_tool(Fields(item, record, "tools", i)) for i, item in enumerate(items)]


def _is_function(item: Any) -> bool:
    function = item.get("function") or item if type(item) is dict else None
    return type(function) is dict and type(function.get("name")) is str


def _read_tool(tool: Fields) -> Tool:
    is_wrapped = bool(tool.data.get("function"))
    function = tool.child("function") if is_wrapped else tool
    tool.spelling("type")
    return Tool(
        function.need("name", str),
        description=function.take("description", str),
        parameters=function.take("parameters", dict),
        strict=function.take("strict", bool) if type(function.data.get("strict")) is bool else None,
        extras=tool.extras(
            order=order_of(function.data, _TOOL_KEYS),
            wrapper=list(tool.data) if is_wrapped else None,
        ),
    )


def write_tool(tool: Tool, context: WriteContext) -> dict[str, Any]:
    hints = context.hints(tool)
    function = write_definition(tool)
    order = hints.get("order", _TOOL_KEYS)
    if tool.strict is not None and "strict" in order:  # Elsewhere it would change the prompt.
        function["strict"] = tool.strict
        context.take(tool, "strict")
    if "wrapper" not in hints:
        return in_order(context.restore(tool, function), order)
    out = context.restore(tool, {"function": function})
    return in_order({**out, "function": in_order(out["function"], order)}, hints["wrapper"])
