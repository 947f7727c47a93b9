"""The format `table`, and its files."""

import csv
import json
from datetime import UTC, datetime

import pytest
from tests.support.command import dragoman as command

import dragoman
from dragoman import AIMessage, Conversation, HumanMessage, ToolCall, ToolMessage, Usage
from dragoman.testing import AdapterTests

TIME = datetime(2026, 1, 2, 3, 4, 5, tzinfo=UTC)
CALL = ToolCall("count", id="c1", arguments={"bin": 1, "shelf": None})
RUN = [
    HumanMessage("Count bin 1.", name="Ada", time=TIME),
    AIMessage(CALL, model="m", usage=Usage(9, output_tokens=2, cost=0.5)),
    ToolMessage("Locked.", name="count", tool_call_id="c1", is_error=True),
    AIMessage("It is locked."),
]
ROWS = dragoman.write(Conversation(RUN, metadata={"id": 7}), "table").data
TEXTS = ["=1+1", "-2", "+x", "@a", "'=1", "''-", "'tis", " =1", "\t=1", "a\r\nb", '"', "007", "NA"]
TEXTS += ['[{"type": "text", "text": "x"}]', "a;=1", "東京", " ", "\x00"]


class TestTable(AdapterTests):
    format = "table"
    samples = [ROWS, [row | {"split": "test", "stars": row["position"]} for row in ROWS]]
    readings = [[{"speaker": "Customer", "text": "Hi."}, {"speaker": "Bot", "text": "Hello."}]]
    expected = [(readings[0], [HumanMessage("Hi."), AIMessage("Hello.")]), (ROWS, RUN)]


def written(tmp_path, name, conversations, *flags):
    source, out = tmp_path / "in.jsonl", tmp_path / name
    lines = [json.dumps(dragoman.write(each, "dragoman").data) for each in conversations]
    source.write_text("\n".join(lines))
    done = command("convert", source, "--to", "table", "-o", out, *flags)
    assert out.exists(), done.err
    return out


@pytest.mark.parametrize("name", ["o.csv", "o.tsv", "o.csv.gz", "o.parquet", "o.jsonl"])
def test_a_file_reads_back_as_it_was(tmp_path, name):
    run = Conversation(RUN, metadata={"label": "good"})
    texts = Conversation(map(HumanMessage, TEXTS), metadata={"label": "=odd"})
    given = [run, texts, run]
    back = list(dragoman.read_file(written(tmp_path, name, given, "--keep", "label")))
    assert [c.messages for c in back] == [run.messages, run.messages, texts.messages]
    assert [c.metadata["label"] for c in back] == ["good", "good", "=odd"]
    assert (back[0].messages[0].time, back[0].messages[1].usage) == (TIME, RUN[1].usage)


def test_no_cell_is_a_formula(tmp_path):
    given = Conversation([HumanMessage(text, name="=a") for text in TEXTS], metadata={"id": "=b"})
    with written(tmp_path, "o.csv", [given]).open(encoding="utf-8-sig", newline="") as file:
        cells = [cell for row in csv.reader(file) for cell in row]
    assert "'=1+1" in cells
    assert [cell for cell in cells if cell.lstrip().startswith(tuple("=+-@"))] == []


@pytest.mark.parametrize("name", ["o.csv", "o.parquet", "o.jsonl"])
def test_duckdb_and_pandas_take_the_file(tmp_path, name):
    import duckdb
    import pandas

    out = written(tmp_path, name, [Conversation(RUN)])
    query = "SELECT sum(input_tokens), sum(cost), count_if(error), year(max(time))"
    assert duckdb.sql(f"{query} FROM '{out}'").fetchall() == [(9, 0.5, 1, 2026)]
    if name == "o.jsonl":
        frame = pandas.read_json(out, lines=True)
    else:
        frame = (pandas.read_csv if name == "o.csv" else pandas.read_parquet)(out)
    assert list(dragoman.read(frame).messages) == RUN


def test_polars_takes_a_csvs_empty_cells_for_nulls(tmp_path):
    import polars

    frame = polars.read_csv(written(tmp_path, "o.csv", [Conversation(RUN)]))
    assert frame["input_tokens"].to_list() == [None, 9, None, None]
    assert list(dragoman.read(frame).messages) == RUN


def test_a_lone_surrogate_is_refused_until_it_is_repaired(tmp_path):
    out, text = tmp_path / "o.csv", b'[{"role": "user", "content": "a\\ud800"}]'
    done = command("convert", "--to", "table", "-o", out, stdin=text)
    assert "lone surrogate" in done.err
    assert not out.exists()
    command("convert", "--to", "table", "-o", out, "--repair", stdin=text)
    assert next(dragoman.read_file(out)).messages[0].text == "a\ufffd"
