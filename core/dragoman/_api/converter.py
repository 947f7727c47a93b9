"""A conversion with its arguments fixed, for any engine that maps a function over records."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import attrs

from .._model.errors import OptionError
from .._model.json_text import MAX_BYTES, to_line
from .._writing.conversion import Conversion
from .._writing.filtering import Filters, Given
from .._writing.options import check_limit, listed_codes
from .registry import DEFAULT, Registry


@attrs.frozen(unsafe_hash=False, eq=False)
class Converter:
    """`convert` with its arguments fixed: a callable that can be pickled.

    The arguments are checked at once, not in a worker. Adapters that were added with `register`
    travel with it only if they are in a `registry` of your own.
    """

    to: str
    source: str | None = attrs.field(default=None, kw_only=True)
    key: str | None = attrs.field(default=None, kw_only=True)
    shape: str | None = attrs.field(default=None, kw_only=True)
    objects: bool = attrs.field(default=False, kw_only=True)
    repair: bool = attrs.field(default=False, kw_only=True)
    fail_on: tuple[str, ...] = attrs.field(default=(), kw_only=True, converter=listed_codes)
    allow: tuple[str, ...] = attrs.field(default=(), kw_only=True, converter=listed_codes)
    options: Mapping[str, Any] | None = attrs.field(default=None, kw_only=True)
    settings: Mapping[str, Any] | None = attrs.field(default=None, kw_only=True)
    filters: Given | Sequence[Given] = attrs.field(default=(), kw_only=True)
    max_bytes: int = attrs.field(default=MAX_BYTES, kw_only=True)
    registry: Registry | None = attrs.field(default=None, kw_only=True)

    def __attrs_post_init__(self) -> None:
        registry = self.registry or DEFAULT
        registry._options(self.to, **self._writing())
        Filters(self.filters, registry._catalogue)
        check_limit(self.max_bytes)
        if self.source is not None:
            registry.get_adapter(self.source)

    def __call__(self, data: Any) -> Conversion:
        return (self.registry or DEFAULT).convert(
            data,
            self.to,
            source=self.source,
            key=self.key,
            filters=self.filters,
            max_bytes=self.max_bytes,
            **self._writing(),
        )

    def row(self, data: Any) -> dict[str, str]:
        """The columns `converted` and `notices` for a table, both as JSON text.

        Text, because Arrow would fill every message and every call's arguments with null keys.
        """
        if self.objects:
            raise OptionError("a row holds JSON text, so it can't be made with objects=True")
        result = self(data)
        notices = [attrs.asdict(notice, recurse=False) for notice in result.notices]
        return {"converted": to_line(result.data).decode(), "notices": to_line(notices).decode()}

    def _writing(self) -> dict[str, Any]:
        names = ("shape", "objects", "repair", "fail_on", "allow", "options", "settings")
        return {name: getattr(self, name) for name in names}
