"""Deltas of the API's own tools. Their arguments are no JSON text, so they grow in the item."""

from typing import Any

from dragoman.toolkit import Fields

from ..common.growing_text import Pieces
from .kinds import Item

# For each kind of event, its item's type.
GROWING = {
    "response.mcp_call_arguments": "mcp_call",
    "response.code_interpreter_call_code": "code_interpreter_call",
    "response.apply_patch_call_operation_diff": "apply_patch_call",
    "response.shell_call_command": "shell_call",
    "response.shell_call_output_content": "shell_call_output",
}


def grow(item: Item, event: Fields) -> Item:
    """A copy of the item with the event's piece. The strings that grow are `Pieces`."""
    stem, _, stage = event.data["type"].rpartition(".")
    kind, item = GROWING[stem], dict(item)
    index = event.take("command_index", int) or 0
    if kind == "shell_call_output" and stage == "done":
        item["output"] = [*_list(item, "output")[:index], *(event.take("output", list) or ())]
    elif kind == "shell_call_output":
        outputs = _list(item, "output")
        streams = _object(outputs, _place(outputs, index))
        for key in ("stdout", "stderr"):
            streams[key] = _appended(streams.get(key), event.child("delta").take(key, str) or "")
    elif kind == "shell_call":
        commands = _list(_object(item, "action"), "commands")
        index = _place(commands, index)
        commands[index] = _grown(commands[index], "command", stage, event)
    else:
        key = stem.rpartition("_")[2]
        owner = _object(item, "operation") if key == "diff" else item
        owner[key] = _grown(owner.get(key), key, stage, event)
    return item


def _grown(text: Any, key: str, stage: str, event: Fields) -> Any:
    if stage != "delta":
        return event.take(key, str) or text or ""
    return _appended(text, event.take("delta", str) or "")


def _appended(text: Any, piece: str) -> Pieces:
    """The text so far may have come whole, or not at all."""
    pieces = text if type(text) is Pieces else Pieces([text] if type(text) is str else [])
    pieces.append(piece)
    return pieces


def _place(items: list[Any], index: int) -> int:
    if not 0 <= index < len(items):
        items.append(None)
        return len(items) - 1
    return index


def _object(owner: Any, key: Any) -> Item:
    old = owner[key] if type(owner) is list else owner.get(key)
    owner[key] = copy = dict(old) if type(old) is dict else {}
    return copy


def _list(owner: Item, key: str) -> list[Any]:
    owner[key] = copy = list(owner[key]) if type(owner.get(key)) is list else []
    return copy
