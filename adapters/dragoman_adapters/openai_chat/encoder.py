"""Writes a turn as a stream's chunks."""

from collections.abc import Iterator
from typing import Any

from dragoman import Part, Reasoning, Refusal, Text, ToolCall, WriteContext
from dragoman.toolkit import (
    Delta,
    Encoder,
    PartEnd,
    PartStart,
    StreamError,
    TurnEnd,
    TurnStart,
)

from .calls import is_custom
from .response import (
    annotations_of,
    finish_reason_of,
    head_of,
    usage_of,
)
from .signatures import detail_of, is_in_call, signed_beside

Chunk = dict[str, Any]


class ChunkEncoder(Encoder):
    """The SDK joins every string, so a role, an id and a name are each sent once."""

    last_frame = "data: [DONE]\n\n"

    def __init__(self, context: WriteContext) -> None:
        super().__init__(context)
        self._head: Chunk = {}
        self._parts: dict[Any, Part] = {}
        self._calls: dict[Any, int] = {}  # Calls are counted from 0, apart from other parts.
        self._unsent: set[Any] = set()  # The calls that have no arguments yet.
        self._details = 0
        self._thoughts: list[Part] = []  # Those that `reasoning_details` doesn't have yet.

    def turn_start(self, event: TurnStart) -> Iterator[Chunk]:
        self._head = head_of(event.turn, "chat.completion.chunk")
        yield self._chunk({"role": "assistant", "content": ""})

    def part_start(self, event: PartStart) -> Iterator[Chunk]:
        part = self._parts[event.index] = event.part
        if isinstance(part, Reasoning) and self._thoughts:  # Or the two would run together.
            yield self._details_chunk()
        elif isinstance(part, ToolCall):
            number = self._calls[event.index] = len(self._calls)
            kind, key = self._spelling(part)
            if kind == "function":
                self._unsent.add(event.index)
            named = {"name": part.name, key: ""}
            call = {"index": number, "id": part.id, "type": kind, kind: named}
            yield self._chunk({"tool_calls": [call]})

    def delta(self, event: Delta) -> list[Chunk]:
        if not event.text:
            return []
        if event.index not in self._calls:
            return [self._chunk({_KEYS[type(self._parts[event.index])]: event.text})]
        self._unsent.discard(event.index)
        kind, key = self._spelling(self._parts[event.index])
        call = {"index": self._calls[event.index], kind: {key: event.text}}
        return [self._chunk({"tool_calls": [call]})]

    def part_end(self, event: PartEnd) -> Iterator[Chunk]:
        part, context = event.part, self.context
        if isinstance(part, Text | Refusal | ToolCall) or (
            isinstance(part, Reasoning) and part.text
        ):
            context.take(part)
        if event.index in self._unsent:
            yield from self.delta(Delta(event.index, "{}"))
        if is_in_call(part):
            signed = {"google": {"thought_signature": context.signature(part)}}
            # The SDK fails on a piece without `function`.
            kind, key = self._spelling(part)
            call = {"index": self._calls[event.index], kind: {key: ""}}
            yield self._chunk({"tool_calls": [call | {"extra_content": signed}]})
        elif isinstance(part, Reasoning):
            self._thoughts.append(part)
            if part.signature:
                yield self._details_chunk()

    def turn_end(self, event: TurnEnd) -> Iterator[Chunk]:
        turn, context = event.turn, self.context
        context.take(turn, "id", "model", "time")
        context.omit(turn, "name")
        signed = signed_beside(turn.parts)
        if signed or (self._details and self._thoughts):
            yield self._details_chunk(*signed)
        if annotations := annotations_of(turn, context):
            yield self._chunk(
                {"annotations": [{"index": n, **each} for n, each in enumerate(annotations)]}
            )
        yield self._chunk({}, finish_reason_of(turn, context))
        if usage := usage_of(turn, context):
            yield self._head | {"choices": [], "usage": usage}

    def error(self, event: StreamError) -> Iterator[Chunk]:
        yield {
            "error": {"message": event.message, "type": "server_error", "param": None, "code": None}
        }

    def _spelling(self, call: Part) -> tuple[str, str]:
        """A call's type, and the key of its text."""
        is_free_text = isinstance(call, ToolCall) and is_custom(call, self.context)
        return ("custom", "input") if is_free_text else ("function", "arguments")

    def _details_chunk(self, *signed: Part) -> Chunk:
        """Once a turn has a signature, all its thoughts are listed, as in a whole response."""
        parts = enumerate([*self._thoughts, *signed], self._details)
        details = [detail_of(part, index, self.context) for index, part in parts]
        self._thoughts, self._details = [], self._details + len(details)
        return self._chunk({"reasoning_details": details})

    def _chunk(self, delta: Chunk, finish_reason: str | None = None) -> Chunk:
        chunk = self._head.copy()
        chunk["choices"] = [{"index": 0, "delta": delta, "finish_reason": finish_reason}]
        return chunk


_KEYS: dict[type, str] = {Text: "content", Refusal: "refusal", Reasoning: "reasoning_content"}
