from tests.support.agent_logs import ANSWER, MESSAGES, codes, pi, pi_run, said, text

import dragoman
from dragoman import Usage
from dragoman.testing import AdapterTests

EVENTS = [
    {"type": kind, "message": record["message"]}
    for record in pi_run()[1:]
    for kind in ("message_start", "message_end", "turn_end")
]


class TestPi(AdapterTests):
    format = "pi"
    expected = [(pi_run(), MESSAGES)]


def test_events_give_each_message_once():
    assert list(dragoman.read(EVENTS).messages) == MESSAGES


def test_only_the_last_branch_counts():
    summary = {"type": "branch_summary", "id": "f", "parentId": "d", "summary": "We tried that."}
    run = dragoman.read([*pi_run(), pi("e", "d", "user", "Delete it."), summary])
    assert said(run)[3:] == [("assistant", ANSWER), ("system", "We tried that.")]
    assert codes(run) == ["branch-dropped"]


def test_a_missing_parent_loses_no_history():
    assert len(dragoman.read([*pi_run(), pi("f", "gone", "user", "Go on.")]).messages) == 5


def test_usage_has_the_cache_and_the_cost():
    usage = {"input": 5, "output": 2, "cacheRead": 90, "cacheWrite": 5, "cost": {"total": 0.25}}
    (turn,) = dragoman.read([pi("a", None, "assistant", [text(ANSWER)], usage=usage)]).messages
    assert turn.usage == Usage(
        100, output_tokens=2, cached_tokens=90, cache_write_tokens=5, cost=0.25
    )
