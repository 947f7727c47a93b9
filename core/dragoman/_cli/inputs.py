"""The files that the arguments name."""

import errno
import glob
import os
from collections.abc import Callable
from typing import NamedTuple

from .._api.registry import DEFAULT
from .._files.folders import claimed_with, files_in, listed, natural_order, unclaimed
from .._files.overwriting import STDOUT, identity
from .._files.sources import STDIN
from .terminal import say


class Inputs(NamedTuple):
    """`named` are the `files` that were given one by one, and not by a folder or a pattern.

    `earlier` were passed over as the output of an earlier run.
    """

    files: list[str]
    named: set[str]
    earlier: list[str]


def find_inputs(names: list[str], is_output: Callable[[str], bool] = lambda _: False) -> Inputs:
    """All are found before any work starts, so that a slip in the last costs nothing."""
    inputs = Inputs([], set(), [])
    for name in names or ["-"]:
        if name == "-":
            inputs.files.append(STDIN)
        elif os.path.exists(name) and not os.path.isdir(name):
            inputs.files.append(name)
            inputs.named.add(name)
        else:
            found = _expand(name)
            outputs = {file for file in found if _is_redirection(file) or is_output(file)}
            if 0 < len(outputs) < len(found):
                _warn(f"passed over {listed(outputs)}, as the output goes there")
                inputs.earlier.extend(outputs)
                found = [file for file in found if file not in outputs]
            inputs.files.extend(found)
    return inputs._replace(files=unclaimed(inputs.files, DEFAULT._catalogue))


def with_claimed(files: list[str]) -> list[str]:
    """All that is read for these inputs, and so must not be written over."""
    return [*files, *claimed_with(files, DEFAULT._catalogue)]


def _expand(name: str) -> list[str]:
    paths = [name] if os.path.exists(name) else glob.glob(name, recursive=True)
    if not paths:
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), name)
    paths.sort(key=natural_order)
    return list(
        dict.fromkeys(file for path in paths for file in files_in(path, DEFAULT._catalogue, _warn))
    )


def _is_redirection(file: str) -> bool:
    """Whether the shell has just made this file, as in `runs > runs/all.jsonl`."""
    return os.path.isfile(file) and not os.path.getsize(file) and identity(file) == identity(STDOUT)


def _warn(message: str) -> None:
    say(f"dragoman: {message}")
