"""Converts records to lines of output. The same code runs here, in a process and on a cluster."""

from __future__ import annotations

import gc
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import attrs

from .._files.gathering import Fragment
from .._files.reader import Reader
from .._files.records import Record
from .._files.sources import Piece
from .._model.construct import changed
from .._model.errors import DragomanError, InvalidInputError
from .._model.json_text import to_line
from .._model.messages import Conversation
from .._reading.formats import Found
from .._reading.to_json import plain
from .._writing import writer
from .._writing.conversion import Code
from .._writing.filtering import Filters
from .._writing.options import WriteOptions


class Outcome(NamedTuple):
    """What became of one record: its `output`, or its `error` and its `raw` text."""

    line: int | None
    output: bytes = b""
    conversations: int = 0
    codes: tuple[Code, ...] = ()
    notices: tuple[dict[str, Any], ...] = ()
    error: DragomanError | None = None
    raw: bytes | None = None
    item: int | None = None
    spilled: str | None = None  # The file that holds `raw`, where that is over the size limit.


Done = tuple[int, Iterable[Outcome | Fragment]]  # A file's number, and a batch of its results.


class _Written(NamedTuple):
    line: bytes
    codes: list[Code]
    notices: list[dict[str, Any]]


@attrs.frozen(kw_only=True)
class Job:
    """`keep` are the columns to copy to the output, and `report` asks for the notices in full."""

    reader: Reader
    settings: WriteOptions
    keep: tuple[str, ...]
    report: bool
    filters: Filters | None = None

    def with_overflow(self, folder: str) -> Job:
        """The same job, keeping the text of records over the size limit in `folder`."""
        return attrs.evolve(self, reader=attrs.evolve(self.reader, overflow=folder))

    def warm_up(self) -> None:
        """For a process of our own. Records hold no cycles, so collecting often is a waste."""
        self.reader.catalogue.working()
        gc.freeze()
        gc.set_threshold(200_000)

    def run(self, pieces: Iterable[Piece]) -> Iterator[Outcome | Fragment]:
        """Fragments are handed back, as the rest of their document may be in another batch."""
        for record in self.reader.parsed(pieces):
            if isinstance(record, Fragment):
                yield record
            else:
                yield from self._convert(record)

    def finish(self, items: Iterable[Outcome | Fragment]) -> Iterator[Outcome]:
        """Takes all that `run` gave for one file, in order."""
        for item in self.reader.gathered(items):
            if isinstance(item, Outcome):
                yield item
            else:
                yield from self._convert(item)

    def _convert(self, record: Record) -> Iterator[Outcome]:
        for part, result in self.reader.read(record, self._write):
            if isinstance(result, DragomanError):
                if self.filters:
                    self.filters.mask_error(result)
                yield Outcome(
                    part.line, error=result, raw=_raw(part), item=part.item, spilled=part.spilled
                )
            else:
                lines = [written for each in result for written in each]
                yield Outcome(
                    part.line,
                    b"".join([written.line for written in lines]),
                    len(lines),
                    tuple([code for written in lines for code in written.codes]),
                    tuple([notice for written in lines for notice in written.notices]),
                    item=part.item,
                )

    def _write(self, found: Found, record: Record) -> list[_Written]:
        conversation = changed(found.conversation, location=record.location)
        columns = record.data if type(record.data) is dict else {}
        if self.filters is None:
            return [self._line(conversation, found.format, columns)]
        if kept := {key: columns[key] for key in self.keep if key in columns}:
            # The filters see all that is written, or a kept column would escape redaction.
            conversation = changed(conversation, metadata={**kept, **conversation.metadata})
        return [self._line(each, found.format, {}) for each in self.filters(conversation)]

    def _line(self, conversation: Conversation, format: str, columns: dict[str, Any]) -> _Written:
        kept = {key: plain(conversation.metadata.get(key, columns.get(key))) for key in self.keep}
        if absent := [k for k in self.keep if k not in conversation.metadata and k not in columns]:
            raise InvalidInputError(f"the record has no column {absent[0]!r} to keep")
        result = writer.write(conversation, self.settings, format, kept=self.keep)
        if self.settings.adapter.columns:
            line = b"".join([to_line(row | _beside(row, kept)) + b"\n" for row in result.data])
        else:
            line = to_line(_beside(result.data, kept) if kept else result.data) + b"\n"
        if not self.report:
            return _Written(line, result._codes(), [])
        notices = [attrs.asdict(notice, recurse=False) for notice in result.notices]
        return _Written(line, result._codes(), notices)


def _beside(data: Any, columns: dict[str, Any]) -> dict[str, Any]:
    if type(data) is not dict:
        data = {"messages": data}
    for key, value in columns.items():
        if value is not None and data.get(key, value) != value:
            raise InvalidInputError(f"the column {key!r} can't be kept: the output has such a key")
    return {**columns, **data}


def _raw(record: Record) -> bytes | None:
    if record.raw is not None or record.error is not None:
        return record.raw
    try:
        return to_line(plain(record.data))
    except DragomanError:
        return None
