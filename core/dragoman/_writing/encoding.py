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
        self._context = context
        self._reply = Reply(request, context)
        self._stages: list[Any] = [OneTurn(context, runs_tools)] if self.encoder.one_turn else []
        self._stages.append(self)
        if self.encoder.one_part:
            self._stages.append(OnePart(context))
        self._parts: dict[Any, Any] = {}
        self._indexes: dict[Any, int] = {}
        self._whole: set[Any] = set()  # The calls whose arguments wait to be changed back.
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
            return []
        for place, event in enumerate(events):
            if type(event) is StreamError:
                return self._encoded(events[:place], self._stages) + self.fail(event)
            if type(event) is TurnEnd and event.is_cut:
                # The parts were ended for the fold's sake. To the caller they must stay open.
                before = events[:place]
                while before and type(before[-1]) is PartEnd:
                    self._context.take(before.pop().part)  # type: ignore[union-attr]
                self._context.take(event.turn)
                return self._encoded(before, self._stages) + self.fail(StreamError(CUT_OFF))
        return self._encoded(events, self._stages)

    def fail(self, error: StreamError) -> list[dict[str, Any]]:
        was_failed, self.has_failed = self.has_failed, True
        return [] if was_failed else list(self.encoder.error(error))

    def end(self) -> list[dict[str, Any]]:
        if self.has_failed:
            return []
        first, *others = self._stages
        last = self._encoded(first.close(), others) if first is not self else []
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

    def feed(self, event: Any) -> list[Event]:
        """The stage that makes each event the caller's: its names, ids and signatures."""
        reply = self._reply
        if type(event) is Delta:
            if event.index in self._whole or (index := self._indexes.get(event.index)) is None:
                return []
            if event.signature and not reply.carries(event.signature):
                event.signature = None
            if event.replaces:
                message = "the stream rewrote text that had been sent, so the caller has both"
                self._context.note("problem", "stream-error", message, event.text)
            event.index = index
        elif type(event) is PartStart:
            if (part := reply.part(event.index, event.part)) is None:
                return []
            if type(part) is ToolCall and reply.rewrites(event.part):
                self._whole.add(event.index)
            return [PartStart(self._indexes.setdefault(event.index, len(self._indexes)), part)]
        elif type(event) is PartEnd:
            if (index := self._indexes.get(event.index)) is None:
                return []
            part = self._parts[index] = reply.part(event.index, event.part)
            text = arguments_of(part) if event.index in self._whole else ""
            return [*([Delta(index, text)] if text else []), PartEnd(index, part)]
        elif type(event) is TurnStart:
            self._parts, self._indexes, self._whole = {}, {}, set()
            return [TurnStart(reply.start(changed(event.turn)))]
        elif type(event) is TurnEnd:
            parts = [self._parts[index] for index in sorted(self._parts)]
            return [TurnEnd(self._context.evolve(reply.named(event.turn), parts=parts))]
        return [event]
