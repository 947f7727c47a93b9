"""Makes reasoning of the `<think>` block that opens a turn, while the turn arrives.

A recording needs none of this: its markup is read once the text is whole.
"""

from typing import Any

from ..._model.construct import changed, set_field
from ..._model.events import Delta, Event, PartEnd, PartStart, TurnEnd, TurnStart
from ..._model.messages import Message
from ..._model.parts import Citation, Reasoning, Text
from .._tags import leading_think
from ._fold import OpenPart

_OPENING, _CLOSING = "<think>", "</think>"
_THOUGHT = "thought"  # The index of the reasoning. A mended stream's own are numbers.


class ThinkSplitter:
    """Takes mended events. It holds back a turn's first text only while that could be the tag."""

    def __init__(self) -> None:
        self._turns: dict[int, Message] = {}  # By the identity of the turn that was folded.
        self._is_first = True  # The turn has had nothing but reasoning.
        self._start: PartStart | None = None  # Of the text that is held back.
        self._held = ""
        self._block: _Block | None = None

    def as_sent(self, message: Message) -> Message:
        """A folded message, with the parts that were passed on for it."""
        return self._turns.get(id(message), message)

    def feed(self, events: list[Event]) -> list[Event]:
        if not (self._start or self._block) and len(events) == 1 and type(events[0]) is Delta:
            return events
        return [out for event in events for out in self._event(event)]

    def _event(self, event: Any) -> list[Event]:
        if self._start:
            return self._undecided(self._start, event)
        if type(event) is TurnStart:
            self._is_first = True
        elif type(event) is PartStart and self._is_first and type(event.part) is not Reasoning:
            self._is_first = False
            if type(event.part) is Text and not (event.part.signature or event.part.citations):
                self._start = event
                return []
        elif (block := self._block) is None:
            pass
        elif type(event) is Delta and event.index == block.index:
            return block.add(event)
        elif type(event) is PartEnd and event.index == block.index:
            return block.end(event.part)
        elif type(event) is TurnEnd:
            self._block, events = None, block.end_turn(event)
            turn = self._turns[id(event.turn)] = block.split(event.turn)
            return [*events, TurnEnd(turn, event.is_cut)]
        return [event]

    def _undecided(self, start: PartStart, event: Any) -> list[Event]:
        if type(event) in (Delta, PartEnd) and event.index != start.index:
            return [event]
        text = self._held
        is_plain = type(event) is Delta and not (event.signature or event.citations)
        if is_plain:
            text = self._held = event.text if event.replaces else text + event.text
            if (said := text.lstrip()).startswith(_OPENING):
                self._start, self._held, self._block = None, "", _Block(start)
                return self._block.add(Delta(start.index, said.removeprefix(_OPENING)))
            if _OPENING.startswith(said):
                return []
        self._start, self._held = None, ""
        released: list[Event] = [start, Delta(start.index, text)] if text else [start]
        return released if is_plain else released + self._event(event)


class _Block:
    """A text that opened with the tag. It goes on as reasoning, and after the block as text."""

    def __init__(self, start: PartStart) -> None:
        self.index = start.index
        self._start = start
        self._held = ""  # White space, and what could be the start of the closing tag.
        self._thought: OpenPart | None = None
        self._parts: list[Any] = []
        self._unclosed: Any = None
        self._is_closed = self._has_text = False

    def add(self, delta: Delta) -> list[Event]:
        """The part's end brings its citations, since only then is their place in the text known."""
        events: list[Event] = []
        text = delta.text
        if delta.replaces:  # The text starts afresh, perhaps with its block.
            self._held, self._is_closed = "", not text.lstrip().startswith(_OPENING)
            text = text if self._is_closed else text.partition(_OPENING)[2]
        if not self._is_closed:
            thought, closing, text = (self._held + text).partition(_CLOSING)
            ready = (thought if closing else _without_partial_tag(thought)).rstrip()
            self._held, self._is_closed = "" if closing else thought[len(ready) :], bool(closing)
            events += self._think(ready) + (self._end_thought() if closing else [])
        if text := text if self._has_text else text.lstrip():
            events += [*self._start_text(), Delta(self.index, text, replaces=delta.replaces)]
        return events

    def end(self, part: Any) -> list[Event]:
        events = self._think(self._held) + self._end_thought()
        if type(part) is not Text:  # The closing event made it another kind of part.
            return events + self._end_text(part)
        if not self._is_closed and leading_think(part.text) is None:
            self._unclosed = part
        think = leading_think(part.text, is_cut=True)
        cut = think.end if think else 0 if self._has_text else len(part.text)
        citations = tuple(_moved(citation, cut) for citation in part.citations)
        if self._has_text or part.signature or citations:
            events += self._start_text()
            if part.signature or citations:
                events.append(Delta(self.index, signature=part.signature, citations=citations))
            events += self._end_text(changed(part, text=part.text[cut:], citations=citations))
        elif self._parts:
            set_field(self._parts[0], "extras", part.extras)
        return events

    def end_turn(self, end: TurnEnd) -> list[Event]:
        """A finished answer such as "<think> is a tag" was no block, so the caller gets it too."""
        if self._unclosed is None or end.is_cut or end.turn.finish_reason == "length":
            return []
        self._has_text = False
        text = Delta(self.index, self._unclosed.text)
        return [*self._start_text(), text, *self._end_text(self._unclosed)]

    def split(self, turn: Any) -> Any:
        at: Any = self.index
        return changed(turn, parts=(*turn.parts[:at], *self._parts, *turn.parts[at + 1 :]))

    def _think(self, text: str) -> list[Event]:
        if not (text := text if self._thought else text.lstrip()):
            return []
        events: list[Event] = []
        if self._thought is None:
            self._thought = OpenPart(Reasoning(""))
            events.append(PartStart(_THOUGHT, self._thought.part))
        self._thought.add(delta := Delta(_THOUGHT, text))
        return [*events, delta]

    def _end_thought(self) -> list[Event]:
        thought, self._thought = self._thought, None
        if thought is None:
            return []
        self._parts.append(part := thought.whole())
        return [PartEnd(_THOUGHT, part)]

    def _start_text(self) -> list[Event]:
        had_text, self._has_text = self._has_text, True
        return [] if had_text else [self._start]

    def _end_text(self, part: Any) -> list[Event]:
        self._parts.append(part)
        return [*self._start_text(), PartEnd(self.index, part)]


def _without_partial_tag(text: str) -> str:
    before, bracket, after = text.rpartition("<")
    return before if bracket and _CLOSING.startswith(bracket + after) else text


def _moved(citation: Citation, cut: int) -> Citation:
    """The citation of a text whose first `cut` characters are gone."""
    start, end = (at and max(at - cut, 0) for at in (citation.start, citation.end))
    return changed(citation, start=start, end=end)
