"""A row for each message, as spreadsheets and data frames hold conversations."""

from collections.abc import Mapping, Sequence
from datetime import datetime

import dragoman
from dragoman import Match, Sample
from dragoman.toolkit import Document, Lazy, usual_role

__all__ = ["Table"]

own = Lazy(__name__)

_SPEAKERS = ("role", "speaker", "sender", "author")
_TEXTS = ("text", "content", "message", "utterance")
_OTHER_BODIES = frozenset({"parts", "blocks", "tool_calls", "type"})


def _are_rows(sample: Sample) -> bool:
    """Rows with `role` and `content` are the messages of Chat Completions."""
    keys = sample.keys
    if "role" in keys and "position" in keys and "content" not in keys:
        return any(key in row for row in sample.items for key in (*_TEXTS, "calls"))
    if not _OTHER_BODIES.isdisjoint(keys) or {"role", "content"} <= keys:
        return False
    return any(map(sample.values, _SPEAKERS)) and any(
        type(row.get(key)) is str for row in sample.items for key in _TEXTS
    )


def _judge(sample: Sample) -> Match | None:
    if "position" in sample.keys:
        return Match(Match.MARKED, "rows with a position")
    words = (word for key in _SPEAKERS for word in sample.values(key))
    if sample.top and not any(usual_role(word) or word in ("system", "tool") for word in words):
        return None  # A post or a package has an author and a text too.
    return Match(Match.PLAIN + 0.1, "rows with a speaker and a text")


class Table(dragoman.Adapter):
    name = "table"
    description = "A row for each message, for CSV, Parquet and data frames"
    documents: Sequence[Document] = (
        Document(
            "rows",
            own("rows.read"),
            keys=["text", "message", "utterance", "position", "speaker", "sender", "author"],
            when=_are_rows,
            match=_judge,
            lines=True,
        ),
    )
    shapes: tuple[str, ...] = ("rows",)
    columns: Mapping[str, type] = {
        "conversation": str,
        "position": int,
        "role": str,
        "speaker": str,
        "text": str,
        "calls": str,
        "call_id": str,
        "error": bool,
        "model": str,
        "input_tokens": int,
        "output_tokens": int,
        "cached_tokens": int,
        "cache_write_tokens": int,
        "reasoning_tokens": int,
        "cost": float,
        "time": datetime,
    }
    holds: frozenset[str] = frozenset(
        {"system", "developer", "custom-roles", "names", "tool-calls", "call-ids", "tool-errors"}
        | {"model", "usage", "token-details", "cost", "time"}
    )

    write = own("rows.write")


@dragoman.hookimpl
def dragoman_get_adapters() -> list[dragoman.Adapter]:
    return [Table()]
