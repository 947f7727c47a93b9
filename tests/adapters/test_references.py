"""References, answers and providers' own calls, as every evaluator gets them."""

import json

import pytest

import dragoman
from dragoman import (
    AIMessage,
    Conversation,
    HumanMessage,
    Media,
    Reasoning,
    ServerToolCall,
    ServerToolResult,
    ToolCall,
    ToolMessage,
    Unknown,
)

RUN = [HumanMessage("2+2?"), AIMessage("5")]
SHAPES = {"ragas": "sample", "deepeval": "single-turn", "inspect": "sample", "atif": "trajectory"}
FIELDS = {"ragas": "reference", "deepeval": "expected_output", "inspect": "target"}


def write(to, messages=RUN, **columns):
    return dragoman.write(Conversation(messages, metadata=columns), to=to, shape=SHAPES[to])


def problems(result):
    return [notice.code for notice in result.notices if notice.kind == "problem"]


@pytest.mark.parametrize("to", FIELDS)
@pytest.mark.parametrize("column", ["target", "Ground Truth", "expectedOutput", "answer"])
@pytest.mark.parametrize(
    ("value", "text"), [("Four", "Four"), (0, "0"), (False, "false"), ({"n": 4}, '{"n": 4}')]
)
def test_a_reference_in_any_column_and_of_any_type(to, column, value, text):
    assert write(to, **{column: value}).data[FIELDS[to]] == text


@pytest.mark.parametrize("value", [None, "", " ", [], [""], [None]])
def test_a_blank_reference_is_none(value):
    assert write("inspect", target=value).data["target"] == []
    assert "reference" not in write("ragas", reference=value).data
    assert write("inspect", target=value, expected="4").data["target"] == "4"


def test_several_right_answers_need_a_target_that_holds_them():
    assert write("inspect", reference=[4, "four", ""]).data["target"] == ["4", "four"]
    assert write("ragas", target=["four"]).data["reference"] == "four"
    result = write("deepeval", target=[4, "four"])
    assert "expected_output" not in result.data
    assert problems(result) == ["reference-unusable"]


def test_the_models_own_answer_is_no_reference():
    assert "reference" not in write("ragas", answer="6", ground_truth="").data
    result = write("inspect", answer="5")
    assert (result.data["target"], problems(result)) == ([], ["reference-unusable"])


@pytest.mark.parametrize(
    "call",
    [
        {"type": "function", "function": {"name": "f", "arguments": '{"a": 1}'}},
        {"type": "tool_use", "id": "t", "name": "f", "input": {"a": 1}},
        {"functionCall": {"name": "f", "args": {"a": 1}}},
        {"toolUse": {"toolUseId": "t", "name": "f", "input": {"a": 1}}},
        {"tool_name": "f", "tool_input": {"a": 1}},
        {"function": "f", "arguments": {"a": 1}},
        {"role": "assistant", "tool_calls": [{"name": "f", "args": {"a": 1}}]},
    ],
)
def test_expected_calls_in_any_spelling(call):
    wanted = [{"name": "f", "input_parameters": {"a": 1}}]
    assert (
        write("deepeval", expected_tool_calls=json.dumps([call])).data["expected_tools"] == wanted
    )
    sample = write("ragas", expected=[call]).data
    assert sample["reference_tool_calls"] == [{"name": "f", "args": {"a": 1}}]
    assert "reference" not in sample


def test_an_expected_call_that_cannot_be_read_is_a_problem():
    result = write("ragas", reference_tool_calls=[{"name": "f", "with": {"a": 1}}])
    assert "reference_tool_calls" not in result.data
    assert problems(result) == ["reference-unusable"]


def test_deepevals_fields_have_the_shared_names_and_go_back_to_their_own():
    case = {
        "input": "Count.",
        "actualOutput": "7",
        "expectedOutput": "Seven",
        "expected_tools": [{"name": "count", "output": 7}],
        "context": ["a"],
        "retrieval_context": ["b"],
        "reference": "doc-12",
    }
    assert dragoman.read(case).metadata == {
        "reference": "Seven",
        "reference_tool_calls": [{"name": "count", "output": 7}],
        "reference_contexts": ["a"],
        "retrieved_contexts": ["b"],
        "metadata.reference": "doc-12",
    }
    back = dragoman.convert(case, to="deepeval", shape="single-turn")
    assert (back.data, back.notices) == (case, ())
    sample = dragoman.convert(case, to="inspect", shape="sample").data
    again = dragoman.convert(sample, to="deepeval", shape="single-turn").data
    assert (again["expected_output"], again["retrieval_context"]) == ("Seven", ["b"])
    assert again["expected_tools"] == case["expected_tools"]


def test_expected_calls_survive_a_case_that_has_no_field_for_them():
    run = Conversation(RUN, metadata={"expected_tools": ["f"], "context": {"user": 1}})
    written = dragoman.write(run, to="deepeval")
    assert not written.notices
    sample = dragoman.convert(written.data, to="ragas", shape="sample").data
    assert sample["reference_tool_calls"] == [{"name": "f", "args": {}}]


def test_an_adk_result_has_its_expected_invocation_as_the_reference():
    def invocation(answer, bin):
        return {
            "userContent": {"role": "user", "parts": [{"text": "Count."}]},
            "finalResponse": {"role": "model", "parts": [{"text": answer}]},
            "intermediateData": {"toolUses": [{"name": "count", "args": {"bin": bin}}]},
        }

    pair = {"actualInvocation": invocation("8", 2), "expectedInvocation": invocation("7", 1)}
    run = dragoman.read({"evalId": "e", "evalMetricResultPerInvocation": [pair]})
    assert run.metadata["reference"] == "7"
    assert run.metadata["reference_tool_calls"] == [{"name": "count", "args": {"bin": 1}}]


@pytest.mark.parametrize(
    "messages",
    [
        [AIMessage("Welcome!"), HumanMessage("2+2?")],
        [*RUN, HumanMessage(Media("video", url="a.mp4"))],
        [HumanMessage("2+2?"), AIMessage(["Wait.", ToolCall("f")]), ToolMessage("4")],
    ],
)
def test_a_run_without_an_answer_is_a_problem(messages):
    for to, field in [("deepeval", "actual_output"), ("inspect", "output")]:
        result = write(to, messages)
        assert field not in result.data
        assert problems(result) == ["answer-missing"]


def test_the_answer_is_whole_and_follows_its_question():
    messages = [AIMessage("Welcome!"), HumanMessage("2+2?"), AIMessage("4."), AIMessage("More?")]
    assert write("deepeval", messages).data["actual_output"] == "4.\n\nMore?"
    sample = write("inspect", messages).data
    assert sample["output"]["completion"] == "4.\n\nMore?"
    assert sample["input"][-1]["content"] == "2+2?"


def test_an_answer_that_inspect_has_only_in_the_output():
    submitted = [AIMessage(ToolCall("submit")), ToolMessage("4", name="submit")]
    sample = write("inspect", [RUN[0], *submitted]).data
    choice = {"message": {"role": "assistant", "content": "4"}, "stop_reason": "stop"}
    sample["output"] = {"model": "", "choices": [choice], "completion": "4"}
    assert dragoman.convert(sample, to="deepeval", shape="single-turn").data["actual_output"] == "4"
    assert dragoman.convert(sample, to="inspect", shape="sample").data == sample
    sample["messages"].append({"role": "assistant", "content": "Done."})
    assert problems(dragoman.read(sample)) == ["answer-differs"]


def test_unknown_keys_in_inspects_copies_are_reported():
    sample = write("inspect").data
    sample["input"][0]["a"] = "in the input"
    sample["output"]["choices"][0]["message"]["b"] = "in the output"
    sample["events"] = [{"event": "span_end", "id": "s", "c": "in an event"}]
    lost = str([notice.value for notice in dragoman.convert(sample, to="ragas").notices])
    assert all(text in lost for text in ("in the input", "in the output", "in an event"))


SERVED = [
    HumanMessage("Count."),
    AIMessage([ServerToolCall("mcp_list_tools", id="l"), Unknown("acme", data={"ask": 1})]),
    HumanMessage(Unknown("acme", data={"approve": True})),
    AIMessage(
        [
            "Looking.",
            ServerToolCall("search", id="a"),
            ServerToolCall("count", id="b", arguments='{"bin": 1}'),
        ]
    ),
    AIMessage([ServerToolResult({"n": 7}, tool_call_id="b"), "Seven."]),
]


@pytest.mark.parametrize("to", SHAPES)
def test_a_providers_calls_are_ordinary_ones_and_approvals_leave_no_turn(to):
    result = dragoman.write(Conversation(SERVED), to=to)
    back = dragoman.read(result.data, to).messages
    calls = [(c.name, c.arguments) for m in back if m.role == "assistant" for c in m.tool_calls]
    assert calls == [("search", {}), ("count", {"bin": 1})]
    assert [m.text for m in back if m.text] == ["Count.", "Looking.", '{"n": 7}', "Seven."]
    assert all(message.parts for message in back)
    assert [call.name for call in dragoman.toolkit.answered_calls(back).values()] == ["count"]
    assert [notice.code for notice in result.notices].count("server-tool-as-call") == 2
    assert not problems(result)


def test_the_applications_call_keeps_its_result_beside_a_providers():
    turn = AIMessage([ToolCall("f"), ServerToolCall("g"), ServerToolResult("G"), Reasoning("Hm.")])
    written = dragoman.write(Conversation([RUN[0], turn, ToolMessage("F")]), to="ragas").data
    assert [message["content"] for message in written] == ["2+2?", "", "F", "G"]


def test_a_providers_result_keeps_its_type_and_its_failure():
    assert write("deepeval", SERVED).data["tools_called"][1]["output"] == {"n": 7}
    failed = ServerToolResult([{"type": "text", "text": "Jammed"}], is_error=True)
    messages = [RUN[0], AIMessage([ServerToolCall("f"), failed, "No."])]
    assert write("inspect", messages).data["messages"][2]["error"]["message"] == "Jammed"
    assert "error-flag-dropped" in [notice.code for notice in write("ragas", messages).notices]


def trajectory(calls, results):
    made = [{"tool_call_id": name, "function_name": name, "arguments": {}} for name in calls]
    step = {"step_id": 1, "source": "agent", "message": "", "tool_calls": made}
    steps = [{**step, "observation": {"results": results}}]
    return {"schema_version": "ATIF-v1.8", "agent": {"name": "a", "version": "1"}, "steps": steps}


def test_an_atif_result_that_is_no_text_comes_back_as_it_was():
    data = trajectory("f", [{"source_call_id": "f", "content": {"n": 7}}])
    assert dragoman.convert(data, to="atif").data == data


def test_one_atif_result_for_two_calls_is_a_problem():
    assert problems(dragoman.read(trajectory("fg", [{"content": "7"}]))) == ["result-unlinked"]
