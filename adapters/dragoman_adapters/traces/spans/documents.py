"""Reads an export as conversations."""

from collections.abc import Iterator
from typing import Any

from dragoman import Conversation, ReadContext

from ..conversations import assemble
from .export import read_export
from .observations import observe


def read_spans(data: Any, context: ReadContext) -> Iterator[Conversation]:
    spans, columns = read_export(data, context)
    return assemble(observe(spans), context, columns)
