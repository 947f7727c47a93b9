"""What `convert` says when it is done."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from .._bulk.job import Outcome
from .._model.notices import KINDS
from .._show.words import counted
from .._writing.filtering import Filters

_KEYS_SHOWN = 5
_KEYS_COUNTED = 1000  # Where keys are ids, there is no end to them.


class Summary:
    def __init__(self, filters: Filters | None) -> None:
        self._filters = filters
        self._codes = Counter[tuple[str, str]]()
        self._keys = defaultdict[str, Counter[object]](Counter)
        self._written = 0
        self.converted = 0
        self.left_out = 0
        self.skipped = 0

    @property
    def read(self) -> int:
        return self.converted + self.left_out + self.skipped

    @property
    def lossy(self) -> bool:
        return self.read > self.converted or any(kind != "problem" for kind, _ in self._codes)

    def add(self, outcome: Outcome) -> None:
        """Counts a record that had no error."""
        if self._filters and not outcome.conversations:
            self.left_out += 1
            return
        self.converted += 1
        self._written += outcome.conversations
        for kind, code, keys in outcome.codes:
            self._codes[kind, code] += 1
            for key in keys:
                if key in (counts := self._keys[code]) or len(counts) < _KEYS_COUNTED:
                    counts[key] += 1

    def lines(self) -> Iterator[str]:
        into = f" into {self._written} conversations" if self._written != self.converted else ""
        left_out = f", {self.left_out} left out by filters" if self.left_out else ""
        fates = f"{self.converted} converted{into}{left_out}, {self.skipped} skipped"
        yield f"{counted(self.read, 'record')} read: {fates}"
        for kind, code in sorted(self._codes, key=lambda code: (_rank(code[0]), code)):
            yield f"{self._codes[kind, code]:>7}  {kind:<8} {code}{self._commonest(code)}"

    def _commonest(self, code: str) -> str:
        keys = [str(key) for key, _ in self._keys[code].most_common(_KEYS_SHOWN)]
        if self._filters:
            keys = list(map(self._filters.masked, keys))
        more = ", ..." if len(self._keys[code]) > _KEYS_SHOWN else ""
        return f": {', '.join(keys)}{more}" if keys else ""


def _rank(kind: str) -> int:
    return KINDS.index(kind) if kind in KINDS else len(KINDS)
