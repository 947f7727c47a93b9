import json

import pytest
from tests.support.agent_logs import MESSAGES, PROMPT, chat_call, codes, said, swe_agent_run

import dragoman
from dragoman.testing import AdapterTests

SUBMIT = "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"
WITH_CALLS = swe_agent_run()
WITH_CALLS["history"][1] |= {"content": "", "tool_calls": [chat_call()]}
WITH_CALLS["history"][2] |= {"role": "tool", "tool_call_ids": ["call_1"]}
MINI_1 = {
    "trajectory_format": "mini-swe-agent-1",
    "messages": [
        {"role": message["role"], "content": message["content"].replace("```\nls", "```bash\nls")}
        for message in swe_agent_run()["history"]
    ],
}


class TestSWEAgent(AdapterTests):
    format = "swe-agent"
    expected = [(log, MESSAGES) for log in (swe_agent_run(), WITH_CALLS, MINI_1)]


def test_a_demonstration_is_no_part_of_the_run():
    history = swe_agent_run()["history"]
    run = dragoman.read({"history": [*({**each, "is_demo": True} for each in history), *history]})
    assert [message.role for message in run.messages[:5]] == [*["system"] * 4, "user"]


def steps(*actions):
    return [{"action": action, "thought": "", "observation": f"{action} ran"} for action in actions]


@pytest.mark.parametrize(("log", "name"), [(swe_agent_run(), "bash"), (WITH_CALLS, "submit")])
def test_a_step_after_the_historys_end_is_a_call(log, name):
    info = {"model_stats": {"instance_cost": 0.5}}
    run = dragoman.read(log | {"trajectory": steps("ls", "", "submit"), "info": info})
    *before, reply, result = run.messages
    (call,) = reply.tool_calls
    assert (before, codes(run), reply.usage.cost) == (list(dragoman.read(log).messages), [], 0.5)
    assert (call.name, result.tool_call_id, result.text) == (name, call.id, "submit ran")


@pytest.mark.parametrize("log", [swe_agent_run(), WITH_CALLS])
def test_the_last_output_is_taken_from_its_step(log):
    run = dragoman.read({"history": log["history"][:2], "trajectory": steps("ls")})
    assert (said(run)[2:], run.messages[2].tool_call_id) == ([("tool", "ls ran")], "call_1")


def test_a_refused_step_is_reported_and_repeats_no_other():
    run = dragoman.read(swe_agent_run() | {"trajectory": steps("vim", "ls", "")})
    assert list(run.messages) == MESSAGES
    assert [step["action"] for step in run.notices[0].value] == ["vim"]


def test_a_folder_of_trajectories_with_attempts(tmp_path):
    (tmp_path / "a.traj").write_text(json.dumps({"attempts": [swe_agent_run()] * 2}, indent=2))
    assert [list(run.messages) for run in dragoman.read_file(tmp_path)] == [MESSAGES] * 2


@pytest.mark.parametrize("style", ["text", "calls", "responses"])
def test_a_run_of_mini_swe_agent(style, tmp_path, monkeypatch):
    monkeypatch.setenv("MSWEA_GLOBAL_CONFIG_DIR", str(tmp_path))
    from minisweagent.agents.default import DefaultAgent
    from minisweagent.environments.local import LocalEnvironment
    from minisweagent.models import test_models as scripted

    def output(command):
        action = {"command": command, "tool_call_id": f"call_{len(command)}"}
        if style == "text":
            return scripted.make_output(f"Next.\n```mswea_bash_command\n{command}\n```", [action])
        if style == "responses":
            return scripted.make_response_api_output("Next.", [action])
        call = chat_call(action["tool_call_id"], arguments={"command": command})
        return scripted.make_toolcall_output("Next.", [call], [action])

    model = {
        "text": scripted.DeterministicModel,
        "calls": scripted.DeterministicToolcallModel,
        "responses": scripted.DeterministicResponseAPIToolcallModel,
    }[style](outputs=[output("echo hello"), output(SUBMIT)])
    agent = DefaultAgent(
        model,
        LocalEnvironment(cwd=str(tmp_path)),
        system_template="Use bash.",
        instance_template="{{task}}",
        output_path=tmp_path / "run.traj.json",
    )
    agent.run(PROMPT)
    (run,) = dragoman.read_file(tmp_path / "run.traj.json")
    _, prompt, first, result, last = run.messages
    commands = [call.arguments["command"] for turn in (first, last) for call in turn.tool_calls]
    assert (prompt.text, first.text, commands) == (PROMPT, "Next.", ["echo hello", SUBMIT])
    assert (result.tool_call_id, "hello" in result.text) == (first.tool_calls[0].id, True)
    assert (first.usage.cost, first.time <= result.time, codes(run)) == (1, True, [])
    assert (run.metadata["exit_status"], run.metadata["cwd"]) == ("Submitted", str(tmp_path))
    assert said(dragoman.read(agent.messages)) == said(run)
    request = dragoman.write(run, to="anthropic", repair=True).data
    assert not dragoman.check(request, "anthropic")
