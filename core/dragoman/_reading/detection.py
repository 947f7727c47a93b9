"""Ranks the adapters' answers on what an input is."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from .._contract.adapter import Adapter
from .._contract.match import Match
from .._contract.sample import Sample
from .._model.candidates import Candidate
from .._model.errors import DetectionError, excerpt, one_line
from .._model.json_text import kind_of
from .._model.messages import Conversation
from .._plugins.index import Detector

Answer = tuple[Adapter, Match]


def ask(detectors: Iterable[Detector], sample: Sample) -> list[Answer]:
    """Every answer, best first. Neither the order of asking nor that of installing counts."""
    answers = []
    for adapter, detect in detectors:
        try:
            match = detect(sample)
            if match is None:
                continue
            if not isinstance(match, Match) or not 0 <= match.confidence <= 1:
                raise TypeError(f"expected None or a Match from 0 to 1, got {match!r}")
        except (Exception, SystemExit) as error:
            match = Match(0, f"its detector failed: {one_line(error)}")
        answers.append((adapter, match))
    if len(answers) > 1:
        answers.sort(key=lambda a: (-a[1].confidence, -a[0].generality, a[0].name))
    return answers


def best(answers: list[Answer], target: str | None) -> list[Adapter]:
    """The adapters that share the top confidence, the conversion's target first."""
    top = answers[0][1].confidence if answers else 0
    tied = [adapter for adapter, match in answers if top and match.confidence == top]
    if len(tied) > 1:
        # A dialect that inherits its detector must not take its base's input.
        bases = {base for adapter in tied for base in type(adapter).__mro__[1:]}
        if found := tuple({type(adapter) for adapter in tied} & bases - {Adapter}):
            tied = [a for a in tied if a.name == target or not _derives(type(a), found)]
        tied.sort(key=lambda adapter: adapter.name != target)
    # That level's meaning is that its claimants agree, so there is nothing to compare.
    return tied[:1] if top == Match.PLAIN else tied


def _derives(cls: type, bases: tuple[type, ...]) -> bool:
    return any(cls is not base and issubclass(cls, base) for base in bases)


def candidates(answers: list[Answer]) -> tuple[Candidate, ...]:
    return tuple(
        Candidate(adapter.name, confidence=match.confidence, reason=match.reason)
        for adapter, match in answers
    )


def disagreement(one: Sequence[Conversation], other: Sequence[Conversation]) -> str | None:
    """The first place where two readings of one input differ."""
    if len(one) != len(other):
        return "the number of conversations"
    for a, b in zip(one, other, strict=True):
        ours, theirs = a.messages, b.messages
        if ours != theirs:
            same = (x == y for x, y in zip(ours, theirs, strict=False))
            shorter = min(len(ours), len(theirs))
            return f"message {next((i for i, ok in enumerate(same) if not ok), shorter)}"
        if a.tools != b.tools:
            return "the tools"
    return None


def unrecognised(data: Any, answers: list[Answer]) -> DetectionError:
    first = data[0] if type(data) is list and data else data
    what = kind_of(first)
    if type(first) is dict and first:
        what += f" with the keys {', '.join(map(repr, list(first)[:8]))}"
    elif type(first) is str:
        what += f", {excerpt(first, 60)!r}"
    failed = "".join(f" {candidate}." for candidate in candidates(answers))
    return DetectionError(
        f"no format fits this input, {'a list that starts with ' if first is not data else ''}"
        f"{what}.{failed} Name its format (source=, or --from) to see where it departs from it. "
        "The command `dragoman formats` lists the names.",
        candidates=candidates(answers),
    )
