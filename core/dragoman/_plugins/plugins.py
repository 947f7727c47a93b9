"""Keeps one kind of plugin by name, and loads each when it is first needed."""

from __future__ import annotations

import threading
from collections.abc import Mapping
from typing import Generic

from .._contract.forking import LOCK, delaying_forks
from .._model.errors import DragomanError, OptionError, PluginError, unknown_name
from .discovery import Claim, preferences, ranked, scan, warn
from .kinds import Kind, T
from .loading import load, unfinished_imports

_Doubts = dict[str, tuple[PluginError, frozenset[str]]]

# The claims that each thread is loading, for any registry: a plugin may make one of its own.
_LOADING = threading.local()


class Plugins(Generic[T]):
    """No lock is held while a plugin loads: it would deadlock against Python's import locks."""

    def __init__(self, kind: Kind[T], prefer: Mapping[str, str] | None, entry_points: bool) -> None:
        if prefer is not None and not (
            isinstance(prefer, Mapping) and all(isinstance(value, str) for value in prefer.values())
        ):
            raise OptionError(f"prefer maps a format's name to a distribution's, unlike {prefer!r}")
        self.kind: Kind[T] = kind
        self.prefer: dict[str, str] = dict(prefer or {})
        self.entry_points = entry_points
        self.registered: dict[str, T] = {}
        self._claims: dict[str, list[Claim]] | None = None if entry_points else {}
        self._loaded: dict[str, T] = {}
        self._failed: dict[str, PluginError] = {}
        self._all: tuple[T, ...] | None = None
        self._thread = threading.local()

    def claims(self) -> dict[str, list[Claim]]:
        if self._claims is None:
            wishes = preferences(self.prefer)
            with delaying_forks():
                claims = {
                    name: ranked(found, wishes.get(name))
                    for name, found in scan(self.kind.group).items()
                }
            with LOCK:
                if self._claims is None:
                    self._claims = claims
                    _report_clashes(self.kind.noun, claims, wishes)
        return self._claims

    def names(self) -> list[str]:
        return sorted({*self.claims(), *self.registered})

    def register(self, plugin: T, replace: bool) -> None:
        name, claims = self.kind.verified(plugin).name, self.claims()
        with LOCK:
            if not replace and (name in claims or name in self.registered):
                raise PluginError(f"the name {name!r} is taken; pass replace=True to take it over")
            self.registered = {**self.registered, name: plugin}
            self._all = None

    def get(self, name: str) -> T:
        if not isinstance(name, str):
            raise self._unknown(name)
        plugin = self.registered.get(name) or self._loaded.get(name)
        if plugin is not None:
            return plugin
        if name not in self.claims():
            raise self._unknown(name)
        error = self._failed.get(name)
        if error is None and name in self._doubts():
            doubt, unfinished = self._doubts()[name]
            error = doubt if unfinished <= unfinished_imports() else None
        if error is not None:
            raise PluginError(error.message) from error.__cause__
        return self._load(name)

    def _unknown(self, name: object) -> DragomanError:
        advice = f"The command `dragoman {self.kind.noun}s` lists them."
        return self.kind.unknown(unknown_name(self.kind.noun, name, self.names(), advice))

    def _doubts(self) -> _Doubts:
        """What failed in this thread amid imports, and so may have met a half-made module.

        It gets another try when one of them ends. Other threads try at once, since Python makes
        them wait for the module.
        """
        doubts: _Doubts = vars(self._thread).setdefault("doubts", {})
        return doubts

    def _load(self, name: str) -> T:
        claim = self.claims()[name][0]
        loading: set[Claim] = vars(_LOADING).setdefault("claims", set())
        if claim in loading:
            raise PluginError(
                f"the {self.kind.noun} {name!r} was asked for while its plugin is loading"
            )
        # Another thread's import may end between the failure and the look that follows it.
        earlier = unfinished_imports() if threading.active_count() > 1 else frozenset()
        loading.add(claim)
        try:
            with delaying_forks():
                plugin = load(self.kind, claim)
        except PluginError as error:
            if unfinished := earlier | unfinished_imports():
                self._doubts()[name] = error, unfinished
            else:
                self._failed[name] = error
            raise
        finally:
            loading.discard(claim)
        return self._loaded.setdefault(name, plugin)

    def working(self) -> tuple[T, ...]:
        """Every plugin that loads, by name."""
        if (known := self._all) is not None:
            return known
        registered, plugins, final = self.registered, [], True
        for name in self.names():
            try:
                plugins.append(self.get(name))
            except PluginError:
                final = final and name in self._failed
        with LOCK:
            if final and registered is self.registered:
                self._all = tuple(plugins)
        return tuple(plugins)


def _report_clashes(noun: str, claims: dict[str, list[Claim]], wishes: Mapping[str, str]) -> None:
    for name, (winner, *others) in claims.items():
        if others and name not in wishes:
            rivals = " and ".join(claim.package for claim in others)
            warn(
                f"the {noun} {name!r} is claimed by {winner.package} and by {rivals}; "
                f"{winner.package} has it. Set DRAGOMAN_PREFER={name}=DISTRIBUTION to choose."
            )
