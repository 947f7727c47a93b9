"""The files that the arguments name."""

import errno
import glob
import os

from .._files.folders import files_in, natural_order
from .._files.sources import STDIN
from .._registry import DEFAULT


def input_files(names: list[str]) -> list[str]:
    """All are found before any work starts, so that a slip in the last costs nothing."""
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
        files += dict.fromkeys(found)
    return files
