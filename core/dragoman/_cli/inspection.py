"""`dragoman detect`, `check` and `show`."""

import argparse
import contextlib
import sys
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import attrs

from .._api.registry import DEFAULT
from .._files.overwriting import STDOUT, check_destinations
from .._files.reader import Reader
from .._files.staging import Staged, check_ending
from .._model.errors import DragomanError, InvalidInputError
from .._model.json_text import to_line
from .._model.location import Location
from .._model.messages import Conversation
from .._model.notices import Notice
from .._reading.detection import candidates
from .._reading.formats import Found
from .._show.words import counted
from .._writing import writer
from .inputs import find_inputs, with_claimed
from .terminal import emit, say

T = TypeVar("T")


def detect(arguments: argparse.Namespace) -> int:
    last = None
    for location, (found, *_) in _each(arguments, lambda found: found):
        ranked = candidates(found.answers)
        if arguments.json:
            listed = [attrs.asdict(candidate) for candidate in ranked]
            _emit_json(location, format=found.format, candidates=listed)
        elif last != (last := (location.file, found.format, ranked)):  # A run of like records.
            emit(f"{location}: {found.format}")
            for candidate in ranked:
                emit(f"  {candidate.confidence:.2f}  {candidate.format}: {candidate.reason}")
    return 0


def check(arguments: argparse.Namespace) -> int:
    checked = faults = 0
    for location, results in _each(arguments, _faults):
        checked += len(results)
        for notice in (notice for notices in results for notice in notices):
            faults += 1
            if arguments.json:
                _emit_json(location, **attrs.asdict(notice, recurse=False))
            else:
                place = f"{location}: {notice.path}" if notice.path else location
                emit(f"{place}: {notice.message} [{notice.code}]")
    sys.stdout.flush()
    say(f"{counted(checked, 'conversation')} checked: {counted(faults, 'problem')}")
    return 1 if faults else 0


def _faults(found: Found) -> list[Notice]:
    adapter = DEFAULT.get_adapter(found.conversation.source or found.format)
    return writer.check(found.conversation, adapter)


def show(arguments: argparse.Namespace) -> int:
    from .._show import html, terminal

    path = None if arguments.output == "-" else arguments.output
    if path:
        check_ending(path, "HTML" if arguments.html else "text")
    conversations = _conversations(_each(arguments, lambda found: found.conversation, path))
    with contextlib.ExitStack() as stack:
        out = Staged(path)
        stack.callback(out.discard)
        if arguments.html:
            pieces = html.page(conversations)
        else:
            pieces = terminal.transcripts(conversations, styled=path is None)
        for piece in pieces:
            out.write(piece.encode())
        out.commit()
    return 0


def _conversations(
    records: Iterator[tuple[Location, list[Conversation]]],
) -> Iterator[Conversation]:
    for location, conversations in records:
        yield from (attrs.evolve(each, location=location) for each in conversations)


def _each(
    arguments: argparse.Namespace, use: Callable[[Found], T], output: str | None = None
) -> Iterator[tuple[Location, list[T]]]:
    """Each record's results. The call is checked at once, before anything is written."""
    source = getattr(arguments, "source", None)
    if source is not None:
        DEFAULT.get_adapter(source)
    reader = Reader(
        catalogue=DEFAULT._catalogue,
        source=source,
        key=arguments.key,
        max_bytes=arguments.max_bytes,
    )
    files = find_inputs(arguments.files).files
    check_destinations(with_claimed(files), [("-o", output or STDOUT)])
    return _results(reader, files, use)


def _results(
    reader: Reader, files: list[str], use: Callable[[Found], T]
) -> Iterator[tuple[Location, list[T]]]:
    is_empty = True
    for file in files:
        for record in reader.records(file):
            for part, result in reader.read(record, lambda found, _: use(found)):
                if isinstance(result, DragomanError):
                    raise result
                is_empty = False
                yield part.location, result
    if is_empty:
        raise InvalidInputError("the input is empty")


def _emit_json(location: Location, **fields: Any) -> None:
    entry = {"file": location.file, "line": location.line, **fields}
    sys.stdout.buffer.write(to_line(entry) + b"\n")
