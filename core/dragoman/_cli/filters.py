"""`--filter`, and `dragoman filters`."""

import argparse
import functools
import re
import sys
import types
from pathlib import Path
from typing import Any

import attrs

from .._api.registry import DEFAULT
from .._contract.filter import Filter
from .._model.errors import OptionError, PluginError, one_line
from .._model.json_text import to_line
from .._model.messages import Conversation
from .._writing.filtering import Filters
from .terminal import emit

_IN_FILE = re.compile(r"([^=]+\.py):(\w+)").fullmatch


def filters_from(arguments: argparse.Namespace) -> Filters | None:
    given = [
        _from_file(*match.groups()) if (match := _IN_FILE(text)) else text
        for text in arguments.filters
    ]
    return Filters(given, DEFAULT._catalogue) if given else None


def filter_files(arguments: argparse.Namespace) -> list[str]:
    """These are read too, so no output may replace them."""
    return [match[1] for match in map(_IN_FILE, getattr(arguments, "filters", ())) if match]


def _from_file(path: str, name: str) -> Filter:
    function = _FileFunction(path, Path(path).read_bytes(), name)
    try:
        found = getattr(_module(path, function.source), name, None)
    except (Exception, SystemExit) as error:
        raise PluginError(f"{path} didn't load ({one_line(error)})") from error
    if not callable(found):
        raise OptionError(f"{path} has no function {name!r}")
    return Filter(f"{path}:{name}", function)


@attrs.frozen
class _FileFunction:
    """It carries its file's text, since a worker may be on another machine."""

    path: str
    source: bytes
    name: str

    def __call__(self, conversation: Conversation) -> Any:
        return getattr(_module(self.path, self.source), self.name)(conversation)


@functools.cache
def _module(path: str, source: bytes) -> types.ModuleType:
    module = types.ModuleType(f"dragoman_filter_{len(sys.modules)}")
    module.__file__ = path
    sys.modules[module.__name__] = module  # Its dataclasses look for it there.
    exec(compile(source, path, "exec"), vars(module))
    return module


def filters(arguments: argparse.Namespace) -> int:
    installed = DEFAULT._catalogue.filters
    rows = []
    for name in installed.names():
        row = {"name": name, "usage": name, "description": "", "error": None}
        try:
            filter = installed.get(name)
            row |= {"usage": filter.usage, "description": filter.description}
        except PluginError as error:
            row["error"] = error.message
        rows.append(row | {"package": installed.claims()[name][0].package})
    if arguments.json:
        sys.stdout.buffer.write(to_line(rows, indent=2) + b"\n")
    for row in () if arguments.json else rows:
        emit(f"{row['usage']:<20} {row['error'] or row['description']}")
    return 0
