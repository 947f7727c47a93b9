"""A stream's events, both ways."""

from collections.abc import Iterator
from typing import Any, Literal

import attrs

from dragoman import (
    AIMessage,
    Message,
    Part,
    ReadContext,
    Reasoning,
    Refusal,
    Text,
    ToolCall,
    WriteContext,
)
from dragoman.toolkit import (
    Decoder,
    Delta,
    Encoder,
    Event,
    Fields,
    PartEnd,
    PartStart,
    StreamError,
    TurnEnd,
    TurnStart,
    WholeMessage,
    to_text,
)

from ..common.repeats import merge_repeats
from .blocks import BLOCKS, Block, read_citations
from .response import head_of, is_empty, read_outcome, write_outcome
from .steps import read_step, signature_of, write_parts

_TEXT, _THOUGHT = Text(""), Reasoning()


class StepDecoder(Decoder):
    """Text, thoughts and arguments come in pieces. Any other step is read whole, at its end."""

    def __init__(self, context: ReadContext) -> None:
        super().__init__(context)
        self._head: Block = {}
        self._rare: list[Block] = []
        self._steps: dict[int, Block] = {}
        self._said: dict[int, list[str]] = {}  # Citations count the bytes of an open step's text.
        self._is_open = self._has_steps = self._has_ended = False

    @staticmethod
    def stream_of(event: Block) -> str | None:
        head = event.get("interaction")
        id = head.get("id") if type(head) is dict else event.get("interaction_id")
        return id if type(id) is str else None

    def response_for(self, event: Block, has_new_id: bool) -> Literal["this", "next", "parallel"]:
        opens = event.get("event_type") == "interaction.created"
        if self._has_ended:
            return "next" if opens or has_new_id else "this"
        return "parallel" if opens and has_new_id else "this"

    def decode(self, event: Fields) -> Iterator[Event]:
        kind = event.need("event_type", str)
        event.ignore("event_id", "interaction_id")
        if kind == "step.start":
            yield from self._start(event.need("index", int), event.one("step"))
        elif kind == "step.delta":
            yield from self._delta(event.need("index", int), event.one("delta"))
        elif kind == "step.stop":
            yield from self._stop(event.need("index", int))
        elif kind == "error":
            error = event.take("error", dict) or {}
            yield from self._begin()
            yield StreamError(to_text(error.get("message") or error), error)
        elif kind.startswith("interaction."):
            head = event.take("interaction", dict) or event.rest()
            read_outcome(Fields(head, event))  # Once it is gathered, an error can't name its event.
            self._head |= {key: value for key, value in head.items() if value}
            self._has_ended = self._has_ended or kind == "interaction.completed"
        else:
            event.leave("event_type", kind)
        self._keep(event)

    def close(self) -> Iterator[Event]:
        head = Fields(self._head, self.context)
        for step in head.each("steps"):
            if not self._has_steps:  # Only the closing event holds them.
                yield from self._whole(step)
        for index in list(self._steps):
            yield from self._stop(index)
        turn = read_outcome(head)
        if turn.finish_reason == "error":
            yield StreamError("the interaction failed", head.take("errors", object))
        aside = merge_repeats([head.rest(), *self._rare])
        yield TurnEnd(attrs.evolve(turn, extras=head.extras(aside)), is_cut=not self._has_ended)

    def _begin(self) -> Iterator[Event]:
        if not self._is_open:
            self._is_open, turn = True, read_outcome(Fields(self._head, self.context))
            yield TurnStart(AIMessage(id=turn.id, model=turn.model, time=turn.time))

    def _keep(self, fields: Fields) -> None:
        if rest := {key: value for key, value in fields.rest().items() if value}:
            self._rare.append(rest)

    def _start(self, index: int, step: Fields) -> Iterator[Event]:
        self._has_steps, kind = True, step.need("type", str)
        if kind not in ("model_output", "thought", "function_call"):
            self._steps[index] = dict(step.data)
            return
        yield from self._begin()
        if kind == "function_call":
            yield PartStart(index, read_step(step)[0])
            return
        for block in step.each("summary" if kind == "thought" else "content"):
            yield from self._block(index, block, is_thought=kind == "thought")
        yield Delta(index, "", _THOUGHT, signature_of(step))
        self._keep(step)

    def _delta(self, index: int, delta: Fields) -> Iterator[Event]:
        kind = delta.need("type", str)
        if index in self._steps:
            self._steps[index] |= {k: v for k, v in delta.rest().items() if v is not None}
            return
        yield from self._begin()
        if kind == "arguments_delta":
            yield Delta(index, delta.take("arguments", str) or "")
        elif kind == "thought_signature":
            yield Delta(index, "", _THOUGHT, signature_of(delta))
        elif kind == "thought_summary":
            if delta.take("content", dict):
                yield from self._block(index, delta.one("content"), is_thought=True)
        elif kind == "text_annotation_delta":
            cited = read_citations(delta, "".join(self._said.get(index, ())))
            yield Delta(index, "", _TEXT, citations=cited)
        else:
            yield from self._block(index, delta, is_thought=False)
            return
        self._keep(delta)

    def _block(self, index: int, block: Fields, *, is_thought: bool) -> Iterator[Event]:
        if block.need("type", str) != "text":
            yield PartEnd(index)
            self._said.pop(index, None)
            yield PartEnd(object(), BLOCKS.read(block))
            return
        text = block.need("text", str)
        self._said.setdefault(index, []).append(text)
        has_sources = not is_thought and block.data.get("annotations")
        cited = read_citations(block, "".join(self._said[index])) if has_sources else ()
        yield Delta(index, text, _THOUGHT if is_thought else _TEXT, citations=cited)
        self._keep(block)

    def _stop(self, index: int) -> Iterator[Event]:
        self._said.pop(index, None)
        if step := self._steps.pop(index, None):
            yield from self._whole(Fields(step, self.context, "steps", index))
        else:
            yield PartEnd(index)

    def _whole(self, step: Fields) -> Iterator[Event]:
        for node in () if is_empty(step.data) else read_step(step):
            if isinstance(node, Message):
                self._is_open = False
                yield WholeMessage(node)
            else:
                yield from self._begin()
                yield PartEnd(object(), node)


class StepEncoder(Encoder):
    """Each part is a step. It starts with its first piece, so that none is empty."""

    one_part = True
    last_frame = "event: done\ndata: [DONE]\n\n"

    def __init__(self, context: WriteContext) -> None:
        super().__init__(context)
        self._part: Part = _TEXT
        self._index = 0
        self._is_open = False

    def turn_start(self, event: TurnStart) -> Iterator[Block]:
        head = head_of(event.turn, "in_progress")
        yield {"event_type": "interaction.created", "interaction": head}

    def part_start(self, event: PartStart) -> Iterator[Block]:
        self._part = part = event.part
        if isinstance(part, ToolCall):
            call: Block = {
                "type": "function_call",
                "id": part.id,
                "name": part.name,
                "arguments": {},
            }
            yield from self._start(call)

    def delta(self, event: Delta) -> Iterator[Block]:
        text = {"type": "text", "text": event.text}
        if not event.text:
            return
        if isinstance(self._part, ToolCall):
            yield self._event("delta", delta={"type": "arguments_delta", "arguments": event.text})
        elif isinstance(self._part, Reasoning):
            yield from self._start({"type": "thought"})
            yield self._event("delta", delta={"type": "thought_summary", "content": text})
        else:
            yield from self._start({"type": "model_output"})
            yield self._event("delta", delta=text)

    def part_end(self, event: PartEnd) -> Iterator[Block]:
        if isinstance(part := event.part, ToolCall):
            self.context.take(part)
        for step in [] if isinstance(part, ToolCall) else write_parts([part], self.context):
            is_streamed = isinstance(part, Text | Refusal | Reasoning)
            yield from self._start({"type": step["type"]} if is_streamed else step)
            if isinstance(part, Reasoning) and (signature := step.get("signature")):
                yield self._event(
                    "delta", delta={"type": "thought_signature", "signature": signature}
                )
            elif isinstance(part, Text) and (cited := step["content"][0].get("annotations")):
                yield self._event(
                    "delta", delta={"type": "text_annotation_delta", "annotations": cited}
                )
        if self._is_open:
            yield self._event("stop")
            self._index, self._is_open = self._index + 1, False

    def turn_end(self, event: TurnEnd) -> Iterator[Block]:
        whole = write_outcome(event.turn, self.context)
        yield {"event_type": "interaction.completed", "interaction": whole}

    def error(self, event: StreamError) -> Iterator[Block]:
        yield {"event_type": "error", "error": {"code": "internal", "message": event.message}}

    def frame(self, event: Block) -> str:
        return f"event: {event['event_type']}\n{super().frame(event)}"

    def _start(self, step: Block) -> Iterator[Block]:
        if not self._is_open:
            self._is_open = True
            yield self._event("start", step=step)

    def _event(self, kind: str, **keys: Any) -> Block:
        return {"event_type": f"step.{kind}", "index": self._index, **keys}
