"""Reads a Parquet file's rows. A row's number stands for its line."""

from collections.abc import Iterator
from typing import BinaryIO

from .._errors import LimitError
from ..toolkit import require
from .records import Record

_ROWS_AT_ONCE = 64


def rows(name: str, file: BinaryIO, limit: int) -> Iterator[Record]:
    table = require("pyarrow.parquet", "pyarrow").ParquetFile(file)
    number = 0
    for index in range(table.num_row_groups):
        group = table.metadata.row_group(index)
        # The footer tells before anything is decompressed that some row must be too large.
        if group.total_byte_size > 2 * limit * max(group.num_rows, 1) + 65536:
            raise _too_large(limit)
        for batch in table.iter_batches(_ROWS_AT_ONCE, row_groups=[index], use_threads=False):
            for offset in range(batch.num_rows):
                row, number = batch.slice(offset, 1), number + 1
                if batch.nbytes > limit and row.nbytes > limit:
                    yield Record(name, number, None, error=_too_large(limit))
                else:
                    yield Record(name, number, None, row.to_pylist()[0])


def _too_large(limit: int) -> LimitError:
    return LimitError(f"a row is over {limit} bytes; raise max_bytes, or --max-bytes")
