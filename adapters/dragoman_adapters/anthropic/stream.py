"""Joins a recorded stream's events into the responses that they spell."""

from collections.abc import Callable
from typing import Any

from dragoman import Message, ReadContext
from dragoman.toolkit import Fields

from ..common import refuse_messages
from ..common.block_turns import Block, joined_input
from .response import read_response

# The SDK's `messages.stream()` adds events of its own, which only repeat the deltas.
_SILENT = frozenset(
    {"ping", "text", "citation", "thinking", "signature", "input_json", "compaction"}
)
_CONTENT = ("content_block_start", "content_block_delta")
# For a delta that adds to a string: the string's key, and the type of its block.
_PIECES = {
    "text_delta": ("text", "text"),
    "thinking_delta": ("thinking", "thinking"),
    "signature_delta": ("signature", "thinking"),
    "input_json_delta": ("partial_json", None),
    "compaction_delta": ("content", "compaction"),
}


class _Response:
    """A response in the making. Strings are joined once, which keeps a long stream linear."""

    def __init__(self, first: Fields) -> None:
        self.first = first
        self.head: dict[str, Any] = {}
        self.blocks: dict[int, Block] = {}
        self.pieces: dict[int, dict[str, list[str]]] = {}
        self.citations: dict[int, list[Block]] = {}
        self.incomplete: set[int] = set()
        self.unknown: list[Any] = []
        self.error: Any = None
        self.ended = False

    def start(self, event: Fields) -> None:
        message = event.one("message")
        self.blocks = {i: dict(block.data) for i, block in enumerate(message.each("content"))}
        self.head = {"usage": message.take("usage", dict) or {}, **message.rest()}

    def start_block(self, event: Fields) -> None:
        index = event.need("index", int)
        if index in self.blocks:
            event.fail(f"block {index} starts twice", "index")
        block = self.blocks[index] = dict(event.need("content_block", dict))
        if block.get("type") == "fallback" and type(block.get("to")) is dict:
            self.head["model"] = block["to"].get("model")

    def add(self, event: Fields) -> None:
        index, delta = event.need("index", int), event.one("delta")
        kind = delta.need("type", str)
        key, block_type = _PIECES.get(kind, ("", "text" if kind == "citations_delta" else None))
        if index not in self.blocks and block_type:  # The recording began after the block did.
            self.blocks[index] = {"type": block_type}
            self.pieces[index] = {block_type: []} if block_type != "compaction" else {}
        block = self.blocks.get(index)
        if block is None or not (key or block_type):
            self.unknown.append(event.data)
        elif key:
            pieces = self.pieces.setdefault(index, {}).setdefault(key, [])
            pieces.append(delta.take(key, str) or "")
            if kind == "compaction_delta":
                block.update(_given(delta.rest()))
        else:
            self.citations.setdefault(index, []).append(delta.need("citation", dict))

    def stop_block(self, event: Fields) -> None:
        if event.data.get("incomplete"):
            self.incomplete.add(event.need("index", int))

    def update(self, event: Fields) -> None:
        usage = self.head.get("usage", {}) | _given(event.take("usage", dict) or {})
        self.head |= _given(event.take("delta", dict) or {})
        self.head["usage"] = usage

    def stop(self, event: Fields) -> None:
        event.ignore("message")  # The SDK's own sum of the events.
        self.ended = True

    def fail(self, event: Fields) -> None:
        self.error = event.take("error", object) or event.data

    def read(self, context: ReadContext) -> Message:
        for index, strings in self.pieces.items():
            block = self.blocks[index]
            for key, pieces in strings.items():
                if key != "partial_json":
                    start = block.get(key) if key != "signature" else None
                    block[key] = (start if type(start) is str else "") + "".join(pieces)
                elif any(pieces):
                    block["input"] = joined_input(pieces)
        for index, citations in self.citations.items():
            first = self.blocks[index].get("citations")
            self.blocks[index]["citations"] = (first if type(first) is list else []) + citations
        blocks = sorted(self.blocks.items(), key=lambda item: item[0])
        response = self.head | {
            "content": [block for index, block in blocks if index not in self.incomplete],
            "incomplete_content": [block for index, block in blocks if index in self.incomplete],
        }
        turn = read_response(Fields(response, self.first, "message"), self.error)
        if self.unknown:
            message = "these events are of an unknown kind or belong to no block, and weren't read"
            context.note("content", "unknown-dropped", message, self.unknown, at=turn)
        if not self.ended and not self.error:
            message = "the stream ends before its message_stop"
            context.note("problem", "stream-cut-off", message, at=turn)
        return turn


_HANDLERS: dict[str, Callable[[_Response, Fields], None]] = {
    "message_start": _Response.start,
    "content_block_start": _Response.start_block,
    "content_block_delta": _Response.add,
    "content_block_stop": _Response.stop_block,
    "message_delta": _Response.update,
    "message_stop": _Response.stop,
    "error": _Response.fail,
}


def _given(values: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value is not None}


def read_events(events: list[Fields], context: ReadContext) -> list[Message]:
    """One turn for each message: a recording may hold all the streams of a tool loop."""
    refuse_messages(events)
    responses: list[_Response] = []
    for event in events:
        kind = event.need("type", str)
        if kind in _SILENT:
            continue
        if kind == "message_start" or not responses or (responses[-1].ended and kind in _CONTENT):
            responses.append(_Response(event))
        if handler := _HANDLERS.get(kind):
            handler(responses[-1], event)
            event.ignore("index", "incomplete", "content_block", "delta")
            responses[-1].head |= _given(event.rest())
        else:
            responses[-1].unknown.append(event.data)
    return [response.read(context) for response in responses]
