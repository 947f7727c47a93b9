"""What holds for the log of any coding agent."""

import gzip
import json

import pytest
from tests.support.agent_logs import ANSWER, ARGUMENTS, MESSAGES, RUNS, TIME, codes, said
from tests.support.command import lines
from tests.support.evaluators import inspect_score
from tests.support.scoring import ragas_score

import dragoman

pytestmark = pytest.mark.parametrize("format", RUNS)
SAID = said(dragoman.Conversation(MESSAGES))


@pytest.fixture(params=["file", "gzip", "bytes", "text"])
def read(request, tmp_path):
    def read_all(raw):
        if request.param in ("bytes", "text"):
            return dragoman.read_all(raw if request.param == "bytes" else raw.decode())
        path = tmp_path / "log.jsonl"
        path.write_bytes(gzip.compress(raw) if request.param == "gzip" else raw)
        return dragoman.read_file(path)

    return lambda raw: list(read_all(raw))


def test_a_log_is_one_conversation(format, read):
    (run,) = read(lines(*RUNS[format]()))
    assert (run.source, said(run), run.notices) == (format, SAID, ())
    assert {message.time for message in run.messages} == {TIME}
    assert (run.metadata["session_id"], run.metadata["cwd"]) == ("s1", "/srv/shop")


def test_unknown_records_are_reported_wherever_they_stand(format, read):
    first, *middle, last = RUNS[format]()
    new = {"type": "weather", "says": "It rains."}
    runs = read(lines(new, first, *middle, new, last))
    assert [said(run) for run in runs] == [SAID]
    assert [each for notice in runs[0].notices for each in notice.value] == [new, new]


def test_a_last_line_that_is_cut_off(format, read):
    (run,) = read(lines(*RUNS[format]())[:-30])
    assert said(run)[:3] == SAID[:3]
    assert "stream-cut-off" in codes(run)


def test_lines_that_are_no_json(format, read):
    *before, last = RUNS[format]()
    (run,) = read(b"Loading...\n" + lines(*before) + b'{"type": "us\n\n' + lines(last))
    assert said(run) == SAID
    places = [notice.message.partition(" was")[0] for notice in run.notices]
    assert places == ["line 1", f"line {len(before) + 2}"]


def test_a_log_saved_with_indents_and_windows_line_ends(format, read):
    text = "\ufeff" + "\n".join(json.dumps(record, indent=2) for record in RUNS[format]())
    (run,) = read(text.replace("\n", "\r\n").encode())
    assert (said(run), run.notices) == (SAID, ())


def test_two_logs_in_one_file_stay_two(format, read):
    runs = read(lines(*RUNS[format]("s1"), *RUNS[format]("s2")))
    assert [(run.metadata["session_id"], said(run)) for run in runs] == [("s1", SAID), ("s2", SAID)]


def test_it_goes_to_valid_atif(format):
    from atif import Trajectory

    trajectory = Trajectory.model_validate(dragoman.convert(RUNS[format](), to="atif").data)
    assert [step.source for step in trajectory.steps] == ["user", "agent", "agent"]


def test_it_is_scored(format):
    log, right, wrong = RUNS[format](), [("bash", ARGUMENTS)], [("bash", {"command": "pwd"})]
    assert (ragas_score(log, right), ragas_score(log, wrong)) == (1, 0)
    assert (inspect_score(log, right, ANSWER), inspect_score(log, wrong, "None.")) == (1, 0)


@pytest.mark.parametrize("target", ["anthropic", "openai-chat", "openai-responses", "gemini"])
def test_an_interrupted_log_is_repaired(format, target):
    log = [record for record in RUNS[format]() if "notes.txt" not in json.dumps(record)]
    assert "content-missing" in codes(dragoman.read(log))
    assert dragoman.check(dragoman.convert(log, to=target).data, target)
    assert not dragoman.check(dragoman.convert(log, to=target, repair=True).data, target)
