"""The base class of the adapters that read span exports."""

from collections.abc import Iterator
from typing import Any

import dragoman
from dragoman import Conversation, ReadContext

from ..conversations import CODES, assemble
from .export import is_piece, read_export
from .objects import unpack
from .observations import observe


class SpanAdapter(dragoman.Adapter):
    packages: tuple[str, ...] = ("opentelemetry",)
    codes = CODES

    def is_fragment(self, record: dict[str, Any]) -> bool:
        return is_piece(record)

    def unpack(self, value: Any) -> Any:
        return unpack(value)

    def read(self, data: Any, context: ReadContext) -> Iterator[Conversation]:
        spans, columns = read_export(data, context)
        return assemble(observe(spans), context, columns)
