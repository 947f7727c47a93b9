"""Mends what transports and compatible servers do to a stream, for recordings and live alike."""

from collections.abc import Hashable, Iterable
from typing import Any

import attrs

from ..._contract.read_context import ReadContext
from ..._model.construct import changed, set_field
from ..._model.events import (
    CallFragment,
    Delta,
    Event,
    PartEnd,
    PartStart,
    StreamError,
    TurnEnd,
    TurnStart,
    WholeMessage,
)
from ..._model.json_text import from_text
from ..._model.messages import AIMessage, Message
from ..._model.parts import ToolCall
from ._arguments import ArgumentText
from ._fold import WORDED, OpenPart, arguments_of

_TURN_FIELDS = ("id", "name", "model", "usage", "time")


class _Slot(OpenPart):
    """A part with its place in the turn. A call's start waits, since its name may yet grow."""

    __slots__ = ("arguments", "done", "index", "is_started", "is_worded")

    def __init__(self, part: Any, index: int) -> None:
        super().__init__(part)
        self.index = index
        self.arguments = ArgumentText() if isinstance(part, ToolCall) else None
        self.is_worded = isinstance(part, WORDED)
        self.is_started = False
        self.done: Any = None


class Mender:
    """Takes a decoder's events, and gives them in the order and form that an encoder expects.

    `messages` has all that has ended so far.
    """

    def __init__(self, context: ReadContext) -> None:
        self.messages: list[Message] = []
        self.is_live = False
        self._context = context
        self._out: list[Event] = []
        self._turn: AIMessage | None = None
        self._slots: list[_Slot] = []
        self._open: dict[Hashable, _Slot] = {}
        self._calls: dict[str, _Slot] = {}  # By id.
        self._last_call: _Slot | None = None
        self._waiting: _Slot | None = None
        self._error: StreamError | None = None

    def feed(self, event: Event) -> list[Event]:
        if type(event) is Delta:
            self._delta(event)
        elif type(event) is CallFragment:
            self._fragment(event)
        elif type(event) is PartStart:
            self._start(event.index, event.part)
        elif type(event) is PartEnd:
            if slot := self._open.pop(event.index, None):
                self._end(slot, event.part)
            elif event.part is not None:  # Only the closing event holds it.
                self._end(self._slot(_emptied(event.part)), event.part)
        elif type(event) is TurnStart:
            self._end_turn(None, is_cut=True)
            self._begin(event.turn)
        elif type(event) is TurnEnd:
            if event.turn is not None:
                self._begin(changed(event.turn, parts=()))
            self._end_turn(event.turn, event.is_cut)
        elif type(event) is StreamError:
            self._begin()
            self._error = event
            self._out.append(event)
        elif type(event) is WholeMessage:
            self._end_turn(None, is_cut=False)
            self.messages.append(event.message)
            self._out.append(event)
        out, self._out = self._out, []
        return out

    def close(self) -> list[Event]:
        """The input has ended, and with it any turn that is still open."""
        return self.feed(TurnEnd(is_cut=True))

    def _begin(self, turn: AIMessage | None = None) -> None:
        if self._turn is None:
            self._turn = turn or AIMessage()
            self._out.append(TurnStart(self._turn))

    def _slot(self, part: Any) -> _Slot:
        self._begin()
        if self._waiting:
            self._announce(self._waiting)
        self._slots.append(slot := _Slot(part, len(self._slots)))
        if slot.arguments is None:
            self._announce(slot)
        else:
            self._last_call = self._waiting = slot
        return slot

    def _announce(self, slot: _Slot) -> None:
        if not slot.is_started:
            slot.is_started, self._waiting = True, None
            self._out.append(PartStart(slot.index, changed(slot.part, signature=slot.signature)))

    def _start(self, key: Hashable, part: Any) -> _Slot:
        if earlier := self._open.pop(key, None):
            self._end(earlier, None)
        # Arguments that a start holds as an object only stand in, until pieces of text come.
        is_object = isinstance(part, ToolCall) and part.raw_arguments is None
        slot = self._open[key] = self._slot(part if is_object else _emptied(part))
        self._announce(slot)
        if text := part.text if slot.is_worded else getattr(part, "raw_arguments", None):
            self._add(slot, Delta(key, text))
        return slot

    def _delta(self, delta: Delta) -> None:
        slot = self._open.get(delta.index)
        if delta.opens is not None and (slot is None or type(slot.part) is not type(delta.opens)):
            if not (delta.text or delta.signature or delta.citations):
                return
            slot = self._start(delta.index, delta.opens)
        if slot is None and self._last_call and self._last_call.done is None:
            slot = self._last_call  # The index has drifted.
        if slot is not None:
            self._add(slot, delta)
        elif delta.text:
            message = "this piece of the stream belongs to no part, and wasn't read"
            self._context.note("content", "unknown-dropped", message, delta.text)

    def _add(self, slot: _Slot, delta: Delta) -> None:
        if delta.replaces:
            delta = slot.beyond(delta)
            if delta.replaces and slot.arguments is not None:
                slot.arguments = ArgumentText()
        slot.add(delta)
        if slot.arguments is not None:
            if not (text := delta.text and slot.arguments.add(delta.text)):
                return
            delta.text, delta.signature, delta.citations = text, None, ()
            if not slot.is_started:
                self._announce(slot)
        elif not slot.is_worded or not (
            delta.text or delta.signature or delta.citations or delta.replaces
        ):
            return
        delta.index, delta.opens = slot.index, None
        self._out.append(delta)

    def _fragment(self, fragment: CallFragment) -> None:
        slot = self._call_for(fragment)
        if slot is None:
            slot = self._slot(ToolCall(fragment.name or "", id=fragment.id, extras=fragment.extras))
        else:
            call, name = slot.part, fragment.name or ""
            if name or fragment.extras or (fragment.id and not call.id):
                name = name if name.startswith(call.name) else call.name + name
                extras = call.extras or fragment.extras
                slot.part = changed(call, name=name, id=call.id or fragment.id, extras=extras)
        self._open["call", fragment.index] = slot
        if fragment.id:
            self._calls[fragment.id] = slot
        self._add(slot, Delta(None, fragment.text, None, fragment.signature))

    def _call_for(self, fragment: CallFragment) -> _Slot | None:
        """The call that a fragment continues, or None if it starts one."""
        index, id, name = fragment.index, fragment.id, fragment.name
        known = self._calls.get(id or "")
        indexed = self._last_call if index is None else self._open.get(("call", index))
        if known and indexed and indexed.part.id == id:
            known = indexed  # Some servers give all calls one id.
        slot = known or indexed or (None if name else self._last_call)
        if slot is None or slot.done is not None or (arguments := slot.arguments) is None:
            return None
        if not name:  # A call's start has its name, though that may follow its id.
            is_new = id and not known and not indexed and arguments.is_complete
            return None if is_new else slot
        call = slot.part
        if known and (indexed is known or index is None):
            is_other_tool = name != call.name and not arguments.is_empty
            return None if is_other_tool else slot
        if known:  # Under another index.
            return None if arguments.is_complete or name != call.name else slot
        if arguments.is_empty:
            is_other = id and call.id and not (name == call.name and fragment.text)
            return None if is_other else slot
        return None if name != call.name or arguments.is_complete else slot

    def _end(self, slot: _Slot, closing: Any) -> None:
        if slot.done is not None:
            return
        if closing is not None and type(closing) is not type(slot.part):
            slot.part, slot.is_worded = _emptied(closing), isinstance(closing, WORDED)
        text, rest = "".join(slot.pieces), ""
        if slot.arguments is not None:
            call = closing if type(closing) is ToolCall else None
            whole = arguments_of(call or slot.part) if type(slot.part) is ToolCall else ""
            text, rest = slot.arguments.finish(whole or None)
            # Arguments that the source has parsed are those that it ran, perhaps after a repair.
            if call and whole and call.raw_arguments is None and from_text(text) != call.arguments:
                text = whole
        elif slot.is_worded and closing is not None and closing.text.startswith(text):
            text, rest = closing.text, closing.text[len(text) :]
        elif slot.is_worded and closing is not None and closing.text and not self.is_live:
            text = closing.text  # Nothing has been passed on, and the SDKs take this one too.
        elif slot.is_worded and closing is not None and closing.text:
            message = "the closing event's text differs from its deltas', which was read"
            self._context.note("content", "copy-dropped", message, closing.text)
        self._announce(slot)
        if rest:
            self._out.append(Delta(slot.index, rest))
        slot.done = slot.whole(text, closing)
        self._out.append(PartEnd(slot.index, slot.done))

    def _end_turn(self, turn: Any, is_cut: bool) -> None:
        if (opening := self._turn) is None:
            return
        for slot in self._slots:
            self._end(slot, None)
        # The decoder's own object is filled in, since its notices may be on it.
        turn = turn or changed(opening)
        for name in _TURN_FIELDS:
            if getattr(turn, name) is None:
                set_field(turn, name, getattr(opening, name))
        set_field(turn, "parts", tuple([slot.done for slot in self._slots]) or turn.parts)
        if error := self._error:
            set_field(turn, "finish_reason", "error")
            message = f"the service reported an error: {error.message[:200]}"
            self._context.note("problem", "stream-error", message, error.data, at=turn)
        elif is_cut:
            message = "the stream ends before this turn does"
            self._context.note("problem", "stream-cut-off", message, at=turn)
        self.messages.append(turn)
        self._out.append(TurnEnd(turn, is_cut or bool(error)))
        self._turn, self._slots, self._open, self._calls = None, [], {}, {}
        self._last_call = self._waiting = self._error = None


def fold_calls(fragments: Iterable[CallFragment], context: ReadContext) -> list[ToolCall]:
    """The calls that one turn's fragments spell, for a reader that joins stored chunks itself."""
    mender = Mender(context)
    for fragment in fragments:
        mender.feed(fragment)
    mender.feed(TurnEnd())
    return [part for turn in mender.messages for part in turn.parts if isinstance(part, ToolCall)]


def _emptied(part: Any) -> Any:
    """The part as it is at its start, before any of its text or arguments."""
    if isinstance(part, ToolCall):
        return attrs.evolve(part, arguments={}, raw_arguments=None)
    return attrs.evolve(part, text="") if isinstance(part, WORDED) and part.text else part
