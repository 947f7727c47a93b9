"""`dragoman detect` and `check`."""

import argparse
import sys
from typing import Any

import attrs

from .._api.registry import DEFAULT
from .._model.json_text import to_line
from .._model.location import Location
from .._model.notices import Notice
from .._reading.detection import candidates
from .._reading.formats import Found
from .._show.words import counted
from .._writing import writer
from .reading import each_record
from .terminal import emit, say


def detect(arguments: argparse.Namespace) -> int:
    last = None
    for location, (found, *_) in each_record(arguments, lambda found: found):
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
    for location, results in each_record(arguments, _faults):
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


def _emit_json(location: Location, **fields: Any) -> None:
    entry = {"file": location.file, "line": location.line, **fields}
    sys.stdout.buffer.write(to_line(entry) + b"\n")
