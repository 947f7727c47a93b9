"""What one key of a row can hold.

Each kind gives the source that reads and writes its usual value. Any other value goes to a plain
function of `Fields`, which a format may replace with its own: `otherwise`.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from ..._contract.fields import Fields
from ._source import Source


class Place(NamedTuple):
    """Where a key is: the variable that holds its object, the keys that lead there, and itself."""

    owner: str
    at: tuple[str, ...]
    key: str

    @property
    def value(self) -> str:
        return f"{self.owner}.get({self.key!r})"

    def unusual(self, source: Source, target: str, read: Callable[[Fields], Any]) -> str:
        arguments = f"{source.name(read)}, kept, {self.at}, {self.owner}, context"
        return f"{target}, kept = unusual({arguments}); is_odd = True"

    def shelve(self, shelf: str, value: str) -> str:
        return shelving(shelf, self.key, value, self.at)


def shelving(shelf: str, key: str, value: str, at: tuple[str, ...] = ()) -> str:
    """A statement that puts the expression `value` into the node's extras."""
    path = [*(word for step in at for word in ("inner", step)), shelf]
    return (
        "kept" + "".join(f".setdefault({word!r}, {{}})" for word in path) + f"[{key!r}] = {value}"
    )


class Spec:
    fields: tuple[str, ...] = ()
    """The node's fields that it fills. In a reader each is a variable, with `_` after its name."""
    is_always_read: bool = False
    """Its source also deals with a key that is absent or null."""

    def reading(self, source: Source, place: Place) -> str:
        raise NotImplementedError

    def writing(self, source: Source, place: Place) -> tuple[str, str]:
        """An expression for the value, and the test for writing it, or "" for always."""
        return "", ""
