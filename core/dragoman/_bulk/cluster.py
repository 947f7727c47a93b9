"""Runs a job on a Dask cluster whose workers see the same files.

Dask cuts plain files into blocks at line ends, and runs again what a lost worker had. A block's
first and last document may run on into its neighbours, so those two come back unread and are
put together here. Only this process writes, so no retry can double a record.
"""

from __future__ import annotations

import glob
import io
import itertools
import os
import tempfile
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from .._files.chunks import BOUNDARY, chunks, spool
from .._files.gathering import Fragment
from .._files.logs import Log
from .._files.reader import Reader
from .._files.sources import Piece, is_plain_text
from .._model.errors import DragomanError, OptionError, one_line
from .._model.location import Location
from ..toolkit import require
from .job import Done, Job, Outcome

_RETRIES = 3
_BLOCK_BYTES = 256 << 10, 32 << 20  # The least and the most.


class Block(NamedTuple):
    """A block's results, with lines counted from the end of `head`. With no `tail`, all is head."""

    size: int
    head: bytes
    items: list[Outcome | Fragment]
    lines: int
    tail: bytes | None


def on_cluster(
    job: Job, files: list[str], advance: Callable[[int], None] | None, address: str
) -> Iterator[Done]:
    if not all(os.path.isfile(file) or os.path.isdir(file) for file in files):
        raise OptionError("--scheduler needs files that the workers can open, not a stream")
    distributed = require("distributed", "dask[distributed]")
    try:
        client = distributed.Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise DragomanError(f"no Dask scheduler at {address} ({one_line(error)})") from None
    with client:
        threads = max(sum(client.nthreads().values()), 1)
        size = sum(map(os.path.getsize, files)) // (8 * threads)
        size = min(max(size, _BLOCK_BYTES[0]), _BLOCK_BYTES[1])
        tasks = ((n, task) for n, file in enumerate(files) for task in _tasks(job, file, size))
        results = _in_order(client, tasks, ahead=4 * threads)
        for number, blocks in itertools.groupby(results, key=lambda result: result[0]):
            yield number, _stitched(job, files[number], (block for _, block in blocks), advance)


def _tasks(job: Job, file: str, size: int) -> list[Any]:
    delayed, path = require("dask", "dask").delayed, os.path.abspath(file)
    # Wrapped, or Dask would walk through the job's fields looking for tasks.
    work = _Work(job, file)
    if glob.has_magic(path) or not _can_cut(job.reader, file):
        return [delayed(work.whole)(path)]
    read_bytes = require("dask.bytes", "dask").read_bytes
    _, (blocks,) = read_bytes(path, delimiter=b"\n", blocksize=size, sample=False)
    return [delayed(work.block)(block) for block in blocks]


def _can_cut(reader: Reader, file: str) -> bool:
    """Whether this is plain JSON text of many documents, as a log is not."""
    if os.path.isdir(file):
        return False
    with open(file, "rb") as opened:
        is_plain = is_plain_text(opened.read(16))
    return is_plain and not isinstance(next(reader.pieces(file), None), Log)


class _Work:
    """What runs on the workers."""

    def __init__(self, job: Job, file: str) -> None:
        self.job = job
        self.file = file

    def whole(self, path: str) -> Block:
        items = self._run(lambda reader: reader.pieces(path))
        return Block(os.path.getsize(path), b"", items, 0, b"")

    def block(self, data: bytes) -> Block:
        cuts = [match.end() for match in BOUNDARY.finditer(data)]
        if not cuts:
            return Block(len(data), data, [], 0, None)
        middle = data[cuts[0] : cuts[-1]]
        items = self._run(
            lambda reader: chunks(self.file, io.BytesIO(middle), reader.max_bytes, reader.overflow)
        )
        return Block(len(data), data[: cuts[0]], items, middle.count(b"\n"), data[cuts[-1] :])

    def _run(self, pieces: Callable[[Reader], Iterable[Piece]]) -> list[Outcome | Fragment]:
        """The command can't see this worker's temporary files, so their text is sent along."""
        with tempfile.TemporaryDirectory() as folder:
            job = self.job.with_overflow(folder) if self.job.reader.overflow else self.job
            items = job.run(piece._replace(file=self.file) for piece in pieces(job.reader))
            return [
                item._replace(raw=Path(item.spilled).read_bytes(), spilled=None)
                if item.spilled
                else item
                for item in items
            ]


def _in_order(client: Any, tasks: Iterable[tuple[int, Any]], ahead: int) -> Iterator[Any]:
    pending = deque[tuple[int, Any]]()
    tasks = iter(tasks)
    while True:
        for number, task in itertools.islice(tasks, ahead - len(pending)):
            pending.append((number, client.compute(task, retries=_RETRIES)))
        if not pending:
            return
        number, future = pending.popleft()
        try:
            block = future.result()
        except Exception as error:
            raise DragomanError(f"the cluster gave up on a block ({one_line(error)})") from error
        yield number, block


def _stitched(
    job: Job, file: str, blocks: Iterable[Block], advance: Callable[[int], None] | None
) -> Iterator[Outcome | Fragment]:
    limit, line = job.reader.max_bytes, 1
    seam, seam_lines = spool(), 0
    for block in itertools.chain(blocks, [Block(0, b"", [], 0, b"")]):
        if advance:
            advance(block.size)
        seam_lines += block.head.count(b"\n")
        seam.write(block.head)
        if block.tail is None:
            continue
        seam.seek(0)
        yield from job.run(chunks(file, seam, limit, job.reader.overflow, line))
        seam.close()
        line += seam_lines
        yield from (_shifted(item, line - 1) for item in block.items)
        line += block.lines
        seam, seam_lines = spool(), block.tail.count(b"\n")
        seam.write(block.tail)
    seam.close()


def _shifted(item: Outcome | Fragment, lines: int) -> Outcome | Fragment:
    if item.error and (location := item.error.location) and location.line:
        item.error.location = Location(location.file, line=location.line + lines)
    return item._replace(line=item.line and item.line + lines)
