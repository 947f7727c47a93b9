"""The text of open models' markup: `<think>`, `<tool_call>` and `<tool_response>` blocks.

A block's `spaces` are the four runs of white space before, inside and after its tags.
"""

import contextlib
import json
import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from .._contract.write_context import WriteContext
from .._model.json_text import from_text, is_strict, same
from .._model.parts import ToolCall
from ._layout import dump_json, json_layout, key_order, order_keys
from ._tagged_arguments import write_tagged_call
from ._values import tool_call

THINK_SPACES = ("", "\n", "\n", "\n\n")
_THINK = re.compile(r"(\s*)<think>").match
_RESPONSE_END = re.compile(r"</tool_response>(\s*)(?:<tool_response>|\Z)")
_CALL_END = re.compile(r"(\s*)</tool_call>(\s*)").match
# Code, quoted lines and quotation marks come first, so that the tags in them are passed over.
_CALL_OR_QUOTE = re.compile(
    r"(`{3,}|~{3,}).*?(?:\1|\Z)|`[^`\n]*`|^ ?>[^\n]*|[\"'“]<tool_call>|<tool_call>(?P<space>\s*)",
    re.DOTALL | re.MULTILINE,
).search
_UNREAD_CALL = re.compile(r"[{\[]|<function|[\w.-]+(\(|\s*<arg_key>)").match
_TAGGED_CALL = re.compile(r"<function=|\w[\w.-]*(\s*<arg_key>|\n</tool_call>)").match
_ARGUMENT_KEYS = ("arguments", "parameters", "args", "input")
_LABELS = frozenset({"name", "id", "call_id", "tool_call_id", "type", "index"})


class Tagged(NamedTuple):
    """What stands between a pair of tags, and the block's place in the text with its `spaces`."""

    body: str
    spaces: list[str]
    start: int
    end: int


def split_padding(text: str) -> tuple[str, str, str]:
    """The white space before, the text itself, and the white space after."""
    start = len(text) - len(text.lstrip())
    end = max(start, len(text.rstrip()))
    return text[:start], text[start:end], text[end:]


def write_tagged(tag: str, body: str, spaces: Sequence[str] = THINK_SPACES) -> str:
    """A block as text. With only two `spaces` it is left open."""
    closing = f"{spaces[2]}</{tag}>{spaces[3]}" if len(spaces) > 2 else ""
    return f"{spaces[0]}<{tag}>{spaces[1]}{body}{closing}"


def leading_think(text: str, is_cut: bool = False) -> Tagged | None:
    """The block that a turn opens with. One left open counts if it starts a line or `is_cut`."""
    if not (opening := _THINK(text)):
        return None
    inside, closing, rest = text[opening.end() :].partition("</think>")
    before, thought, after = split_padding(inside)
    if closing:
        gap = split_padding(rest)[0]
        end = len(text) - len(rest) + len(gap)
        return Tagged(thought, [opening[1], before, after, gap], 0, end)
    if thought and (is_cut or "\n" in before):
        return Tagged(thought + after, [opening[1], before], 0, len(text))
    return None


def call_blocks(text: str) -> list[Tagged] | None:
    """The blocks that aren't quoted, or None if one of them holds a call that can't be read."""
    blocks: list[Tagged] = []
    position = done = 0
    while found := _CALL_OR_QUOTE(text, position):
        position = found.end()
        if found["space"] is None:
            continue
        end = max(_json_end(text, position), _tags_end(text, position))
        if end > position and (closing := _CALL_END(text, end)):
            start = done + len(text[done : found.start()].rstrip())
            spaces = [text[start : found.start()], found["space"], closing[1], closing[2]]
            blocks.append(Tagged(text[position:end], spaces, start, closing.end()))
            position = done = closing.end()
        elif _UNREAD_CALL(text, position) or "\n" in found["space"]:
            return None
    return blocks


def _json_end(text: str, start: int) -> int:
    """Where the object or list at `start` ends, or `start` if there is none."""
    if text.startswith(("{", "["), start):
        with contextlib.suppress(ValueError, RecursionError):
            return json.JSONDecoder().raw_decode(text, start)[1]
    return start


def _tags_end(text: str, start: int) -> int:
    """Where the call with tagged arguments at `start` ends, or `start` if there is none."""
    if not _TAGGED_CALL(text, start) or (end := text.find("</tool_call>", start)) < 0:
        return start
    return start + len(text[start:end].rstrip())


def response_blocks(text: str) -> list[Tagged]:
    """The blocks of a text that has nothing else."""
    lead, blocks = split_padding(text)[0], list[Tagged]()
    if not text.startswith("<tool_response>", len(lead)):
        return []
    position = len(lead) + len("<tool_response>")
    for closing in _RESPONSE_END.finditer(text, position):
        before, body, after = split_padding(text[position : closing.start()])
        blocks.append(Tagged(body, [lead, before, after, closing[1]], position, closing.end()))
        lead, position = "", closing.end()
    return blocks if text.rstrip().endswith("</tool_response>") else []


def arguments_key(call: Any) -> str | None:
    """The key of the arguments in an object that spells a call, and None for any other value."""
    if type(call) is not dict or type(call.get("name")) is not str:
        return None
    given = [key for key in _ARGUMENT_KEYS if call.get(key) is not None]
    if not given and any(call[key] is not None for key in call.keys() - _LABELS):
        return None  # Any of those keys may hold them.
    return max(given, key=lambda key: bool(call[key]), default="arguments")


def read_call_text(text: str) -> tuple[ToolCall, dict[str, Any]] | None:
    """The call that JSON text spells, and a hint with which `write_call_text` spells it alike."""
    data = from_text(text)
    if not (key := arguments_key(data)) or not is_strict(data):
        return None
    id = data["id"] if type(data.get("id")) is str else None
    call = tool_call(data["name"], id or None, data.get(key))
    hints: dict[str, Any] = {
        "key": key != "arguments" and key,
        "order": key_order(data, ("name", key)),
        "layout": json_layout(text, data),
        "as_text": type(data.get(key)) is str,
    }
    spelling = {name: hint for name, hint in hints.items() if hint}
    if dump_json(_call_data(call, spelling), spelling.get("layout")) != text:
        spelling["text"] = text
    return call, spelling


def write_call_text(call: ToolCall, spelling: Mapping[str, Any], context: WriteContext) -> str:
    """Take a call, and give it as JSON text. Text in a layout of its own stays until an edit."""
    context.take(call, "id")
    if "style" in spelling:
        return write_tagged_call(call, spelling)
    if "text" in spelling and (read := read_call_text(spelling["text"])):
        before = read[0]
        if before.name == call.name and same(_arguments(before), _arguments(call)):
            return str(spelling["text"])
    return dump_json(_call_data(call, spelling), spelling.get("layout"))


def _arguments(call: ToolCall) -> Any:
    return call.raw_arguments if call.arguments is None else call.arguments


def _call_data(call: ToolCall, spelling: Mapping[str, Any]) -> dict[str, Any]:
    arguments, order = _arguments(call), spelling.get("order", ())
    if spelling.get("as_text"):
        arguments = call.raw_arguments or dump_json(arguments)
    data = {"name": call.name, spelling.get("key", "arguments"): arguments}
    return order_keys(data | {"id": call.id} if "id" in order and call.id else data, order)
