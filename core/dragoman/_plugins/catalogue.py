"""A registry's adapters and filters."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import attrs

from .._contract.adapter import Adapter
from .._contract.filter import Filter
from .._contract.options import options_for
from .._model.errors import PluginError
from .index import Index
from .kinds import ADAPTERS, FILTERS, abilities_of
from .plugins import Plugins


@attrs.frozen
class FormatInfo:
    """What `describe` says of a format. With an `error`, only its name and package are known.

    `package` is None for an adapter that was registered in the process. `clashes` are the other
    packages that claim the name, and `objects` says that `objects=True` builds something.
    """

    name: str
    description: str = attrs.field(default="", kw_only=True)
    package: str | None = attrs.field(default=None, kw_only=True)
    version: str | None = attrs.field(default=None, kw_only=True)
    shapes: tuple[str, ...] = attrs.field(default=(), kw_only=True)
    holds: tuple[str, ...] = attrs.field(default=(), kw_only=True)
    options: tuple[str, ...] = attrs.field(default=(), kw_only=True)
    objects: bool = attrs.field(default=False, kw_only=True)
    clashes: tuple[str, ...] = attrs.field(default=(), kw_only=True)
    error: str | None = attrs.field(default=None, kw_only=True)


class Catalogue(Plugins[Adapter]):
    def __init__(self, prefer: Mapping[str, str] | None, entry_points: bool) -> None:
        super().__init__(ADAPTERS, prefer, entry_points)
        self.filters: Plugins[Filter] = Plugins(FILTERS, prefer, entry_points)
        self._index = Index(())

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process finds the installed plugins anew."""
        return (
            Catalogue,
            (self.prefer, self.entry_points),
            (self.registered, self.filters.registered),
        )

    def __setstate__(self, registered: tuple[Any, Any]) -> None:
        self.registered: dict[str, Adapter] = registered[0]
        self.filters.registered = registered[1]

    def index(self) -> Index:
        adapters = self.working()
        if (index := self._index).adapters is not adapters:
            index = self._index = Index(adapters)
        return index

    def describe(self, name: str) -> FormatInfo:
        claims = self.claims().get(name, [])
        info = FormatInfo(name, clashes=tuple(claim.package for claim in claims))
        if name not in self.registered:
            winner = claims[0]
            info = FormatInfo(
                name, package=winner.package, version=winner.version, clashes=info.clashes[1:]
            )
        try:
            adapter = self.get(name)
        except PluginError as error:
            return attrs.evolve(info, error=error.message)
        return attrs.evolve(
            info,
            description=adapter.description,
            shapes=tuple(adapter.shapes),
            holds=abilities_of(adapter) if adapter.shapes else (),
            options=tuple(options_for(adapter, None)) if adapter.shapes else (),
            objects=bool(adapter.shapes) and type(adapter).build is not Adapter.build,
        )
