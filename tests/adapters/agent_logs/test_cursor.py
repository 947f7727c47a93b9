import json

from tests.support.agent_logs import (
    ANSWER,
    ARGUMENTS,
    PROMPT,
    codes,
    cursor,
    cursor_run,
    said,
    text,
)

import dragoman
from dragoman import AIMessage, HumanMessage, ToolCall
from dragoman.testing import AdapterTests


class TestCursor(AdapterTests):
    format = "cursor"
    call = ToolCall("bash", arguments=ARGUMENTS)
    expected = [(cursor_run(), [HumanMessage(PROMPT), AIMessage(call), AIMessage(ANSWER)])]


def test_the_lack_of_results_is_reported():
    assert codes(dragoman.read(cursor_run())) == ["content-missing"]


def test_what_stands_around_the_query_is_injected():
    files = "<attached_files>a.py</attached_files>"
    run = dragoman.read([cursor("user", text(f"{files}\n<user_query>\nFix it.\n</user_query>"))])
    assert said(run) == [("system", files), ("user", "Fix it.")]


def test_sub_agents_follow_their_session(tmp_path):
    folder = tmp_path / "agent-transcripts/s1"
    (folder / "subagents").mkdir(parents=True)
    task = {"type": "tool_use", "id": "t1", "name": "Task"}
    task["input"] = {"prompt": PROMPT, "subagent_type": "explore"}
    main = [cursor("user", text("Look around.")), cursor("assistant", task)]
    for name, log in [("s1", main), ("subagents/a1", cursor_run())]:
        (folder / f"{name}.jsonl").write_text("\n".join(map(json.dumps, log)))
    run, agent = dragoman.read_file(tmp_path)
    assert (len(run.messages), run.metadata) == (2, {"session_id": "s1"})
    assert agent.metadata == {"session_id": "a1", "agent": "explore", "parent_call_id": "t1"}
    (alone,) = dragoman.read_file(folder / "subagents/a1.jsonl")
    assert (said(alone), alone.metadata["agent"]) == (said(agent), "sub-agent")


def test_injected_text_on_the_querys_line_or_without_a_query():
    stamp, reminder = "<timestamp>Monday</timestamp>", "<system_reminder>Plan.</system_reminder>"
    lines = [f"{stamp}<user_query>Hi.</user_query>", reminder]
    run = dragoman.read([{"role": "user", "message": {"content": line}} for line in lines])
    assert said(run) == [("system", stamp), ("user", "Hi."), ("system", reminder)]
