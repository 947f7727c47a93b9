"""Checks how the reader copes with padded and damaged input."""

import copy
import traceback
from collections.abc import Iterable, Iterator
from typing import Any

from .._contract.read_context import ReadContext
from .._contract.sample import Sample
from .._model.errors import DragomanError, InvalidInputError, PluginError, one_line
from .._model.messages import Conversation
from .._reading.reader import run_reader
from .._writing.validate import validated
from ._data import (
    REMOVED,
    Path,
    brief,
    column,
    difference,
    null_filled,
    replaced,
    said,
    spelt,
    walk,
)
from ._detecting import detector_failure, misreading
from ._subject import Subject

_WRONG: tuple[Any, ...] = (REMOVED, None, 7, "x", "", [], [None], [{}], {}, {"x": [1]})
_JUNK: tuple[Any, ...] = (7, None, {}, {"x": 1}, [None], [7], ["x"], [{}], [[]], [[{}]])
_MOST_DAMAGES = 1500


def nulls(subject: Subject) -> Iterator[str]:
    for label, data in subject.documents.items():
        wanted = subject.read(data)
        filled = null_filled(data, wanted)
        label = f"{label}, with null for absent keys,"
        try:
            found = difference(said(wanted), said(subject.read(filled)))
        except DragomanError as error:
            yield f"{label} isn't read: {error}"
            continue
        if found:
            yield f"{label} reads differently: {found}"
        elif not misreading(subject.registry, data, wanted) and (
            fault := misreading(subject.registry, filled, wanted)
        ):
            yield f"{label} {fault}"


def changes_to_input(subject: Subject) -> Iterator[str]:
    def nested(data: Any, source: str | None) -> Any:
        return list(subject.registry.read_all(data, source))

    for label, data in subject.documents.items():
        given = copy.deepcopy(data)
        subject.adapter.detect(Sample(given, {}))
        if found := difference(data, given):
            yield f"`detect` changed {label}: {found}"
            continue
        try:
            run_reader(subject.adapter, Sample(given, {}), nested)
        except InvalidInputError:
            subject.read(data)  # The core may find documents in what the adapter alone refuses.
        if found := difference(data, given):
            yield f"`read` changed {label}: {found}"


def crashes(subject: Subject) -> Iterator[str]:
    seen: set[str] = set()
    for label, data in _damaged(subject):
        if (fault := _crash(subject, data)) and fault not in seen:
            seen.add(fault)
            yield f"{label}: {fault}"


def _damaged(subject: Subject) -> Iterator[tuple[str, Any]]:
    for junk in _JUNK:
        yield f"for {junk}", junk
    # One of each kind of place: the same key, in an object with the same keys.
    places: dict[Any, tuple[str, Path]] = {}
    for label, data in subject.documents.items():
        values = dict(walk(data))
        for path in list(values)[1:]:
            parent = values[path[:-1]]
            kind = column(path), type(values[path]), tuple(parent) if type(parent) is dict else ()
            places.setdefault(kind, (label, path))
    # With many places each gets a share of the wrong values, so that the time is bounded.
    stride = min(len(places) * len(_WRONG) // _MOST_DAMAGES + 1, len(_WRONG) // 2)
    for number, (label, path) in enumerate(places.values()):
        for wrong in _WRONG[number % stride :: stride]:
            damaged = replaced(subject.documents[label], path, wrong)
            yield f"for {label} with {brief(wrong)} at {spelt(path)}", damaged


def _crash(subject: Subject, data: Any) -> str | None:
    if failure := detector_failure(subject, data):
        return failure
    try:
        if fault := _unfit(subject.read(data)):
            return fault
        if subject.adapter.shapes:
            _ = subject.registry.convert(data, subject.name, source=subject.name).notices
    except PluginError as error:
        return _wrong_value(subject, data) or _blamed(error.__cause__ or error)
    except DragomanError:
        return None
    except Exception as error:
        return _blamed(error)
    return None


def _unfit(conversations: Iterable[Conversation]) -> str | None:
    for conversation in conversations:
        try:
            validated(conversation)
        except InvalidInputError as error:
            return f"the wrong value was read into the conversation ({error.message})"
    return None


def _wrong_value(subject: Subject, data: Any) -> str | None:
    """The core may be first to trip over a wrong value, and would then seem to be the culprit."""
    try:
        return _unfit(subject.adapter.read(data, ReadContext(subject.adapter, lambda *_: [])))
    except Exception:
        return None


def _blamed(error: BaseException) -> str:
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"{one_line(error)} ({frame.filename}:{frame.lineno})"
