"""Joins a recorded stream's chunks into the response that they spell."""

from typing import Any

from dragoman import Conversation, Message, ReadContext
from dragoman.toolkit import Fields, append, extras_for, finished, parsed

from .response import read_answer

# The strings that arrive in pieces. Any other is repeated whole, and the last one counts.
_PIECES = frozenset(
    """content refusal reasoning reasoning_content arguments input text thinking summary signature
    transcript data""".split()
)
# What describes one chunk alone, and means nothing once they are joined.
_PER_CHUNK = ("obfuscation", "object", "token_id", "index")
_BLOCKS, _OPEN = "content blocks", "open calls"  # Keys of our own, until a message is closed.


def read_stream(data: Any, context: ReadContext) -> Conversation:
    """A recording may hold several responses' streams, one after another. Each is a turn."""
    streams: list[list[Fields]] = [[]]
    id, has_ended = None, False
    for chunk in context.each(data):
        if chunk.data.get("role") is not None:
            chunk.fail("a message stands among a stream's chunks; convert each on their own")
        choices = chunk.data.get("choices")
        choices = [c for c in choices if type(c) is dict] if type(choices) is list else []
        deltas = [delta for choice in choices if type(delta := choice.get("delta")) is dict]
        opens = any(delta.get("role") for delta in deltas)
        is_other = bool(id and chunk.data.get("id")) and chunk.data["id"] != id
        if (
            choices
            and is_other
            and (has_ended or (opens and len(streams[-1]) > 1 and _is_steady(streams[-1])))
        ):
            streams.append([])
            has_ended = False
        streams[-1].append(chunk)
        id = chunk.data.get("id") or id
        has_ended = has_ended or any(choice.get("finish_reason") for choice in choices)
    turns = [_read_turn(stream, context) for stream in streams]
    return Conversation(turns, extras=extras_for(context.format, hints={"derived": True}))


def _is_steady(chunks: list[Fields]) -> bool:
    """Some vendors give each chunk an id of its own, and then a new id says nothing."""
    return chunks[-1].data.get("id") == chunks[-2].data.get("id")


def _read_turn(chunks: list[Fields], context: ReadContext) -> Message:
    response: dict[str, Any] = {}
    choices: dict[int, dict[str, Any]] = {}
    for chunk in chunks:
        for choice in chunk.each("choices"):
            joined = choices.setdefault(choice.take("index", int) or 0, {"message": {}})
            key = "message" if choice.data.get("delta") is None else "delta"
            _add_delta(joined["message"], Fields(choice.take(key, dict) or {}, choice, key))
            choice.ignore("text", "message")  # Some vendors repeat the delta there.
            _add(joined, choice.rest())
        chunk.ignore(*_PER_CHUNK)
        response |= {key: value for key, value in chunk.rest().items() if value}
    for joined in choices.values():
        _close(joined["message"])
    response["choices"] = [choices[index] for index in sorted(choices)] or [{"message": {}}]
    response = finished(response)
    conversation = read_answer(Fields(response, context))
    if not response["choices"][0].get("finish_reason") and not response.get("error"):
        message = "the stream ends without a finish reason"
        context.note("problem", "stream-cut-off", message, at=conversation.messages[0])
    return conversation.messages[0]


def _close(message: dict[str, Any]) -> None:
    message.pop(_OPEN, None)
    if _BLOCKS in message:
        message["content"] = message.pop(_BLOCKS)
    for call in message.get("tool_calls", ()):
        if "custom" not in call and type(call.setdefault("function", {})) is dict:
            call["function"].setdefault("name", "")  # The stream was cut before it.


def _add_delta(message: dict[str, Any], delta: Fields) -> None:
    for call in delta.each("tool_calls"):
        _add_call(message, call)
    for key in ("reasoning_details", "executed_tools"):
        for item in delta.each(key):
            _add_item(message.setdefault(key, []), item.data, whole=key == "executed_tools")
    content = delta.take("content", object)
    if type(content) is list or (content and _BLOCKS in message):
        _add_blocks(message, content, delta)
    elif content:
        if type(content) is not str:
            delta.fail("expected a string or a list of blocks", "content")
        _add(message, {"content": content})
    delta.ignore(*_PER_CHUNK)
    _add(message, delta.rest())


def _add_call(message: dict[str, Any], call: Fields) -> None:
    """By index. Some vendors give none, or the same to all: then a new id starts a new call."""
    calls, open_calls = message.setdefault("tool_calls", []), message.setdefault(_OPEN, {})
    index, id = call.take("index", int), call.take("id", str)
    rest = call.rest()
    function: Any = rest.get("function") if type(rest.get("function")) is dict else {}
    name = function.get("name")
    joined = open_calls.get((index, id)) if id else None
    if joined is None:
        joined = open_calls.get(index) if index is not None or not calls else calls[-1]
        if joined is None or (joined.get("id") if id else name and _is_complete(joined)):
            calls.append(joined := {})
    open_calls[index] = open_calls[index, id] = joined
    if type(so_far := joined.get("function")) is dict and type(name) is str:
        earlier = so_far.get("name")
        if type(earlier) is str and name != earlier:
            rest["function"] = {**function, "name": earlier + name}
    _add(joined, {**rest, "id": id})


def _is_complete(call: dict[str, Any]) -> bool:
    function = call.get("function")
    arguments = finished(function.get("arguments")) if type(function) is dict else None
    return type(parsed(arguments)) is dict


def _add_item(items: list[dict[str, Any]], item: dict[str, Any], whole: bool) -> None:
    keys = ("type", "index")
    if not items or any(items[-1].get(key) != item.get(key) for key in keys) or "data" in item:
        items.append({})
    if whole:
        items[-1].update(item)
    else:
        _add(items[-1], item)


def _add_blocks(message: dict[str, Any], content: Any, delta: Fields) -> None:
    """Mistral streams its thinking as blocks, and the answer after it as strings."""
    blocks = message.setdefault(_BLOCKS, [])
    if earlier := message.pop("content", None):
        blocks.append({"type": "text", "text": earlier})
    items = content if type(content) is list else [{"type": "text", "text": content}]
    for index, item in enumerate(items):
        block = Fields(item, delta, "content", index).data
        kind = block.get("type")
        if not blocks or blocks[-1].get("type") != kind or kind not in ("text", "thinking"):
            blocks.append({})
        _add(blocks[-1], block)


def _add(joined: dict[str, Any], piece: dict[str, Any]) -> None:
    for key, value in piece.items():
        old = joined.get(key)
        if type(value) is str and key in _PIECES:
            append(joined, key, value)
        elif type(value) is dict and key != "arguments":
            if type(old) is not dict:
                old = joined[key] = {}
            _add(old, value)
        elif type(value) is list and type(old) is list:
            old += value
        elif value is not None and value != "":
            joined[key] = list(value) if type(value) is list else value
