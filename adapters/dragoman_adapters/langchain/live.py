"""Decodes a model's chunks, and a graph's stream in the mode `messages`, while they arrive."""

from collections.abc import Iterator
from typing import Any

from dragoman import AIMessage, ReadContext, Reasoning, Text
from dragoman.toolkit import Decoder, Event, Fields

from ..common import Echo
from .chunks import Group
from .detect import CHUNK_TYPES
from .events import events_of, writes_in
from .forms import Entry, entries_at
from .messages import read_message
from .pieces import PROSE
from .stream import Subruns

_WORDED = (*PROSE, "reasoning_content")


class TokenDecoder(Decoder):
    """Words are passed on at once. The rest is in each provider's own blocks, read when whole.

    One message is heard at a time. What parallel nodes say meanwhile follows it.
    """

    runs_tools = True

    def __init__(self, context: ReadContext) -> None:
        super().__init__(context)
        self._echo = Echo()
        self._subruns = Subruns()
        self._group: Group | None = None
        self._waiting: list[Entry] = []
        self._inner: list[Any] = []

    @staticmethod
    def as_object(item: Any) -> Any:
        return {"item": item}

    def decode(self, event: Fields) -> Iterator[Event]:
        item = event.data["item"]
        if not (events := events_of([item])) or (type(item) is dict and "ns" not in item):
            for entry in entries_at(item, self.context, event.path):
                yield from self._entry(entry)
        elif events[0].mode == "messages":  # The other modes repeat it.
            for write in writes_in(events[0]):
                for entry in entries_at(write.messages, self.context, event.path):
                    if self._subruns.is_inner(self._subruns.place(entry, write.rest)):
                        self._inner.append(entry.body.data)
                    else:
                        yield from self._entry(entry)

    def close(self) -> Iterator[Event]:
        while self._group:
            yield from self._end()
        if self._inner:
            why = "these are of runs inside a tool or middleware, and are no turns"
            self.context.note("content", "message-dropped", why, self._inner)

    def _entry(self, entry: Entry) -> Iterator[Event]:
        while self._group and not self._group.takes(entry):
            if not self._group.ended:
                self._waiting.append(entry)
                return
            yield from self._end()
        if entry.type in CHUNK_TYPES:
            self._group = self._group or Group(entry.kind)
            self._group.add(entry)
            if entry.kind == "ai":
                yield from self._words(entry)
        elif entry.type != "remove":
            yield from self._echo.end(read_message(entry))

    def _words(self, chunk: Entry) -> Iterator[Event]:
        data = chunk.body.data
        content = data.get("content") or ""
        items: list[Any] = content if type(content) is list else [content]
        for item in items:
            if isinstance(item, str) and self._echo.is_open and not data.get("additional_kwargs"):
                yield from self._echo.add(Text(item))
                continue
            is_block = type(item) is dict
            if is_block and item.get("type") == "thinking":
                item = {"thinking": "", **item}  # A signature comes without it.
            blocks = [item] if is_block and item.get("type") in _WORDED else []
            kept = {key: data.get(key) for key in ("id", "name", "response_metadata")}
            kwargs = data.get("additional_kwargs")
            if type(kwargs) is dict and (thought := kwargs.get("reasoning_content")):
                kept["additional_kwargs"] = {"reasoning_content": thought}
            body = Fields(kept | {"content": blocks if is_block else item}, chunk.body)
            turn = read_message(Entry("ai", body))
            assert isinstance(turn, AIMessage)
            yield from self._echo.start(AIMessage(id=turn.id, name=turn.name, model=turn.model))
            for part in turn.parts:
                if isinstance(part, Text | Reasoning):
                    yield from self._echo.add(part, str(item.get("index")) if is_block else None)

    def _end(self) -> Iterator[Event]:
        assert self._group is not None
        group, waiting = self._group, self._waiting
        self._group, self._waiting = None, []
        entry = group.whole()
        is_cut = not group.ended and "run" in group.ids  # LangChain ends each run's chunks.
        entry.cut_off = False  # The fold reports it.
        yield from self._echo.end(read_message(entry), is_cut)
        for each in waiting:
            yield from self._entry(each)
