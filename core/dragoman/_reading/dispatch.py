"""Finds the conversations in an input, and the adapter that reads each."""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple

import attrs

from .._contract.adapter import Adapter
from .._contract.match import Match
from .._contract.sample import Sample
from .._model.errors import (
    DetectionError,
    DragomanError,
    InvalidInputError,
    LimitError,
    OptionError,
    join_path,
)
from .._model.json_text import MAX_BYTES, from_text
from .._model.messages import Conversation
from .._model.notices import Notice
from .._plugins.catalogue import Catalogue
from .detection import Answer, ask, best, candidates, disagreement, unrecognised
from .logs import LINES_TRIED, parse_log
from .reader import run_reader
from .text import contents, decode, is_open_file, parse
from .to_json import Copier

_WRAPPERS = 4  # How many records and lists deep a conversation is looked for.
_PATH = re.compile(r"""[^{\["\n]{1,4096}\.[A-Za-z]\w{1,7}""")


class Found(NamedTuple):
    conversation: Conversation
    format: str
    answers: list[Answer]


Part = tuple[int | None, list[Found] | DragomanError]


class Dispatcher:
    """Reads one input. `source` is the adapter that was named, and `target` wins ties."""

    def __init__(
        self,
        catalogue: Catalogue,
        source: str | None = None,
        target: str | None = None,
        max_bytes: int = MAX_BYTES,
    ) -> None:
        self._catalogue = catalogue
        self._source = None if source is None else catalogue.get(source)
        self._target = target
        self._max_bytes = max_bytes
        # A bound method would make a cycle, and leave each input's copy to the garbage collector.
        self._copier = Copier(partial(_unpackers, catalogue, self._source))
        self._sample: Sample | None = None  # The last one made, which its reader gets too.
        self._skipped: Sequence[Notice] = ()  # On a log's lines that are no JSON.

    def read(self, data: Any, key: str | None = None) -> list[Found]:
        if key is not None and type(key) is not str:
            raise OptionError(f"key is the name of one column, not {key!r}")
        plain = self._copier.copy(self._parsed(data))
        if type(plain) is str and self._copier.unreadable:
            raise DetectionError(
                f"no format knows a {self._copier.unreadable[0]}; give the messages that it holds"
            )
        return self._noted(self._inside("", plain, key))

    def read_one(self, data: Any, key: str | None = None) -> Found:
        if len(found := self.read(data, key)) != 1:
            raise InvalidInputError(f"the input holds {len(found)} conversations; use read_all")
        return found[0]

    def read_parts(self, data: Any, key: str | None) -> Iterable[Part]:
        """Like `read`, but a list of documents goes item by item, and a bad one stops no other."""
        data = self._copier.copy(self._parsed(data))
        if type(data) is not list or not data:
            return [(None, self._noted(self._inside("", data, key)))]
        if key is None and (found := self._whole(data)) is not None:
            return [(None, self._noted(found))]
        return (self._part(index, item, key) for index, item in enumerate(data))

    def read_log(self, format: str, records: list[Any], skipped: Sequence[Notice]) -> list[Found]:
        """Read a log that was just parsed, and so needs neither a copy nor detection."""
        adapter, self._skipped = self._source or self._catalogue.get(format), skipped
        return self._noted(
            self._run(adapter, records, [(adapter, Match(Match.CERTAIN, "its log"))])
        )

    def _part(self, index: int, item: Any, key: str | None) -> Part:
        try:
            return index, self._noted(self._inside("", _unquoted(item), key))
        except DragomanError as error:
            return index, error

    def _noted(self, found: list[Found]) -> list[Found]:
        if self._skipped:
            notices = [*found[0].conversation.notices, *self._skipped]
            found = [_with(found[0], notices=notices), *found[1:]]
        if unreadable := self._copier.unreadable:
            notices = [_unreadable(name) for name in dict.fromkeys(unreadable)]
            found = [_with(each, notices=(*each.conversation.notices, *notices)) for each in found]
        return found

    def _parsed(self, data: Any) -> Any:
        if type(data) in (list, dict):
            return data
        if isinstance(data, os.PathLike) or (isinstance(data, str) and _PATH.fullmatch(data)):
            raise InvalidInputError("this looks like a path; use read_file to read a file")
        if is_open_file(data):
            data = contents(data, self._max_bytes)
        if isinstance(data, str | bytes | bytearray | memoryview):
            if len(data) > self._max_bytes:
                raise LimitError(f"the document is over {self._max_bytes} bytes; raise max_bytes")
            return self._from_text(data if isinstance(data, str) else bytes(data))
        return data

    def _from_text(self, text: str | bytes) -> Any:
        try:
            return parse(text if isinstance(text, str) else decode(text))
        except InvalidInputError:
            raw = text.encode(errors="surrogatepass") if isinstance(text, str) else text
            records, _, self._skipped = parse_log(raw)
            source = self._source.name if self._source else None
            if self._catalogue.index().log_of(records[:LINES_TRIED], source) is None:
                raise
            return records

    def nested(self, data: Any, source: str | None) -> list[Conversation]:
        inner = Dispatcher(self._catalogue, source)
        return [found.conversation for found in inner.read(data)]

    def _ask(self, data: Any) -> list[Answer]:
        sample = self._sample = Sample(data, self._copier.origins)
        if self._source:
            return ask([(self._source, self._source.detect)], sample)
        return ask(self._catalogue.index().detectors(sample), sample)

    def _knows(self, data: Any) -> bool:
        return bool(best(self._ask(data), None))

    def _document(self, data: Any) -> list[Found]:
        found = self._whole(data)
        if found is not None:
            return found
        if type(data) is list:
            return self._items(data, None)
        keys = self._columns(data)
        if len(keys) > 1:
            raise DetectionError(
                f"the keys {', '.join(map(repr, keys))} each hold a conversation; "
                "choose one (key=, or --key)"
            )
        return self._column(data, keys[0])

    def _whole(self, data: Any) -> list[Found] | None:
        """What an adapter reads in `data`, or None for a list or a record that holds documents."""
        if self._source is not None:
            try:
                return self._run(self._source, data, [])
            except InvalidInputError:
                if self._knows(data) or not self._is_container(data) or self._is_own_key(data):
                    raise
                return None
        answers = self._ask(data)
        if tied := best(answers, self._target):
            return self._settle(tied, data, answers)
        if self._is_container(data):
            return None
        raise unrecognised(data, answers, self._catalogue.working())

    def _run(self, adapter: Adapter, data: Any, answers: list[Answer]) -> list[Found]:
        if self._sample is None or self._sample.data is not data:
            self._sample = Sample(data, self._copier.origins)
        conversations = run_reader(adapter, self._sample, self.nested)
        return [Found(conversation, adapter.name, answers) for conversation in conversations]

    def _settle(self, tied: list[Adapter], data: Any, answers: list[Answer]) -> list[Found]:
        """Of equal candidates, those that can read the input must agree on what it says."""
        readings, errors = [], []
        for adapter in tied:
            try:
                readings.append(self._run(adapter, data, answers))
            except DragomanError as error:
                errors.append(error)
        if not readings:
            raise errors[0]
        for other in readings[1:]:
            read = ([found.conversation for found in each] for each in (readings[0], other))
            if (place := disagreement(*read)) is not None:
                names = readings[0][0].format, other[0].format
                raise DetectionError(
                    f"the input fits {names[0]} and {names[1]} equally, and they read {place} "
                    "differently; name its format (source=, or --from)",
                    candidates=candidates(answers),
                )
        return readings[0]

    def _is_container(self, data: Any) -> bool:
        if type(data) is list:
            return not any(map(_is_message, data)) and any(map(self._holds_any, data[:1000]))
        return bool(self._columns(data))

    def _is_own_key(self, data: Any) -> bool:
        """Whether the named format keeps its history under this record's column.

        Then the record is a document of that format with a fault elsewhere, and no container.
        """
        for key in self._columns(data):
            with contextlib.suppress(DragomanError):
                return bool(self._source and self._run(self._source, {key: data[key]}, []))
        return False

    def _items(self, data: list[Any], key: str | None) -> list[Found]:
        return [
            found
            for index, item in enumerate(data)
            for found in self._inside(f"[{index}]", _unquoted(item), key)
        ]

    def _holds_any(self, data: Any, depth: int = 0) -> bool:
        if depth > _WRAPPERS:
            return False
        data = _unquoted(data)
        if type(data) is list:
            return self._knows(data) or (bool(data) and self._holds_any(data[0], depth + 1))
        return type(data) is dict and (self._knows(data) or bool(self._columns(data, depth + 1)))

    def _columns(self, data: Any, depth: int = 0) -> list[str]:
        if type(data) is not dict or _is_message(data):
            return []
        return [
            key for key, value in data.items() if _unquoted(value) and self._holds_any(value, depth)
        ]

    def _column(self, data: Any, key: str) -> list[Found]:
        if type(data) is list and data:
            return self._items(data, key)
        if type(data) is not dict or data.get(key) is None:
            has = f"has {', '.join(map(repr, data))}" if type(data) is dict else "is no object"
            raise InvalidInputError(f"nothing is under the key {key!r}; the record {has}")
        if whole := self._as_document({**data, key: _unquoted(data[key])}, key):
            return whole
        others = {name: value for name, value in data.items() if name != key and value is not None}
        return [
            _with(found, metadata={**others, **_apart(found.conversation, others, key)})
            for found in self._inside(str(key), _unquoted(data[key]))
        ]

    def _as_document(self, record: dict[str, Any], key: str) -> list[Found]:
        """A record whose column is a format's own key may have system text and tools beside it."""
        if type(record[key]) is list and self._knows({key: record[key]}):
            answers = self._ask(record)
            with contextlib.suppress(DragomanError):
                if tied := best(answers, self._target):
                    found = self._settle(tied, record, answers)
                    if all(key not in each.conversation.metadata for each in found):
                        return found
        return []

    def _inside(self, path: str, data: Any, key: str | None = None) -> list[Found]:
        try:
            return self._document(data) if key is None else self._column(data, key)
        except DragomanError as error:
            if path:
                error.path = join_path(path, error.path)
            raise


def _unpackers(catalogue: Catalogue, source: Adapter | None) -> Sequence[Adapter]:
    return [source, *catalogue.working()] if source else catalogue.working()


def _with(found: Found, **changes: Any) -> Found:
    return found._replace(conversation=attrs.evolve(found.conversation, **changes))


def _apart(conversation: Conversation, others: dict[str, Any], key: str) -> dict[str, Any]:
    """The document's own metadata, under longer names where the record has other values."""
    return {
        f"{key}.{name}" if others.get(name, value) != value else name: value
        for name, value in conversation.metadata.items()
    }


def _unquoted(value: Any) -> Any:
    """A column may hold its conversation as JSON text."""
    if type(value) is str and value.lstrip()[:1] in ("[", "{"):
        return from_text(value, value)
    return value


def _is_message(item: Any) -> bool:
    return type(item) is dict and type(item.get("role")) is str and "content" in item


def _unreadable(name: str) -> Notice:
    message = f"a {name} has no JSON form; its class name stands in for it"
    return Notice("object-unreadable", kind="content", message=message, value=name)
