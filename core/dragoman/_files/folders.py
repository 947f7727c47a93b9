"""Lists the files in a folder that hold conversations."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Collection, Iterable

from .._model.errors import InvalidInputError
from .._model.location import Location
from .._plugins.catalogue import Catalogue
from . import delimited
from .logs import claim_on
from .sources import adapter_for

SUFFIXES = re.compile(
    r"(?i)(\.(jsonl?|ndjson|sse|parquet))?\.(gz|bz2|xz|zst)$"
    r"|\.(jsonl?|ndjson|sse|parquet)$"
)

_NAMED = 3


def files_in(path: str, catalogue: Catalogue, warn: Callable[[str], object]) -> list[str]:
    """A file itself, or a folder's data files at any depth. `warn` is told of what is left out.

    A folder that an adapter claims is listed in place of its files.
    """
    if not os.path.isdir(path):
        return [path]
    found, others = [], []
    suffixes = tuple(suffix.lower() for each in catalogue.working() for suffix in each.suffixes)
    claimed: set[str] = set()
    for folder, folders, names in os.walk(path, onerror=_raise):
        _, claim = claim_on(folder, catalogue)
        if not claimed.issuperset(map(os.path.abspath, claim.files)):
            found.append(folder)
        claimed.update(map(os.path.abspath, (*claim.files, *claim.ignored)))
        for name in list(folders):
            if os.path.abspath(os.path.join(folder, name)) in claimed:
                folders.remove(name)
            elif name.startswith(".") or os.path.islink(os.path.join(folder, name)):
                folders.remove(name)
                others.append(os.path.join(folder, name, ""))
        for name in names:
            file = os.path.join(folder, name)
            if not name.startswith(".") and (
                SUFFIXES.search(name)
                or name.lower().endswith(suffixes)
                or _is_container(file, catalogue)
            ):
                found.append(file)
            else:
                others.append(file)
    found = [file for file in found if os.path.abspath(file) not in claimed]
    others = [file for file in others if os.path.abspath(file) not in claimed]
    if not found:
        message = "this folder has no JSON, JSON Lines or other known file"
        error = InvalidInputError(f"{message}; name any of {listed(others)}" if others else message)
        error.location = Location(path)
        raise error
    if others:
        warn(f"passed over {listed(others)}; name one to have it read")
    return sorted(unclaimed(found, catalogue), key=natural_order)


def claimed_with(files: Iterable[str], catalogue: Catalogue) -> list[str]:
    """The further files that are read with these."""
    return [str(other) for file in files for other in claim_on(file, catalogue)[1].files]


def unclaimed(files: list[str], catalogue: Catalogue) -> list[str]:
    """Leaves out the files that are read with another of these, so that each is read once."""
    claimed = set(map(os.path.abspath, claimed_with(files, catalogue)))
    return [file for file in files if os.path.abspath(file) not in claimed]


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
        if delimited.SUFFIX.search(path):  # Beside runs, it is as often a list of their scores.
            header = delimited.header_in(file.read(delimited.HEAD_BYTES), path)
            return header is not None and header.has_turns
        return adapter_for(file.read(16), catalogue) is not None


def _raise(error: OSError) -> None:
    raise error
