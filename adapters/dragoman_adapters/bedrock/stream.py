"""Joins the events of ConverseStream into the responses that they spell."""

import base64
from typing import Any

from dragoman import Message, ReadContext
from dragoman.toolkit import Fields

from ..common import refuse_messages
from ..common.block_turns import Block, joined_input
from .blocks import filled
from .detect import ERRORS, EVENTS, UNNAMED
from .media import decoded, read_blob
from .response import read_response

_PADDING = "p"  # The service pads each event with it.


class _Block:
    """A block in the making. Strings are joined once, which keeps a long stream linear."""

    def __init__(self, kind: str, head: Block) -> None:
        self.kind = kind
        self.head = head
        self.pieces: dict[str, list[Any]] = {}

    def add(self, key: str, piece: Any) -> None:
        self.pieces.setdefault(key, []).append(piece)

    def add_delta(self, key: str, delta: Fields) -> None:
        if key == "text":
            self.add(key, delta.need(key, str))
        elif key == "citation":
            self.add(key, delta.need(key, dict))
        elif key == "toolUse":
            self.add("input", delta.one(key).take("input", str) or "")
        elif key == "toolResult":
            for item in delta.each(key):
                self.add("content", item.data)
        else:
            inner = delta.one(key)
            for name in ("text", "signature"):
                if (piece := inner.take(name, str)) is not None:
                    self.add(name, piece)
            for owner, name in ((inner, "redactedContent"), (inner.child("source"), "bytes")):
                if owner.data.get(name) is not None:
                    self.add(name, read_blob(owner, name)[0])
            self.head |= inner.rest()

    def finished(self) -> Block:
        pieces, head = self.pieces, self.head
        text = "".join(pieces.get("text", ()))
        if self.kind == "text":
            if "citation" not in pieces:
                return {"text": text}
            cited = {"content": [{"text": text}], "citations": pieces["citation"]}
            return {"citationsContent": cited}
        if self.kind == "toolUse":
            head["input"] = joined_input(pieces.get("input", []))
        elif self.kind == "toolResult":
            head["content"] = pieces.get("content", [])
        elif "bytes" in pieces:
            head["source"] = {"bytes": _joined_bytes(pieces["bytes"])}
        elif "redactedContent" in pieces:
            head["redactedContent"] = _joined_bytes(pieces["redactedContent"])
        elif self.kind == "image":
            head.setdefault("source", {"bytes": ""})
        if "text" in pieces or "signature" in pieces:
            signed = {"signature": "".join(pieces["signature"])} if "signature" in pieces else {}
            head["reasoningText"] = {"text": text, **signed}
        return {self.kind: head}


def _joined_bytes(pieces: list[str]) -> str:
    chunks = [chunk for piece in pieces if (chunk := decoded(piece)) is not None]
    if len(pieces) == 1 or len(chunks) < len(pieces):
        return "".join(pieces)
    return base64.b64encode(b"".join(chunks)).decode()


class _Response:
    def __init__(self, first: Fields) -> None:
        self.first = first
        self.head: dict[str, Any] = {}
        self.blocks: list[_Block] = []
        self.open: dict[int | None, dict[str, _Block]] = {}
        self.unknown: list[Any] = []
        self.error: Any = None
        self.ended = False

    def take(self, kind: str, event: Fields) -> None:
        body = event.one(kind)
        body.ignore(_PADDING)
        if kind in ("messageStop", "metadata"):
            self.head |= body.rest()
            self.ended |= kind == "messageStop"
            return
        index = body.take("contentBlockIndex", int)
        if kind == "contentBlockStop":
            self.open.pop(index, None)
        elif kind == "contentBlockStart":
            start = body.child("start")
            for key in filled(start.data):
                self._begin(index, key, dict(start.need(key, dict)))
        elif kind == "contentBlockDelta":
            delta = body.one("delta")
            for key in filled(delta.data):
                block_kind = "text" if key == "citation" else key
                block = self.open.get(index, {}).get(block_kind)
                if block is None and block_kind in ("text", "reasoningContent"):
                    block = self._begin(index, block_kind, {})  # These have no start event.
                if block and block_kind in _KNOWN_DELTAS:
                    block.add_delta(key, delta)
                else:
                    self.unknown.append(event.data)
        body.ignore("role")
        self.head |= body.rest()

    def _begin(self, index: int | None, kind: str, head: Block) -> _Block:
        block = self.open.setdefault(index, {})[kind] = _Block(kind, head)
        self.blocks.append(block)
        return block

    def read(self, context: ReadContext, issuer: str) -> Message:
        blocks = [block.finished() for block in self.blocks]
        content = [block for block in blocks if block != {"text": ""}]
        response = self.head | {"output": {"message": {"content": content}}}
        turn = read_response(Fields(response, self.first), self.error, issuer)
        if self.unknown:
            message = "these events are of an unknown kind or belong to no block, and weren't read"
            context.note("content", "unknown-dropped", message, self.unknown, at=turn)
        if not self.ended and not self.error:
            message = "the stream ends before its messageStop"
            context.note("problem", "stream-cut-off", message, at=turn)
        return turn


_KNOWN_DELTAS = ("text", "reasoningContent", "toolUse", "toolResult", "image")


def read_stream(events: list[Fields], context: ReadContext, issuer: str = UNNAMED) -> list[Message]:
    """One turn for each message: a recording may hold all the streams of a tool loop."""
    refuse_messages(events)
    responses: list[_Response] = []
    for event in events:
        for kind in filled(event.data):
            starts_anew = responses and responses[-1].ended and kind.startswith("contentBlock")
            if kind == "messageStart" or not responses or starts_anew:
                responses.append(_Response(event))
            if kind in EVENTS or kind == "metadata":
                responses[-1].take(kind, event)
            elif kind in ERRORS:
                responses[-1].error = event.data
            else:
                responses[-1].unknown.append(event.data)
    return [response.read(context, issuer) for response in responses]
