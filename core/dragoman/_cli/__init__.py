"""The command. Data goes to standard output, and all else to standard error."""

import importlib
import os
import signal
import sys
import threading
from collections.abc import Sequence
from typing import NoReturn

from .._model.errors import DragomanError, OptionError, UnknownFormatError
from .arguments import parser
from .terminal import say

_ENDINGS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


class _Terminated(KeyboardInterrupt):
    pass


def main(argv: Sequence[str] | None = None) -> int:
    """Returns 0 on success, 1 for bad input or a failed write, and 2 for a wrong call."""
    arguments = parser().parse_args(argv)
    if threading.current_thread() is threading.main_thread():
        for number in _ENDINGS:
            if signal.getsignal(number) is not signal.SIG_IGN:  # As nohup leaves it.
                signal.signal(number, _terminate)
    _replace_closed_streams()
    module, _, function = arguments.run.partition(":")
    try:
        status: int = getattr(importlib.import_module(module, __name__), function)(arguments)
        sys.stdout.flush()
    except (OptionError, UnknownFormatError) as error:
        return _fail(error, 2)
    except DragomanError as error:
        return _fail(error, 1)
    except KeyboardInterrupt as error:
        return _fail("interrupted", 128 + error.args[0] if type(error) is _Terminated else 130)
    except MemoryError:
        return _fail("out of memory", 1)
    except BrokenPipeError:  # As after `| head`: the reader has what it wants.
        _abandon_output()
        return 141
    except OSError as error:
        _abandon_output()
        place = f"{error.filename}: " if error.filename else ""
        return _fail(f"{place}{error.strerror or error}", 1)
    return status


def _fail(error: object, status: int) -> int:
    say(f"dragoman: {error}")
    return status


def _terminate(number: int, _: object) -> NoReturn:
    raise _Terminated(number)


def _replace_closed_streams() -> None:
    """A closed input is empty, and a closed output fails as soon as it is written."""
    sys.stdin = sys.stdin or open(os.devnull)  # noqa: SIM115
    sys.stdout = sys.stdout or open(os.open(os.devnull, os.O_RDONLY), "w")  # noqa: SIM115


def _abandon_output() -> None:
    """Keeps Python from failing once more as it flushes on the way out."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
