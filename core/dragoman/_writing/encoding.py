"""Takes mended events to a target's encoder."""

from collections.abc import Callable, Iterable
from typing import Any

from .._contract.write_context import WriteContext
from .._model.construct import changed
from .._model.events import (
    Delta,
    Event,
    PartEnd,
    PartStart,
    StreamError,
    TurnEnd,
    TurnStart,
    WholeMessage,
)
from .._model.parts import ToolCall
from ..toolkit.streams._encoder import Encoder
from ..toolkit.streams._fold import arguments_of
from .grammar import OnePart, OneTurn
from .replies import Reply, Request

CUT_OFF = "The stream ended before the reply did."


class Encoding:
    """One stream on its way out. After an error it writes nothing more."""

    def __init__(self, request: Request, context: WriteContext, runs_tools: bool = False) -> None:
        assert context.adapter.encoder is not None
        self.encoder: Encoder = context.adapter.encoder(context)
        self.has_failed = False
        self._is_in_turn = True
        self._context = context
        self._caller = ForCaller(request, context)
        self._first = [OneTurn(context, runs_tools)] if self.encoder.one_turn else []
        self._last = [OnePart(context)] if self.encoder.one_part else []
        self._stages: list[Any] = [*self._first, self._caller, *self._last]
        encoder = self.encoder
        self._methods: dict[type, Callable[[Any], Iterable[dict[str, Any]]]] = {
            TurnStart: encoder.turn_start,
            PartStart: encoder.part_start,
            Delta: encoder.delta,
            PartEnd: encoder.part_end,
            TurnEnd: encoder.turn_end,
            WholeMessage: encoder.message,
        }

    def write(self, events: list[Event]) -> list[dict[str, Any]]:
        """The target's events for what one event of the source brought."""
        if self.has_failed:
            self._take_failed_turn(events)
            return []
        if len(events) == 1 and type(delta := events[0]) is Delta:  # As nearly all are.
            if not self._caller.passes(delta):
                return []
            return self._encoded(events, self._last) if self._last else [*self.encoder.delta(delta)]
        for place, event in enumerate(events):
            if type(event) is StreamError:
                self._take_failed_turn(events[place:])
                return self._encoded(events[:place], self._stages) + self.fail(event)
            if type(event) is TurnEnd and event.is_cut:
                # The parts were ended for the fold's sake. To the caller they must stay open.
                before = events[:place]
                while before and type(before[-1]) is PartEnd:
                    self._context.take(before.pop().part)  # type: ignore[union-attr]
                self._context.take(event.turn)
                return self._encoded(before, self._stages) + self.fail(StreamError(CUT_OFF))
        return self._encoded(events, self._stages)

    def _take_failed_turn(self, events: list[Event]) -> None:
        """The caller has what there was of the turn that an error ended, so that is no loss."""
        for event in events:
            if type(event) is TurnEnd and self._is_in_turn:
                self._is_in_turn = False
                for node in (event.turn, *event.turn.parts):
                    self._context.take(node)

    def fail(self, error: StreamError) -> list[dict[str, Any]]:
        was_failed, self.has_failed = self.has_failed, True
        return [] if was_failed else list(self.encoder.error(error))

    def end(self) -> list[dict[str, Any]]:
        if self.has_failed:
            return []
        last = self._encoded(self._first[0].close(), self._stages[1:]) if self._first else []
        return [*last, *self.encoder.close()]

    def _encoded(self, events: list[Event], stages: list[Any]) -> list[dict[str, Any]]:
        for stage in stages:
            if len(events) == 1:
                events = stage.feed(events[0])
            else:
                events = [out for event in events for out in stage.feed(event)]
        written: list[dict[str, Any]] = []
        for event in events:
            written += self._methods[type(event)](event)
        return written


class ForCaller:
    """The stage that makes each event the caller's: its numbers, names, ids and signatures."""

    def __init__(self, request: Request, context: WriteContext) -> None:
        self._context = context
        self._reply = Reply(request, context)
        self._started = 0
        self._parts: list[Any] = []
        self._places: dict[Any, int] = {}  # Of the open parts, among all that started.
        self._indexes: dict[Any, int] = {}  # Of the open parts, among those that are passed on.
        self._whole: set[Any] = set()  # The calls whose arguments wait to be changed back.

    def feed(self, event: Any) -> list[Event]:
        if type(event) is Delta:
            return [event] if self.passes(event) else []
        if type(event) is PartStart:
            return self._start(event)
        if type(event) is PartEnd:
            return self._end(event) if event.index in self._indexes else []
        if type(event) is TurnStart:
            self._started, self._parts = 0, []
            return [TurnStart(self._reply.start(changed(event.turn)))]
        if type(event) is TurnEnd:
            return [TurnEnd(self._context.evolve(self._reply.named(event.turn), parts=self._parts))]
        return [event]

    def passes(self, delta: Delta) -> bool:
        """Whether the caller gets this delta, which is changed in place."""
        if delta.index in self._whole or (index := self._indexes.get(delta.index)) is None:
            return False
        if delta.signature and not self._reply.carries(delta.signature):
            delta.signature = None
        if delta.replaces:
            message = "the stream rewrote text that had been sent, so the caller has both"
            self._context.note("problem", "stream-error", message, delta.text)
        delta.index = index
        return True

    def _start(self, event: PartStart) -> list[Event]:
        place, self._started = self._started, self._started + 1
        if (part := self._reply.part(place, event.part)) is None:
            return []
        if type(part) is ToolCall and self._reply.rewrites(event.part):
            self._whole.add(event.index)
        self._places[event.index], self._indexes[event.index] = place, len(self._parts)
        self._parts.append(part)
        return [PartStart(self._indexes[event.index], part)]

    def _end(self, event: PartEnd) -> list[Event]:
        index = self._indexes.pop(event.index)
        part = self._parts[index] = self._reply.part(self._places.pop(event.index), event.part)
        text = arguments_of(part) if event.index in self._whole else ""
        self._whole.discard(event.index)
        return [*([Delta(index, text)] if text else []), PartEnd(index, part)]
