"""Picks the adapters that an input could belong to, by the keys that their documents declare."""

from collections.abc import Sequence
from typing import Any

from .._contract.adapter import Adapter
from .._contract.sample import Sample

_REMEMBERED = 1024  # Sets of keys. A data set's rows have few, but an input may have any.


class Index:
    """An adapter with a `detect` or an `is_fragment` of its own is always asked."""

    def __init__(self, adapters: Sequence[Adapter]) -> None:
        self.adapters = adapters
        self._histories = frozenset(each.under for a in adapters for each in a.documents)
        self._detectors: dict[Any, list[Adapter]] = {}
        self._joiners: dict[Any, list[Adapter]] = {}

    def detectors(self, sample: Sample) -> list[Adapter]:
        """Those that may claim this input."""
        keys = sample.keys
        for history in self._histories & sample.top:
            keys |= sample.inner(history).keys
        if (found := self._detectors.get(keys)) is None:
            found = self._pick(self._detectors, keys, "detect")
        return found

    def joiners(self, record: dict[str, Any]) -> list[Adapter]:
        """Those that may take this line of a file for a piece of a document."""
        if (found := self._joiners.get(keys := frozenset(record))) is None:
            found = self._pick(self._joiners, keys, "is_fragment")
        return found

    def _pick(self, known: dict[Any, Any], keys: frozenset[str], method: str) -> list[Adapter]:
        def is_asked(adapter: Adapter) -> bool:
            if getattr(getattr(adapter, method), "__func__", None) is not getattr(Adapter, method):
                return True
            documents = [each for each in adapter.documents if method == "detect" or each.lines]
            return any(each.keys & keys or not (each.keys or keys) for each in documents)

        if len(known) >= _REMEMBERED:
            known.clear()
        found = known[keys] = list(filter(is_asked, self.adapters))
        return found
