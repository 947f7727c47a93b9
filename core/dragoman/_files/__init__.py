"""Reads conversations from files."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import attrs

from .._errors import DragomanError
from .._messages import Conversation, Location
from .._text import decode, documents, events, is_event_stream

if TYPE_CHECKING:
    from .._registry import Registry


def read_file(
    registry: Registry,
    path: str | os.PathLike[str],
    source: str | None,
    key: str | None,
    on_error: Callable[[DragomanError], object] | None,
    max_bytes: int,
) -> Iterator[Conversation]:
    adapters = registry._catalogue.working()
    with open(path, "rb") as file:
        head = file.read(8)
        file.seek(0)
        opener = next((a for a in adapters if a.magic and head.startswith(tuple(a.magic))), None)
        if opener:
            found: list[Any] = list(opener.open(file, max_bytes))
        else:
            text = decode(file.read())
            found = (
                [list(events(text))] if is_event_stream(text) else [d[0] for d in documents(text)]
            )
    if len(found) > 1 and all(
        type(item) is dict and any(a.is_fragment(item) for a in adapters) for item in found
    ):
        found = [found]
    for document in found:
        try:
            for conversation in registry.read_all(document, source, key=key):
                yield attrs.evolve(conversation, location=Location(os.fspath(path)))
        except DragomanError as error:
            if on_error is None:
                raise
            on_error(error)
