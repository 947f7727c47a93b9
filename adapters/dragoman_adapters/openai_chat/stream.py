"""Joins a recorded stream's chunks into the response that they spell."""

from typing import Any

from dragoman import Conversation, ReadContext
from dragoman.toolkit import Fields

from .._pieces import append, finished
from .response import read_response

# The strings that arrive in pieces. Any other is repeated whole, and the last one counts.
_PIECES = frozenset(
    """content refusal reasoning reasoning_content arguments input text thinking summary signature
    transcript data""".split()
)
# What describes one chunk alone, and means nothing once they are joined.
_PER_CHUNK = ("obfuscation", "object", "token_id", "index")
_BLOCKS = "content blocks"


def read_stream(chunks: list[Fields], context: ReadContext) -> Conversation:
    response: dict[str, Any] = {}
    choices: dict[int, dict[str, Any]] = {}
    for chunk in chunks:
        for choice in chunk.each("choices"):
            joined = choices.setdefault(choice.take("index", int) or 0, {"message": {}})
            _add_delta(joined["message"], Fields(choice.take("delta", dict) or {}, choice, "delta"))
            choice.ignore("text", "message")  # Some vendors repeat the delta there.
            _add(joined, choice.rest())
        chunk.ignore(*_PER_CHUNK)
        response |= {key: value for key, value in chunk.rest().items() if value}
    for joined in choices.values():
        _close(joined["message"])
    response["choices"] = [choices[index] for index in sorted(choices)] or [{"message": {}}]
    response = finished(response)
    conversation = read_response(Fields(response, context))
    if not response["choices"][0].get("finish_reason") and not response.get("error"):
        message = "the stream ends without a finish reason"
        context.note("problem", "stream-cut-off", message, at=conversation.messages[0])
    return conversation


def _close(message: dict[str, Any]) -> None:
    if _BLOCKS in message:
        message["content"] = message.pop(_BLOCKS)
    for call in message.get("tool_calls", ()):
        del call["index"]
        if "custom" not in call and type(call.setdefault("function", {})) is dict:
            call["function"].setdefault("name", "")  # The stream was cut before it.


def _add_delta(message: dict[str, Any], delta: Fields) -> None:
    for call in delta.each("tool_calls"):
        _add_call(message.setdefault("tool_calls", []), call)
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


def _add_call(calls: list[dict[str, Any]], call: Fields) -> None:
    """By index. Some vendors give none, or the same to all: then a new id starts a new call."""
    index, id = call.take("index", int), call.take("id", str)
    for joined in reversed(calls):
        if joined["index"] == index and (not id or joined.get("id") in (id, None)):
            break
    else:
        calls.append(joined := {"index": index})
    rest = call.rest()
    function, so_far = rest.get("function"), joined.get("function")
    if type(function) is dict and type(so_far) is dict:
        piece, name = function.get("name"), so_far.get("name")
        if type(piece) is str and type(name) is str and piece != name:
            rest["function"] = {**function, "name": name + piece}
    _add(joined, {**rest, "id": id})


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
        elif type(value) is dict:
            if type(old) is not dict:
                old = joined[key] = {}
            _add(old, value)
        elif type(value) is list and type(old) is list:
            old += value
        elif value is not None and value != "":
            joined[key] = list(value) if type(value) is list else value
