"""An adapter's answer on the files that belong together."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple


class Claim(NamedTuple):
    """The files that belong to a log or a folder, and so are no inputs of their own.

    The JSON objects in `files` are read in order as one list, after the log's own lines.
    `ignored` are files and folders that hold no conversation, such as an index.
    """

    files: Sequence[Path] = ()
    ignored: Sequence[Path] = ()
