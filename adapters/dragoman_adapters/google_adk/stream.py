"""Makes turns of what partial events said, where no whole event says it again."""

from collections.abc import Collection
from typing import Any

import attrs

from dragoman import Message
from dragoman.toolkit import Fields

from .history import Event, found, parts_of

_KINDS = ("text", "functionCall", "inlineData", "fileData", "executableCode", "codeExecutionResult")


class Pieces:
    """Each author's partial events, until the whole answer arrives."""

    def __init__(self) -> None:
        self._waiting: dict[str | None, list[Fields]] = {}

    def add(self, author: str | None, event: Fields) -> None:
        self._waiting.setdefault(author, []).append(event)

    def settle(self, author: str | None, whole: Event) -> list[Message]:
        """What the author's pieces have and `whole` lacks."""
        if author not in self._waiting:
            return []
        parts = parts_of(whole)
        if all(found(part, "functionResponse") for part in parts):
            return []
        events = self._waiting.pop(author)
        streamed = [part for event in events for part in parts_of(event.data)]
        text, final = _text(streamed), _text(parts)
        if final and text not in final:
            note = "partial events have other text than the whole event that follows them"
            events[0].context.note("content", "copy-dropped", note, text)
        given = {None, *map(_kind, parts)}
        return [] if given.issuperset(map(_kind, streamed)) else [_joined(author, events, given)]

    def cut_off(self) -> list[Message]:
        """What arrived of the answers that were never completed."""
        waiting, self._waiting = self._waiting, {}
        return [_joined(author, events, ()) for author, events in waiting.items()]


def _kind(part: dict[str, Any]) -> str | None:
    kind = next((key for key in _KINDS if found(part, key)), None)
    return "thought" if kind == "text" and part.get("thought") else kind


def _text(parts: list[dict[str, Any]]) -> str:
    return "".join([str(part["text"]) for part in parts if _kind(part) == "text"]).strip()


def _joined(author: str | None, events: list[Fields], without: Collection[str | None]) -> Message:
    chunks = []
    for event in events:
        content = event.one("content")
        parts = [part.data for part in content.each("parts") if _kind(part.data) not in without]
        chunks.append({"candidates": [{"content": {**content.data, "parts": parts}}]})
    context = events[0].context
    turn = attrs.evolve(context.read(chunks, "gemini")[0].messages[0], name=author)
    context.note("problem", "stream-cut-off", "partial events end without their whole", at=turn)
    return turn
