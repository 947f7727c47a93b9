"""Reads an export as conversations."""

from collections.abc import Iterator
from typing import Any

from dragoman import Conversation, ReadContext
from dragoman.toolkit import collector_paused

from ..conversations import assemble
from .export import read_export
from .observations import observe


def read_spans(data: Any, context: ReadContext) -> Iterator[Conversation]:
    with collector_paused():
        spans, columns = read_export(data, context)
        yield from assemble(observe(spans), context, columns)
        spans.clear()
