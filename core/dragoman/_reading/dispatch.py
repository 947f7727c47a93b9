"""Takes any input to plain data, and on to the conversations in it."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

from .._contract.adapter import Adapter
from .._contract.match import Match
from .._model.errors import (
    DetectionError,
    DragomanError,
    InvalidInputError,
    LimitError,
    OptionError,
)
from .._model.json_text import MAX_BYTES
from .._model.messages import Conversation
from .._model.notices import Notice
from .._plugins.catalogue import Catalogue
from ..toolkit import collector_paused
from .cells import unquoted
from .formats import Formats, Found
from .frames import live_rows, saved_rows
from .logs import LINES_TRIED, parse_log
from .padding import without_padding
from .records import Records
from .text import contents, decode, is_open_file, parse
from .to_json import Copier

_PATH = re.compile(r"""[^{\["\n]{1,4096}\.[A-Za-z]\w{1,7}""")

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
        self._max_bytes = max_bytes
        # A bound method would make a cycle, and leave each input's copy to the garbage collector.
        self._copier = Copier(partial(_unpackers, catalogue, self._source))
        self.nested = partial(_nested, catalogue)
        self._formats = Formats(catalogue, self._source, target, self._copier.origins, self.nested)
        self._records = Records(self._formats)
        self._skipped: Sequence[Notice] = ()  # On a log's lines that are no JSON.
        self._is_padded = False

    def read(self, data: Any, key: str | None = None) -> list[Found]:
        if key is not None and type(key) is not str:
            raise OptionError(f"key is the name of one column, not {key!r}")
        plain = self.plain(data, key)
        if type(plain) is str and self._copier.unreadable:
            raise DetectionError(
                f"no format knows a {self._copier.unreadable[0]}; give the messages that it holds"
            )
        found = self._noted(self._records.read(plain, key))
        return [without_padding(each, plain) for each in found] if self._is_padded else found

    def read_one(self, data: Any, key: str | None = None) -> Found:
        if len(found := self.read(data, key)) != 1:
            raise InvalidInputError(f"the input holds {len(found)} conversations; use read_all")
        return found[0]

    def plain(self, data: Any, key: str | None) -> Any:
        """The input as JSON data of our own, with a data frame as its rows."""
        data = self._copier.copy(data if type(data) in (list, dict) else self._parsed(data))
        if not (rows := saved_rows(data)) or self._formats.confidence(data) >= Match.MARKED:
            return data
        return data if key is not None and key in data and key not in rows[0] else rows

    def read_parts(self, data: Any, key: str | None, are_rows: bool = False) -> Iterable[Part]:
        """Like `read` on what `plain` gave, but a list of documents goes item by item.

        A bad one then stops no other. `are_rows` says that it is rows of one conversation id.
        """
        if type(data) is not list or not data:
            return [(None, self._noted(self._records.read(data, key)))]
        if key is None and (found := self._records.whole(data, are_rows)) is not None:
            return [(None, self._noted(found))]
        return (self._part(index, item, key) for index, item in enumerate(data))

    @collector_paused()
    def read_log(self, format: str, records: list[Any], skipped: Sequence[Notice]) -> list[Found]:
        """Read a log that was just parsed, and so needs neither a copy nor detection."""
        adapter, self._skipped = self._source or self._catalogue.get(format), skipped
        answers = [(adapter, Match(Match.CERTAIN, "its log"))]
        return self._noted(self._formats.run(adapter, records, answers))

    def _part(self, index: int, item: Any, key: str | None) -> Part:
        try:
            return index, self._noted(self._records.read(unquoted(item), key))
        except DragomanError as error:
            return index, error

    def _noted(self, found: list[Found]) -> list[Found]:
        if self._skipped:
            notices = [*found[0].conversation.notices, *self._skipped]
            found = [found[0].changed(notices=notices), *found[1:]]
        if unreadable := self._copier.unreadable:
            notices = [_unreadable(name) for name in dict.fromkeys(unreadable)]
            found = [each.changed(notices=(*each.conversation.notices, *notices)) for each in found]
        return found

    def _parsed(self, data: Any) -> Any:
        if isinstance(data, os.PathLike) or (isinstance(data, str) and _PATH.fullmatch(data)):
            raise InvalidInputError("this looks like a path; use read_file to read a file")
        if is_open_file(data):
            data = contents(data, self._max_bytes)
        if isinstance(data, str | bytes | bytearray | memoryview):
            if len(data) > self._max_bytes:
                raise LimitError(f"the document is over {self._max_bytes} bytes; raise max_bytes")
            return self._from_text(data if isinstance(data, str) else bytes(data))
        if frame := live_rows(data):
            data, self._is_padded = frame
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


def _nested(catalogue: Catalogue, data: Any, source: str | None) -> list[Conversation]:
    return [found.conversation for found in Dispatcher(catalogue, source).read(data)]


def _unpackers(catalogue: Catalogue, source: Adapter | None) -> Sequence[Adapter]:
    return [source, *catalogue.working()] if source else catalogue.working()


def _unreadable(name: str) -> Notice:
    message = f"a {name} has no JSON form; its class name stands in for it"
    return Notice("object-unreadable", kind="content", message=message, value=name)
