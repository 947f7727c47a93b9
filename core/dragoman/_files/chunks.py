"""Cuts a stream of JSON between documents, without parsing it.

A JSON string can't hold a line break, and two values in one document have a comma between them.
So a line that ends in a closing bracket, before a line that starts with an opening one, always
ends a document. That holds for JSON Lines and for pretty-printed documents alike.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import IO, NamedTuple

from .._errors import LimitError
from .records import Record

BOUNDARY = re.compile(rb"[}\]][ \t\r]*\n\s*?(?<=\n)(?=[ \t]*(?:\xef\xbb\xbf)?[{\[])")

_OPENS = re.compile(rb"[ \t]*(?:\xef\xbb\xbf)?[{\[]").match
_READ = 1 << 20
_IN_MEMORY = 16 << 20


class Chunk(NamedTuple):
    """Whole lines, from `line` on, that no document crosses the ends of. Usually one document."""

    file: str
    line: int
    raw: bytes


def chunks(name: str, file: IO[bytes], limit: int, line: int = 1) -> Iterator[Chunk | Record]:
    """A chunk over `limit` bytes is refused as soon as it gets there, and then skipped."""
    held, start, closed, at_start = _Held(), line, False, True
    try:
        while data := file.readline(_READ):
            if closed and at_start and _OPENS(data):
                if held.size <= limit:
                    yield Chunk(name, start, held.take())
                held, start = _Held(), line
            if held.size <= limit and held.add(data) > limit:
                held.close()
                message = f"the document is over {limit} bytes; raise max_bytes, or --max-bytes"
                yield Record(name, start, None, error=LimitError(message))
            if last := (data[-8:].rstrip() or data.rstrip())[-1:]:
                closed = last in b"}]"
            at_start = data[-1] == 10
            line += at_start
    except Exception:
        # What came before the damage in a compressed file is still good.
        if closed and 0 < held.size <= limit:
            yield Chunk(name, start, held.take())
        raise
    if 0 < held.size <= limit:
        yield Chunk(name, start, held.take())


class _Held:
    """A chunk in the making. A large one waits on disk, so that refusing it takes no memory."""

    __slots__ = ("_disk", "_pieces", "size")

    def __init__(self) -> None:
        self._pieces: list[bytes] = []
        self._disk: IO[bytes] | None = None
        self.size = 0

    def add(self, data: bytes) -> int:
        self.size += len(data)
        self._pieces.append(data)
        if self.size > _IN_MEMORY or len(self._pieces) > 100_000:
            if self._disk is None:
                import tempfile

                self._disk = tempfile.TemporaryFile()  # noqa: SIM115
            self._disk.writelines(self._pieces)
            self._pieces.clear()
        return self.size

    def take(self) -> bytes:
        if self._disk is None:
            return b"".join(self._pieces)
        with self._disk:
            self._disk.writelines(self._pieces)
            self._disk.seek(0)
            return self._disk.read()

    def close(self) -> None:
        self._pieces.clear()
        if self._disk is not None:
            self._disk.close()
