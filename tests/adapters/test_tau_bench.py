import copy

import pytest
from tests.support.run import CALLS, RUN, calls_of

import dragoman
from dragoman.testing import AdapterTests

RESULT = {
    "task_id": 0,
    "reward": 1.0,
    "trial": 0,
    "info": {"task": {"actions": [{"name": name, "kwargs": args} for name, args in CALLS]}},
    "traj": dragoman.write(RUN, to="openai-chat", shape="messages").data,
}


def turn(role, content=None, call=None, **more):
    calls = call and [{"id": call, "name": call, "arguments": {"line": 1}, "requestor": role}]
    return {"role": role, "content": content, "tool_calls": calls, "turn_idx": 0, **more}


def action(name, requestor):
    return {"name": name, "arguments": {"line": 1}, "requestor": requestor}


SIMULATION = {
    "task_id": "7",
    "termination_reason": "user_stop",
    "reward_info": {"reward": 1.0},
    "messages": [
        turn("user", "No data."),
        turn("assistant", call="roam", usage={"prompt_tokens": 9}, cost=0.5),
        turn("tool", "Barred.", id="roam", requestor="assistant", error=True),
        turn("user", call="restart"),
        turn("tool", "Restarted.", id="restart", requestor="user"),
        turn("assistant", "Sorry."),
    ],
}
ACTIONS = [action("restart", "user"), action("roam", "assistant")]
RESULTS = {
    "info": {"agent_info": {"llm": "m"}, "environment_info": {"policy": "Help."}},
    "tasks": [{"id": "7", "evaluation_criteria": {"actions": ACTIONS}}],
    "simulations": [SIMULATION],
}


class TestTauBench(AdapterTests):
    format = "tau-bench"
    readings = [RESULT, RESULTS, SIMULATION]
    expected = [(RESULT, list(RUN.messages))]


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_ragas_scores_the_expected_actions():
    from ragas.metrics import ToolCallAccuracy

    sample = dragoman.convert(RESULT, to="ragas", shape="sample", objects=True).data
    assert [(call.name, call.args) for call in sample.reference_tool_calls] == CALLS
    assert ToolCallAccuracy().multi_turn_score(sample) == 1.0


def test_a_simulation_is_read_as_the_agent_saw_it():
    read = dragoman.read(RESULTS)
    assert [m.text for m in read.messages] == ["Help.", "No data.", "", "Barred.", "Sorry."]
    assert calls_of(read) == [("roam", {"line": 1})]
    assert (read.messages[2].usage.cost, read.messages[3].is_error) == (0.5, True)
    assert read.metadata["reference_tool_calls"] == [{"name": "roam", "args": {"line": 1}}]
    assert (len(read.metadata["user_tool_messages"]), read.metadata["reward"]) == (2, 1.0)


def test_an_agent_without_a_user_is_expected_to_take_all_actions():
    results = copy.deepcopy(RESULTS)
    results["info"]["user_info"] = {"implementation": "dummy_user"}
    assert len(dragoman.read(results).metadata["reference_tool_calls"]) == 2


def test_a_voice_run_is_refused():
    with pytest.raises(dragoman.InvalidInputError, match="voice"):
        dragoman.read({**RESULTS, "simulations": [{"task_id": "7", "ticks": [{}]}]})
