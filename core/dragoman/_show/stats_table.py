"""The figures of `dragoman stats` as plain tables."""

from collections.abc import Iterator, Sequence
from typing import Any

from .._stats import Stats
from .harmless import harmless
from .words import counted, dollars, duration, moment

_NAME_WIDTH = 48  # A longer name shifts only its own row.


def stats_table(stats: Stats) -> Iterator[str]:
    figures = stats.to_json()
    for label, fact in _totals(stats):
        yield f"{label:<15}{fact}"
    lengths = [(unit, *each.values()) for unit, each in figures["lengths"].items() if each]
    tokens = [(kind.replace("_", " "), n) for kind, n in figures["tokens"].items() if n is not None]
    tools = [(name, *counts.values()) for name, counts in figures["tools"].items()]
    yield from _table(("format", "conversations"), stats.formats.most_common())
    yield from _table(("role", "messages"), stats.roles.most_common())
    yield from _table(("length", "min", "median", "mean", "max"), lengths)
    yield from _table(("model", "replies"), stats.models.most_common())
    yield from _table(("tokens", "total"), tokens)
    yield from _table(("tool", "calls", "errors"), tools)
    yield from _table(("problem", "count"), stats.problems.most_common())


def _totals(stats: Stats) -> Iterator[tuple[str, str]]:
    def coverage(replies: int) -> str:
        return f", recorded for {replies:,} of {stats.roles['assistant']:,} replies"

    sub_agents = f", with {counted(stats.sub_agents, 'sub-agent')} among them"
    yield "conversations", f"{stats.conversations:,}{sub_agents if stats.sub_agents else ''}"
    yield "messages", f"{stats.roles.total():,}"
    tokens = cost = time = "not recorded"
    if stats.tokens:
        total = stats.tokens["input"] + stats.tokens["output"]
        tokens = f"{total:,}{coverage(stats.replies_with_tokens)}"
    if stats.cost is not None:
        cost = dollars(stats.cost) + coverage(stats.replies_with_cost)
    if stats.first and stats.last:
        spent = "" if stats.seconds is None else f"{duration(stats.seconds)}, "
        time = f"{spent}from {moment(stats.first)} to {moment(stats.last)}"
    yield from (("tokens", tokens), ("cost", cost), ("time", time))
    yield "problems", f"{stats.problems.total():,}"


def _table(heading: Sequence[str], rows: Sequence[Sequence[Any]]) -> Iterator[str]:
    if not rows:
        return
    cells = [
        [harmless(name), *(f"{number:,}".removesuffix(".0") for number in numbers)]
        for name, *numbers in rows
    ]
    first, *others = (max(map(len, column)) for column in zip(heading, *cells, strict=True))
    widths = [min(first, _NAME_WIDTH), *others]
    yield ""
    for name, *numbers in (heading, ["-" * width for width in widths], *cells):
        yield "  ".join([name.ljust(widths[0]), *map(str.rjust, numbers, others)])
