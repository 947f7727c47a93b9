"""The one hook through which adapters register."""

from collections.abc import Iterable

import pluggy

from .adapter import Adapter

hookspec = pluggy.HookspecMarker("dragoman")
hookimpl: pluggy.HookimplMarker = pluggy.HookimplMarker("dragoman")


@hookspec
def dragoman_get_adapters() -> Iterable[Adapter]:
    """Return this module's adapters. The entry point's name picks one of them."""
    return ()
