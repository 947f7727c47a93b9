"""The canonical model as JSON. It holds everything, so any format goes through it and back."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import dragoman
from dragoman import Conversation, Match, Sample, WriteContext
from dragoman.toolkit import Document, Lazy

if TYPE_CHECKING:
    from .json_schema import schema

__all__ = ["Dragoman", "schema"]

own = Lazy(__name__)
__getattr__ = own.names("json_schema")
_read, _write = own("read.read_document"), own("write.write_document")


def _judge(sample: Sample) -> Match | None:
    if "messages" in sample.top:
        return Match(Match.CERTAIN, "the key dragoman, with the format's version")
    return None


class Dragoman(dragoman.Adapter):
    name = "dragoman"
    description = "The canonical messages as versioned JSON, with nothing left out"
    documents: Sequence[Document] = (
        Document(
            "conversation",
            lambda data, context: map(_read, context.each(data)),
            keys=["dragoman"],
            match=_judge,
        ),
    )
    shapes: tuple[str, ...] = ("conversation",)
    holds: frozenset[str] = frozenset({"extras"})
    generality = 1

    def write(self, conversation: Conversation, context: WriteContext) -> Any:
        return _write(conversation)


@dragoman.hookimpl
def dragoman_get_adapters() -> list[dragoman.Adapter]:
    return [Dragoman()]
