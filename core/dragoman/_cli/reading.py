"""Reads the input for the commands that look at it."""

import argparse
from collections.abc import Callable, Iterator
from typing import TypeVar

from .._api.registry import DEFAULT
from .._files.overwriting import STDOUT, check_destinations
from .._files.reader import Reader
from .._model.construct import changed
from .._model.errors import DragomanError, InvalidInputError, OptionError
from .._model.location import Location
from .._model.messages import Conversation
from .._reading.formats import Found
from .filters import filter_files, filters_from
from .inputs import find_inputs, with_claimed
from .terminal import say

T = TypeVar("T")
ERRORS_SHOWN = 10


def conversations(
    arguments: argparse.Namespace, output: str | None = None
) -> Iterator[Conversation]:
    """What the filters leave, each with its format and location."""
    filters = filters_from(arguments)

    def kept(found: Found) -> list[Conversation]:
        left = filters(found.conversation) if filters else [found.conversation]
        return [each if each.source else changed(each, source=found.format) for each in left]

    skipped = 0

    def skip(error: DragomanError) -> None:
        nonlocal skipped
        if arguments.on_error != "skip" or isinstance(error, OptionError):
            raise error
        if (skipped := skipped + 1) <= ERRORS_SHOWN:
            if filters:
                filters.mask_error(error)
            say(f"dragoman: skipped {error}")

    try:
        for location, results in each_record(arguments, kept, output, skip):
            yield from (changed(each, location=location) for left in results for each in left)
    except DragomanError as error:
        if filters:
            filters.mask_error(error)
        raise
    if skipped > ERRORS_SHOWN:
        say(f"dragoman: skipped {skipped:,} records in all")


def each_record(
    arguments: argparse.Namespace,
    use: Callable[[Found], T],
    output: str | None = None,
    on_error: Callable[[DragomanError], None] | None = None,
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
    read = [*with_claimed(files), *filter_files(arguments)]
    check_destinations(read, [("-o", output or STDOUT)])
    return _results(reader, files, use, on_error)


def _results(
    reader: Reader,
    files: list[str],
    use: Callable[[Found], T],
    on_error: Callable[[DragomanError], None] | None,
) -> Iterator[tuple[Location, list[T]]]:
    lack: str | None = "the input is empty"
    for file in files:
        for record in reader.records(file):
            for part, result in reader.read(record, lambda found, _: use(found)):
                if isinstance(result, DragomanError):
                    if on_error is None:
                        raise result
                    on_error(result)
                    lack = lack and "no record could be read"
                    continue
                lack = None
                yield part.location, result
    if lack:
        raise InvalidInputError(lack)
