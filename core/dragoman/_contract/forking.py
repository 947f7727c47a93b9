"""Makes a fork wait until no other thread is loading a plugin.

A child has only the thread that forked. It would wait for ever for the import locks of the others.
"""

import contextlib
import logging  # noqa: F401  Hooks run last first, and a plugin may need the lock that logging's takes.
import os
import threading
from collections.abc import Iterator

_PATIENCE = 30  # Seconds. The loading thread may be waiting for an import of the forking one.

LOCK = threading.Condition()  # Guards all catalogues. A fork holds it, so the child gets it free.
_loaders: list[int] = []


@contextlib.contextmanager
def delaying_forks() -> Iterator[None]:
    thread = threading.get_ident()
    with LOCK:
        _loaders.append(thread)
    try:
        yield
    finally:
        with LOCK:
            _loaders.remove(thread)
            LOCK.notify_all()


def _before_fork() -> None:
    LOCK.acquire()
    LOCK.wait_for(lambda: set(_loaders) <= {threading.get_ident()}, _PATIENCE)


def _in_child() -> None:
    _loaders[:] = [thread for thread in _loaders if thread == threading.get_ident()]
    LOCK.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_parent=LOCK.release, after_in_child=_in_child)
