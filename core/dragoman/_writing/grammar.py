"""Stages that fit a stream of canonical events to what a target's grammar allows."""

from collections import deque
from typing import Any

import attrs

from .._contract.write_context import WriteContext
from .._model.construct import changed
from .._model.events import Delta, Event, PartEnd, PartStart, TurnEnd, TurnStart, WholeMessage
from .._model.json_text import from_text
from .._model.messages import AIMessage, Message
from .._model.pairing import answered_calls
from .._model.parts import Text, ToolCall
from ..toolkit._values import total_usage
from ..toolkit.streams._fold import WORDED, OpenPart, arguments_of

_ADDED = -1  # The index of a part that a stage adds whole.


def events_of(message: Message) -> list[Event]:
    """A finished message as events."""
    if not isinstance(message, AIMessage):
        return [WholeMessage(message)]
    events: list[Event] = [TurnStart(changed(message, parts=(), finish_reason=None))]
    for index, part in enumerate(message.parts):
        events += events_of_part(index, part)
    return [*events, TurnEnd(message)]


def events_of_part(index: int, part: Any) -> list[Event]:
    start, text = part, ""
    if isinstance(part, ToolCall):
        start, text = attrs.evolve(part, arguments={}, raw_arguments=None), arguments_of(part)
    elif isinstance(part, WORDED):
        start, text = attrs.evolve(part, text=""), part.text
    deltas = [Delta(index, text)] if text else []
    return [PartStart(index, start), *deltas, PartEnd(index, part)]


class OneTurn:
    """Runs a stream's turns together as one reply, which ends when the stream does.

    An agent's calls wait for that end. Those that it answered itself aren't the caller's to run.
    The next stage numbers the parts, and drops the deltas of those that haven't started.
    """

    def __init__(self, context: WriteContext, runs_tools: bool) -> None:
        self._context = context
        self._runs_tools = runs_tools
        self._messages: list[Message] = []
        self._held: set[Any] = set()  # The indexes of the calls that are open.
        self._calls: list[ToolCall] = []
        self._has_started = self._has_text = self._needs_break = False

    def feed(self, event: Any) -> list[Event]:
        if type(event) is PartStart:
            return self._start(event)
        if type(event) is PartEnd and event.index in self._held:
            self._held.remove(event.index)
            self._calls.append(event.part)
            return []
        if type(event) in (Delta, PartEnd):
            return [event]
        if type(event) is TurnStart:
            is_first, self._has_started = not self._has_started, True
            self._needs_break = self._has_text
            return [event] if is_first else []
        self._messages.append(event.turn if type(event) is TurnEnd else event.message)
        return []

    def close(self) -> list[Event]:
        turns = [message for message in self._messages if isinstance(message, AIMessage)]
        if not turns:
            return []
        events: list[Event] = []
        answered = set(map(id, answered_calls(self._messages).values()))
        for call in self._calls:
            if id(call) not in answered:
                events += events_of_part(_ADDED, call)
        last = turns[-1]
        if len(turns) == 1 and not self._calls:
            return [*events, TurnEnd(last)]
        for turn in turns[:-1]:
            self._context.take(turn)
            self._context.omit(turn, "id", "finish_reason")
        return [*events, TurnEnd(self._context.evolve(last, usage=total_usage(turns)))]

    def _start(self, event: PartStart) -> list[Event]:
        if self._runs_tools and type(event.part) is ToolCall:
            self._held.add(event.index)
            return []
        events: list[Event] = []
        if type(event.part) is Text:
            if self._needs_break:  # Or one turn's last word would run into the next one's first.
                events = events_of_part(_ADDED, Text("\n\n"))
            self._has_text, self._needs_break = True, False
        return [*events, event]


class OnePart:
    """Lets one part be open at a time, where the source has several side by side.

    Text gives way at once, and goes on later as a new part. A call is never cut: while its
    arguments are incomplete, other parts wait.
    """

    def __init__(self, context: WriteContext) -> None:
        self._context = context
        self._starts: dict[Any, Any] = {}
        self._closed: dict[Any, list[Any]] = {}  # The pieces that were written of each part.
        self._waiting: deque[Any] = deque()
        self._current: Any = None
        self._open: OpenPart | None = None
        self._count = 0

    def feed(self, event: Any) -> list[Event]:
        if type(event) is Delta and event.index == self._current and self._open:
            self._open.add(event)
            event.index = self._count
            return [event, *self._resumed()] if self._waiting else [event]
        if type(event) not in (PartStart, Delta, PartEnd):
            self._starts, self._closed, self._count = {}, {}, 0
            return [event]
        if self._open and event.index != self._current and self._is_held(event):
            self._waiting.append(event)
            return []
        if type(event) is PartStart:
            self._starts[event.index] = event.part
            return self._switch(event.index)
        if type(event) is Delta:
            if type(self._starts[event.index]) is ToolCall:  # White space after whole arguments.
                return []
            return self._switch(event.index) + self.feed(event)
        events = self._close(event.part) if event.index == self._current else []
        for piece in self._closed.pop(event.index, ()):
            self._context.replace(event.part, piece)
        return events + self._resumed()

    def _is_held(self, event: Any) -> bool:
        if type(event) is PartEnd and event.index in self._closed and not self._waiting:
            return False
        return not self._can_yield()

    def _can_yield(self) -> bool:
        if (open := self._open) is None or isinstance(open.part, WORDED):
            return True
        is_closed = open.pieces and open.pieces[-1].rstrip().endswith("}")
        return bool(is_closed) and type(from_text("".join(open.pieces))) is dict

    def _resumed(self) -> list[Event]:
        if not self._waiting or not self._can_yield():
            return []
        waiting, self._waiting = self._waiting, deque()
        return [out for event in waiting for out in self.feed(event)]

    def _switch(self, index: Any) -> list[Event]:
        events = self._close(None) if self._open else []
        self._current, self._open = index, OpenPart(self._starts[index])
        return [*events, PartStart(self._count, self._starts[index])]

    def _close(self, whole: Any) -> list[Event]:
        assert self._open is not None
        if whole is None or self._current in self._closed:
            piece = self._open.whole()
            if whole is not None:
                piece = attrs.evolve(piece, signature=whole.signature, extras=whole.extras)
            self._closed.setdefault(self._current, []).append(whole := piece)
        self._current = self._open = None
        self._count += 1
        return [PartEnd(self._count - 1, whole)]
