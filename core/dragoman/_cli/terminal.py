"""Messages and the progress bar, on standard error."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

from .._show.harmless import harmless

_PATIENCE = 0.5  # Seconds of work before a bar is worth drawing.


def say(text: str) -> None:
    """One line, which the input's text can't turn into several or into a terminal's commands."""
    print(harmless(text).replace("\n", "\\n"), file=sys.stderr)


def emit(text: str) -> None:
    """The same, on standard output."""
    line = harmless(text).replace("\n", "\\n") + "\n"
    sys.stdout.buffer.write(line.encode(sys.stdout.encoding or "utf-8", "backslashreplace"))


@contextlib.contextmanager
def progress(total: int | None, wanted: bool) -> Iterator[Callable[[int], None] | None]:
    """Yields a function to tell of bytes read, or None without a terminal or without rich."""
    if not (wanted and sys.stderr.isatty()):
        yield None
        return
    try:
        from rich import console
        from rich import progress as bars
    except ImportError:
        yield None
        return
    columns: list[Any] = [bars.BarColumn(), bars.TaskProgressColumn(), bars.DownloadColumn()]
    bar = bars.Progress(
        "converting",
        *columns,
        bars.TimeRemainingColumn(),
        console=console.Console(file=sys.stderr),
        transient=True,
        redirect_stdout=False,
    )
    task, started = bar.add_task("", total=total), time.monotonic()

    def advance(size: int) -> None:
        bar.advance(task, size)
        if not bar.live.is_started and time.monotonic() - started > _PATIENCE:
            bar.start()

    try:
        yield advance
    finally:
        if bar.live.is_started:
            bar.stop()
