"""Files as people have them give the same result as a clean one, from the command and the API."""

import bz2
import gzip
import io
import json
import lzma

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from tests.support import command, strategies
from tests.support.command import chat, lines, parsed

import dragoman
from dragoman._files.records import parse
from dragoman._model import json_text

RUNS = [chat(1), chat(2, padding="\u2028\u2029\x85")]
CLEAN = lines(*RUNS)
EXPECTED = [dragoman.read(run).messages for run in RUNS]


def table():
    import pyarrow

    return pyarrow.Table.from_pylist([{"messages": run} for run in RUNS])


def parquet():
    import pyarrow.parquet

    pyarrow.parquet.write_table(table(), out := io.BytesIO())
    return out.getvalue()


def pretty(document, indent=2):
    return json.dumps(document, indent=indent, ensure_ascii=False).encode()


FORMS = {
    "clean": lambda: CLEAN,
    "bom": lambda: b"\xef\xbb\xbf" + CLEAN,
    "bom-on-each-line": lambda: b"".join(b"\xef\xbb\xbf" + lines(run) for run in RUNS),
    "utf-16": lambda: CLEAN.replace(b"\n", b"\r\n").decode().encode("utf-16"),
    "utf-16-be-no-bom": lambda: CLEAN.decode().encode("utf-16-be"),
    "utf-32-no-bom": lambda: CLEAN.decode().encode("utf-32-le"),
    "crlf": lambda: CLEAN.replace(b"\n", b"\r\n"),
    "cr": lambda: CLEAN.replace(b"\n", b"\r"),
    "blank-lines": lambda: b"\n \n" + CLEAN.replace(b"\n", b"\n\t\n\n"),
    "no-final-newline": lambda: CLEAN.rstrip(),
    "no-newlines": lambda: CLEAN.replace(b"\n", b""),
    "escaped": lambda: "\n".join(map(json.dumps, RUNS)).encode(),
    "pretty": lambda: b"\n".join(map(pretty, RUNS)),
    "pretty-unindented": lambda: b"\n".join(pretty(run, 0) for run in RUNS),
    "array": lambda: pretty(RUNS),
    "array-of-records": lambda: pretty([{"messages": run} for run in RUNS]),
    "gzip": lambda: gzip.compress(CLEAN),
    "gzip-members": lambda: b"".join(gzip.compress(lines(run)) for run in RUNS),
    "gzip-utf-16": lambda: gzip.compress(CLEAN.decode().encode("utf-16")),
    "bzip2": lambda: bz2.compress(CLEAN),
    "xz": lambda: lzma.compress(CLEAN),
    "roles": lambda: CLEAN.replace(b'"user"', b'"User "').replace(b'"assistant"', b'" ASSISTANT"'),
    "text-in-a-column": lambda: lines(*({"messages": json.dumps(run)} for run in RUNS)),
    "text-a-line": lambda: lines(*map(json.dumps, RUNS)),
    "null-filled": lambda: lines(*table().to_pylist()),
    "mixed-formats": lambda: lines(RUNS[0], dragoman.convert(RUNS[1], to="dragoman").data),
    "parquet": parquet,
    "gzip-parquet": lambda: gzip.compress(parquet()),
}


@pytest.mark.parametrize("form", FORMS)
def test_same_as_a_clean_file(form, tmp_path):
    path = tmp_path / "runs.json"
    path.write_bytes(FORMS[form]())
    assert [each.messages for each in dragoman.read_file(path)] == EXPECTED
    out = command.dragoman("convert", path, "--to", "ragas").stdout
    assert parsed(out) == [dragoman.convert(run, to="ragas").data for run in RUNS]


@pytest.mark.parametrize("form", ["clean", "utf-16", "gzip", "parquet"])
def test_the_same_from_a_pipe(form):
    out = command.dragoman("convert", "--to", "ragas", stdin=FORMS[form]()).stdout
    assert parsed(out) == [dragoman.convert(run, to="ragas").data for run in RUNS]


def test_one_message_a_line(tmp_path):
    path = tmp_path / "log.jsonl"
    path.write_bytes(lines(*RUNS[0], RUNS[1]))
    assert [each.messages for each in dragoman.read_file(path)] == EXPECTED
    assert len(parsed(command.dragoman("convert", path, "--to", "ragas").stdout)) == 2
    path.write_bytes(lines(*RUNS[0], {"role": "user", "content": 7}))
    with pytest.raises(dragoman.InvalidInputError, match=r"log.jsonl:5: content: expected"):
        list(dragoman.read_file(path))


def test_a_folder_is_read_in_natural_order_at_any_depth(tmp_path):
    (tmp_path / "b").mkdir()
    (tmp_path / "b" / "run_10.json.gz").write_bytes(gzip.compress(lines(RUNS[1])))
    (tmp_path / "b" / "run_2.jsonl").write_bytes(lines(RUNS[0]))
    (tmp_path / "README.md").write_text("# Runs")
    (tmp_path / ".hidden.json").write_text("{")
    assert [each.messages for each in dragoman.read_file(tmp_path)] == EXPECTED
    assert len(parsed(command.dragoman("convert", tmp_path, "--to", "ragas").stdout)) == 2


def test_each_conversation_knows_its_line_and_its_columns(tmp_path):
    path = tmp_path / "set.jsonl"
    path.write_bytes(
        b"\n" + b"\n".join(lines({"id": n, "a": RUNS[n], "b": RUNS[0]}) for n in (0, 1))
    )
    found = list(dragoman.read_file(path, key="a"))
    assert [(each.location.line, each.metadata["id"]) for each in found] == [(2, 0), (4, 1)]
    assert "'a', 'b'" in command.dragoman("convert", path, "--to", "ragas").err
    out = command.dragoman("convert", path, "--to", "ragas", "--key", "a", "--keep", "id").stdout
    assert [(row["id"], len(row["messages"])) for row in parsed(out)] == [(0, 4), (1, 4)]


def test_awkward_values_are_not_altered():
    line = b'{"messages":[{"role":"user","content":"\\ud800\\\\\\udfff"}],'
    line += b'"seed":[%s,NaN,-Infinity,0.1]}\n' % (b"123456789" * 9)
    assert command.dragoman("convert", "--to", "openai-chat", stdin=line).stdout == line


BAD = {
    "latin-1": ('[{"role": "user", "content": "señor"}]\n'.encode("latin-1"), "0xf1 isn't UTF-8"),
    "repr": (repr(chat()).encode() + b"\n", "a Python repr"),
    "cut-in-a-string": (lines(chat())[:33] + b"\n", "cut off"),
    "cut-after-a-bracket": (b'{"messages": [\n', "cut off"),
    "prose": (b"Run finished.\n", "not JSON"),
    "fence": (b"```json\n", "code fence"),
    "comment": (b"// exported\n", "a comment"),
    "trailing-comma": (b'[{"a": 1}, ]\n', "a comma before a closing bracket"),
    "number": (b"7\n", "expected a conversation"),
    "huge-number": (b'{"a": ' + b"9" * 5000 + b"}\n", "more digits"),
    "out-of-range": (b'{"a": 1e999}\n', "1e999"),
    "deep": (b"[" * 5000 + b"]" * 5000 + b"\n", "200 levels"),
    "unknown": (b'{"a": 1}\n', "no format fits"),
    "invalid": (b'[{"role": "user", "content": 7}]\n', "[0].content: expected a string"),
}


@pytest.mark.parametrize("kind", BAD)
def test_a_bad_line_is_named_with_its_cause_and_costs_no_other(kind, tmp_path):
    bad, cause = BAD[kind]
    path = tmp_path / "runs.jsonl"
    path.write_bytes(lines(RUNS[0]) + bad + lines(RUNS[1]) + bad.rstrip())
    errors = []
    assert [each.messages for each in dragoman.read_file(path, on_error=errors.append)] == EXPECTED
    assert [(error.location.line, cause in str(error)) for error in errors] == [
        (2, True),
        (4, True),
    ]
    done = command.dragoman("convert", path, "--to", "ragas")
    assert (done.returncode, done.err) == (1, f"dragoman: {errors[0]}\n")


def test_an_error_in_a_pretty_document_has_its_own_line(tmp_path):
    path = tmp_path / "runs.json"
    path.write_bytes(
        pretty(RUNS[0]).replace(b'"assistant",', b"assistant,", 1) + b"\n" + lines(RUNS[1])
    )
    errors = []
    assert len(list(dragoman.read_file(path, on_error=errors.append))) == 1
    assert [error.location.line for error in errors] == [7]


def test_a_bad_item_of_an_array_costs_no_other(tmp_path):
    path = tmp_path / "runs.json"
    path.write_bytes(pretty([{"a": 1}, *RUNS]))
    errors = []
    assert [each.messages for each in dragoman.read_file(path, on_error=errors.append)] == EXPECTED
    assert [error.path for error in errors] == ["[0]"]


def test_a_cut_off_archive_gives_what_it_has_and_says_so(tmp_path):
    path = tmp_path / "runs.jsonl.gz"
    path.write_bytes(gzip.compress(CLEAN)[:-8])
    errors = []
    assert [each.messages for each in dragoman.read_file(path, on_error=errors.append)] == EXPECTED
    assert ["cut off" in str(error) for error in errors] == [True]


@pytest.mark.parametrize("form", ["clean", "gzip", "pretty", "parquet"])
def test_the_size_limit_is_for_one_document(form, tmp_path):
    path = tmp_path / "runs"
    path.write_bytes(FORMS[form]())
    errors = []
    assert list(dragoman.read_file(path, on_error=errors.append, max_bytes=100)) == []
    assert [type(error) for error in errors] == [dragoman.LimitError] * 2
    assert len(list(dragoman.read_file(path, max_bytes=600))) == 2


def test_a_turn_without_content_does_not_split_a_log(tmp_path):
    (tmp_path / "log").write_bytes(
        lines(chat()[0], {"role": "assistant", "refusal": "No."}, chat()[0])
    )
    assert [len(each.messages) for each in dragoman.read_file(tmp_path / "log")] == [3]


def test_rows_with_columns_named_like_a_message_s_keys_are_not_joined(tmp_path):
    path = tmp_path / "rows"
    path.write_bytes(lines(*({"role": "teacher", "content": "essay", "run": run} for run in RUNS)))
    with pytest.raises(dragoman.InvalidInputError, match=r"rows:1: run: .*--key"):
        list(dragoman.read_file(path))
    assert [each.messages for each in dragoman.read_file(path, key="run")] == EXPECTED


def test_a_log_that_lost_a_line_says_so(tmp_path):
    (tmp_path / "log").write_bytes(lines(chat()[0]) + b'{"role": "assis\n' + lines(chat()[0]))
    (read,) = dragoman.read_file(tmp_path / "log", on_error=lambda error: None)
    assert [(notice.kind, notice.code) for notice in read.notices] == [
        ("problem", "content-missing")
    ]


def test_an_indented_line_is_not_lost_with_the_bad_one_before_it(tmp_path):
    (tmp_path / "runs").write_bytes(
        b' [{"role": "us\n' + b"".join(b" " + lines(run) for run in RUNS)
    )
    found = dragoman.read_file(tmp_path / "runs", on_error=lambda error: None)
    assert [each.messages for each in found] == EXPECTED


@given(strategies.values | st.floats() | st.integers(-(10**40), 10**40), st.booleans())
@example("\ud800", True)
@example(-0.0, True)
@settings(max_examples=500)
def test_the_fast_parser_gives_what_python_s_does(value, escaped):
    import msgspec

    raw = json.dumps([value], ensure_ascii=escaped).encode()
    assert isinstance(json_text._parser().__self__, msgspec.json.Decoder)
    assert repr(parse("file", 1, raw)[0].data) == repr(json.loads(raw))
