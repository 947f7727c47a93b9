"""Braintrust's logs: a row for each span of a trace."""

from collections.abc import Sequence

import dragoman
from dragoman import Match, Sample
from dragoman.toolkit import Document, Lazy

from ..traces import CODES

__all__ = ["Braintrust"]

own = Lazy(__name__)


def _are_rows(sample: Sample) -> bool:
    return sample.keys.issuperset(("span_id", "root_span_id")) or (
        "span_attributes" in sample.keys and not sample.keys.isdisjoint(("input", "output"))
    )


class Braintrust(dragoman.Adapter):
    name = "braintrust"
    description = "Braintrust logs, with a row for each span"
    documents: Sequence[Document] = (
        Document(
            "page of rows",
            own("documents.read_rows"),
            keys=["events", "data"],
            when=lambda sample: any(_are_rows(sample.inner(key)) for key in ("events", "data")),
            match=Match.CERTAIN,
            lines=True,
        ),
        Document(
            "rows",
            own("documents.read_rows"),
            keys=["root_span_id", "span_attributes"],
            when=_are_rows,
            match=Match.CERTAIN,
            lines=lambda row: row.get("root_span_id"),
        ),
    )
    codes = CODES


@dragoman.hookimpl
def dragoman_get_adapters() -> list[dragoman.Adapter]:
    return [Braintrust()]
