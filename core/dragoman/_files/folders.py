"""Lists the files in a folder that hold conversations."""

from __future__ import annotations

import os
import re
from typing import TYPE_CHECKING

from .._errors import InvalidInputError
from .._messages import Location
from .sources import adapter_for

if TYPE_CHECKING:
    from .._registry import Registry

SUFFIXES = re.compile(r"(?i)\.(json|jsonl|ndjson|sse|parquet)(\.(gz|bz2|xz))?$|\.(gz|bz2|xz)$")


def files_in(path: str, registry: Registry) -> list[str]:
    """A file itself, or a folder's data files at any depth. Hidden ones are passed over."""
    if not os.path.isdir(path):
        return [path]
    found = []
    for folder, folders, names in os.walk(path, onerror=_raise):
        folders[:] = [name for name in folders if not name.startswith(".")]
        files = (os.path.join(folder, name) for name in names if not name.startswith("."))
        found += [file for file in files if SUFFIXES.search(file) or _is_container(file, registry)]
    if not found:
        error = InvalidInputError("this folder has no JSON, JSON Lines or other known file")
        error.location = Location(path)
        raise error
    return sorted(found, key=natural_order)


def natural_order(path: str) -> tuple[list[tuple[str, int]], str]:
    """Puts run_2 before run_10."""
    pieces = re.findall(r"([^0-9]*)([0-9]{0,18})", path)
    return [(text, int(number or -1)) for text, number in pieces], path


def _is_container(path: str, registry: Registry) -> bool:
    if not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        return adapter_for(file.read(16), registry) is not None


def _raise(error: OSError) -> None:
    raise error
