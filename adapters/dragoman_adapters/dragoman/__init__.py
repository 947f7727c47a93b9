"""The canonical model as JSON. It holds everything, so any format goes through it and back."""

from collections.abc import Iterator
from typing import Any

import dragoman
from dragoman import Conversation, Match, ReadContext, Sample, WriteContext

from .read import read_document
from .schema import schema
from .write import write_document

__all__ = ["Dragoman", "schema"]


class Dragoman(dragoman.Adapter):
    name = "dragoman"
    description = "The canonical messages as versioned JSON, with nothing left out"
    shapes: tuple[str, ...] = ("conversation",)
    holds: frozenset[str] = frozenset({"extras"})
    generality = 1

    def detect(self, sample: Sample) -> Match | None:
        if "dragoman" in sample.top and "messages" in sample.top:
            return Match(Match.CERTAIN, "the key dragoman, with the format's version")
        return None

    def read(self, data: Any, context: ReadContext) -> Iterator[Conversation]:
        return map(read_document, context.each(data))

    def write(self, conversation: Conversation, context: WriteContext) -> Any:
        return write_document(conversation)


@dragoman.hookimpl
def dragoman_get_adapters() -> list[dragoman.Adapter]:
    return [Dragoman()]
