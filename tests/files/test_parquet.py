"""Parquet's own hazards: padded arguments, and rows far larger than their stored bytes."""

import json
import subprocess
import sys

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import dragoman


def run(arguments):
    call = {"type": "tool_use", "id": "t", "name": "f", "input": arguments}
    return [{"role": "assistant", "content": [call]}]


def read(tmp_path, rows):
    pq.write_table(pa.Table.from_pylist(rows), tmp_path / "rows")
    return list(dragoman.read_file(tmp_path / "rows"))


def test_padded_arguments_are_absent(tmp_path):
    given = [{"a": 1, "deep": {"x": 1}}, {"b": "2", "deep": {"y": 2}}]
    rows = [{"messages": run(a), "reference_tool_calls": [{"name": "f", "args": a}]} for a in given]
    for arguments, found in zip(given, read(tmp_path, rows), strict=True):
        assert found.messages[0].parts[0].arguments == arguments
        assert found.metadata["reference_tool_calls"][0]["args"] == arguments
        assert [(n.kind, n.code) for n in found.notices] == [("change", "nulls-removed")] * 2


def test_nulls_in_json_text_are_the_models_own(tmp_path):
    (found,) = read(tmp_path, [{"messages": json.dumps(run({"a": None}))}])
    assert (found.messages[0].parts[0].arguments, list(found.notices)) == ({"a": None}, [])


BOMBS = {
    "dictionary": lambda: pa.DictionaryArray.from_arrays([0] * 13_000, ["x" * 100_000]),
    "fixed-width": lambda: pa.array([b"x" * 20_000] * 2000, pa.binary(20_000)),
    "run-length": lambda: pa.repeat(pa.scalar(1, pa.int8()), 10_000_000),
}
MEASURE = """
import sys, dragoman, pyarrow
errors = []
list(dragoman.read_file(sys.argv[1], on_error=errors.append, max_bytes=1_000_000))
print(type(errors[0]).__name__, pyarrow.default_memory_pool().max_memory())
"""


@pytest.mark.parametrize("encoding", BOMBS)
def test_a_small_file_with_a_huge_row_is_refused_in_little_memory(encoding, tmp_path):
    values = BOMBS[encoding]()
    column = pa.ListArray.from_arrays(
        [0] + [len(values)] * (1 if encoding == "fixed-width" else 100), values
    )
    pq.write_table(pa.table({"m": column}), tmp_path / "f", compression="zstd", store_schema=False)
    error, peak = subprocess.check_output([sys.executable, "-c", MEASURE, tmp_path / "f"]).split()
    assert error == b"LimitError"
    assert int(peak) < 10 << 20
