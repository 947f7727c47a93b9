"""Reads a JSON object so that nothing in it is forgotten, and errors name their place."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar, final

from .._model.errors import InvalidInputError, join_path
from .._model.json_text import KINDS, kind_of
from .._model.node import NOTHING, Extras
from .._model.parts import Unknown

if TYPE_CHECKING:
    from .read_context import ReadContext

T = TypeVar("T")

_TOOL_TRAFFIC = re.compile(r"(?i)(tool|function)[_-]?(use|call|result|response)s?([_-]?output)?")
_BODIES = ("content", "contents", "parts", "blocks")


def holds_turns(value: Any) -> bool:
    """Whether this looks like a list of messages, whatever their format."""
    first = value[0] if type(value) is list and value else None
    return type(first) is dict and type(first.get("role") or first.get("from")) is str


def _usual(word: str) -> str:
    return unicodedata.normalize("NFKC", word).strip().rstrip(".:").lower()


@final
class Fields:
    """One object of the input. Take what has a canonical home, and `extras()` keeps the rest.

    `Fields(data, context)` is the document itself. `Fields(value, parent, key, index)` is a
    value found in another, for the cases that `each`, `one` and `child` don't cover.

    Null counts as absent. A null or empty value that is taken is also remembered as spelling,
    so that `WriteContext.restore` can put it back.
    """

    __slots__ = ("_index", "_key", "_left", "_more", "_parent", "context", "data")

    def __init__(
        self,
        data: Any,
        parent: Fields | ReadContext,
        key: str = "",
        index: int | None = None,
    ) -> None:
        self._parent = parent
        self._key = key
        self._index = index
        if type(data) is not dict:
            self.fail(f"expected an object, found {kind_of(data)}")
        self.context: ReadContext = parent.context if type(parent) is Fields else parent
        self.data: dict[str, Any] = data
        self._left: dict[str, Any] = data.copy()
        self._more: dict[str, dict[str, Any]] | None = None

    @property
    def path(self) -> str:
        """Where this object is in the input."""
        outer = self._parent.path if isinstance(self._parent, Fields) else ""
        return join_path(outer, self._key if self._index is None else f"{self._key}[{self._index}]")

    def fail(self, message: str, key: str = "") -> NoReturn:
        """Raise `InvalidInputError` for this object, or for its `key`."""
        raise InvalidInputError(message, path=join_path(self.path, key))

    def take(self, key: str, kind: type[T]) -> T | None:
        """The value under `key`, which must be a `kind`, or None if there is none.

        `object` stands for any type. `False`, like an empty value, is remembered as spelling.
        """
        if key not in self.data:
            return None
        value: T | None = self.data[key]
        self._left.pop(key, None)
        if value and (type(value) is kind or kind is object):
            return value
        if value is None:
            self._remember("blank", key, None)
        elif type(value) is not kind and kind is not object:
            if kind is float and type(value) is int:  # JSON has one type of number.
                return value
            self.fail(f"expected {KINDS[kind]}, found {kind_of(value)}", key)
        elif not value and type(value) not in (int, float):
            self._remember("blank", key, value)
        return value

    def need(self, key: str, kind: type[T]) -> T:
        """Like `take`, for a value that must be there."""
        value: T | None = self._left.pop(key, None)
        if type(value) is kind and value:
            return value
        value = self.take(key, kind)
        if value is None:
            found = "null" if key in self.data else "nothing"
            self.fail(f"expected {KINDS.get(kind, 'a value')}, found {found}", key)
        return value

    def word(self, key: str, known: Collection[str]) -> str:
        """A required tag such as a role, read as the `known` one whatever its case and spaces."""
        value: str = self._left.pop(key, None)
        if type(value) is str and value in known:
            return value
        value = self.need(key, str)
        if value not in known and (usual := _usual(value)) in known:
            self.context.note("change", "role-respelt", f"{value!r} was read as {usual!r}", value)
            return usual
        return value

    def each(self, key: str) -> list[Fields]:
        """The objects in the list under `key`. Each is read on its own, with its own extras."""
        items = self.take(key, list)
        return [Fields(item, self, key, i) for i, item in enumerate(items)] if items else []

    def one(self, key: str) -> Fields:
        """The required object under `key`, to be read on its own, with its own extras."""
        return Fields(self.need(key, dict), self, key)

    def child(self, key: str) -> Fields:
        """The object under `key`, or an empty one. What is left of it joins this one's extras."""
        child: Fields | None = (self._more or NOTHING).get("inner", NOTHING).get(key)
        if child is None:
            child = Fields(self.take(key, dict) or {}, self, key)
            self._remember("inner", key, child)
        return child

    def ignore(self, *keys: str) -> None:
        """Forget keys that the writer works out anew, or that only repeat what was taken."""
        for key in keys:
            self._left.pop(key, None)

    def leave(self, key: str, value: Any) -> None:
        """Leave `value` for the extras under a key that was taken: the part with no home."""
        self._left[key] = value

    def spelling(self, *keys: str) -> None:
        """Treat these keys as saying nothing new, as `"status": "success"` does.

        They are not reported when lost, and are put back unless the writer gives a value.
        """
        for key in keys:
            if key in self._left:
                self._remember("blank", key, self._left.pop(key))

    def absent(self, **defaults: Any) -> None:
        """Remember which of these keys the input lacks, where the writer would add the default."""
        for key, default in defaults.items():
            if key not in self.data:
                self._remember("absent", key, default)

    def hint(self, **hints: Any) -> None:
        """Add notes on spelling now, as `extras` would at the end."""
        for name, hint in hints.items():
            if hint is not None and hint is not False:
                self._remember("hints", name, hint)

    def columns(self, settings: Collection[str] = ()) -> dict[str, Any]:
        """Take all that is left but the format's own `settings`, for a conversation's `metadata`.

        `WriteContext.restore` writes these columns back, with the values that they then have.
        """
        keys = [key for key in self._left if key not in settings and self._left[key] is not None]
        for key in keys:
            self._remember("columns", key, True)
        return {key: self._left.pop(key) for key in keys}

    def rest(self) -> dict[str, Any]:
        """Take all that is left, children's leftovers included, as for `extras(aside=...)`."""
        rest, self._left = self._left, {}
        for key, child in (self._more or NOTHING).get("inner", NOTHING).items():
            if left := child.rest():
                rest[key] = left
        self._more = None
        return rest

    def extras(self, aside: Mapping[str, Any] | None = None, **hints: Any) -> Extras:
        """What wasn't taken, for the `extras` of the node that this object becomes.

        `hints` are notes on spelling for the format's own writer; None and False are left out.
        `aside` is data to keep and to report when lost, but never to write back, such as a
        response's timestamps.
        """
        if not (self._left or self._more or aside or hints):
            return NOTHING
        kept = self._kept() if self._left or self._more else {}
        if aside:
            kept["aside"] = dict(aside)
        for name, hint in hints.items():
            if hint is not None and hint is not False:
                kept.setdefault("hints", {})[name] = hint
        return {self.context.format: kept} if kept else NOTHING

    def unknown(self, **hints: Any) -> Unknown:
        """This whole object as an `Unknown` part, unless it is another format's call or result."""
        tags = self._filled(self.data)
        if kind := self.data.get("type"):  # It may hold one call, as a request for approval does.
            tags = [kind, *[key for key in tags if str(key).endswith("alls")]]
        self._refuse([tag for tag in tags if _TOOL_TRAFFIC.fullmatch(str(tag))])
        format = self.context.format
        return Unknown(format, data=self.data, extras={format: {"hints": hints}} if hints else {})

    def refuse_strays(self) -> None:
        """Refuse a message whose untaken keys hold its body or its calls in another format.

        Call it last when reading a message, so that a mixed history is never half read.
        """
        if self._left and any(self._left.values()):
            keys = self._filled(self._left)
            has_body = any(self.data.get(key) for key in _BODIES)
            bodies = _BODIES if has_body else (*_BODIES, "text", "message", "value", "body")
            for key in keys:
                if holds_turns(self._left[key]):
                    self.fail(f"{key!r} holds a conversation; choose it (key=, or --key)", str(key))
            self._refuse([k for k in keys if k in bodies or _TOOL_TRAFFIC.fullmatch(str(k))])

    def _refuse(self, tags: list[Any]) -> None:
        if tags:
            role = self.data.get("role")
            where = f" under the role {role!r}" if type(role) is str else ""
            self.fail(
                f"{tags[0]!r} has no place{where} in {self.context.format}; if it is another "
                "format's, convert each format's messages on their own"
            )

    @staticmethod
    def _filled(data: dict[str, Any]) -> list[Any]:
        return [key for key, value in data.items() if value]

    def _remember(self, shelf: str, key: str, value: Any) -> None:
        if self._more is None:
            self._more = {shelf: {key: value}}
        else:
            self._more.setdefault(shelf, {})[key] = value

    def _kept(self) -> dict[str, Any]:
        kept: dict[str, Any] = {"fields": self._left} if self._left else {}
        if self._more:
            for shelf, values in self._more.items():
                if shelf != "inner":
                    kept[shelf] = values
                    continue
                for key, child in values.items():
                    if (child._left or child._more) and (got := child._kept()):
                        kept.setdefault("inner", {})[key] = got
        return kept
