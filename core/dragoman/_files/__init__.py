"""Reads conversations from files, one record at a time."""

from __future__ import annotations

from collections.abc import Callable, Iterator

import attrs

from .._model.errors import DragomanError
from .._model.messages import Conversation
from .._plugins.discovery import warn
from .folders import files_in
from .reader import Reader


def read_file(
    reader: Reader, path: str, on_error: Callable[[DragomanError], object] | None
) -> Iterator[Conversation]:
    for file in files_in(path, reader.catalogue, warn):
        for record in reader.records(file):
            for part, result in reader.read(record, lambda found, _: found.conversation):
                if not isinstance(result, DragomanError):
                    yield from (attrs.evolve(each, location=part.location) for each in result)
                elif on_error is None:
                    raise result
                else:
                    on_error(result)
