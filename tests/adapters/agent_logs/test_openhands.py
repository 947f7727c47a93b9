import json

from tests.support.agent_logs import (
    ANSWER,
    MESSAGES,
    PROMPT,
    STAMP,
    chat_call,
    codes,
    openhands,
    openhands_run,
    openhands_says,
    said,
)

import dragoman
from dragoman import Usage
from dragoman.testing import AdapterTests


def action(id, name, source="agent", *, about=None, **args):
    event = {"id": id, "timestamp": STAMP, "source": source, "action": name, "args": args}
    return event | ({"tool_call_metadata": about} if about else {})


def observation(id, name, cause, content):
    event = {"id": id, "source": "agent", "observation": name, "cause": cause}
    return event | {"content": content, "extras": {}}


def about(id, *calls):
    message = {"role": "assistant", "content": None, "tool_calls": list(calls)}
    usage = {"prompt_tokens": 9, "completion_tokens": 2}
    response = {"id": "r1", "choices": [{"message": message}], "usage": usage}
    return {"function_name": "bash", "tool_call_id": id, "model_response": response}


V0 = [
    action(0, "message", "user", content=PROMPT),
    action(1, "run", about=about("call_1", chat_call()), command="ls"),
    observation(2, "run", 1, "notes.txt"),
    action(3, "message", content=ANSWER),
]


class TestOpenHands(AdapterTests):
    format = "openhands"
    expected = [(log, MESSAGES) for log in (openhands_run(), {"items": openhands_run()}, V0)]


def test_v0_actions_of_one_response_are_one_turn():
    calls = chat_call(), chat_call("call_2")
    first, second = (action(n, "run", about=about(f"call_{n}", *calls)) for n in (1, 2))
    log = [V0[0], first, observation(3, "run", 1, "a"), second, observation(4, "error", 2, "b")]
    _, turn, _, failed = dragoman.read(log).messages
    assert (len(turn.parts), turn.usage, failed.is_error) == (2, Usage(9, output_tokens=2), True)


def test_v0_delegates_are_conversations_of_their_own():
    start, end = action(4, "delegate", agent="Browser"), observation(6, "delegate", None, "Done.")
    run, agent = dragoman.read_all([*V0, start, action(5, "message", content="I look."), end])
    assert (run.messages[-1].tool_call_id, said(agent)) == ("call_4", [("assistant", "I look.")])
    assert agent.metadata == {"agent": "Browser", "parent_call_id": "call_4"}


def test_injected_text_and_summaries_are_system_messages():
    prompt = openhands_says("a", "user", PROMPT, extended_content=[{"text": "A skill."}])
    summary = openhands("b", "Condensation", summary="So far.", forgotten_event_ids=["a"])
    roles = [("user", PROMPT), ("system", "A skill."), ("system", "So far.")]
    assert said(dragoman.read([prompt, summary])) == roles


def test_only_the_last_branch_counts():
    tries = [openhands_says(id, "user", id, parent_id="d") for id in ("first", "second")]
    run = dragoman.read([*openhands_run(), *tries])
    assert (said(run)[4:], codes(run)) == ([("user", "second")], ["branch-dropped"])


def test_a_folder_is_one_conversation_with_its_state_and_sub_agents(tmp_path):
    usage = {"response_id": "r1", "prompt_tokens": 9, "completion_tokens": 2}
    stats = {"usage_to_metrics": {"agent": {"token_usages": [usage], "costs": [{"cost": 0.5}]}}}
    for id, folder in [("s1", tmp_path / "s1"), ("s2", tmp_path / "s1/subagents/s2")]:
        (folder / "events").mkdir(parents=True)
        state = {"id": id, "agent": {"llm": {"api_key": "hush"}}, "stats": stats}
        (folder / "base_state.json").write_text(json.dumps(state))
        for index, event in enumerate(openhands_run()):
            (folder / f"events/event-{index:05}-{event['id']}.json").write_text(json.dumps(event))
    run, agent = dragoman.read_file(tmp_path)
    assert said(run) == said(agent) == said(dragoman.Conversation(MESSAGES))
    assert run.messages[1].usage == Usage(9, output_tokens=2, cost=0.5)
    assert (run.metadata, agent.metadata["agent"]) == ({"session_id": "s1"}, "sub-agent")
    assert "hush" not in str(dragoman.write(run, to="dragoman").data)


def test_v0_files_are_read_in_the_order_of_their_numbers(tmp_path):
    (tmp_path / "events").mkdir()
    for number, event in enumerate(V0, 8):
        (tmp_path / f"events/{number}.json").write_text(json.dumps(event))
    assert [said(run) for run in dragoman.read_file(tmp_path)] == [said(dragoman.read(V0))]


def test_v0s_running_cost_is_divided_among_the_replies():
    totals = {1: 0.1, 3: 0.3}
    log = [e | {"llm_metrics": {"accumulated_cost": totals.get(e["id"])}} for e in V0]
    run = dragoman.read(log)
    assert [turn.usage.cost for turn in run.messages[1::2]] == [0.1, 0.2]
    assert run.metadata["total_cost_usd"] == 0.3


def test_a_v1_sub_agent_has_the_call_with_its_prompt():
    task = {"prompt": PROMPT, "subagent_type": "explorer"}
    call = openhands("x", "ActionEvent", tool_name="task", tool_call_id="t1", action=task)
    log = [{"agent": {}, "id": "s1"}, call, {"agent": {}, "id": "s2"}, *openhands_run()]
    _, agent = dragoman.read_all(log, source="openhands")
    assert agent.metadata == {"session_id": "s2", "agent": "explorer", "parent_call_id": "t1"}
