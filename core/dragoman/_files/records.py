"""Parses a chunk of a file into records. A bad line costs no other."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from .._model.errors import DragomanError, InvalidInputError
from .._model.json_text import from_bytes, from_text
from .._model.location import Location
from .._model.notices import Notice
from .._reading.json_documents import TextError, documents
from .._reading.server_sent import events
from .._reading.text import is_event_stream

_START = re.compile(r"[^ \t\r\n\ufeff]")
_PREFIXED = re.compile(r"""(\[?\w[^{"\n]{0,200}?\s)(\[?\{".*)""").match  # As a logger writes it.
UNDECODED = re.compile("[\udc80-\udcff]")


class Record(NamedTuple):
    """One document of a file, or the `error` in its place.

    `raw` is its text as the file has it. `lines` has the line of each item, where `data` is a
    list that was gathered from a line an item.
    """

    file: str
    line: int | None
    raw: bytes | None
    data: Any = None
    error: DragomanError | None = None
    lines: tuple[int | None, ...] = ()
    has_gap: bool = False  # A bad line stood among those.
    item: int | None = None  # Its index, where it is an item of an array.
    spilled: str | None = None  # The temporary file with its text, where that is over the limit.
    is_padded: bool = False  # It is a table's row, with a null for each key that only others have.
    # For a log: its format, the notices on its lines, and its files with their records' lines.
    log: tuple[str, list[Notice], list[tuple[str, list[int]]]] | None = None

    @property
    def location(self) -> Location:
        return Location(self.file, line=self.line, item=self.item)


def parse(file: str, line: int, raw: bytes) -> list[Record]:
    if type(data := from_bytes(raw)) in (dict, list) and raw[0] in b"{[":
        return [Record(file, line, raw, data)]
    text = raw.decode("utf-8", "surrogateescape")
    records, counted = [], 0
    for start, end, data, error, at in _split(text):
        line += text.count("\n", counted, start)
        counted, piece = start, text[start:end]
        if undecoded := UNDECODED.search(piece):
            error, at = not_utf8(undecoded[0]), piece.count("\n", 0, undecoded.start())
        raw = piece.encode("utf-8", "surrogateescape")
        records.append(Record(file, line + at, raw, data, error))
    return records


def _split(text: str) -> Iterator[tuple[int, int, Any, DragomanError | None, int]]:
    """Each document's start, end and data, or its error and how many lines down that is."""
    if is_event_stream(text):
        try:
            yield 0, len(text), events(text), None, 0
        except DragomanError as error:
            yield 0, len(text), None, *_placed(error)
        return
    done = 0
    while first := _START.search(text, done):
        if (logged := _PREFIXED(text, first.start())) and from_text(logged[2]) is not None:
            done = text.find("\n", logged.end()) + 1 or len(text)
            message = f"not JSON: {logged[1]!r} stands before it; cut that off"
            yield first.start(), done, None, InvalidInputError(message), 0
            continue
        try:
            for data, start, done in documents(text, first.start()):
                yield start, done, data, None, 0
            return
        except DragomanError:
            start = (_START.search(text, done) or first).start()
            done = _end_of_bad(text, start)
            yield start, done, None, *_diagnosed(text[start:done])


def _end_of_bad(text: str, start: int) -> int:
    """A bad document runs to the next line that opens one no further in. Stray text is a line."""
    if text[start] not in "{[":
        return text.find("\n", start) + 1 or len(text)
    before = text[max(start - 80, 0) : start].rpartition("\n")[2]
    indent = len(before) if before.isspace() else 0
    following = re.compile(rf"\n(?=[ \t]{{0,{indent}}}\ufeff?[{{\[])").search(text, start)
    return following.end() if following else len(text)


def _diagnosed(text: str) -> tuple[DragomanError, int]:
    try:
        list(documents(text.rstrip()))
    except DragomanError as error:
        return _placed(error)
    return InvalidInputError("not JSON"), 0


def _placed(error: DragomanError) -> tuple[DragomanError, int]:
    if isinstance(error, TextError):
        return InvalidInputError(error.message), error.line - 1
    return error, 0


def not_utf8(character: str) -> InvalidInputError:
    return InvalidInputError(
        f"the byte 0x{ord(character) - 0xDC00:02x} isn't UTF-8: the file is binary, or in another "
        "encoding such as Windows-1252; save it as UTF-8"
    )
