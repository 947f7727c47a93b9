"""A score doesn't depend on the format: real evaluators mark one run, saved in each of them."""

import json
from functools import partial

import attrs
import pytest

import dragoman
from tests.support.evaluators import (
    agentevals_score,
    deepeval_match,
    deepeval_score,
    inspect_includes,
    inspect_score,
    ragas_match,
)
from tests.support.run import RUN
from tests.support.scoring import ragas_score

SCORERS = [ragas_score, deepeval_score, inspect_score, agentevals_score]
WITHOUT_CALLS = ["alpaca"]
FORMATS = [
    format
    for format in dragoman.formats()
    if dragoman.get_adapter(format).shapes and format not in WITHOUT_CALLS
]


def with_last_call(**changes):
    system, question, turn, *rest = RUN.messages
    turn = attrs.evolve(turn, parts=[*turn.parts[:-1], attrs.evolve(turn.parts[-1], **changes)])
    return attrs.evolve(RUN, messages=[system, question, turn, *rest])


WRONG = {
    "a wrong argument": with_last_call(arguments={"item": "nut"}),
    "broken arguments": with_last_call(arguments=None, raw_arguments='{"item": "歯車'),
    "no calls": attrs.evolve(RUN, messages=[*RUN.messages[:2], RUN.messages[-1]]),
}
# agentevals parses arguments itself, and raises an error for broken ones in any format.
TRIALS = [
    (fault, score)
    for fault in WRONG
    for score in SCORERS
    if (fault, score) != ("broken arguments", agentevals_score)
]


def saved(conversation, format):
    """As JSON text, so that nothing but the data says what format it is in."""
    return json.dumps(dragoman.write(conversation, to=format).data)


@pytest.mark.parametrize("score", SCORERS)
@pytest.mark.parametrize("format", FORMATS)
def test_the_right_run_gets_full_marks(format, score):
    assert score(saved(RUN, format)) == 1


@pytest.mark.parametrize("format", WITHOUT_CALLS)
def test_a_format_without_calls_reports_their_loss(format):
    assert "tool-calls" not in dragoman.get_adapter(format).holds
    with pytest.raises(dragoman.LossError, match="call"):
        dragoman.write(RUN, to=format, fail_on="content")


@pytest.mark.filterwarnings("ignore:No tool calls found")
@pytest.mark.parametrize(("fault", "score"), TRIALS)
def test_a_wrong_run_gets_less_and_the_same_in_every_format(fault, score):
    wanted = score(WRONG[fault])
    assert wanted < 1
    scores = {format: score(saved(WRONG[fault], format)) for format in FORMATS}
    assert scores == dict.fromkeys(FORMATS, wanted)


QUESTION = {"role": "user", "content": "How many?"}


def answer_marks(record):
    """The marks of ragas' and DeepEval's exact match, and of Inspect's `includes`."""
    return [ragas_match(record), deepeval_match(record), inspect_includes(record)]


@pytest.mark.parametrize(("answer", "mark"), [("4", 1), ("5", 0)])
@pytest.mark.parametrize("column", ["target", "ground_truth", "expected_output"])
def test_a_number_as_the_reference(column, answer, mark):
    record = {"messages": [QUESTION, {"role": "assistant", "content": answer}], column: 4}
    assert answer_marks(record) == [mark] * 3


@pytest.mark.parametrize("columns", [{}, {"target": ""}, {"target": ["", "4"]}])
def test_a_missing_reference_marks_nothing_correct(columns):
    record = {"messages": [QUESTION, {"role": "assistant", "content": "5"}], **columns}
    assert inspect_includes(record) == 0


def test_a_greeting_is_not_scored_as_the_answer():
    record = {"messages": [{"role": "assistant", "content": "4"}, QUESTION], "target": "4"}
    assert inspect_includes(record) == 0
    with pytest.raises(Exception, match="actual_output"):
        deepeval_match(record)


SEARCHED = [
    QUESTION,
    {
        "role": "assistant",
        "content": [
            {"type": "text", "text": "It may be 5."},
            {"type": "server_tool_use", "id": "s", "name": "web_search", "input": {"query": "n"}},
            {"type": "web_search_tool_result", "tool_use_id": "s", "content": []},
            {"type": "text", "text": "4"},
        ],
    },
]


@pytest.mark.parametrize(("reference", "mark"), [("4", 1), ("5", 0)])
def test_the_answer_is_what_follows_a_providers_call(reference, mark):
    assert answer_marks({"messages": SEARCHED, "reference": reference}) == [mark] * 3


@pytest.mark.parametrize("score", [ragas_score, deepeval_score, partial(inspect_score, answer="4")])
def test_a_call_that_the_provider_ran_is_scored(score):
    assert score(SEARCHED, [("web_search", {"query": "n"})]) == 1
    assert score(SEARCHED, [("web_search", {"query": "other"})]) < 1
