import pytest
from tests.support.run import ANSWER, QUESTION, RUN, SYSTEM

import dragoman
from dragoman import AIMessage, HumanMessage, SystemMessage
from dragoman.testing import AdapterTests

RECORD = {
    "instruction": "Count this bin.",
    "input": "bin 1",
    "output": "Seven.",
    "system": "Keep stock.",
    "history": [["Hello.", "Hello!"]],
    "id": 4,
}
PAIR = {"instruction": "Count.", "input": "", "chosen": "Seven.", "rejected": "Many."}


class TestAlpaca(AdapterTests):
    format = "alpaca"
    samples = [RECORD, PAIR, {"instruction": "3 + 4?", "output": 7}]
    expected = [
        (
            RECORD,
            [
                SystemMessage("Keep stock."),
                HumanMessage("Hello."),
                AIMessage("Hello!"),
                HumanMessage("Count this bin.\nbin 1"),
                AIMessage("Seven."),
            ],
        )
    ]


def test_a_run_loses_its_calls_loudly():
    result = dragoman.write(RUN, to="alpaca")
    assert result.data == {"instruction": QUESTION, "input": "", "output": ANSWER, "system": SYSTEM}
    assert {notice.kind for notice in result.notices} == {"content"}


def test_a_pair_crosses():
    out = dragoman.convert(PAIR, to="huggingface", shape="preference").data
    assert [out[key][0]["content"] for key in out] == ["Count.", "Seven.", "Many."]


def test_a_bad_history_is_refused_with_its_place():
    with pytest.raises(dragoman.InvalidInputError, match=r"history\[0\]"):
        dragoman.read({**RECORD, "history": [["Hello."]]})
