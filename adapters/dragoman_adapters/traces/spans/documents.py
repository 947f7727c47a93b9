"""Reads an export as conversations."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from dragoman import Conversation, ReadContext

from ..conversations import assemble
from .export import read_export
from .observations import observe


def read_spans(data: Any, context: ReadContext) -> Iterator[Conversation]:
    with _collector_paused():
        spans, columns = read_export(data, context)
        yield from assemble(observe(spans), context, columns)
        spans.clear()


@contextmanager
def _collector_paused() -> Iterator[None]:
    """All that is made of an export stays alive, so the garbage collector would walk it in vain."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
