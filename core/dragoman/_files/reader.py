"""Turns a file's records into conversations, or into errors that name their line."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

import attrs

from .._contract.fields import holds_turns
from .._model.errors import DragomanError, InvalidInputError, LimitError, join_path
from .._model.json_text import MAX_BYTES, kind_of
from .._model.location import Location
from .._model.notices import Notice
from .._plugins.catalogue import Catalogue
from .._reading.dispatch import Dispatcher, Part
from .._reading.formats import Found
from .._reading.padding import without_padding
from .._reading.rows import conversation_of
from .chunks import Chunk
from .gathering import Fragment, gathered
from .logs import Log
from .records import Record, parse
from .sources import Piece, pieces_of

T = TypeVar("T")

_INDEX = re.compile(r"\[(\d+)\]\.?")


@attrs.frozen(kw_only=True)
class Reader:
    """How records are to be read. `target` is the format that wins a tie in detection.

    With an `overflow` folder, the text of each record over `max_bytes` is kept there.
    """

    catalogue: Catalogue
    source: str | None = None
    key: str | None = None
    target: str | None = None
    max_bytes: int = MAX_BYTES
    overflow: str | None = None

    def records(self, path: str) -> Iterator[Record]:
        return self.gathered(self.parsed(self.pieces(path)))

    def pieces(self, path: str, advance: Callable[[int], object] | None = None) -> Iterator[Piece]:
        return pieces_of(path, self.catalogue, self.max_bytes, self.overflow, advance, self.source)

    def parsed(self, pieces: Iterable[Piece]) -> Iterator[Record]:
        for piece in pieces:
            if isinstance(piece, Log):
                try:
                    yield piece.record()
                except LimitError as error:
                    yield Record(piece.file, piece.line, piece.raw, error=error)
                continue
            for record in parse(*piece) if isinstance(piece, Chunk) else (piece,):
                yield Fragment(*record) if self._is_fragment(record) else record

    def gathered(self, items: Iterable[T]) -> Iterator[T | Record]:
        return gathered(items, self.max_bytes, self.overflow)

    def read(
        self, record: Record, use: Callable[[Found, Record], T]
    ) -> Iterator[tuple[Record, list[T] | DragomanError]]:
        """What `use` makes of each conversation and its record, or the error that stops it.

        A record succeeds or fails as a whole, but a list of documents is a record an item.
        """
        dispatcher = Dispatcher(self.catalogue, self.source, self.target, self.max_bytes)
        try:
            if record.error is not None:
                raise record.error
            if type(record.data) not in (dict, list, str):
                raise InvalidInputError(f"expected a conversation, found {kind_of(record.data)}")
            parts: Iterable[Part]
            if record.log and self.key is None:
                parts = [(None, dispatcher.read_log(record.log[0], record.data, record.log[1]))]
            else:
                data = dispatcher.plain(record.data, self.key)
                if type(data) is list:  # It may have been a data frame, saved by columns.
                    record = record._replace(data=data)
                parts = dispatcher.read_parts(data, self.key, are_rows=bool(record.lines))
        except DragomanError as error:
            yield record, _located(error, record)
            return
        for index, result in parts:
            part = record if index is None else _item(record, index)
            try:
                if isinstance(result, DragomanError):
                    raise result
                if record.is_padded:
                    result = [without_padding(found, part.data) for found in result]
                if record.has_gap:
                    result = [_with_gap(found) for found in result]
                outcome: list[T] | DragomanError = [use(found, part) for found in result]
            except DragomanError as error:
                if index is not None:
                    error.path = join_path(f"[{index}]", error.path)
                outcome = _located(error, record)
            yield part, outcome

    def _is_fragment(self, record: Record) -> bool:
        if type(record.data) is not dict or record.error or self.key is not None:
            return False
        if "role" in record.data and any(map(holds_turns, record.data.values())):
            return False  # A data set's row, with a column named like a message's key.
        if conversation_of(record.data) is not None:
            return True
        for adapter in self.catalogue.index().joiners(record.data):
            try:
                if adapter.is_fragment(record.data):
                    return True
            except Exception:  # Like a detector that raises, it is passed over.
                continue
        return False


def _with_gap(found: Found) -> Found:
    message = "a line among these, or next to them, couldn't be read and may have been part of this"
    notices = (
        *found.conversation.notices,
        Notice("content-missing", kind="problem", message=message),
    )
    return found.changed(notices=notices)


def _item(record: Record, index: int) -> Record:
    if record.lines:
        return Record(record.file, record.lines[index], None, record.data[index])
    return Record(record.file, record.line, None, record.data[index], item=index)


def _located(error: DragomanError, record: Record) -> Any:
    file, line = record.file, record.line
    if match := _INDEX.match(error.path or ""):
        files = record.log[2] if record.log else [(file, record.lines)]
        places = [(name, number) for name, numbers in files for number in numbers]
        if (index := int(match[1])) < len(places):
            (file, line), error.path = places[index], (error.path or "")[match.end() :]
    error.location = Location(file, line=line)
    return error
