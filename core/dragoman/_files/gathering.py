"""Joins the lines that are pieces of one document: messages, events or spans."""

from __future__ import annotations

import contextlib
import itertools
import pickle
from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

from .._model.errors import LimitError
from .._model.json_text import to_line
from .._reading import rows
from .._reading.to_json import plain
from .chunks import spill, spool
from .records import Record

T = TypeVar("T")


class Fragment(Record):
    """A record that is one message, event or span of the document that its neighbours make up."""

    __slots__ = ()


def gathered(items: Iterable[T], limit: int, overflow: str | None) -> Iterator[T | Record]:
    """Joins each run of one file's fragments into a record. A bad line doesn't end a run.

    Once a run has rows of two conversations, any later line may belong to either. So from there
    on the fragments wait on disk, and come out at the file's end, a conversation at a time.
    """
    run, has_gap = _Run(limit, overflow), False
    store: _Store | None = None
    try:
        for item in items:
            if isinstance(item, Fragment):
                id = rows.conversation_of(item.data)
                if store is None and id is not None and run.id not in (None, id) and run.fits:
                    store = _Store()
                    for earlier in run.take():
                        store.add(rows.conversation_of(earlier.data), earlier)
                (store or run).add(id, item)
                continue
            is_bad = getattr(item, "error", None) is not None
            if run.fragments and not is_bad:
                yield run.record(has_gap)
            has_gap = is_bad or (has_gap and store is not None)
            yield item
        if run.fragments:
            yield run.record(has_gap)
        for id, group in store.groups() if store else ():
            for row in group:
                if id is None:
                    raw = row.raw or _as_json(row)
                    yield Record(row.file, row.line, raw, error=rows.without_id())
                else:
                    run.add(id, row)
            if run.fragments:
                yield run.record(has_gap)
    finally:
        run.text.close()
        if store:
            store.close()


class _Run:
    """The fragments of one document. Past the limit, only their text is kept, for the rejects."""

    def __init__(self, limit: int, overflow: str | None) -> None:
        self._limit, self._overflow = limit, overflow
        self.fragments: list[Fragment] = []
        self.text = spool()
        self.id: str | None = None

    @property
    def fits(self) -> bool:
        return self.text.tell() <= self._limit

    def add(self, id: str | None, fragment: Fragment) -> None:
        self.id = id or self.id
        if fits := self.fits:
            self.fragments.append(fragment)
        if fits or self._overflow:
            self.text.write((fragment.raw or _as_json(fragment)).removesuffix(b"\n") + b"\n")

    def take(self) -> list[Fragment]:
        """Gives the fragments, and starts anew."""
        self.text.close()
        taken, self.fragments, self.text, self.id = self.fragments, [], spool(), None
        return taken

    def record(self, has_gap: bool) -> Record:
        record = self._joined()._replace(has_gap=has_gap)
        self.take()
        return record

    def _joined(self) -> Record:
        first = self.fragments[0]
        if not self.fits:
            message = f"these lines make one document of over {self._limit} bytes"
            error = LimitError(f"{message}; raise max_bytes, or --max-bytes")
            spilled = spill(self.text, self._overflow)
            return Record(first.file, first.line, None, error=error, spilled=spilled)
        is_row = not rows.SIGNS.isdisjoint(first.data) and rows.message_in(first.data)
        if len(self.fragments) == 1 and not is_row:
            return Record(*first)
        self.text.seek(0)
        return Record(
            first.file,
            first.line,
            self.text.read(),
            [each.data for each in self.fragments],
            lines=tuple(each.line for each in self.fragments),
            is_padded=first.is_padded,
        )


class _Store:
    """Rows in a temporary database, which sorts them without holding them in memory."""

    def __init__(self) -> None:
        import sqlite3

        # A generator may be advanced by one thread after another.
        self._db = sqlite3.connect("", check_same_thread=False)
        self._db.execute("CREATE TABLE rows (id BLOB, fragment BLOB)")
        self._db.execute("CREATE INDEX by_id ON rows (id)")
        self.close = self._db.close

    def add(self, id: str | None, fragment: Fragment) -> None:
        key = None if id is None else to_line(id)
        with _as_system_fault():
            self._db.execute("INSERT INTO rows VALUES (?, ?)", (key, pickle.dumps(fragment)))

    def groups(self) -> Iterator[tuple[Any, Iterator[Fragment]]]:
        """Each id with its rows, in the order of their first ones."""
        query = "SELECT fragment FROM rows WHERE id IS ? ORDER BY rowid"
        with _as_system_fault():
            for (id,) in self._db.execute("SELECT id FROM rows GROUP BY id ORDER BY min(rowid)"):
                yield id, itertools.starmap(pickle.loads, self._db.execute(query, (id,)))


@contextlib.contextmanager
def _as_system_fault() -> Iterator[None]:
    import sqlite3

    try:
        yield
    except sqlite3.OperationalError as error:
        raise OSError(f"the rows can't be sorted in a temporary file ({error})") from error


def _as_json(record: Record) -> bytes:
    return to_line(plain(record.data))
