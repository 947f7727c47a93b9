"""No call of the command costs a file, and no file is left out in silence."""

import json
import subprocess

import pytest
from tests.support.command import DRAGOMAN, chat, lines, parsed

RUN = lines(chat())


@pytest.fixture
def shell(tmp_path):
    (tmp_path / "in").mkdir()
    for name in ("a.jsonl", "b.jsonl"):
        (tmp_path / "in" / name).write_bytes(RUN)
    (tmp_path / "link").symlink_to("in/a.jsonl")

    def run(line):
        line = f"{DRAGOMAN} {line}".replace(" convert ", " convert --to ragas ")
        return subprocess.run(line, shell=True, cwd=tmp_path, capture_output=True, text=True)

    return run


@pytest.mark.parametrize(
    "line",
    [
        "convert in -o in/a.jsonl",
        "convert in -o in/",
        "convert in --report link",
        "convert in --on-error skip --rejects in/a.jsonl",
        "convert link -o in/a.jsonl",
        "convert -o in/a.jsonl < link",
        "convert in >> in/a.jsonl",
        "convert link -o /dev/stdout >> link",
        "convert in --report out > out",
        "show --html -o link < in/a.jsonl",
        "detect in >> link",
        "convert in -o x.csv.gz",
        "convert in --report x.xlsx",
        "show in --html -o x.json",
    ],
)
def test_a_call_that_would_harm_a_file_is_refused(line, shell, tmp_path):
    assert shell(line).returncode == 2
    assert [path.read_bytes() for path in (tmp_path / "in").iterdir()] == [RUN, RUN]


def test_an_earlier_output_is_named_and_kept_if_it_differs(shell, tmp_path):
    line = "convert in -o in/out.jsonl --report in/report.jsonl"
    shell(line)
    first = (tmp_path / "in/out.jsonl").read_bytes()
    assert "passed over 2 files (in/out.jsonl, in/report.jsonl)" in shell(line).stderr
    assert not list(tmp_path.glob("in/*.orig"))
    (tmp_path / "in/b.jsonl").unlink()
    assert shell(line).returncode == 0
    assert (tmp_path / "in/out.jsonl.orig").read_bytes() == first


def test_files_that_are_passed_over_or_left_from_before_are_named(shell, tmp_path):
    (tmp_path / "in/a.jsonl.1").write_bytes(RUN)
    (tmp_path / "out").mkdir()
    (tmp_path / "out/gone.jsonl").write_bytes(RUN)
    said = shell("convert in -o out/").stderr
    assert "passed over 1 file (in/a.jsonl.1)" in said
    assert "didn't write 1 file (out/gone.jsonl)" in said


def test_output_may_be_redirected_to_a_new_file_in_the_folder(shell, tmp_path):
    assert shell("convert in > in/z.jsonl").returncode == 0
    assert len(parsed((tmp_path / "in/z.jsonl").read_bytes())) == 2


@pytest.mark.parametrize("rest", ["big", "--jobs 2 < big"])
def test_records_over_the_size_limit_reach_the_rejects(rest, shell, tmp_path):
    large, log = json.dumps(chat(padding="x" * 2000)).encode() + b"\n", lines(*chat() * 9)
    (tmp_path / "big").write_bytes(large + RUN + log + RUN + large.rstrip())
    done = shell(f"convert --max-bytes 1000 --on-error skip --rejects rejects {rest}")
    assert "2 converted, 3 skipped" in done.stderr
    assert (tmp_path / "rejects").read_bytes() == large + log + large


@pytest.mark.parametrize(
    "line", ["convert in -o", "convert in --report", "show in -o", "stats in >>"]
)
def test_no_output_replaces_a_filters_file(line, shell, tmp_path):
    code = "def keep(conversation):\n    return conversation\n"
    (tmp_path / "mine.py").write_text(code)
    assert "the input mine.py" in shell(f"{line} mine.py --filter mine.py:keep").stderr
    assert (tmp_path / "mine.py").read_text() == code


def test_a_table_in_the_output_folder_is_no_earlier_output(shell, tmp_path):
    (tmp_path / "in/out").mkdir()
    (tmp_path / "in/out/mine.csv").write_text("role,text\nuser,Count bin 2.\n")
    assert "3 converted" in shell("convert in --to table -o in/out/").stderr
