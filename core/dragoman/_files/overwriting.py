"""Refuses a call that would write over its own input, or write two things to one file."""

import os
import stat
from collections.abc import Collection, Hashable, Iterable

from .._model.errors import OptionError
from .sources import STDIN
from .staging import DESCRIPTOR

STDOUT = "<stdout>"


def identity(path: str) -> Hashable | None:
    """A value that all names of one file share. It is None for a device or a pipe."""
    try:
        status = os.stat({STDIN: 0, STDOUT: 1}.get(path, path))
    except OSError:
        return os.path.realpath(path)
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None


def check_destinations(
    files: Iterable[str], destinations: Iterable[tuple[str, str]], in_place: Collection[str] = ()
) -> None:
    """Each destination is a flag and its path. `-o` may replace the files in `in_place`."""
    read = {identity(file): file for file in files}
    replaceable = {os.path.abspath(file) for file in in_place}
    written: dict[Hashable, str] = {}
    for flag, path in destinations:
        if (key := identity(path)) is None:
            continue
        is_stream = path == STDOUT or DESCRIPTOR.fullmatch(path) is not None
        name = "standard output" if path == STDOUT else f"{flag} {path}"
        if key in written:
            raise OptionError(f"{written[key]} and {name} are one file; give each its own")
        written[key] = name
        is_in_place = flag == "-o" and not is_stream and os.path.abspath(path) in replaceable
        if key in read and not is_in_place:
            action = "write into" if is_stream else "overwrite"
            raise OptionError(f"{name} would {action} the input {read[key]}; write to another file")
