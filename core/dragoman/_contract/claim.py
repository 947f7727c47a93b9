"""An adapter's answer on the files that belong together."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from types import MappingProxyType
from typing import Any, NamedTuple


class Claim(NamedTuple):
    """The files that belong to a log or a folder, and so are no inputs of their own.

    The JSON objects in `files` are read in order as one list, after the log's own lines.
    `ignored` are files and folders that hold no conversation, such as an index.
    `headers` has a record to read before a file's own, for what only its name or place shows.
    """

    files: Sequence[Path] = ()
    ignored: Sequence[Path] = ()
    headers: Mapping[Path, dict[str, Any]] = MappingProxyType({})
