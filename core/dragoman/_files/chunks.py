"""Cuts a stream of JSON between documents, without parsing it.

A JSON string can't hold a line break, and two values in one document have a comma between them.
So a line that ends in a closing bracket, before a line that starts with an opening one, always
ends a document. That holds for JSON Lines and for pretty-printed documents alike.
"""

from __future__ import annotations

import re
import shutil
import tempfile
from collections.abc import Iterator
from typing import IO, NamedTuple

from .._model.errors import LimitError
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


def chunks(
    name: str, file: IO[bytes], limit: int, overflow: str | None = None, line: int = 1
) -> Iterator[Chunk | Record]:
    """A chunk over `limit` bytes is refused as soon as it gets there, and then skipped.

    With an `overflow` folder it is read to its end first, and kept there.
    """
    held, size, start, closed, at_start = spool(), 0, line, False, True

    def refused() -> Record:
        message = f"the document is over {limit} bytes; raise max_bytes, or --max-bytes"
        return Record(name, start, None, error=LimitError(message), spilled=spill(held, overflow))

    def finished() -> Iterator[Chunk | Record]:
        if 0 < size <= limit:
            held.seek(0)
            yield Chunk(name, start, held.read())
        elif size and overflow:
            yield refused()

    try:
        while data := file.readline(_READ):
            if closed and at_start and _OPENS(data):
                yield from finished()
                held.close()
                held, size, start = spool(), 0, line
            if size <= limit or overflow:
                size += held.write(data)
                if size > limit and not overflow:
                    yield refused()
            if last := (data[-8:].rstrip() or data.rstrip())[-1:]:
                closed = last in b"}]"
            at_start = data[-1] == 10
            line += at_start
    except Exception:
        # What came before the damage in a compressed file is still good.
        if closed:
            yield from finished()
        raise
    else:
        yield from finished()
    finally:
        held.close()


def spool() -> IO[bytes]:
    """A buffer that moves to disk when it grows large, so that refusing it takes little memory."""
    return tempfile.SpooledTemporaryFile(_IN_MEMORY)


def spill(held: IO[bytes], folder: str | None) -> str | None:
    """Copy a buffer to a new file in `folder`, if there is one, and return the file's path."""
    if folder is None:
        return None
    with tempfile.NamedTemporaryFile(dir=folder, delete=False) as file:
        held.seek(0)
        shutil.copyfileobj(held, file)
    return file.name
