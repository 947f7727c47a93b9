"""Reads a Parquet file's rows. A row's number stands for its line."""

from collections.abc import Iterator
from typing import IO, Any

from .._model.errors import LimitError
from ..toolkit import require
from .records import Record

_ROWS_AT_ONCE = 64
_HARMLESS_BYTES = 32 << 20  # Decoding this much in order to measure it does no harm.
_VALUES_A_BYTE = 1000  # Only lists of thousands of equal values are stored more densely.
_LONG_LIST = 1000  # Values a row.


def rows(name: str, file: IO[bytes], limit: int) -> Iterator[Record]:
    """A few stored bytes can stand for gigabytes, so rows are measured before they are expanded."""
    parquet = require("pyarrow.parquet", "pyarrow")
    footer = parquet.ParquetFile(file).metadata
    number = 0
    for index in range(footer.num_row_groups):
        group = footer.row_group(index)
        columns = [group.column(position) for position in range(group.num_columns)]
        if _is_too_large(group, columns, footer.schema, limit):
            span = (
                f"one of the {group.num_rows} rows from here on" if group.num_rows > 1 else "a row"
            )
            yield Record(name, number + 1, None, error=_too_large(span, limit))
            number += group.num_rows
            continue
        # Read as a dictionary, a repeated string is held once.
        repeated = [column.path_in_schema for column in columns if column.has_dictionary_page]
        table = parquet.ParquetFile(file, metadata=footer, read_dictionary=repeated)
        # Each batch gets a copy of the dictionaries, so large ones call for fewer batches.
        at_once = max(_ROWS_AT_ONCE, group.total_byte_size >> 16)
        for batch in table.iter_batches(at_once, row_groups=[index], use_threads=False):
            fits = sum(map(_size, batch.columns)) <= limit
            for offset in range(batch.num_rows):
                row, number = batch.slice(offset, 1), number + 1
                if fits or sum(map(_size, row.columns)) <= limit:
                    yield Record(name, number, None, row.to_pylist()[0], is_padded=True)
                else:
                    yield Record(name, number, None, error=_too_large("a row", limit))


def _is_too_large(group: Any, columns: list[Any], schema: Any, limit: int) -> bool:
    """What the footer tells of a group of rows, before anything is decompressed."""
    if group.total_byte_size > 2 * limit * max(group.num_rows, 1) + 65536:
        return True
    runs = 0
    for position, column in enumerate(columns):
        in_lists = column.num_values - group.num_rows
        width = max(schema.column(position).length, 8)
        if "DELTA_BYTE_ARRAY" in column.encodings:  # Each string may repeat all of the last one.
            width = column.total_uncompressed_size
        is_dense = in_lists > _VALUES_A_BYTE * column.total_uncompressed_size
        row_size = in_lists * width // max(group.num_rows, 1)
        is_long = in_lists > _LONG_LIST * group.num_rows
        runs += in_lists * width if is_dense else row_size if is_long else 0
    return runs > max(limit, _HARMLESS_BYTES)


def _size(array: Any) -> int:
    """The bytes of an array's values, with each repeat counted."""
    arrow, compute = require("pyarrow", "pyarrow"), require("pyarrow.compute", "pyarrow")
    if isinstance(array, arrow.ExtensionArray):
        return _size(array.storage)
    if isinstance(array, arrow.StructArray):
        return len(array) + sum(map(_size, array.flatten()))
    if isinstance(array, arrow.MapArray):
        start, end = array.offsets[0].as_py(), array.offsets[-1].as_py()
        return len(array) + _size(array.values[start:end])
    if arrow.types.is_nested(array.type):
        return len(array) + _size(array.flatten())
    if isinstance(array, arrow.DictionaryArray) and not arrow.types.is_primitive(
        array.type.value_type
    ):
        lengths = compute.binary_length(array.dictionary).take(array.indices)
        return len(array) + int(compute.sum(lengths).as_py() or 0)
    return max(len(array), int(array.nbytes))


def _too_large(what: str, limit: int) -> LimitError:
    return LimitError(f"{what} is over {limit} bytes; raise max_bytes, or --max-bytes")
