"""Picks the adapters that an input could belong to, by the keys that their documents declare."""

import contextlib
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import Any, TypeVar

from .._contract.adapter import Adapter
from .._contract.documents import match_among, with_keys_of
from .._contract.match import Match
from .._contract.sample import Sample
from .outline import outline_of, rules_out

T = TypeVar("T")
Detector = tuple[Adapter, Callable[[Sample], Match | None]]

_REMEMBERED = 1024  # Sets of keys. A data set's rows have few, but an input may have any.


class Index:
    """An adapter with a `detect` or an `is_fragment` of its own is always asked."""

    def __init__(self, adapters: Sequence[Adapter]) -> None:
        self.adapters = adapters
        self._histories = frozenset(each.under for a in adapters for each in a.documents)
        self._logs = [
            (a, each.keys, each.log) for a in adapters for each in a.documents if each.log
        ]
        self._detectors: dict[Any, list[Detector]] = {}
        self._joiners: dict[Any, list[Adapter]] = {}

    @cached_property
    def claimants(self) -> list[Adapter]:
        """Those with a `claim`. Looking for it loads its code, which only files need."""
        return [adapter for adapter in self.adapters if _overrides(adapter, "claim")]

    def detectors(self, sample: Sample) -> list[Detector]:
        """Those that may claim this input, each with what is left of its `detect` to run."""
        outline = outline_of(sample, self._histories)
        if (found := self._detectors.get(outline)) is not None:
            return found
        found = []
        for adapter in self.adapters:
            if _overrides(adapter, "detect"):
                found.append((adapter, adapter.detect))
            elif documents := with_keys_of(sample, adapter.documents):
                detect = partial(match_among, documents)
                if not rules_out(detect, outline):
                    found.append((adapter, detect))
        return _remember(self._detectors, outline, found)

    def log_of(self, records: Sequence[Any], source: str | None) -> Adapter | None:
        """The adapter whose log has the first telling one of these lines, if `source` allows."""
        for record in records:
            for adapter, keys, is_line in self._logs if type(record) is dict else ():
                with contextlib.suppress(Exception):  # It is passed over, as a detector is.
                    if source in (None, adapter.name) and keys & record.keys() and is_line(record):
                        return adapter
        return None

    def joiners(self, record: dict[str, Any]) -> list[Adapter]:
        """Those that may take this line of a file for a piece of a document."""
        if (found := self._joiners.get(keys := frozenset(record))) is not None:
            return found
        found = [adapter for adapter in self.adapters if _may_join(adapter, keys)]
        return _remember(self._joiners, keys, found)


def _may_join(adapter: Adapter, keys: frozenset[str]) -> bool:
    return _overrides(adapter, "is_fragment") or any(
        each.keys & keys or not (each.keys or keys) for each in adapter.documents if each.lines
    )


def _overrides(adapter: Adapter, method: str) -> bool:
    return getattr(getattr(adapter, method), "__func__", None) is not getattr(Adapter, method)


def _remember(known: dict[Any, T], keys: Any, found: T) -> T:
    if len(known) >= _REMEMBERED:
        known.clear()
    known[keys] = found
    return found
