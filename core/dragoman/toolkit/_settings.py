"""Says once where a format's requests keep each setting."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from .._contract.fields import Fields
from .._contract.write_context import WriteContext
from .._model.construct import changed
from .._model.messages import Conversation
from .._model.node import NOTHING
from .._model.settings import Settings

_NUMBERS = {"temperature": (int, float), "top_p": (int, float)}
_KINDS: dict[str, tuple[type, ...]] = {
    **dict.fromkeys(("max_tokens", "top_k", "seed", "reasoning_budget"), (int,)),
    **dict.fromkeys(("parallel_calls", "output_strict"), (bool,)),
    **dict.fromkeys(("model", "output_name"), (str,)),
    **_NUMBERS,
    "output_schema": (dict,),
}
_EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")


class Setting:
    """One field of `Settings`, and its dotted `paths` in a request. The first is written.

    A number is clamped between `least` and `most`. `most` also limits how many stop strings there
    are, and both can name an effort. `required` is what `repair` gives a request that lacks it.
    """

    def __init__(
        self, field: str, *paths: str, least: Any = None, most: Any = None, required: Any = None
    ) -> None:
        self.fields: tuple[str, ...] = (field,)
        self.paths: tuple[str, ...] = paths
        self.least: Any = least
        self.most: Any = most
        self.required: Any = required

    def read(self, *values: Any) -> Mapping[str, Any] | None:
        """The fields for the value at each path. None leaves them all to the extras."""
        field = self.fields[0]
        for value in values:
            if value is not None:
                break
        if field == "reasoning_effort":
            return {field: value.lower()} if str(value).lower() in _EFFORTS else None
        if field == "stop":
            texts = value if type(value) is list else [value]
            return {field: tuple(texts)} if all(type(text) is str for text in texts) else None
        if _KINDS[field] == (int,) and type(value) is float and value.is_integer():
            value = int(value)  # Some SDKs and all spreadsheets keep a count as a float.
        return {field: value} if type(value) in _KINDS[field] else None

    def write(self, settings: Settings, context: WriteContext) -> Mapping[str, Any]:
        """The value for each path. It takes the fields that it writes."""
        if (value := getattr(settings, self.fields[0])) is None:
            return NOTHING
        context.take(settings, self.fields[0])
        return {self.paths[0]: list(value) if type(value) is tuple else value}

    def clamped(self, value: Any) -> Any:
        if type(value) is tuple:
            return value[: self.most]
        rank: Callable[[Any], Any] = _EFFORTS.index if type(value) is str else float
        if self.least is not None and rank(value) < rank(self.least):
            return self.least
        return self.most if self.most is not None and rank(value) > rank(self.most) else value


class CustomSetting(Setting):
    """Fields that functions read and write together, as `Setting`'s methods of those names do."""

    def __init__(
        self,
        fields: Iterable[str],
        *paths: str,
        read: Callable[..., Mapping[str, Any] | None],
        write: Callable[[Settings, WriteContext], Mapping[str, Any]],
    ) -> None:
        super().__init__("", *paths)
        self.fields: tuple[str, ...] = tuple(fields)
        self._read, self._write = read, write

    def read(self, *values: Any) -> Mapping[str, Any] | None:
        return self._read(*values)

    def write(self, settings: Settings, context: WriteContext) -> Mapping[str, Any]:
        return self._write(settings, context)


class SettingsTable:
    """A format's settings. It is also a step, which clamps them and finds those that are missing.

    A setting that wasn't edited comes back as it was spelt. `spellings(path)` gives the other
    ways to spell a path, such as in snake_case. `shapes` are those that have settings.
    """

    def __init__(
        self,
        *rows: Setting,
        spellings: Callable[[str], Iterable[str]] = lambda path: (),
        shapes: Iterable[str] = ("request", "batch"),
    ) -> None:
        self._rows = rows
        self._shapes = frozenset(shapes)
        self._spelt = {path: (path, *spellings(path)) for row in rows for path in row.paths}
        self._fields = [field for row in rows for field in row.fields]
        self._ruled = [
            row for row in rows if (row.least, row.most, row.required) != (None, None, None)
        ]
        self._steps = {spelt: spelt.split(".") for each in self._spelt.values() for spelt in each}
        self._rows_by_key: dict[str, dict[int, Setting]] = {}
        for number, row in enumerate(rows):
            for spelt in (spelt for path in row.paths for spelt in self._spelt[path]):
                self._rows_by_key.setdefault(spelt.partition(".")[0], {})[number] = row

    def read(self, request: Fields) -> Settings | None:
        """Take the request's settings. Call it before `columns` and `extras`."""
        data = request.data
        rows: dict[int, Setting] = {}
        for key in self._rows_by_key.keys() & data.keys():
            rows |= self._rows_by_key[key]
        values: dict[str, Any] = {}
        spelling: dict[str, Any] = {}
        for number in sorted(rows):
            row, given, found = rows[number], [], {}
            for path in row.paths:
                spelt, value = self._find(data, path)
                given.append(value)
                if spelt:
                    found[spelt] = value
            if found and (fields := row.read(*given)):
                values |= fields
                spelling |= found
        for path in spelling:
            owner, steps = request, self._steps[path]
            for step in steps[:-1]:
                owner = owner.child(step)
            owner.ignore(steps[-1])
        if not values:
            return None
        request.hint(settings=spelling, model=values.get("model"))
        return Settings(**values)

    def write(
        self, conversation: Conversation, request: dict[str, Any], context: WriteContext
    ) -> None:
        """Add the settings to a request whose extras have been restored."""
        if (settings := conversation.settings) is None:
            return
        spelling = context.hints(conversation).get("settings", NOTHING)
        for path in spelling:  # A new setting joins the objects that the request came with.
            if "." in path:
                _owner(request, path.split(".")[:-1])
        for row in self._rows:
            spelt = self._spelt_in(spelling, row) if spelling else NOTHING
            if spelt and context.checking and self._is_unedited(row, spelt, spelling, settings):
                context.take(settings, *row.fields)
                for path in spelt.values():
                    _put(request, path, spelling[path])
            elif written := row.write(settings, context):
                for path, value in self._respelt(row, written, spelt, request).items():
                    _put(request, path, value)
        for path in spelling:
            _prune(request, path.split(".")[:-1])

    def __call__(self, conversation: Conversation, context: WriteContext) -> Conversation:
        settings = conversation.settings
        if settings is None or context.shape not in self._shapes:
            return conversation
        changes = {}
        for row in self._ruled:
            field = row.fields[0]
            value = getattr(settings, field)
            if value is None and row.required is not None:
                # A request without settings is a bare history, to which its caller adds them.
                if any(getattr(settings, name) is not None for name in self._fields):
                    problem = f"{context.adapter.name} needs {field}"
                    remedy = f"set it to {row.required}"
                    if context.fault("setting-missing", problem, remedy, field, invasive=True):
                        changes[field] = row.required
            elif value is not None and (row.least, row.most) != (None, None):
                legal = row.clamped(value)
                if legal != value and _clamps(settings, field, legal, context):
                    changes[field] = legal
        if not changes:
            return conversation
        return context.evolve(conversation, settings=context.evolve(settings, **changes))

    def _find(self, data: Any, path: str) -> tuple[str, Any]:
        """How `data` spells the path, and the value there. If it has none, "" and None."""
        for spelt in self._spelt[path]:
            value = data
            for step in self._steps[spelt]:
                value = value.get(step) if type(value) is dict else None
            if value is not None:
                return spelt, value
        return "", None

    def _spelt_in(self, spelling: Mapping[str, Any], row: Setting) -> dict[str, str]:
        """For those of a row's paths that the request came with, how it spelt them."""
        found: dict[str, str] = {}
        for path in row.paths:
            for spelt in self._spelt[path]:
                if spelt in spelling:
                    found.setdefault(path, spelt)
        return found

    def _is_unedited(
        self, row: Setting, spelt: Mapping[str, str], spelling: Any, settings: Settings
    ) -> bool:
        read = row.read(*[spelling.get(spelt.get(path)) for path in row.paths]) or NOTHING
        before = changed(_UNSET, **read)
        return all(getattr(before, field) == getattr(settings, field) for field in row.fields)

    def _respelt(
        self,
        row: Setting,
        written: Mapping[str, Any],
        spelt: Mapping[str, str],
        request: dict[str, Any],
    ) -> dict[str, Any]:
        """The values under the paths that the request came with, or that suit its other keys."""
        respelt = {}
        for path, value in written.items():
            known = spelt.get(path)
            if type(row) is Setting:  # Its paths are other names for one value.
                known = next(iter(spelt.values()), None)
                for other in row.paths:
                    known = known or self._find(request, other)[0]
            respelt[known or _likeliest(self._spelt[path], request)] = value
        return respelt


_UNSET = Settings()


def _clamps(settings: Settings, field: str, legal: Any, context: WriteContext) -> bool:
    value, name = getattr(settings, field), context.adapter.name
    if type(value) is tuple and not context.checking:
        message = f"{name} takes {len(legal)} stop strings at most"
        context.note(
            "content", "constraint-dropped", message, {field: value[len(legal) :]}, at=settings
        )
        return True
    problem = f"{field} is {value}, which is out of {name}'s range"
    return context.fault(
        "setting-illegal", problem, f"make it {legal}", {field: value}, at=settings
    )


def _likeliest(paths: tuple[str, ...], request: dict[str, Any]) -> str:
    return paths[0] if len(paths) == 1 else max(paths, key=lambda path: _depth(request, path))


def _put(request: dict[str, Any], path: str, value: Any) -> None:
    outer, _, key = path.rpartition(".")
    (_owner(request, outer.split(".")) if outer else request)[key] = value


def _owner(owner: dict[str, Any], path: list[str]) -> dict[str, Any]:
    """The object at `path`, made or copied so that it may be changed."""
    for step in path:
        inner = owner.get(step)
        owner[step] = owner = dict(inner) if type(inner) is dict else {}
    return owner


def _prune(owner: dict[str, Any], path: list[str]) -> None:
    """Remove the objects along `path` whose settings are all gone."""
    if path and type(inner := owner.get(path[0])) is dict:
        _prune(inner, path[1:])
        if not inner:
            del owner[path[0]]


def _depth(data: Any, path: str) -> int:
    """How many of the path's keys `data` has."""
    key, _, rest = path.partition(".")
    return 1 + _depth(data[key], rest) if type(data) is dict and key in data else 0
