"""Opens a file by what its first bytes say, whatever its name."""

from __future__ import annotations

import codecs
import contextlib
import importlib
import io
import json
import os
import re
import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, BinaryIO

from .._contract.adapter import Adapter
from .._model.errors import DragomanError, InvalidInputError, LimitError, is_system_fault, one_line
from .._plugins.catalogue import Catalogue
from ..toolkit import require
from . import delimited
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
_WORKBOOK = re.compile(r"(?i)\.(xls[xmb]?|ods|numbers)$").search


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
        elif head.startswith(_ZSTANDARD):
            file, head = _with_head(_from_zstandard(file), rewind=False)
        if _WORKBOOK(path) and head.startswith((b"PK", b"\xd0\xcf")):
            raise InvalidInputError("this is a spreadsheet's workbook; save its sheet as CSV")
        if head.startswith(_PARQUET):
            yield from rows(path, _seekable(file, limit), limit)
        elif not is_plain_text(head) and (adapter := adapter_for(head, catalogue)):
            for document in adapter.open(_seekable(file, limit), limit):
                yield Record(path, None, None, document)
        else:
            text, header = _as_utf8(file, head), None
            if not is_plain_text(head):
                text, head = _with_head(text, size=delimited.HEAD_BYTES)
                header = delimited.header_in(head, path)
            for piece in (
                delimited.rows(path, text, header, limit)
                if header
                else log_or_chunks(path, text, catalogue, source, limit, overflow)
            ):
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


def _with_head(file: Any, rewind: bool = True, size: int = 16) -> tuple[BinaryIO, bytes]:
    """The first bytes, and a file that still starts with them. A pipe can't be rewound."""
    head = file.read(size)
    if rewind and file.seekable():
        file.seek(-len(head), io.SEEK_CUR)
        return file, head
    read = getattr(file, "read1", file.read)
    return _stream(head, lambda: read(_BUFFER)), head


def _from_zstandard(file: BinaryIO) -> BinaryIO:
    """The library's own stream takes a file that is cut off for a whole one."""
    start = require("zstandard", "zstandard").ZstdDecompressor().decompressobj

    def blocks() -> Iterator[bytes]:
        frame = start()
        # Small reads, since a few bytes can stand for megabytes.
        while data := (frame.eof and frame.unused_data) or file.read(512):
            frame = start() if frame.eof else frame
            if block := frame.decompress(data):
                yield block
        if not frame.eof:
            raise EOFError("its last frame has no end")

    return _stream(b"", partial(next, blocks(), b""))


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
