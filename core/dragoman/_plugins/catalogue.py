"""Keeps the adapters by name, and loads each when it is first needed."""

from __future__ import annotations

import threading
from collections.abc import Mapping
from typing import Any

import attrs

from .._contract.adapter import Adapter
from .._contract.forking import LOCK, delaying_forks
from .._contract.options import options_for
from .._model.errors import OptionError, PluginError, UnknownFormatError, unknown_name
from .discovery import Claim, preferences, ranked, scan, warn
from .index import Index
from .loading import abilities_of, load, unfinished_imports, verified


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


_Doubts = dict[str, tuple[PluginError, frozenset[str]]]

# The claims that each thread is loading, for any registry: a plugin may make one of its own.
_LOADING = threading.local()


class Catalogue:
    """No lock is held while a plugin loads: it would deadlock against Python's import locks."""

    def __init__(self, prefer: Mapping[str, str] | None, entry_points: bool) -> None:
        if prefer is not None and not (
            isinstance(prefer, Mapping) and all(isinstance(value, str) for value in prefer.values())
        ):
            raise OptionError(f"prefer maps a format's name to a distribution's, unlike {prefer!r}")
        self.prefer = dict(prefer or {})
        self.entry_points = entry_points
        self.registered: dict[str, Adapter] = {}
        self._claims: dict[str, list[Claim]] | None = None if entry_points else {}
        self._loaded: dict[str, Adapter] = {}
        self._failed: dict[str, PluginError] = {}
        self._all: tuple[Adapter, ...] | None = None
        self._index = Index(())
        self._thread = threading.local()

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process finds the installed adapters anew."""
        return Catalogue, (self.prefer, self.entry_points), {"registered": self.registered}

    def claims(self) -> dict[str, list[Claim]]:
        if self._claims is None:
            wishes = preferences(self.prefer)
            with delaying_forks():
                claims = {name: ranked(found, wishes.get(name)) for name, found in scan().items()}
            with LOCK:
                if self._claims is None:
                    self._claims = claims
                    _report_clashes(claims, wishes)
        return self._claims

    def names(self) -> list[str]:
        return sorted({*self.claims(), *self.registered})

    def register(self, adapter: Adapter, replace: bool) -> None:
        name, claims = verified(adapter).name, self.claims()
        with LOCK:
            if not replace and (name in claims or name in self.registered):
                raise PluginError(f"the name {name!r} is taken; pass replace=True to take it over")
            self.registered = {**self.registered, name: adapter}
            self._all = None

    def get(self, name: str) -> Adapter:
        if not isinstance(name, str):
            raise UnknownFormatError(unknown_name("format", name, self.names()))
        adapter = self.registered.get(name) or self._loaded.get(name)
        if adapter is not None:
            return adapter
        if name not in self.claims():
            raise UnknownFormatError(unknown_name("format", name, self.names()))
        error = self._failed.get(name)
        if error is None and name in self._doubts():
            doubt, unfinished = self._doubts()[name]
            error = doubt if unfinished <= unfinished_imports() else None
        if error is not None:
            raise PluginError(error.message) from error.__cause__
        return self._load(name)

    def _doubts(self) -> _Doubts:
        """What failed in this thread amid imports, and so may have met a half-made module.

        It gets another try when one of them ends. Other threads try at once, since Python makes
        them wait for the module.
        """
        doubts: _Doubts = vars(self._thread).setdefault("doubts", {})
        return doubts

    def _load(self, name: str) -> Adapter:
        claim = self.claims()[name][0]
        loading: set[Claim] = vars(_LOADING).setdefault("claims", set())
        if claim in loading:
            raise PluginError(f"the format {name!r} was asked for while its plugin is loading")
        # Another thread's import may end between the failure and the look that follows it.
        earlier = unfinished_imports() if threading.active_count() > 1 else frozenset()
        loading.add(claim)
        try:
            with delaying_forks():
                adapter = load(claim)
        except PluginError as error:
            if unfinished := earlier | unfinished_imports():
                self._doubts()[name] = error, unfinished
            else:
                self._failed[name] = error
            raise
        finally:
            loading.discard(claim)
        return self._loaded.setdefault(name, adapter)

    def working(self) -> tuple[Adapter, ...]:
        """Every adapter that loads, by name."""
        if (known := self._all) is not None:
            return known
        registered, adapters, final = self.registered, [], True
        for name in self.names():
            try:
                adapters.append(self.get(name))
            except PluginError:
                final = final and name in self._failed
        with LOCK:
            if final and registered is self.registered:
                self._all = tuple(adapters)
        return tuple(adapters)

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


def _report_clashes(claims: dict[str, list[Claim]], wishes: Mapping[str, str]) -> None:
    for name, (winner, *others) in claims.items():
        if others and name not in wishes:
            rivals = " and ".join(claim.package for claim in others)
            warn(
                f"the format {name!r} is claimed by {winner.package} and by {rivals}; "
                f"{winner.package} has it. Set DRAGOMAN_PREFER={name}=DISTRIBUTION to choose."
            )
