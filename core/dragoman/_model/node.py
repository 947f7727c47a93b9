"""What every canonical value has: extras, keyed by format."""

from collections.abc import Mapping
from typing import Any, NoReturn

import attrs

Extras = Mapping[str, Mapping[str, Any]]


class _Nothing(dict[str, Any]):
    """The empty mapping that all nodes share by default, and that therefore can't be filled."""

    def _refuse(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise TypeError("canonical values are frozen: make a changed one with attrs.evolve")

    __setitem__ = __ior__ = setdefault = update = _refuse

    def __reduce__(self) -> str:
        return "NOTHING"


NOTHING: Mapping[str, Any] = _Nothing()


@attrs.frozen(unsafe_hash=False, weakref_slot=False, repr=False)
class Node:
    extras: Extras = attrs.field(default=NOTHING, kw_only=True, eq=False, repr=False)

    def __repr__(self) -> str:
        # Most fields are unset most of the time, and would bury the few that aren't.
        fields = sorted(attrs.fields(type(self)), key=lambda field: field.kw_only)
        shown = [
            f"{field.name}={value!r}" if field.kw_only else repr(value)
            for field in fields
            for value in [getattr(self, field.name)]
            if field.repr and (value != field.default or not field.kw_only)
        ]
        return f"{type(self).__name__}({', '.join(shown)})"
