"""Writes rows as CSV or Parquet."""

from __future__ import annotations

import csv
import io
import itertools
import json
from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Any

from .._model.errors import InvalidInputError
from .._model.json_text import to_text
from ..toolkit import require, to_time
from .chunks import spool
from .delimited import escaped
from .staging import Staged, ending_of

ENDINGS = ("csv", "tsv", "parquet")


class RowFile(Staged):
    """Takes a row a line, as JSON. They wait in a spool until all their columns are known.

    `columns` has the types of those that every file has.
    """

    def __init__(self, path: str, columns: Mapping[str, type]) -> None:
        self._ending = ending_of(path)
        if self._ending == "parquet":
            require("pyarrow.parquet", "pyarrow")
        super().__init__(path)
        self._types = {name: {kind} for name, kind in columns.items()}
        self._rows = spool()

    def write(self, data: bytes) -> None:
        self._rows.write(data)

    def close(self) -> None:
        if not self._rows.closed:
            try:
                with self._rows, self._named():
                    (self._as_parquet if self._ending == "parquet" else self._as_csv)()
            except UnicodeEncodeError as error:
                near = error.object[max(error.start - 30, 0) : error.end]
                raise InvalidInputError(
                    f"{self.path} can't hold the lone surrogate in {near!a}; repair replaces it"
                ) from None
        super().close()

    def discard(self) -> None:
        self._rows.close()
        super().discard()

    def _batches(self) -> Iterator[list[dict[str, Any]]]:
        self._rows.seek(0)
        while lines := self._rows.readlines(4 << 20):
            yield list(map(json.loads, lines))

    def _columns(self) -> dict[str, type]:
        """A further column is text unless all its values have one type."""
        declared = set(self._types)
        for row in itertools.chain.from_iterable(self._batches()):
            for name in [name for name in row if name not in declared]:
                kinds = self._types.setdefault(name, set())
                if (value := row[name]) is not None:
                    kinds.add(str if type(value) is int and abs(value) >> 63 else type(value))
        return {name: _common(kinds) for name, kinds in self._types.items()}

    def _as_csv(self) -> None:
        names = list(self._columns())
        self._sink.write(b"\xef\xbb\xbf")  # Without this mark, Excel assumes a local encoding.
        for batch in itertools.chain([[dict(zip(names, names, strict=True))]], self._batches()):
            text = io.StringIO()
            # With all text in quotes, no cell is split at a separator that a locale prefers.
            dialect = "excel-tab" if self._ending == "tsv" else "excel"
            writer = csv.writer(text, dialect, quoting=csv.QUOTE_NONNUMERIC)
            writer.writerows([_cell(row.get(name)) for name in names] for row in batch)
            self._sink.write(text.getvalue().encode())

    def _as_parquet(self) -> None:
        arrow, parquet = require("pyarrow", "pyarrow"), require("pyarrow.parquet", "pyarrow")
        types = {
            str: arrow.string(),
            int: arrow.int64(),
            float: arrow.float64(),
            bool: arrow.bool_(),
            datetime: arrow.timestamp("us", "UTC"),
        }
        columns = self._columns()
        schema = arrow.schema([(name, types[kind]) for name, kind in columns.items()])
        with parquet.ParquetWriter(self._sink, schema) as writer:
            for batch in self._batches():
                values = [
                    [_typed(row.get(n), kind) for row in batch] for n, kind in columns.items()
                ]
                writer.write_table(arrow.table(values, schema=schema))


def _common(kinds: set[type]) -> type:
    if kinds == {int, float}:
        return float
    return next(iter(kinds)) if len(kinds) == 1 and not kinds & {list, dict} else str


class _Null(int):
    """Written without quotes, as numbers are. Polars takes a quoted empty cell for text."""

    def __str__(self) -> str:
        return ""


def _cell(value: Any) -> Any:
    if value is None:
        return _Null()
    return value if isinstance(value, int | float) else escaped(to_text(value))


def _typed(value: Any, kind: type) -> Any:
    if value is None or kind not in (str, datetime):
        return value
    return to_text(value) if kind is str else to_time(value)
