"""Runs a job in several processes, and keeps the order.

Each worker has a pipe of its own. With the shared queue of `ProcessPoolExecutor`, a worker that
is killed while it sends a result leaves the pool waiting for ever. Threads carry the batches, so
that a worker that is done waits neither for a slower one nor for the disk.
"""

from __future__ import annotations

import contextlib
import multiprocessing
import signal
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from queue import SimpleQueue
from typing import Any

from .._files.sources import Piece
from .._model.errors import DragomanError
from .job import Done, Job

_BATCH_BYTES = 1 << 20
_BATCH_PIECES = 2000

Batch = tuple[int, list[Piece]]


def in_processes(
    job: Job, files: list[str], advance: Callable[[int], None] | None, count: int
) -> Iterator[Done]:
    """Each batch's results, in order, with the number of its file."""
    workers, idle = [], SimpleQueue[Any]()
    couriers, pending = ThreadPoolExecutor(count), deque[Future[Done]]()

    def exchange(number: int, batch: list[Piece]) -> Done:
        pipe = idle.get()
        try:
            pipe.send(batch)
            return number, pipe.recv()
        except (EOFError, OSError):
            raise DragomanError("a worker process died, perhaps for lack of memory") from None
        finally:
            idle.put(pipe)

    try:
        with _interrupts_held():
            for _ in range(count):
                context = multiprocessing.get_context("spawn")
                ours, theirs = context.Pipe()
                workers.append(context.Process(target=_work, args=(job, theirs), daemon=True))
                workers[-1].start()
                theirs.close()
                idle.put(ours)
        for batch in _batches(job, files, advance):
            pending.append(couriers.submit(exchange, *batch))
            while len(pending) > 2 * count or (pending and pending[0].done()):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for worker in workers:
            if worker.pid is not None:
                worker.kill()
                worker.join()
        couriers.shutdown(cancel_futures=True)


def _batches(job: Job, files: list[str], advance: Callable[[int], None] | None) -> Iterator[Batch]:
    for number, file in enumerate(files):
        batch: list[Piece] = []
        size = 0
        for piece in job.reader.pieces(file, advance):
            batch.append(piece)
            size += len(piece.raw) if piece.raw else _BATCH_BYTES // 64
            if size >= _BATCH_BYTES or len(batch) >= _BATCH_PIECES:
                yield number, batch
                batch, size = [], 0
        yield number, batch


def _work(job: Job, pipe: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    job.warm_up()
    with contextlib.suppress(EOFError, OSError):  # The parent is gone.
        while True:
            pipe.send(list(job.run(pipe.recv())))


@contextlib.contextmanager
def _interrupts_held() -> Iterator[None]:
    """Workers inherit the mask, so Ctrl-C can't catch one halfway through its imports."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    from multiprocessing import resource_tracker

    resource_tracker.ensure_running()  # Starting it clears the mask.
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
