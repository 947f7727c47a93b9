"""Opens a file by what its first bytes say, whatever its name."""

from __future__ import annotations

import codecs
import contextlib
import importlib
import io
import json
import os
import sys
from collections.abc import Callable, Iterator
from typing import Any, BinaryIO

from .._contract.adapter import Adapter
from .._model.errors import DragomanError, InvalidInputError, LimitError, is_system_fault, one_line
from .._plugins.catalogue import Catalogue
from .chunks import Chunk, spool
from .logs import Log, folder_log, log_or_chunks
from .parquet import rows
from .records import Record

STDIN = "<stdin>"

Piece = Chunk | Record | Log

_BUFFER = 1 << 20
_COMPRESSED = {b"\x1f\x8b": "gzip", b"BZh": "bz2", b"\xfd7zXZ": "lzma"}
_PARQUET = b"PAR1"
_ZSTANDARD = b"\x28\xb5\x2f\xfd"


def pieces_of(
    path: str,
    catalogue: Catalogue,
    max_bytes: int,
    overflow: str | None,
    advance: Callable[[int], object] | None,
    source: str | None,
) -> Iterator[Piece]:
    """A text file's chunks, or a binary file's records. `advance` is told of the bytes read."""
    if os.path.isdir(path):
        try:
            yield folder_log(path, catalogue, max_bytes)
        except LimitError as error:
            yield Record(path, None, None, error=error)
        return
    with contextlib.ExitStack() as stack:
        raw = sys.stdin.buffer if path == STDIN else stack.enter_context(open(path, "rb", _BUFFER))
        done = 0
        for piece in _pieces(path, raw, catalogue, source, max_bytes, overflow):
            if advance:
                now = raw.tell() if raw.seekable() else done + len(piece.raw or b"")
                advance(now - done)
                done = now
            yield piece


def is_plain_text(head: bytes) -> bool:
    """Whether a file with this start is UTF-8 JSON, and so can be cut at any line."""
    start = head.removeprefix(codecs.BOM_UTF8).lstrip()[:1]
    return start in (b"{", b"[") and json.detect_encoding(head).startswith("utf-8")


def adapter_for(head: bytes, catalogue: Catalogue) -> Adapter | None:
    adapters = catalogue.working()
    return next((adapter for adapter in adapters if head.startswith(tuple(adapter.magic))), None)


def _pieces(
    path: str,
    file: BinaryIO,
    catalogue: Catalogue,
    source: str | None,
    limit: int,
    overflow: str | None,
) -> Iterator[Piece]:
    line = None
    try:
        file, head = _with_head(file)
        if module := next((m for magic, m in _COMPRESSED.items() if head.startswith(magic)), None):
            file, head = _with_head(importlib.import_module(module).open(file), rewind=False)
        if head.startswith(_PARQUET):
            yield from rows(path, _seekable(file, limit), limit)
        elif not is_plain_text(head) and (adapter := adapter_for(head, catalogue)):
            for document in adapter.open(_seekable(file, limit), limit):
                yield Record(path, None, None, document)
        elif head.startswith(_ZSTANDARD):
            raise InvalidInputError("this is compressed with Zstandard; unpack it, as with zstdcat")
        else:
            text = _as_utf8(file, head)
            for piece in log_or_chunks(path, text, catalogue, source, limit, overflow):
                line = piece.line
                yield piece
    except DragomanError as error:
        yield Record(path, line, None, error=error)
    except Exception as error:
        if is_system_fault(error):
            raise
        where = "from here on" if line else ""
        message = f"the file is damaged or cut off {where}".strip() + f" ({one_line(error)})"
        yield Record(path, line, None, error=InvalidInputError(message))


def _with_head(file: Any, rewind: bool = True) -> tuple[BinaryIO, bytes]:
    """The first bytes, and a file that still starts with them. A pipe can't be rewound."""
    head = file.read(16)
    if rewind and file.seekable():
        file.seek(-len(head), io.SEEK_CUR)
        return file, head
    read = getattr(file, "read1", file.read)
    return _stream(head, lambda: read(_BUFFER)), head


def _as_utf8(file: BinaryIO, head: bytes) -> BinaryIO:
    encoding = json.detect_encoding(head)
    if encoding.startswith("utf-8"):
        return file
    text = io.TextIOWrapper(file, encoding, "surrogatepass", newline="")
    return _stream(b"", lambda: text.readline(_BUFFER).encode("utf-8", "backslashreplace"))


def _seekable(file: BinaryIO, limit: int) -> Any:
    if file.seekable():
        return file
    copy = spool()
    while block := file.read(_BUFFER):
        if copy.write(block) and copy.tell() > limit:
            copy.close()
            raise LimitError(f"this binary stream is over {limit} bytes; give it as a plain file")
    copy.seek(0)
    return copy


def _stream(first: bytes, more: Callable[[], bytes]) -> BinaryIO:
    return io.BufferedReader(_Pulled(first, more), _BUFFER)


class _Pulled(io.RawIOBase):
    """A file whose bytes come from a function."""

    def __init__(self, first: bytes, more: Callable[[], bytes]) -> None:
        self._pending = memoryview(first)
        self._more = more

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if not self._pending:
            self._pending = memoryview(self._more())
        size = min(len(buffer), len(self._pending))
        buffer[:size], self._pending = self._pending[:size], self._pending[size:]
        return size
