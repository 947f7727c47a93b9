"""Reads the transcripts in which a spoken conversation has its words."""

import attrs

from dragoman import AIMessage, HumanMessage, Message, ReadContext
from dragoman.toolkit import Fields

from ..gemini import Spelling
from .history import found, parts_of

_SPEAKERS: dict[str, type[HumanMessage | AIMessage]] = {
    "inputTranscription": HumanMessage,
    "outputTranscription": AIMessage,
}


class Transcripts:
    """Each side's unfinished transcript, until the finished one arrives."""

    def __init__(self) -> None:
        self._waiting: dict[str, tuple[str | None, list[str]]] = {}

    def read(self, event: Fields, author: str | None) -> list[Message] | None:
        """The turns that this event finishes, or None if it has no transcript to read."""
        keys = [key for key in _SPEAKERS if found(found(event.data, key), "text")]
        said = [part.get("text") for part in parts_of(event.data)] if keys else []
        keys = [key for key in keys if found(event.data, key)["text"] not in said]
        if not keys:
            return None
        turns: list[tuple[str, str]] = []
        for key in keys:
            transcript = event.child(Spelling().find(event, key))
            text = transcript.need("text", str)
            if event.data.get("partial") or transcript.data.get("finished") is False:
                self._waiting.setdefault(key, (author, []))[1].append(text)
                continue
            before = "".join(self._waiting.pop(key, (None, []))[1])
            turns.append((key, text if before.strip() in text else before + text))
        messages = [_turn(key, text, author) for key, text in turns]
        if messages and event.data.get("content") is None:
            id, last = event.take("id", str) or None, messages[-1]
            messages[-1] = attrs.evolve(last, id=id, extras=event.extras(event.rest()))
        return messages

    def cut_off(self, context: ReadContext) -> list[Message]:
        """What arrived of the transcripts that were never finished."""
        waiting, self._waiting = self._waiting, {}
        turns = [_turn(key, "".join(texts), author) for key, (author, texts) in waiting.items()]
        for turn in turns:
            context.note("problem", "stream-cut-off", "a transcript is unfinished", at=turn)
        return turns


def _turn(key: str, text: str, author: str | None) -> Message:
    cls = _SPEAKERS[key]
    return cls(text, name=author if cls is AIMessage and author != "user" else None)
