import attrs
import pytest
from tests.support.run import ANSWER, CALLS, RUN, calls_of
from tests.support.scoring import ragas_score

import dragoman
from dragoman import AIMessage, Conversation, HumanMessage, ToolCall, ToolMessage

EXPECTED = [{"name": name, "args": args} for name, args in CALLS]
SCORED = attrs.evolve(RUN, metadata={"reference": ANSWER, "reference_tool_calls": EXPECTED})


def test_a_right_run_scores_one_and_a_wrong_one_less():
    assert ragas_score(RUN) == 1.0
    assert ragas_score(RUN, [CALLS[0], ("count_stock", {"item": "nut"})]) < 1.0


def test_broken_arguments_do_not_match_a_call_without_any():
    run = Conversation([HumanMessage("Go."), AIMessage(ToolCall.from_json("f", '{"a'))])
    assert dragoman.write(run, to="ragas").data[1]["tool_calls"][0]["args"] == {"_raw": '{"a'}
    assert ragas_score(run, [("f", {})]) == 0.0


def test_live_objects_and_every_save_read_alike(tmp_path):
    from ragas import EvaluationDataset, MultiTurnSample

    sample = dragoman.write(SCORED, to="ragas", shape="sample", objects=True).data
    assert isinstance(sample, MultiTurnSample)
    dataset = EvaluationDataset([sample])
    dataset.to_jsonl(tmp_path / "set.jsonl")
    live = dragoman.read(sample)
    assert (calls_of(live), live.metadata, live.source) == (CALLS, SCORED.metadata, "ragas")
    for form in (dataset, dataset.to_list(), sample.to_dict(), sample.model_dump_json()):
        assert dragoman.read(form) == live
    assert list(dragoman.read_file(tmp_path / "set.jsonl")) == [live]
    for form in (sample.user_input, sample.to_messages()):
        assert dragoman.read(form).messages == live.messages
    assert dragoman.convert(sample.to_messages(), to="ragas").data == sample.to_messages()
    assert (
        dragoman.convert(sample.model_dump(), to="ragas", shape="sample").data
        == sample.model_dump()
    )
    nested = sample.user_input[1].to_dict()
    assert calls_of(dragoman.read(nested)) == CALLS
    assert dragoman.convert([nested], to="ragas").data == [nested]


def test_a_single_turn_sample_is_a_question_and_an_answer():
    from ragas import SingleTurnSample

    read = dragoman.read(SingleTurnSample(user_input="Q", response="A", retrieved_contexts=["c"]))
    assert read.messages == (HumanMessage("Q"), AIMessage("A"))
    assert read.metadata == {"retrieved_contexts": ["c"]}


def test_results_are_put_in_call_order():
    *start, first, second, answer = RUN.messages
    swapped = dragoman.convert([*start, second, first, answer], to="ragas")
    assert swapped.data == dragoman.write(RUN, to="ragas").data


def test_metadata_carries_names_and_ids_there_and_back():
    run = Conversation(
        [
            AIMessage(ToolCall("f", id="c"), name="Clerk", id="m", model="demo"),
            ToolMessage("No.", name="f", tool_call_id="c", is_error=True),
        ]
    )
    result = dragoman.write(run, to="ragas", options={"metadata": True}, objects=True)
    assert (dragoman.read(result.data), result.notices) == (run, ())


def test_an_orphan_result_is_refused_with_the_remedy():
    run = [HumanMessage("Hi."), ToolMessage("7", tool_call_id="c")]
    with pytest.raises(dragoman.InvalidInputError, match="repair=True"):
        dragoman.convert(run, to="ragas", shape="sample", objects=True)
    sample = dragoman.convert(run, to="ragas", shape="sample", objects=True, repair=True).data
    assert "7" in sample.user_input[1].content


def test_expected_calls_are_rewritten_and_so_is_a_number():
    calls = [{"function": {"name": "f", "arguments": '{"a": 1}'}}, {"name": "g", "kwargs": {}}]
    run = Conversation(
        [HumanMessage("a")], metadata={"reference_tool_calls": calls, "reference": 7}
    )
    result = dragoman.write(run, to="ragas", shape="sample")
    assert result.data["reference_tool_calls"] == [
        {"name": "f", "args": {"a": 1}},
        {"name": "g", "args": {}},
    ]
    assert [n.code for n in result.notices] == ["reference-rewritten"] * 2
    assert result.data["reference"] == "7"
