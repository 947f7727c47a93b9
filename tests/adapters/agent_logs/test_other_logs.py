"""What holds for the logs that the tests of every log don't fit."""

import pytest
from tests.support.agent_logs import ANSWER, ARGUMENTS, OTHER_RUNS, PROMPT, codes, said
from tests.support.command import lines
from tests.support.evaluators import inspect_score
from tests.support.scoring import ragas_score

import dragoman

every = pytest.mark.parametrize("format", OTHER_RUNS)
in_lines = pytest.mark.parametrize("format", sorted(OTHER_RUNS.keys() - {"swe-agent"}))


@every
def test_it_goes_to_valid_atif(format):
    from atif import Trajectory

    trajectory = Trajectory.model_validate(dragoman.convert(OTHER_RUNS[format](), to="atif").data)
    assert [step.source for step in trajectory.steps] == ["user", "agent", "agent"]


@every
def test_it_is_scored(format):
    log, right, wrong = OTHER_RUNS[format](), [("bash", ARGUMENTS)], [("bash", {"command": "pwd"})]
    assert (ragas_score(log, right), ragas_score(log, wrong)) == (1, 0)
    assert (inspect_score(log, right, ANSWER), inspect_score(log, wrong, "None.")) == (1, 0)


@every
@pytest.mark.parametrize("target", ["anthropic", "openai-chat", "openai-responses", "gemini"])
def test_it_goes_to_a_request_without_faults(format, target):
    request = dragoman.convert(OTHER_RUNS[format](), to=target, repair=True).data
    assert PROMPT in str(request)
    assert not dragoman.check(request, target)


@in_lines
def test_an_unknown_record_and_a_cut_line_stop_nothing(format, tmp_path):
    log, new = OTHER_RUNS[format](), {"type": "weather", "says": "It rains."}
    (path := tmp_path / "log.jsonl").write_bytes(lines(new, *log, log[1])[:-20])
    (run,) = dragoman.read_file(path)
    assert (run.source, said(run)) == (format, said(dragoman.read(log)))
    assert {"record-dropped", "stream-cut-off"} <= set(codes(run))
