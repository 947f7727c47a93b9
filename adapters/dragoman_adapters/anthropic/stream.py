"""A stream's events, both ways."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import attrs

from dragoman import (
    AIMessage,
    Conversation,
    Message,
    Part,
    ReadContext,
    Reasoning,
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
    hints_of,
    to_text,
    without_nulls,
)

from ..common import issuer_of, refuse_messages
from ..common.block_turns import Block
from ..common.block_turns.replies import BlockDecoder, BlockEncoder, stream_error
from .blocks import CITATIONS, read_block
from .detect import ISSUER
from .response import INCOMPLETE, answered, ending, head_of, read_response, reply_block, usage_of

# The SDK's `messages.stream()` adds events of its own, which only repeat the deltas.
_SILENT = frozenset(
    {"ping", "text", "citation", "thinking", "signature", "input_json", "compaction"}
)
_CONTENT = ("content_block_start", "content_block_delta")
# For each delta: the key of its piece, and the block to start if the recording missed the start.
_DELTAS: dict[str, tuple[str, Block | None]] = {
    "text_delta": ("text", {"type": "text", "text": ""}),
    "citations_delta": ("citation", {"type": "text", "text": ""}),
    "thinking_delta": ("thinking", {"type": "thinking", "thinking": ""}),
    "signature_delta": ("signature", {"type": "thinking", "thinking": ""}),
    "input_json_delta": ("partial_json", None),
    "compaction_delta": ("content", {"type": "compaction"}),
}
_ERRORS = """api_error authentication_error billing_error invalid_request_error not_found_error
    overloaded_error permission_error rate_limit_error timeout_error""".split()
_APART = "if several streams are interleaved, record each apart"


class EventDecoder(BlockDecoder):
    """Keeps each open block as it started, with what only its end can say, such as a signature."""

    def __init__(self, context: ReadContext) -> None:
        super().__init__(context)
        self._open: dict[int, Fields] = {}
        self._started: set[int] = set()
        self._summaries: dict[int, list[str]] = {}  # A compaction has no canonical deltas.
        self._issuer = ISSUER
        self._first: Fields | ReadContext = context

    def decode(self, event: Fields) -> Iterator[Event]:
        refuse_messages([event])
        if (kind := event.need("type", str)) in _SILENT:
            return
        if kind == "message_start" or self.head is None or (self.is_stopped and kind in _CONTENT):
            yield from self.close()
            yield from self._start_turn(event, kind)
        assert self.head is not None
        if kind == "content_block_delta":
            yield from self._delta(event)
        elif kind == "content_block_start":
            yield self._start(event.need("index", int), event.one("content_block"), event)
        elif kind == "content_block_stop":
            yield from self._end(event.take("index", int), event.take("incomplete", object))
        elif kind == "message_delta":
            usage = self.head.get("usage", {}) | without_nulls(event.take("usage", dict) or {})
            self.head |= without_nulls(event.take("delta", dict) or {}) | {"usage": usage}
        elif kind == "message_stop":
            self.is_stopped = True
        elif kind == "error":
            error = event.take("error", object) or event.data
            yield stream_error(error, error)
        elif kind != "message_start":
            self.unknown.append(event.data)
            return
        event.ignore("index", "content_block", "message")  # The SDK adds its own sums.
        self.head |= without_nulls(event.rest())

    def end_blocks(self) -> Iterator[Event]:
        for index in list(self._open):
            yield from self._end(index)

    def read_head(self, head: Block) -> AIMessage:
        return read_response(Fields(head | {"content": []}, self._first, "message"))

    def conversation(self, messages: list[Message]) -> Conversation:
        if not messages:
            Fields({}, self.context).fail("expected a turn with a role, or a stream's events")
        return answered([self._complete(turn) for turn in messages], self.context)

    def _complete(self, turn: Message) -> Message:
        format = self.context.format
        if not (unfinished := [p for p in turn.parts if hints_of(p, format).get("incomplete")]):
            return turn
        turn = attrs.evolve(
            turn, parts=[p for p in turn.parts if not any(p is u for u in unfinished)]
        )
        for part in unfinished:
            self.context.note(
                "content", "incomplete-dropped", INCOMPLETE, attrs.asdict(part), at=turn
            )
        return turn

    def _start_turn(self, event: Fields, kind: str) -> Iterator[Event]:
        message = event.one("message") if kind == "message_start" else Fields({}, event)
        blocks = message.each("content")
        self.head = {"usage": message.take("usage", dict) or {}, **message.rest()}
        self._first, self._started = event, set()
        turn = self.read_head(self.head)
        self._issuer = issuer_of(turn.model, ISSUER)
        yield TurnStart(AIMessage(id=turn.id, model=turn.model, usage=turn.usage))
        for index, block in enumerate(blocks):
            yield self._start(index, block, event)

    def _start(self, index: int, block: Fields, event: Fields) -> Event:
        if index in self._started:
            event.fail(f"block {index} starts twice; {_APART}", "index")
        self._started.add(index)
        self._open[index] = Fields(dict(block.data), event, "content_block")
        if block.data.get("type") == "fallback" and type(to := block.data.get("to")) is dict:
            self.head = {**(self.head or {}), "model": to.get("model")}
            self._issuer = issuer_of(to.get("model"), ISSUER)
        return PartStart(index, read_block(block, self._issuer))

    def _delta(self, event: Fields) -> Iterator[Event]:
        index, delta = event.need("index", int), event.one("delta")
        key, start = _DELTAS.get(delta.need("type", str), ("", None))
        if start and index not in self._started:
            yield self._start(index, Fields(start, event), event)
        if not key or index not in self._open:
            self.unknown.append(event.data)
        elif key == "citation":
            yield Delta(index, citations=(CITATIONS.read(delta.one(key)),))
        elif key == "content":
            self._summaries.setdefault(index, []).append(delta.take(key, str) or "")
            self._open[index].data.update(without_nulls(delta.rest()))
        elif key != "signature":
            self.expect_more(delta, key, partial(Delta, index))
            yield Delta(index, delta.take(key, str) or "")
        elif value := delta.take(key, str):
            signed = self._open[index].data
            earlier = str(signed.get(key) or "")  # The SDK replaces it, and some servers cut it.
            signed[key] = value if value.startswith(earlier) else earlier + value

    def _end(self, index: Any, is_incomplete: object = False) -> Iterator[Event]:
        if (block := self._open.pop(index, None)) is None:
            return
        data, part = block.data, None
        if index in self._summaries:
            data["content"] = "".join([data.get("content") or "", *self._summaries.pop(index)])
        if is_incomplete or data.get("type") in ("thinking", "compaction"):
            part = read_block(Fields(data, block), self._issuer)
        if isinstance(part, Reasoning | Text):  # The fold has its text.
            part = attrs.evolve(part, text="")
        if part and is_incomplete:
            marked = extras_for(self.context.format, part.extras, hints={"incomplete": True})
            part = attrs.evolve(part, extras=marked)
        yield PartEnd(index, part)


class EventEncoder(BlockEncoder):
    names_events = True
    _first = AIMessage()

    def turn_start(self, event: TurnStart) -> Iterator[Block]:
        usage = usage_of(event.turn, self.context) | {"output_tokens": 0}
        usage.pop("output_tokens_details", None)
        unsaid: Block = {"content": [], "stop_reason": None, "stop_sequence": None, "usage": usage}
        self._first = event.turn
        yield {"type": "message_start", "message": head_of(event.turn) | unsaid}

    def block(self, part: Part) -> Block | None:
        return reply_block(part, self.context)

    def start_block(self, part: Part) -> Iterator[Block]:
        block: Block = {"type": "text", "text": ""}
        if isinstance(part, Reasoning):
            block = {"type": "thinking", "thinking": "", "signature": ""}
        elif isinstance(part, ToolCall):
            block = {**(self.block(part) or {}), "input": {}}
        yield self._event("start", content_block=block)

    def add(self, part: Part, text: str) -> Block:
        if isinstance(part, ToolCall):
            return self._delta("input_json", partial_json=text)
        key = "thinking" if isinstance(part, Reasoning) else "text"
        return self._delta(key, **{key: text})

    def end_block(self, block: Block, is_open: bool) -> Iterator[Block]:
        if not is_open:
            empty = {key: blank() for key, blank in _IN_DELTAS.get(block["type"], {}).items()}
            yield self._event("start", content_block=block | empty)
            if "input" in empty:
                yield self._delta("input_json", partial_json=to_text(block["input"]))
        if block.get("type") == "thinking" and block["signature"]:
            yield self._delta("signature", signature=block["signature"])
        for citation in block.get("citations") or () if is_open else ():
            yield self._delta("citations", citation=citation)
        yield self._event("stop")

    def turn_end(self, event: TurnEnd) -> Iterator[Block]:
        turn, context = event.turn, self.context
        context.take(turn, *[key for key in ("id", "model") if getattr(self._first, key)])
        usage = usage_of(turn, context)
        yield {"type": "message_delta", "delta": ending(turn, context), "usage": usage}
        yield {"type": "message_stop"}

    def error(self, event: StreamError) -> Iterator[Block]:
        kind = event.data.get("type") if type(event.data) is dict else None
        error = {"type": kind if kind in _ERRORS else "api_error", "message": event.message}
        yield {"type": "error", "error": error}

    def _event(self, kind: str, **body: Any) -> Block:
        return {"type": f"content_block_{kind}", "index": self.index, **body}

    def _delta(self, kind: str, **body: Any) -> Block:
        return self._event("delta", delta={"type": f"{kind}_delta", **body})


# What clients expect in deltas, even of a block that is written whole.
_IN_DELTAS: dict[str, dict[str, type]] = {
    "thinking": {"signature": str},
    "server_tool_use": {"input": dict},
    "mcp_tool_use": {"input": dict},
}
