"""The finer fields of `Usage`, where a framework passes on each provider's own names."""

from typing import Any

from dragoman import Usage, WriteContext
from dragoman.toolkit import Fields


class Counts:
    """For each field, its paths in the usage, such as `"cached details.cached"`.

    The first is written, unless the value was read from others.
    """

    def __init__(self, **paths: str) -> None:
        self._paths = {field: spelt.split() for field, spelt in paths.items()}

    def read(self, usage: Fields, least: int = 0) -> tuple[dict[str, Any], Any]:
        """Take the values from `least` up. Also gives the hint `counts`, for the usage's extras."""
        values: dict[str, Any] = {}
        places: dict[str, list[str]] = {}
        for field, paths in self._paths.items():
            kinds = (int, float) if field == "cost" else (int,)
            for path in paths:
                outer, _, key = path.rpartition(".")
                owner = usage.data.get(outer) if outer else usage.data
                value: Any = owner.get(key) if type(owner) is dict else None
                if (
                    type(value) in kinds
                    and value >= least
                    and values.setdefault(field, value) == value
                ):
                    (usage.child(outer) if outer else usage).ignore(key)
                    places.setdefault(field, []).append(path)
        unusual = {field: at for field, at in places.items() if at != self._paths[field][:1]}
        return values, unusual or None

    def write(self, usage: Usage, out: dict[str, Any], context: WriteContext) -> dict[str, Any]:
        """Add the values to `out`, before its extras are restored. Returns `out`."""
        places = context.hints(usage).get("counts", {})
        for field, paths in self._paths.items():
            if (value := getattr(usage, field)) is not None:
                for path in places.get(field, paths[:1]):
                    outer, _, key = path.rpartition(".")
                    (out.setdefault(outer, {}) if outer else out)[key] = value
        return out
