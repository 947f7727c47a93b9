"""Finds the files that are one document each: logs, and what adapters claim with them."""

from __future__ import annotations

import os
from collections.abc import Iterator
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
    """A log's whole text, unparsed. `others` has the name and text of each file claimed with it.

    `headers` has the claim's headers, by the names of their files.
    """

    file: str
    format: str
    raw: bytes
    others: tuple[tuple[str, bytes], ...] = ()
    headers: tuple[tuple[str, dict[str, Any]], ...] = ()
    line: int = 1

    def record(self) -> Record:
        data: list[Any] = []
        places: list[tuple[str, list[int]]] = []
        notices: list[Notice] = []
        headers = dict(self.headers)
        for name, text in ((self.file, self.raw), *self.others):
            records, lines, skipped = parse_log(text, "" if name == self.file else name)
            if header := headers.get(str(Path(name))):
                records, lines = [header, *records], [1, *lines]
            data += records
            notices += skipped
            places.append((name, lines))
        raw = self.raw or b"\n".join(text for _, text in self.others)
        return Record(self.file, 1, raw, data, log=(self.format, notices, places))


def claim_on(path: str, catalogue: Catalogue) -> tuple[str, Claim]:
    """The format that has files to read with this one, and all that adapters ignore there."""
    format, chosen, ignored = "", Claim(), list[Path]()
    for adapter in catalogue.index().claimants:
        try:
            claim = adapter.claim(Path(path)) or Claim()
        except Exception:  # Like a detector that raises, it is passed over.
            continue
        ignored += claim.ignored
        if (claim.files or claim.headers) and not format:
            format, chosen = adapter.name, claim
    return format, chosen._replace(ignored=ignored)


def folder_log(path: str, catalogue: Catalogue, limit: int) -> Log:
    return _log(path, *claim_on(path, catalogue), b"", limit)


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
    format, claim = claim_on(path, catalogue)
    if adapter is None:
        start.stop()
        yield from tried
        yield from pieces
    else:
        size = start.size
        while size <= limit and (block := file.read(1 << 24)):
            start.lines.append(block)
            size += len(block)
        raw = b"".join(start.lines)
        start.stop()
        yield _log(path, adapter.name, claim if format == adapter.name else Claim(), raw, limit)
    if claim.files and (adapter is None or format != adapter.name):
        # A folder's listing leaves the claimed files out, so they would be lost.
        yield _log(path, format, claim, b"", limit)


def _is_document(records: list[Any], catalogue: Catalogue) -> bool:
    samples = (Sample(data, {}) for data in records)
    return any(best(ask(catalogue.index().detectors(each), each), None) for each in samples)


def _log(path: str, format: str, claim: Claim, raw: bytes, limit: int) -> Log:
    if len(raw) + sum(map(os.path.getsize, claim.files)) > limit:
        raise LimitError(f"the log is over {limit} bytes; raise max_bytes, or --max-bytes")
    others = tuple((str(file), file.read_bytes()) for file in claim.files)
    headers = tuple((str(file), header) for file, header in claim.headers.items())
    return Log(path, format, raw, others, headers)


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
