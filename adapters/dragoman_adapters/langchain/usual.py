"""Short ways for what nearly every history is made of: plain text, calls and results.

Each function gives just what the general reader would, or None to leave it to that.
"""

from typing import Any

from dragoman import HumanMessage, Message, Part, Text, ToolCall, ToolMessage
from dragoman.toolkit import Fields

from .forms import Entry

_HUMAN_KEYS = frozenset({"content", "additional_kwargs", "response_metadata", "type", "name", "id"})
_TOOL_KEYS = _HUMAN_KEYS | {"tool_call_id", "status"}


def read_usual(entry: Entry) -> Message | None:
    """A user's turn or a result, live or dumped, that has only its text and its labels."""
    data, format = entry.body.data, entry.body.context.format
    text, name, id = data.get("content"), data.get("name"), data.get("id")
    if entry.wrapped or not (type(text) is str and text and _is_label(name) and _is_label(id)):
        return None
    if data.get("additional_kwargs") != {} or data.get("response_metadata") != {}:
        return None
    kept: dict[str, Any] = {"fields": {"additional_kwargs": {}, "response_metadata": {}}}
    if entry.type == "human" and data.keys() <= _HUMAN_KEYS:
        return HumanMessage(text, name=name, id=id, extras={format: kept})
    if entry.type == "tool" and data.keys() <= _TOOL_KEYS and data.get("status") == "success":
        kept["blank"] = {"status": "success"}
        if _is_label(link := data.get("tool_call_id")):
            return ToolMessage(text, name=name, id=id, tool_call_id=link, extras={format: kept})
    return None


def _is_label(value: Any) -> bool:
    return value is None or (type(value) is str and value != "")


def read_usual_parts(body: Fields) -> list[Part] | None:
    """The parts of a model's turn that has a string, and sound calls that nothing repeats."""
    data = body.data
    text, kwargs = data.get("content"), data.get("additional_kwargs", {})
    if type(text) is not str or type(kwargs) is not dict or any(kwargs.values()):
        return None
    listed = data.get("tool_calls", [])
    if type(listed) is not list or data.get("invalid_tool_calls", []) != []:
        return None
    if "tool_call_chunks" in data:
        return None
    parts: list[Part] = [Text(text)] if text else []
    for item in listed:
        if (call := _read_call(item, body.context.format)) is None:
            return None
        parts.append(call)
    body.spelling("invalid_tool_calls")
    body.take("tool_calls", list)
    body.take("content", str)
    if kwargs:
        body.child("additional_kwargs")
    else:
        body.spelling("additional_kwargs")
    return parts


def _read_call(call: Any, format: str) -> ToolCall | None:
    if type(call) is not dict or len(call) != 4 or call.get("type") != "tool_call":
        return None
    id, name, arguments = call.get("id"), call.get("name"), call.get("args")
    if not (type(id) is str and type(name) is str and type(arguments) is dict and id and name):
        return None
    kept = {
        "inner": {"tool_calls": {"blank": {"type": "tool_call"}}},
        "hints": {"copies": {"tool_calls": {"id": "id", "name": "name", "args": "object"}}},
    }
    return ToolCall(name, id=id, arguments=arguments, extras={format: kept})
