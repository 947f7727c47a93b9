"""Alpaca's records, with LLaMA-Factory's `system` and `history`."""

from collections.abc import Sequence

import dragoman
from dragoman import Sample
from dragoman.toolkit import Document, Lazy

__all__ = ["Alpaca"]

own = Lazy(__name__)


def _is_record(sample: Sample) -> bool:
    if not sample.top or not sample.top.isdisjoint(("messages", "conversations", "prompt")):
        return False
    record = sample.data
    answer = record.get("output" if "output" in sample.top else "chosen")
    is_text = all(type(text) is str for text in (record["instruction"], record.get("input") or ""))
    return is_text and type(answer) in (str, int, float)


class Alpaca(dragoman.Adapter):
    name = "alpaca"
    description = "Alpaca's instruction, input and output"
    documents: Sequence[Document] = (
        Document("record", own("records.read"), keys=["instruction"], when=_is_record),
    )
    shapes: tuple[str, ...] = ("record",)
    holds: frozenset[str] = frozenset({"system", "reasoning", "metadata"})

    steps = own("records.STEPS")
    write = own("records.write")


@dragoman.hookimpl
def dragoman_get_adapters() -> list[dragoman.Adapter]:
    return [Alpaca()]
