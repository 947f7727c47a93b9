"""Parses a log: lines that are one document, whatever else stands among them."""

from __future__ import annotations

import io
import re
from collections.abc import Iterator
from typing import Any

from .._model.errors import DragomanError
from .._model.json_text import MAX_DEPTH, from_bytes
from .._model.notices import Notice
from ..toolkit import collector_paused
from .json_documents import TextError, documents
from .to_json import plain

LINES_TRIED = 32  # A log may open with records that no adapter knows yet.

_RECORD_START = re.compile(r"(?m)^(?=\ufeff?\{)")


@collector_paused()
def parse_log(text: bytes, file: str = "") -> tuple[list[Any], list[int], list[Notice]]:
    """The records, the line of each, and a notice for each line that is no record."""
    records: list[Any] = []
    lines: list[int] = []
    notices: list[Notice] = []
    odd: list[bytes] = []  # Lines in a row that aren't a record each. They may be indented JSON.

    def settle(end: int, is_last: bool) -> None:
        for line, found in _among(b"".join(odd), end - len(odd)):
            if isinstance(found, DragomanError):
                notices.append(_skipped(found, file, line, is_last))
            else:
                records.append(found)
                lines.append(line)
        odd.clear()

    number = 0
    for number, raw in enumerate(io.BytesIO(text), 1):
        if raw.startswith(b"{") and type(data := from_bytes(raw)) is dict:
            if odd:
                settle(number, is_last=False)
            may_be_deep = len(raw) > 2 * MAX_DEPTH and _depth_bound(raw) > MAX_DEPTH
            records.append(plain(data) if may_be_deep else data)
            lines.append(number)
        else:
            odd.append(raw)
    settle(number + 1, is_last=True)
    return records, lines, notices


def _depth_bound(raw: bytes) -> int:
    return raw.count(b"{") + raw.count(b"[")


def _among(raw: bytes, line: int) -> Iterator[tuple[int, Any]]:
    """Each record or error in these lines, with the line where it starts."""
    for piece in _RECORD_START.split(raw.decode("utf-8", "surrogateescape")):
        done = 0
        try:
            for data, start, done in documents(piece.rstrip()):
                piece[start:done].encode()
                yield from ((line, item) for item in plain(data if type(data) is list else [data]))
        except UnicodeEncodeError:
            yield line, TextError("it is not UTF-8")
        except DragomanError as error:
            yield line + piece.count("\n", 0, len(piece) - len(piece[done:].lstrip())), error
        line += piece.count("\n")


def _skipped(error: DragomanError, file: str, line: int, is_last: bool) -> Notice:
    place = f"line {line} of {file}" if file else f"line {line}"
    if is_last and isinstance(error, TextError) and error.cut_off:
        message = f"{place} is cut off, as when a log is still being written; the rest was read"
        return Notice("stream-cut-off", kind="problem", message=message)
    message = f"{place} was skipped: {error.message}"
    return Notice("content-missing", kind="problem", message=message)
