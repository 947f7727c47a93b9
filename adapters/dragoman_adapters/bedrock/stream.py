"""The events of ConverseStream, both ways."""

import base64
from collections.abc import Iterator
from functools import partial
from typing import Any

from dragoman import (
    AIMessage,
    InvalidInputError,
    Media,
    Message,
    Part,
    ReadContext,
    Reasoning,
    Signature,
    Text,
    ToolCall,
)
from dragoman.toolkit import (
    Delta,
    Event,
    Fields,
    PartEnd,
    PartStart,
    StreamError,
    TurnEnd,
    TurnStart,
    extras_for,
    to_text,
)

from ..common import refuse_messages
from ..common.block_turns import Block
from ..common.block_turns.replies import BlockDecoder, BlockEncoder, stream_error
from .blocks import filled, read_block
from .detect import ERRORS, EVENTS, UNNAMED
from .media import decoded, read_blob
from .response import counts_of, read_response, reason_of, reply_block
from .text import read_citation

_PADDING = "p"  # The service pads each event with it.
_TEXT, _THOUGHT = Text(""), Reasoning()


class EventDecoder(BlockDecoder):
    """A part's key is its block's index and type, as some models give two types one index."""

    issuer = UNNAMED

    def __init__(self, context: ReadContext) -> None:
        super().__init__(context)
        self._open: dict[Any, dict[str, Part | None]] = {}  # Each part's form at its end.
        self._whole: dict[tuple[Any, str], tuple[Fields, list[Any]]] = {}
        self._first: Fields | ReadContext = context

    def decode(self, event: Fields) -> Iterator[Event]:
        refuse_messages([event])
        for kind in filled(event.data):
            starts_anew = self.is_stopped and kind.startswith("contentBlock")
            if kind == "messageStart" or self.head is None or starts_anew:
                yield from self.close()
                self.head, self._first = {}, event
                yield TurnStart(AIMessage())
            if kind in ERRORS:
                yield stream_error(event.data[kind], event.data)
            elif kind in EVENTS or kind == "metadata":
                body = event.one(kind)
                yield from self._read(kind, body, event)
                body.ignore(_PADDING, "role")
                self.head |= body.rest()
            else:
                self.unknown.append(event.data)

    def end_blocks(self) -> Iterator[Event]:
        for index in list(self._open):
            yield from self._end(index)

    def read_head(self, head: Block) -> AIMessage:
        return read_response(Fields(head | {"output": {"message": {"content": []}}}, self._first))

    def _read(self, kind: str, body: Fields, event: Fields) -> Iterator[Event]:
        index = body.take("contentBlockIndex", int)
        if kind == "contentBlockDelta":
            delta = body.one("delta")
            for key in filled(delta.data):
                yield from self._delta(index, key, delta, event)
        elif kind == "contentBlockStart":
            start = Fields(body.take("start", dict) or {}, body, "start")
            for key in filled(start.data):
                yield from self._start(index, key, start)
        elif kind == "contentBlockStop":
            yield from self._end(index)
        elif kind == "messageStop":
            self.is_stopped = True

    def _start(self, index: Any, kind: str, start: Fields) -> Iterator[Event]:
        if kind in self._open.get(index, ()):
            yield from self._end(index)
        self._open.setdefault(index, {})[kind] = None
        head = dict(start.need(kind, dict))
        if kind == "toolUse":
            yield PartStart((index, kind), read_block(Fields({kind: head | {"input": {}}}, start)))
        else:
            self._whole[index, kind] = Fields({kind: head}, start), []

    def _delta(self, index: Any, kind: str, delta: Fields, event: Fields) -> Iterator[Event]:
        """Text and reasoning have no event for their start."""
        parts, format = self._open.setdefault(index, {}), self.context.format
        is_alone = len(event.data) == len(delta.data) == 1
        if kind == "text":
            parts.setdefault(kind, None)
            if is_alone:
                self.expect_more(delta, kind, partial(Delta, (index, kind), opens=_TEXT))
            yield Delta((index, kind), delta.need(kind, str), _TEXT)
        elif kind == "citation":
            parts["text"] = Text("", extras=extras_for(format, hints={"cited": []}))
            yield Delta((index, "text"), "", _TEXT, citations=(read_citation(delta.one(kind)),))
        elif kind == "reasoningContent":
            yield from self._reasoning(index, delta.one(kind))
        elif kind not in parts or kind not in ("toolUse", "toolResult", "image"):
            self.unknown.append(event.data)
        elif kind == "toolUse":
            use = delta.one(kind)
            if is_alone:
                self.expect_more(use, "input", partial(Delta, (index, kind)))
            yield Delta((index, kind), use.take("input", str) or "")
        elif kind == "toolResult":
            self._whole[index, kind][1].extend(item.data for item in delta.each(kind))
        else:
            (block, pieces), image = self._whole[index, kind], delta.one(kind)
            if (source := image.child("source")).data.get("bytes") is not None:
                pieces.append(read_blob(source, "bytes")[0])
            block.data[kind] |= image.rest()

    def _reasoning(self, index: Any, piece: Fields) -> Iterator[Event]:
        parts, kind = self._open[index], "reasoningContent"
        if piece.data.get("redactedContent") is not None:
            parts["redactedContent"] = None
            _, pieces = self._whole.setdefault((index, "redactedContent"), (piece, []))
            pieces.append(read_blob(piece, "redactedContent")[0])
        text, value = piece.take("text", str) or "", piece.take("signature", str)
        if value or (text and kind not in parts):
            hints = {} if value else {"unsigned_by": self.issuer}
            parts[kind] = Reasoning(extras=extras_for(self.context.format, hints=hints))
        signature = Signature(self.issuer, value=value) if value else None
        yield Delta((index, kind), text, _THOUGHT, signature)
        if rest := piece.rest():
            self.unknown.append(rest)

    def _end(self, index: Any) -> Iterator[Event]:
        for kind, part in self._open.pop(index, {}).items():
            if (index, kind) in self._whole:
                part = self._read_whole(kind, *self._whole.pop((index, kind)))
            yield PartEnd((index, kind), part)

    def _read_whole(self, kind: str, block: Fields, pieces: list[Any]) -> Part:
        """The part for a block that has no canonical deltas."""
        data = block.data
        if kind == "redactedContent":
            data = {"reasoningContent": {kind: _joined_bytes(pieces)}}
        elif kind == "toolResult":
            data[kind]["content"] = pieces
        elif kind == "image" and (pieces or "source" not in data[kind]):
            data[kind]["source"] = {"bytes": _joined_bytes(pieces)}
        return read_block(Fields(data, block), self.issuer)


def _joined_bytes(pieces: list[str]) -> str:
    chunks = [chunk for piece in pieces if (chunk := decoded(piece)) is not None]
    if len(pieces) == 1 or len(chunks) < len(pieces):
        return "".join(pieces)
    return base64.b64encode(b"".join(chunks)).decode()


def read_stream(owner: Fields, maker: str = UNNAMED) -> list[Message]:
    """The turns of the events under `stream`, in a response or beside a request."""

    class Signed(EventDecoder):
        issuer = maker

    if not (events := owner.take("stream", list)):
        return []
    try:
        return [turn for each in Signed.read(events, owner.context) for turn in each.messages]
    except InvalidInputError as error:
        error.path = f"stream{error.path}"
        raise


class EventEncoder(BlockEncoder):
    def turn_start(self, event: TurnStart) -> Iterator[Block]:
        yield {"messageStart": {"role": "assistant"}}

    def block(self, part: Part) -> Block | None:
        if isinstance(part, Media) and not (part.kind == "image" and part.data):
            return None
        return reply_block(part, self.context)

    def start_block(self, part: Part) -> Iterator[Block]:
        if isinstance(part, ToolCall):
            yield self._event("Start", start={"toolUse": {"toolUseId": part.id, "name": part.name}})

    def add(self, part: Part, text: str) -> Block:
        if isinstance(part, ToolCall):
            return self._delta(toolUse={"input": text})
        if isinstance(part, Reasoning):
            return self._delta(reasoningContent={"text": text})
        return self._delta(text=text)

    def end_block(self, block: Block, is_open: bool) -> Iterator[Block]:
        if thought := block.get("reasoningContent"):
            if signature := thought.get("reasoningText", {}).get("signature"):
                yield self._delta(reasoningContent={"signature": signature})
            elif "redactedContent" in thought:
                yield self._delta(reasoningContent={"redactedContent": thought["redactedContent"]})
        for citation in block.get("citationsContent", {}).get("citations", ()):
            yield self._delta(citation=citation)
        for kind, key in (("toolUse", "input"), ("toolResult", "content"), ("image", "source")):
            if kind in block:
                head = dict(block[kind])
                body = head.pop(key, [])
                yield self._event("Start", start={kind: head})
                piece = {key: to_text(body) if kind == "toolUse" else body}
                yield self._delta(**{kind: body if kind == "toolResult" else piece})
        yield self._event("Stop")

    def turn_end(self, event: TurnEnd) -> Iterator[Block]:
        yield {"messageStop": {"stopReason": reason_of(event.turn, self.context)}}
        yield {"metadata": counts_of(event.turn, self.context)}

    def error(self, event: StreamError) -> Iterator[Block]:
        own = ERRORS.intersection(event.data) if type(event.data) is dict else ()
        yield {min(own, default="modelStreamErrorException"): {"message": event.message}}

    def _event(self, kind: str, **body: Any) -> Block:
        return {f"contentBlock{kind}": {**body, "contentBlockIndex": self.index}}

    def _delta(self, **delta: Any) -> Block:
        return self._event("Delta", delta=delta)
