"""Decodes a run's events while they arrive."""

from collections.abc import Iterator
from typing import Any

from dragoman import AIMessage, Conversation, Message, ReadContext, Reasoning, Text
from dragoman.toolkit import (
    Decoder,
    Delta,
    Event,
    Fields,
    PartEnd,
    StreamError,
    TurnEnd,
    TurnStart,
    WholeMessage,
)

from ..gemini import read_block
from .history import found
from .read import read_events, read_history


class EventDecoder(Decoder):
    """Partial events give the text early, and the whole event that follows gives the turn.

    Agents may speak side by side. The others' messages then wait until the first has finished.
    """

    runs_tools = True

    def __init__(self, context: ReadContext) -> None:
        super().__init__(context)
        self._author: Any = None
        self._streamed: set[type] | None = None  # The kinds of text that the open turn has.
        self._waiting: list[Message] = []
        self._unfinished: set[Any] = set()  # The authors whose whole event is still to come.

    @classmethod
    def read(cls, data: Any, context: ReadContext) -> Iterator[Conversation]:
        """A recording is read as a whole, since a later event can undo or repeat an earlier one."""
        yield read_events(data, context)

    def decode(self, event: Fields) -> Iterator[Event]:
        author = event.take("author", str)
        if event.take("partial", bool):
            yield from self._partial(event, author)
        elif error := found(event.data, "errorMessage") or found(event.data, "errorCode"):
            yield from self._whole(event, author)
            yield StreamError(str(error), error)
        else:
            yield from self._whole(event, author)

    def close(self) -> Iterator[Event]:
        if self._unfinished:
            yield TurnEnd(AIMessage(), is_cut=True)
        for message in self._waiting:
            yield from self._message(message)

    def _partial(self, event: Fields, author: str | None) -> Iterator[Event]:
        for part in event.child("content").each("parts"):
            self._unfinished.add(author)
            piece = read_block(part) if part.data.get("text") else None
            if not isinstance(piece, Text | Reasoning) or author == "user":
                continue
            if self._streamed is None and len(self._unfinished) == 1:
                self._author, self._streamed = author, set()
                yield TurnStart(AIMessage(model=found(event.data, "modelVersion")))
            if self._streamed is not None and author == self._author:
                self._streamed.add(type(piece))
                yield Delta(type(piece).__name__, piece.text, type(piece)(""))

    def _whole(self, event: Fields, author: str | None) -> Iterator[Event]:
        for message in read_history([event], self.context)[0]:
            is_turn = isinstance(message, AIMessage)
            if is_turn:
                self._unfinished.discard(author)
            if self._streamed is not None and not (is_turn and author == self._author):
                self._waiting.append(message)
                continue
            ready, self._waiting = [message, *self._waiting], []
            for each in ready:
                yield from self._message(each)

    def _message(self, message: Message) -> Iterator[Event]:
        if not isinstance(message, AIMessage):
            yield WholeMessage(message)
            return
        streamed, self._streamed = self._streamed, None
        if streamed is None:
            yield TurnStart(AIMessage(id=message.id, model=message.model, time=message.time))
        for part in message.parts:
            if streamed and type(part) in streamed:
                streamed.remove(type(part))
                yield PartEnd(type(part).__name__, part)
            else:
                yield PartEnd(object(), part)
        yield TurnEnd(message)
