"""Imports one plugin module, and asks it for an adapter."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Mapping
from typing import Any

import pluggy

from .._contract import hookspec
from .._contract.adapter import ABILITIES, Adapter
from .._contract.documents import Document
from .._contract.lazy import Deferred
from .._model.errors import PluginError, one_line
from .discovery import Claim

_HOOK = "dragoman_get_adapters"
_COLLECTIONS = {"shapes": str, "holds": str, "packages": str, "magic": bytes, "documents": Document}
_MEMBERS: dict[str, tuple[type, str]] = {
    "description": (str, "a string"),
    "dialect_of": (str, "a format's name"),
    "generality": (int, "an int"),
    "options": (Mapping, "a dict"),
    "codes": (Mapping, "a dict"),
}


def load(claim: Claim) -> Adapter:
    """Raises `PluginError`, whatever the plugin does."""
    try:
        if claim.point is None:
            raise PluginError(str(claim.error))
        return _pick(claim.name, _adapters_of(claim.point.load()))
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # SystemExit, and the panics of extension modules.
        reason = error.message if isinstance(error, PluginError) else one_line(error)
        raise PluginError(
            f"the format {claim.name!r}, from {claim.package}, didn't load: {reason}"
        ) from error


class _Manager(pluggy.PluginManager):
    """Passes over names that can't be hooks, as pluggy's look at each one slows the start."""

    def parse_hookimpl_opts(self, plugin: Any, name: str) -> Any:
        if inspect.ismodule(plugin) and not callable(vars(plugin).get(name)):
            return None
        return super().parse_hookimpl_opts(plugin, name)

    def parse_hookspec_opts(self, module_or_class: Any, name: str) -> Any:
        return super().parse_hookspec_opts(module_or_class, name) if name == _HOOK else None


def _adapters_of(plugin: Any) -> list[Any]:
    # A manager for each plugin, so that none can wrap, block or fail another's hook.
    manager = _Manager("dragoman")
    manager.add_hookspecs(hookspec)
    manager.register(plugin)
    try:
        manager.check_pending()
    except pluggy.PluginValidationError as error:
        raise PluginError(f"{str(error).partition(' in plugin')[0]}; name it {_HOOK}") from None
    hook = getattr(manager.hook, _HOOK)
    if not hook.get_hookimpls():
        if hasattr(plugin, _HOOK):
            raise PluginError(f"{_HOOK} isn't marked; put @dragoman.hookimpl on it")
        raise PluginError(f"its module has no hook {_HOOK}")
    results = hook()
    if any(isinstance(result, Adapter) for result in results):
        raise PluginError(f"{_HOOK} must return a list of adapters, not one")
    return [adapter for result in results for adapter in result]


def _pick(name: str, adapters: list[Any]) -> Adapter:
    for adapter in adapters:
        if getattr(adapter, "name", None) == name:
            return verified(adapter)
    names = ", ".join(repr(getattr(adapter, "name", adapter)) for adapter in adapters)
    raise PluginError(f"{_HOOK} returned no adapter of that name, but {names or 'nothing'}")


def verified(adapter: Any) -> Adapter:
    """Catches the slips that would otherwise surface while some other format is in use."""
    if not isinstance(adapter, Adapter):
        raise PluginError(f"expected an instance of dragoman.Adapter, got {adapter!r}")
    if not isinstance(adapter.name, str) or not adapter.name:
        raise PluginError(f"{type(adapter).__name__} has no name")
    for member, kind in _COLLECTIONS.items():
        value = getattr(adapter, member)
        is_collection = isinstance(value, tuple | list | set | frozenset)
        if not is_collection or not all(isinstance(item, kind) for item in value):
            raise PluginError(f"{member} must be a tuple or set of {kind.__name__}, not {value!r}")
    for member, (cls, wanted) in _MEMBERS.items():
        if not isinstance(value := getattr(adapter, member), cls):
            raise PluginError(f"{member} must be {wanted}, not {value!r}")
    if not isinstance(inspect.getattr_static(adapter, "steps"), Deferred):
        steps = adapter.steps
        if not isinstance(steps, tuple | list) or not all(map(callable, steps)):
            raise PluginError(f"steps must be a tuple of functions, not {steps!r}")
    return adapter


def abilities_of(adapter: Adapter) -> tuple[str, ...]:
    """In the usual order. Those of a later release are left out, so that its plugins load."""
    everything = "extras" in adapter.holds
    return tuple(name for name in ABILITIES if everything or name in adapter.holds)


def unfinished_imports() -> frozenset[str]:
    """The modules whose import is under way, in any thread."""
    return frozenset(
        name
        for name, module in sys.modules.copy().items()
        if type(module) is type(sys)
        and getattr(vars(module).get("__spec__"), "_initializing", False)
    )
