"""`ChatMessage`s, both ways: what a model is given and what it returns."""

import re
from typing import Any

import attrs

from dragoman import (
    AIMessage,
    Conversation,
    HumanMessage,
    Media,
    Message,
    Part,
    ReadContext,
    Refusal,
    SystemMessage,
    Text,
    ToolMessage,
    WriteContext,
)
from dragoman.toolkit import Fields, one_of, write_text

from .blocks import read_call, read_content, read_usage, write_call, write_image, write_usage

ROLES = frozenset({"system", "user", "assistant", "tool-call", "tool-response"})

_TASK = "New task:\n"
_CALLS = "Calling tools:\n"
_OBSERVATION = "Observation:\n"
_ERROR = re.compile(r"(?:Call id: ([^\n]+)\n)?Error:\n")
_WRITERS: dict[type, Any] = {Text: write_text, Refusal: write_text, Media: write_image}


def read_messages(data: Any, context: ReadContext) -> Conversation:
    items = context.each(data)
    return Conversation([_read_message(item) for item in items])


def _read_message(message: Fields) -> Message:
    role = one_of(message, "role", ROLES)
    parts = read_content(message, "content")
    content = message.data.get("content")
    hints: dict[str, Any] = {"own": True, "string": type(content) is str, "null": content is None}
    message.absent(content=None)
    aside = {}
    if message.data.get("raw") in (None, "None"):  # Its dumps spell None so.
        message.spelling("raw")
    else:
        aside["raw"] = message.take("raw", object)
    if role in ("assistant", "tool-call"):
        return _read_turn(message, role, parts, hints, aside)
    message.refuse_strays()
    if role == "system":
        return SystemMessage(parts, extras=message.extras(aside, **hints))
    if role == "user":
        hints["task"] = _strip(parts, _TASK)
        return HumanMessage(parts, extras=message.extras(aside, **hints))
    first = parts[0].text if parts and isinstance(parts[0], Text) else ""
    error = _ERROR.match(first)
    hints["bare"] = not _strip(parts, error[0] if error else _OBSERVATION)
    id, extras = error[1] if error else None, message.extras(aside, **hints)
    return ToolMessage(parts, tool_call_id=id, is_error=bool(error), extras=extras)


def _strip(parts: list[Part], lead: str) -> bool:
    if not (parts and isinstance(first := parts[0], Text) and first.text.startswith(lead)):
        return False
    text = first.text.removeprefix(lead)
    is_empty = not (text or first.extras or parts[1:])
    parts[:1] = [] if is_empty else [attrs.evolve(first, text=text)]
    return True


def _read_turn(
    message: Fields, role: str, parts: list[Part], hints: dict[str, Any], aside: dict[str, Any]
) -> AIMessage:
    items = message.each("tool_calls")
    calls = [read_call(item) for item in items]
    if calls and parts[-1:] == [Text(_prose([item.data for item in items]))]:
        del parts[-1]
        hints["prose"] = True
    usage = read_usage(message)
    message.refuse_strays()
    turn = AIMessage(
        [*parts, *calls], usage=usage, extras=message.extras(aside, **hints, role=role)
    )
    if role == "tool-call" and not calls:
        problem = "the message form holds calls only as prose; convert the agent's steps instead"
        message.context.note("problem", "calls-missing", problem, at=turn)
    return turn


def _prose(calls: list[dict[str, Any]]) -> str:
    """smolagents' models send on only a message's content, so it tells of calls in these words."""
    told = [
        {
            "id": call.get("id"),
            "type": "function",
            "function": {key: call["function"].get(key) for key in ("name", "arguments")},
        }
        for call in calls
    ]
    return f"{_CALLS}{told}"


def write_message(message: Message, context: WriteContext) -> dict[str, Any]:
    hints = context.hints(message)
    blocks = context.blocks(message, _WRITERS)
    out: dict[str, Any] = {"role": message.role, "content": blocks}
    if isinstance(message, AIMessage):
        calls = [write_call(call, context) for call in message.tool_calls]
        out["role"] = hints.get("role") or ("tool-call" if calls else "assistant")
        if calls and (hints.get("prose") or not (hints.get("own") and context.native)):
            blocks.append({"type": "text", "text": _prose(calls)})
        if calls:
            out["tool_calls"] = list(map(context.restore, message.tool_calls, calls))
        if message.usage:
            out["token_usage"] = write_usage(message.usage, context)
    elif isinstance(message, ToolMessage):
        out["role"] = "tool-response"
        if message.is_error:
            context.take(message, "tool_call_id")
            link = f"Call id: {message.tool_call_id}\n" if message.tool_call_id else ""
            _lead(blocks, f"{link}Error:\n")
        elif not hints.get("bare"):
            _lead(blocks, _OBSERVATION)
    elif isinstance(message, SystemMessage):
        out["role"] = "system"
    elif hints.get("task"):
        _lead(blocks, _TASK)
    if hints.get("null") and not blocks:
        out["content"] = None
    elif hints.get("string") and len(blocks) < 2 and all(b.get("type") == "text" for b in blocks):
        out["content"] = blocks[0]["text"] if blocks else ""
    return out if hints.get("step") else context.restore(message, out)


def _lead(blocks: list[Any], lead: str) -> None:
    if blocks and blocks[0].get("type") == "text":
        blocks[0]["text"] = lead + blocks[0]["text"]
    else:
        blocks.insert(0, {"type": "text", "text": lead})
