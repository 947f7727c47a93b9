"""Finds the files that are one document each: logs, and what adapters claim with them."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO, Any, NamedTuple

from .._contract.claim import Claim
from .._contract.sample import Sample
from .._model.errors import LimitError
from .._model.notices import Notice
from .._plugins.catalogue import Catalogue
from .._reading.detection import ask, best
from .._reading.logs import LINES_TRIED, parse_log
from .chunks import Chunk, chunks
from .records import Record, parse

_BYTES_TRIED = 8 << 20


class Log(NamedTuple):
    """A log's whole text, unparsed. `others` has the name and text of each file claimed with it."""

    file: str
    format: str
    raw: bytes
    others: tuple[tuple[str, bytes], ...] = ()
    line: int = 1

    def record(self) -> Record:
        data: list[Any] = []
        places: list[tuple[str, list[int]]] = []
        notices: list[Notice] = []
        for name, text in ((self.file, self.raw), *self.others):
            records, lines, skipped = parse_log(text, "" if name == self.file else name)
            data += records
            notices += skipped
            places.append((name, lines))
        raw = self.raw or b"\n".join(text for _, text in self.others)
        return Record(self.file, 1, raw, data, log=(self.format, notices, places))


def claim_on(path: str, catalogue: Catalogue) -> tuple[str, Claim]:
    """The format that has files to read with this one, and all that adapters ignore there."""
    format, files, ignored = "", list[Path](), list[Path]()
    for adapter in catalogue.index().claimants:
        try:
            claim = adapter.claim(Path(path)) or Claim()
        except Exception:  # Like a detector that raises, it is passed over.
            continue
        ignored += claim.ignored
        if claim.files and not format:
            format, files = adapter.name, list(claim.files)
    return format, Claim(files, ignored)


def folder_log(path: str, catalogue: Catalogue, limit: int) -> Log:
    format, claim = claim_on(path, catalogue)
    return Log(path, format, b"", _texts(claim.files, limit, 0))


def log_or_chunks(
    path: str,
    file: IO[bytes],
    catalogue: Catalogue,
    source: str | None,
    limit: int,
    overflow: str | None,
) -> Iterator[Chunk | Record | Log]:
    """The whole file if one of its first lines is a log's, and else its chunks."""
    start = _Start(file)
    pieces = chunks(path, start, limit, overflow)  # type: ignore[arg-type]
    tried: list[Chunk | Record] = []
    adapter = None
    try:
        for piece in pieces:
            tried.append(piece)
            if not isinstance(piece, Chunk) or start.size > _BYTES_TRIED:
                break
            records = [record.data for record in parse(*piece) if record.error is None]
            adapter = catalogue.index().log_of(records, source)
            if adapter or len(tried) == LINES_TRIED or _is_document(records, catalogue):
                break
    except Exception:
        yield from tried
        raise
    if adapter is None:
        start.stop()
        yield from tried
        yield from pieces
        return
    size = start.size
    while size <= limit and (block := file.read(1 << 24)):
        start.lines.append(block)
        size += len(block)
    format, claim = claim_on(path, catalogue)
    others = _texts(claim.files if format == adapter.name else (), limit, size)
    raw = b"".join(start.lines)
    start.stop()
    yield Log(path, adapter.name, raw, others)


def _is_document(records: list[Any], catalogue: Catalogue) -> bool:
    samples = (Sample(data, {}) for data in records)
    return any(best(ask(catalogue.index().detectors(each), each), None) for each in samples)


def _texts(files: Sequence[Path], limit: int, size: int) -> tuple[tuple[str, bytes], ...]:
    if size + sum(map(os.path.getsize, files)) > limit:
        raise LimitError(f"the log is over {limit} bytes; raise max_bytes, or --max-bytes")
    return tuple((str(file), file.read_bytes()) for file in files)


class _Start:
    """Reads a file's lines and keeps the first ones, since a pipe can't be rewound."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self.lines: list[bytes] = []
        self.size = 0
        self.readline = self._kept_line

    def _kept_line(self, most: int, /) -> bytes:
        line = self._file.readline(most)
        self.size += len(line)
        if self.size <= _BYTES_TRIED:
            self.lines.append(line)
        return line

    def stop(self) -> None:
        self.lines, self.readline = [], self._file.readline
