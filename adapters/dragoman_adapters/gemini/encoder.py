"""Writes a stream's chunks."""

from collections.abc import Iterator

import attrs

from dragoman import (
    AIMessage,
    Reasoning,
    Refusal,
    Text,
    WriteContext,
)
from dragoman.toolkit import (
    Delta,
    Encoder,
    PartEnd,
    PartStart,
    StreamError,
    TurnEnd,
    TurnStart,
)

from .blocks import Block, write_block
from .citations import write_grounding
from .response import chunk_of, with_ending

_MARKS: dict[type, Block] = {Text: {}, Refusal: {}, Reasoning: {"thought": True}}


class ChunkEncoder(Encoder):
    """Text goes out in pieces, with its signature on a last, empty one. Other parts go whole."""

    one_part = True

    def __init__(self, context: WriteContext) -> None:
        super().__init__(context)
        self._turn = AIMessage()
        self._marks: Block | None = None  # What a piece of the open part has beside its text.

    def turn_start(self, event: TurnStart) -> tuple[()]:
        self._turn = event.turn
        return ()

    def part_start(self, event: PartStart) -> tuple[()]:
        self._marks = _MARKS.get(type(event.part))
        return ()

    def delta(self, event: Delta) -> Iterator[Block]:
        if event.text and self._marks is not None:
            yield chunk_of(self._turn, [{"text": event.text, **self._marks}])

    def part_end(self, event: PartEnd) -> Iterator[Block]:
        if (block := write_block(event.part, self.context)) is None:
            return
        rest = {k: v for k, v in block.items() if k not in ("text", "audioTranscription")}
        if self._marks is None:
            yield chunk_of(self._turn, [block])
        elif rest and rest != self._marks:
            yield chunk_of(self._turn, [{"text": "", **rest}])

    def turn_end(self, event: TurnEnd) -> Iterator[Block]:
        turn = attrs.evolve(event.turn, id=self._turn.id or event.turn.id)
        grounding = write_grounding(turn.parts, self.context, by_part=False)
        yield with_ending(chunk_of(turn, []), event.turn, grounding, self.context)

    def error(self, event: StreamError) -> Iterator[Block]:
        yield {"error": {"code": 500, "message": event.message, "status": "INTERNAL"}}
