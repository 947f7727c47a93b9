"""The files that the arguments name."""

import errno
import glob
import os
from collections.abc import Iterable

from .._files.folders import files_in, natural_order
from .._files.sources import STDIN
from .._registry import DEFAULT
from .terminal import counted, say


def input_files(names: list[str], outputs: Iterable[str | None] = ()) -> list[str]:
    """All are found before any work starts, so that a slip in the last costs nothing.

    A folder or a pattern doesn't take in the `outputs` of an earlier run.
    """
    written = [os.path.realpath(path) for path in outputs if path]
    files = []
    for name in names or ["-"]:
        if name == "-":
            files.append(STDIN)
            continue
        paths = [name] if os.path.exists(name) else glob.glob(name, recursive=True)
        if not paths:
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), name)
        found = [
            file for path in sorted(paths, key=natural_order) for file in files_in(path, DEFAULT)
        ]
        fresh = [file for file in found if not _is_among(os.path.realpath(file), written)]
        if fresh and len(fresh) < len(found):
            passed = counted(len(found) - len(fresh), "file")
            say(f"dragoman: passed over {passed} of {name}, as the output goes there")
        files += dict.fromkeys(fresh or found)
    return files


def _is_among(file: str, paths: list[str]) -> bool:
    return any(file == path or file.startswith(path + os.sep) for path in paths)
