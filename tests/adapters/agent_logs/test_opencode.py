import json

from tests.support.agent_logs import (
    ANSWER,
    MESSAGES,
    PROMPT,
    TIME,
    codes,
    opencode,
    opencode_run,
    opencode_tool,
    said,
    text,
)

import dragoman
from dragoman import Usage
from dragoman.testing import AdapterTests


def export(*messages, **info):
    return {"info": {"id": "s1", "time": {"created": 1}, **info}, "messages": list(messages)}


EVENTS = [
    {"type": kind, "sessionID": "s1", "part": {**part, "messageID": "b"}}
    for kind, part in [("tool_use", opencode_tool()), ("text", text(ANSWER))]
]


class TestOpencode(AdapterTests):
    format = "opencode"
    expected = [(opencode_run(), MESSAGES), (export(*opencode_run()), MESSAGES)]


def test_events_lack_the_prompt():
    run = dragoman.read(EVENTS)
    assert (said(run)[1:], codes(run)) == (
        [("tool", "notes.txt"), ("assistant", ANSWER)],
        ["content-missing"],
    )


def test_parallel_calls_are_one_turn_and_usage_counts_once():
    tokens = {"input": 5, "output": 4, "reasoning": 2, "cache": {"read": 90, "write": 5}}
    counts = {"cost": 0.5, "tokens": tokens | {"total": 106}}
    parts = opencode_tool(), opencode_tool("call_2", status="error", error="No."), text(ANSWER)
    reply = opencode("b", "assistant", *parts, {"type": "step-finish", **counts}, **counts)
    calls, _, failed, answer = dragoman.read([reply]).messages
    assert (len(calls.parts), calls.usage, calls.time, failed.is_error) == (2, None, TIME, True)
    assert answer.usage == Usage(
        100, output_tokens=6, cached_tokens=90, cache_write_tokens=5, reasoning_tokens=2, cost=0.5
    )


def test_synthetic_text_and_summaries_are_system_messages():
    log = [
        opencode("a", "user", text(PROMPT), text("Plan first.") | {"synthetic": True}),
        opencode("b", "user", {"type": "compaction", "auto": True}),
        opencode("c", "assistant", text("So far."), summary=True),
    ]
    roles = [("user", PROMPT), ("system", "Plan first."), ("system", "So far.")]
    assert said(dragoman.read(log)) == roles


def test_what_was_undone_is_left_out():
    undone = opencode("d", "user", text("Delete it."))
    run = dragoman.read(export(*opencode_run(), undone, revert={"messageID": "s1-d"}))
    assert (said(run)[-1], codes(run)) == (("assistant", ANSWER), ["branch-dropped"])


def test_the_storage_gives_each_session_with_its_sub_agents(tmp_path):
    def store(name, data):
        (path := tmp_path / f"{name}.json").parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(data, indent=2))

    task = opencode("d", "assistant", opencode_tool("call_2", metadata={"sessionId": "s0"}))
    for id, parent in [("empty", None), ("s0", "s1"), ("s1", None), ("s2", None)]:
        store(f"session/p/{id}", {"id": id, "parentID": parent, "time": {"created": 1}})
    for message in [*opencode_run("s0"), *opencode_run(), task, *opencode_run("s2")]:
        info, (part,) = message["info"], message["parts"]
        store(f"message/{info['sessionID']}/{info['id']}", info)
        store(f"part/{info['id']}/p1", part | {"messageID": info["id"]})
    store("session_diff/s1", [])
    runs = list(dragoman.read_file(tmp_path))
    found = [(run.metadata["session_id"], run.metadata.get("parent_call_id")) for run in runs]
    assert found == [("s1", None), ("s0", "call_2"), ("s2", None)]
    assert [said(run) for run in dragoman.read_file(tmp_path / "message/s2")] == [said(runs[1])]
