"""For streams in which a turn's words come as deltas, and then once more in the whole message."""

from collections.abc import Hashable, Iterator
from typing import Any

import attrs

from dragoman import AIMessage, Message, Reasoning, Text
from dragoman.toolkit import Delta, Event, PartEnd, TurnEnd, TurnStart, WholeMessage


class Echo:
    """Passes on a turn's words at once, and the rest of it when the whole message comes."""

    def __init__(self) -> None:
        self.is_open = False
        self._keys: list[tuple[type, Hashable]] = []

    def start(self, turn: AIMessage) -> Iterator[Event]:
        """Starts the turn, unless it is open."""
        if not self.is_open:
            self.is_open = True
            yield TurnStart(turn)

    def add(self, piece: Text | Reasoning, block: Hashable = None) -> Iterator[Event]:
        """`block` tells apart a turn's parts of one type."""
        key: Any = type(piece), block
        if piece.text or (piece.signature and key in self._keys):
            self._keys += [] if key in self._keys else [key]
            yield Delta(key, piece.text, type(piece)(""), piece.signature)

    def end(self, message: Message, is_cut: bool = False) -> Iterator[Event]:
        """The whole message. Its parts that have words are those that were streamed, in order."""
        if isinstance(message, AIMessage):
            yield from self.start(attrs.evolve(message, parts=(), finish_reason=None))
            unended = list(self._keys)
            for part in message.parts:
                is_worded = isinstance(part, Text | Reasoning) and part.text
                keys = [key for key in self._keys if is_worded and key[0] is type(part)]
                if key := next((key for key in keys if key in unended), None):
                    unended.remove(key)
                    yield PartEnd(key, part)
                elif not keys:
                    yield PartEnd(object(), part)
            yield TurnEnd(attrs.evolve(message), is_cut)
        else:
            yield WholeMessage(message)
        self.is_open, self._keys = False, []
