import json

from tests.support.agent_logs import (
    ANSWER,
    MESSAGES,
    PROMPT,
    STAMP,
    codes,
    codex,
    codex_run,
    codex_says,
    said,
)

import dragoman
from dragoman import Usage
from dragoman.testing import AdapterTests

OLDEST = [
    {"id": "s1", "timestamp": STAMP, "instructions": None},
    {"record_type": "state"},
    *(record["payload"] for record in codex_run() if record["type"] == "response_item"),
]
COMMAND = {"id": "item_0", "type": "command_execution", "command": "ls"}
EXEC = [
    {"type": "thread.started", "thread_id": "s1"},
    {"type": "turn.started"},
    {"type": "item.started", "item": {**COMMAND, "status": "in_progress"}},
    {"type": "item.completed", "item": {**COMMAND, "status": "failed", "aggregated_output": "No."}},
    {"type": "item.completed", "item": {"id": "item_1", "type": "agent_message", "text": ANSWER}},
    {"type": "turn.completed", "usage": {"input_tokens": 50, "output_tokens": 5}},
]


class TestCodex(AdapterTests):
    format = "codex"
    expected = [(codex_run(), MESSAGES), (OLDEST, MESSAGES)]
    readings = [EXEC]


def test_an_item_of_exec_is_one_call_with_its_result():
    run = dragoman.read(EXEC)
    turn, result, answer = run.messages
    assert [call.arguments for call in turn.tool_calls] == [{"command": "ls"}]
    assert (result.text, result.is_error) == ("No.", True)
    assert (answer.usage, codes(run)) == (Usage(50, output_tokens=5), ["content-missing"])


def test_usage_is_counted_once():
    def count(total, last):
        info = {
            "total_token_usage": {"input_tokens": total},
            "last_token_usage": {"input_tokens": last},
        }
        return codex("event_msg", type="token_count", info=info)

    log, none = codex_run(), codex("event_msg", type="token_count", info=None)
    log[5:6] = [none, count(100, 100), log[5], count(100, 100)]
    run = dragoman.read([*log, count(250, 150), count(250, 150)])
    assert [turn.usage.input_tokens for turn in run.messages[1::2]] == [100, 150]


def test_context_is_told_from_the_prompt():
    context = "<environment_context>\n  <cwd>/srv</cwd>\n</environment_context>"
    wrapped = (
        f"# Context from my IDE setup:\n\n## Open tabs:\n\n## My request for Codex:\n{PROMPT}\n"
    )
    run = dragoman.read([codex_says("user", context), codex_says("user", wrapped)])
    assert [message.role for message in run.messages] == ["system", "system", "user"]
    assert run.messages[-1].text == PROMPT


def test_events_stand_in_for_missing_items():
    log = [record for record in codex_run() if "role" not in record["payload"]]
    assert said(dragoman.read(log)) == said(dragoman.read(codex_run()))


def test_a_compaction_and_a_rollback():
    copy = [codex_says("user", PROMPT)["payload"]]
    run = dragoman.read(
        [
            *codex_run(),
            codex("compacted", message="We listed files.", replacement_history=copy),
            codex_says("user", "Delete it."),
            codex_says("assistant", "Deleted."),
            codex("event_msg", type="thread_rolled_back", num_turns=1),
        ]
    )
    assert said(run)[3:] == [("assistant", ANSWER), ("system", "We listed files.")]
    assert codes(run) == ["branch-dropped"]


def test_a_sub_agent_without_the_history_that_it_inherited():
    source = {"subagent": {"thread_spawn": {"parent_thread_id": "s1"}}}
    header = {"id": "s2", "forked_from_id": "s1", "source": source, "agent_role": "explorer"}
    log = [codex("session_meta", **header, subagent_history_start_ordinal=9), *codex_run()]
    log.append(codex_says("user", "Look."))
    run = dragoman.read([{**record, "ordinal": at} for at, record in enumerate(log)])
    assert said(run) == [("user", "Look.")]
    assert run.metadata == {"session_id": "s2", "agent": "explorer", "parent_session_id": "s1"}


def test_a_command_that_failed():
    log = codex_run()
    log[5]["payload"]["output"] = "Exit code: 2\nWall time: 0 seconds\nOutput:\nNo."
    assert dragoman.read(log).messages[2].is_error
    log[5]["payload"]["output"] = "Exit code: 0\nWall time: 0 seconds\nOutput:\nExit code: 2\n"
    assert not dragoman.read(log).messages[2].is_error


def test_a_sub_agents_rollout_follows_its_parents_without_the_inherited_history(tmp_path):
    parent, child = (f"{digit * 8}-0000-0000-0000-{digit * 12}" for digit in "ba")
    call = {"name": "spawn_agent", "arguments": "{}", "call_id": "call_2"}
    output = json.dumps({"agent_id": child})
    main = [
        *codex_run(parent),
        codex("response_item", type="function_call", **call),
        codex("response_item", type="function_call_output", call_id="call_2", output=output),
    ]
    source = {"subagent": {"thread_spawn": {"parent_thread_id": parent}}}
    header = codex(
        "session_meta", id=child, forked_from_id=parent, source=source, agent_role="scout"
    )
    own = [codex_says("user", "Count them."), codex_says("assistant", "One.")]
    for id, log in [(parent, main), (child, [header, *main[:-1], *own])]:
        (tmp_path / f"rollout-2026-{id}.jsonl").write_text("\n".join(map(json.dumps, log)))
    run, agent = dragoman.read_file(tmp_path)
    assert (len(run.messages), said(agent)) == (5, [("user", "Count them."), ("assistant", "One.")])
    assert (agent.metadata["agent"], agent.metadata["parent_call_id"]) == ("scout", "call_2")


def test_the_tags_around_an_image_are_no_part_of_the_prompt():
    texts = [
        {"type": "input_text", "text": t} for t in ("<image name=[Image #1]>", "</image>", "Why?")
    ]
    texts.insert(1, {"type": "input_image", "image_url": "data:image/png;base64,AAAA"})
    run = dragoman.read([codex("response_item", type="message", role="user", content=texts)])
    assert (said(run), len(run.messages[0].parts)) == ([("user", "Why?")], 2)
