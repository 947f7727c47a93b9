"""Imports one plugin module, and asks it for an adapter or a filter."""

from __future__ import annotations

import inspect
import sys
from typing import Any

import pluggy

from .._contract import hookspec
from .._model.errors import PluginError, one_line
from .discovery import Claim
from .kinds import Kind, T


def load(kind: Kind[T], claim: Claim) -> T:
    """Raises `PluginError`, whatever the plugin does."""
    try:
        if claim.point is None:
            raise PluginError(str(claim.error))
        return _pick(kind, claim.name, _offered(kind, claim.point.load()))
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # SystemExit, and the panics of extension modules.
        reason = error.message if isinstance(error, PluginError) else one_line(error)
        raise PluginError(
            f"the {kind.noun} {claim.name!r}, from {claim.package}, didn't load: {reason}"
        ) from error


class _Manager(pluggy.PluginManager):
    """Passes over names that can't be hooks, as pluggy's look at each one slows the start."""

    def parse_hookimpl_opts(self, plugin: Any, name: str) -> Any:
        if inspect.ismodule(plugin) and not _may_be_marked(vars(plugin).get(name)):
            return None
        return super().parse_hookimpl_opts(plugin, name)

    def parse_hookspec_opts(self, module_or_class: Any, name: str) -> Any:
        return (
            super().parse_hookspec_opts(module_or_class, name)
            if name.startswith("dragoman_")
            else None
        )


def _may_be_marked(value: Any) -> bool:
    """A hook's mark is an attribute of its function."""
    return callable(value) and not isinstance(value, type) and bool(getattr(value, "__dict__", 0))


def _offered(kind: Kind[T], plugin: Any) -> list[Any]:
    # A manager for each plugin, so that none can wrap, block or fail another's hook.
    manager = _Manager("dragoman")
    manager.add_hookspecs(hookspec)
    manager.register(plugin)
    try:
        manager.check_pending()
    except pluggy.PluginValidationError as error:
        raise PluginError(f"{str(error).partition(' in plugin')[0]}; name it {kind.hook}") from None
    hook = getattr(manager.hook, kind.hook)
    if not hook.get_hookimpls():
        if hasattr(plugin, kind.hook):
            raise PluginError(f"{kind.hook} isn't marked; put @dragoman.hookimpl on it")
        raise PluginError(f"its module has no hook {kind.hook}")
    results = hook()
    if any(isinstance(result, kind.cls) for result in results):
        raise PluginError(f"{kind.hook} must return a list of {kind.plural}, not one")
    return [each for result in results for each in result]


def _pick(kind: Kind[T], name: str, offered: list[Any]) -> T:
    for each in offered:
        if getattr(each, "name", None) == name:
            return kind.verified(each)
    names = ", ".join(repr(getattr(each, "name", each)) for each in offered)
    raise PluginError(
        f"{kind.hook} returned no {kind.plural[:-1]} of that name, but {names or 'nothing'}"
    )


def unfinished_imports() -> frozenset[str]:
    """The modules whose import is under way, in any thread."""
    return frozenset(
        name
        for name, module in sys.modules.copy().items()
        if type(module) is type(sys)
        and getattr(vars(module).get("__spec__"), "_initializing", False)
    )
