"""Reads the rows of a CSV or TSV file."""

from __future__ import annotations

import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Iterator
from typing import IO, Any, NamedTuple

from .._contract.fields import holds_turns
from .._model.errors import DragomanError, InvalidInputError, LimitError
from .._reading.cells import HALVES, SPEAKERS, TEXTS, is_reference, unquoted
from .._reading.frames import column_names, usual_name
from .records import UNDECODED, Record, not_utf8

SUFFIX = re.compile(r"(?i)\.[ct]sv(\.\w+)?$")
HEAD_BYTES = 64 << 10

_SEPARATORS = ",\t;|"
_ROWS_TRIED = 30
_LABEL = re.compile(r'[^\[\]{}"]{0,200}').fullmatch
_JSON_LINE = re.compile(r"(?m)^(\s*[\[{]|data:)").search
_FORMULA = re.compile(r"'*(\s*[=+\-@]|[\t\r])").match
# A file with these columns first was written by dragoman, so its apostrophes are escapes.
_OWN = ["conversation", "position", "role"]
# Here, text that looks like data may be what someone said.
_SAID = {*TEXTS, *HALVES, *itertools.chain(*HALVES.values()), "answer", "system"} - {"messages"}


class Header(NamedTuple):
    separator: str
    rows_above: int
    cells: list[str]

    @property
    def has_turns(self) -> bool:
        """Whether the names alone show that the file holds conversations."""
        names = set(column_names(self.cells))
        is_chat = not (names.isdisjoint(SPEAKERS) or names.isdisjoint(TEXTS))
        return is_chat or "messages" in names


def escaped(text: str) -> str:
    """An apostrophe keeps a spreadsheet from taking a text for a formula."""
    return f"'{text}" if _FORMULA(text) else text


def header_in(head: bytes, name: str) -> Header | None:
    """Of the first rows under each separator, the one with most known names, then most names."""
    text = head.decode("utf-8-sig", "replace")
    top, found = (0, 0), None
    for separator in _SEPARATORS:
        rows = csv.reader(io.StringIO(text, newline=""), delimiter=separator)
        for number, cells in enumerate(itertools.islice(rows, _ROWS_TRIED)):
            if not all(map(_LABEL, cells)):
                break
            names = [cell for cell in cells if cell.strip()]
            if (score := (len(set(filter(None, map(usual_name, names)))), len(names))) > top:
                top, found = score, Header(separator, number, cells)
    if found is None or SUFFIX.search(name) or found.has_turns:
        return found
    # Else it may be prose, or a note above JSON.
    has_data = re.search(rf'[{found.separator}]"?[\[{{]', text)
    return found if (top[0] > 1 or (top[1] > 1 and has_data)) and not _JSON_LINE(text) else None


def rows(name: str, file: IO[bytes], header: Header, limit: int) -> Iterator[Record]:
    csv.field_size_limit(max(csv.field_size_limit(), min(limit, 2**31 - 1)))
    names, lines = column_names(header.cells), _Lines(file, limit)
    if twice := [each for each, count in Counter(names).items() if each and count > 1]:
        raise InvalidInputError(f"two columns are named {twice[0]!r}; rename one")
    above = csv.reader(lines, delimiter=header.separator)
    list(itertools.islice(above, header.rows_above + 1))
    is_spaced = len(names) > 1 and all(cell.startswith(" ") for cell in header.cells[1:])
    reader = csv.reader(lines, delimiter=header.separator, skipinitialspace=is_spaced, strict=True)
    while True:
        line, lines.size = above.line_num + reader.line_num + 1, 0
        try:
            if (cells := next(reader, None)) is None:
                return
            # Empty rows, a Markdown fence and a repeated header say nothing.
            if "".join(cells).strip() not in ("", "```") and cells != header.cells:
                yield Record(name, line, None, _row(names, cells))
        except csv.Error as error:
            message = f"this row's quotes don't match ({error}); double each quote inside a cell"
            yield Record(name, line, None, error=InvalidInputError(message))
        except DragomanError as error:
            yield Record(name, line, None, error=error)
            if lines.size > limit:  # Where its next row starts is unknown.
                return


def _row(names: list[str], cells: list[str]) -> dict[str, Any]:
    if undecoded := UNDECODED.search("".join(cells)):
        raise not_utf8(undecoded[0])
    if "".join(cells[len(names) :]).strip():
        raise InvalidInputError(
            f"this row has {len(cells)} cells, and the header {len(names)}; "
            "put quotes around a cell that holds the separator"
        )
    row: dict[str, Any] = {}
    for number, name in enumerate(names):
        cell = cells[number] if number < len(cells) else ""
        if cell[:1] == "'" and names[: len(_OWN)] == _OWN and _FORMULA(cell):
            cell = cell[1:]
        if not name and (not cell or (number == 0 and cell.isdecimal())):
            continue  # It is an empty column, or a data frame's index.
        row[name or f"column {number + 1}"] = _value(name, cell)
    return row


def _value(name: str, cell: str) -> Any:
    if name == "content":
        blocks = unquoted(cell)
        is_blocks = type(blocks) is list and blocks and all(map(_is_block, blocks))
        return blocks if is_blocks else cell
    if name in ("chosen", "rejected"):  # An answer may be JSON, and no message.
        data = unquoted(cell)
        return data if holds_turns(data if type(data) is list else [data]) else cell or None
    if name in SPEAKERS:
        return cell.strip() or None
    return (cell if name in _SAID or is_reference(name) else unquoted(cell)) if cell else None


def _is_block(item: Any) -> bool:
    return type(item) is dict and item.get("type") in (
        "text",
        "image_url",
        "tool_use",
        "tool_result",
    )


class _Lines:
    """A file's lines, which refuses a row as soon as its `size` is over the limit."""

    def __init__(self, file: IO[bytes], limit: int) -> None:
        self._text = io.TextIOWrapper(file, "utf-8-sig", "surrogateescape", newline="")
        self._limit = limit
        self.size = 0

    def __del__(self) -> None:
        if not self._text.closed:
            self._text.detach()  # The file is its opener's to close.

    def __iter__(self) -> _Lines:
        return self

    def __next__(self) -> str:
        if not (line := self._text.readline(self._limit + 1)):
            raise StopIteration
        self.size += len(line)
        if self.size > self._limit:
            raise LimitError(
                f"this row is over {self._limit} bytes, and the file is read no further; "
                "raise max_bytes, or --max-bytes"
            )
        return line
