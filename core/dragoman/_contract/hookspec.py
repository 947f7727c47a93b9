"""The hooks through which adapters and filters register."""

from collections.abc import Iterable

import pluggy

from .adapter import Adapter
from .filter import Filter

hookspec = pluggy.HookspecMarker("dragoman")
hookimpl: pluggy.HookimplMarker = pluggy.HookimplMarker("dragoman")


@hookspec
def dragoman_get_adapters() -> Iterable[Adapter]:
    """Return this module's adapters. The entry point's name picks one of them."""
    return ()


@hookspec
def dragoman_get_filters() -> Iterable[Filter]:
    """Return this module's filters. The entry point's name picks one of them."""
    return ()
