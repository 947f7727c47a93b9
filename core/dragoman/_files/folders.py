"""Lists the files in a folder that hold conversations."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Collection

from .._model.errors import InvalidInputError
from .._model.location import Location
from .._plugins.catalogue import Catalogue
from .sources import adapter_for

SUFFIXES = re.compile(r"(?i)\.(json|jsonl|ndjson|sse|parquet)(\.(gz|bz2|xz))?$|\.(gz|bz2|xz)$")

_NAMED = 3


def files_in(path: str, catalogue: Catalogue, warn: Callable[[str], object]) -> list[str]:
    """A file itself, or a folder's data files at any depth. `warn` is told of what is left out."""
    if not os.path.isdir(path):
        return [path]
    found, others = [], []
    for folder, folders, names in os.walk(path, onerror=_raise):
        for name in list(folders):
            if name.startswith(".") or os.path.islink(os.path.join(folder, name)):
                folders.remove(name)
                others.append(os.path.join(folder, name, ""))
        for name in names:
            file = os.path.join(folder, name)
            if not name.startswith(".") and (
                SUFFIXES.search(name) or _is_container(file, catalogue)
            ):
                found.append(file)
            else:
                others.append(file)
    if not found:
        message = "this folder has no JSON, JSON Lines or other known file"
        error = InvalidInputError(f"{message}; name any of {listed(others)}" if others else message)
        error.location = Location(path)
        raise error
    if others:
        warn(f"passed over {listed(others)}; name one to have it read")
    return sorted(found, key=natural_order)


def listed(paths: Collection[str]) -> str:
    """How many they are, and the first few. Hidden ones come last, as they matter least."""
    ordered = sorted(paths, key=lambda path: (os.sep + "." in path, natural_order(path)))
    names = ", ".join(ordered[:_NAMED]) + (", ..." if len(paths) > _NAMED else "")
    return f"{len(paths)} {'file' if len(paths) == 1 else 'files'} ({names})"


def natural_order(path: str) -> tuple[list[tuple[str, int]], str]:
    """Puts run_2 before run_10."""
    pieces = re.findall(r"([^0-9]*)([0-9]{0,18})", path)
    return [(text, int(number or -1)) for text, number in pieces], path


def _is_container(path: str, catalogue: Catalogue) -> bool:
    if not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        return adapter_for(file.read(16), catalogue) is not None


def _raise(error: OSError) -> None:
    raise error
