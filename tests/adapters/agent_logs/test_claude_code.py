import json

import pytest
from tests.support.agent_logs import (
    ANSWER,
    MESSAGES,
    PROMPT,
    claude,
    claude_run,
    codes,
    said,
    text,
    tool_result,
    tool_use,
)

import dragoman
from dragoman import Usage
from dragoman.testing import AdapterTests


def streamed(role, content, call=None, **message):
    body = {"role": role, "content": content, "model": "claude-sonnet-4-5", **message}
    return {"type": role, "message": body, "parent_tool_use_id": call, "session_id": "s1"}


RESULT = {"type": "result", "subtype": "success", "is_error": False, "session_id": "s1"}
RESULT |= {"duration_ms": 9, "duration_api_ms": 8, "num_turns": 2, "total_cost_usd": 0.02}
STREAM = [
    {"type": "system", "subtype": "init", "session_id": "s1", "cwd": "/srv/shop"},
    streamed("user", PROMPT),
    streamed("assistant", [{"type": "thinking", "thinking": "Ask.", "signature": "c2ln"}], id="m1"),
    streamed("assistant", [tool_use("t1", "Agent", {"subagent_type": "Explore"})], id="m1"),
    streamed("user", [text("List the files.")], "t1"),
    streamed("assistant", [text("notes.txt")], "t1", id="m2"),
    streamed("user", [tool_result("t1")]),
    streamed("assistant", [text(ANSWER)], id="m3"),
    {**RESULT, "result": ANSWER},
]


class TestClaudeCode(AdapterTests):
    format = "claude-code"
    expected = [(claude_run(), MESSAGES)]
    readings = [[record for record in STREAM if not record.get("parent_tool_use_id")]]


def test_a_reply_is_joined_across_results_and_counted_once():
    def part(tokens):
        counts = {"input_tokens": 3, "cache_read_input_tokens": 90, "output_tokens": tokens}
        return {"id": "m1", "usage": counts}

    _, reply, *results = dragoman.read(
        [
            claude("user", PROMPT, "a", None),
            claude("assistant", [tool_use("t1")], "b", "a", message=part(1)),
            claude("user", [tool_result("t1")], "c", "b"),
            claude("assistant", [tool_use("t2")], "d", "b", message=part(40)),
            claude("user", [tool_result("t2")], "e", "d"),
        ]
    ).messages
    assert [call.id for call in reply.tool_calls] == [each.tool_call_id for each in results]
    assert reply.usage == Usage(93, output_tokens=40, cached_tokens=90)


@pytest.mark.parametrize(
    ("content", "roles"),
    [
        ("<command-name>/exit</command-name>\n  <command-args></command-args>", ["system"]),
        ("[Request interrupted by user]", ["system"]),
        ("<ide_selection>x = 1</ide_selection>Why?", ["system", "user"]),
        ("Why?\n<system-reminder>Be brief.</system-reminder>", ["user", "system"]),
        ("Explain <system-reminder>this</system-reminder>", ["user"]),
        ("<bash-stdout> is a tag that I saw", ["user"]),
        ("<div>Why is this red?</div>", ["user"]),
    ],
)
def test_only_what_was_typed_is_the_users(content, roles):
    run = dragoman.read([claude("user", content, "a", None)])
    assert [message.role for message in run.messages] == roles


def test_a_prompt_typed_while_the_model_works():
    queued = {"type": "queued_command", "prompt": "Hidden ones too."}
    record = {"type": "attachment", "attachment": queued, "uuid": "q", "parentUuid": "s1-d"}
    assert said(dragoman.read([*claude_run(), record]))[-1] == ("user", "Hidden ones too.")


def test_a_rewound_branch_is_left_out():
    run = dragoman.read(
        [
            *claude_run(),
            claude("user", "Delete it.", "e", "s1-d"),
            claude("assistant", [text("Deleted.")], "f", "e"),
            {"type": "progress", "uuid": "p", "parentUuid": "s1-d"},
            claude("user", "Keep it.", "g", "p"),
            claude("user", "<bash-input>ls</bash-input>", "h", "s1-a"),
        ]
    )
    assert [words for _, words in said(run)[3:-1]] == [ANSWER, "Keep it."]
    assert codes(run) == ["branch-dropped"]
    assert "Deleted." in str(run.notices[0].value)


def test_history_outlasts_a_compaction_and_a_resumption():
    boundary = {"type": "system", "subtype": "compact_boundary", "uuid": "e", "parentUuid": None}
    run = dragoman.read(
        [
            *claude_run(),
            *claude_run(),
            {**boundary, "logicalParentUuid": "s1-d"},
            claude("user", "We listed files.", "f", "e", isCompactSummary=True),
            claude("user", "Go on.", "g", "f", session="s2"),
        ]
    )
    assert said(run)[3:] == [
        ("assistant", ANSWER),
        ("system", "We listed files."),
        ("user", "Go on."),
    ]


SUB_AGENT = [claude("user", "Look.", "x", None), claude("assistant", [text("Seen.")], "y", "x")]
PROGRESS = [
    {"type": "progress", "parentToolUseID": "t1", "data": {"agentId": "a1", "message": record}}
    for record in SUB_AGENT
]
INLINE = [{**record, "isSidechain": True} for record in SUB_AGENT]


@pytest.mark.parametrize(
    "records", [INLINE, PROGRESS, [*PROGRESS, *({**each, "agentId": "a1"} for each in INLINE)]]
)
def test_a_sub_agent_is_one_conversation_of_its_own(records):
    call = tool_use("t1", "Task", {"prompt": "Look.", "subagent_type": "Explore"})
    start = [claude("user", PROMPT, "a", None), claude("assistant", [call], "b", "a")]
    main, agent = dragoman.read_all(
        [*start, *records, claude("user", [tool_result("t1")], "c", "b")]
    )
    assert [message.role for message in main.messages] == ["user", "assistant", "tool"]
    assert said(agent) == [("user", "Look."), ("assistant", "Seen.")]
    assert (agent.metadata["agent"], agent.metadata["parent_call_id"]) == ("Explore", "t1")


def test_the_sdks_objects_read_as_their_stream():
    from claude_agent_sdk._internal.message_parser import parse_message

    main, agent = dragoman.read_all([parse_message(record) for record in STREAM])
    assert [main.messages, agent.messages] == [run.messages for run in dragoman.read_all(STREAM)]
    assert (main.source, len(main.messages), main.notices) == ("claude-code", 4, ())
    assert (main.metadata["total_cost_usd"], agent.metadata["agent"]) == (0.02, "Explore")


def test_a_lone_result_is_the_answer():
    run = dragoman.read({**RESULT, "result": ANSWER})
    assert (said(run), codes(run)) == ([("assistant", ANSWER)], ["content-missing"])


def test_a_malformed_record_is_reported_whole():
    bad = claude("assistant", [{"type": "text", "text": 7}], "e", "s1-d")
    run = dragoman.read([*claude_run(), bad])
    assert (len(run.messages), [notice.value for notice in run.notices]) == (4, [[bad]])


@pytest.mark.parametrize(("tokens_so_far", "costs"), [(12, [0.02, 0.03]), (7, [0.02, 0.05])])
def test_each_prompts_cost_is_on_its_last_reply(tokens_so_far, costs):
    second = {"total_cost_usd": 0.05, "usage": {"output_tokens": 7}}
    second["modelUsage"] = {"claude-sonnet-4-5": {"outputTokens": tokens_so_far}}
    replies = [streamed("assistant", ANSWER, id=id) for id in ("m1", "m2")]
    run = dragoman.read([replies[0], RESULT, replies[1], RESULT | second])
    assert [turn.usage.cost for turn in run.messages] == costs


def test_a_replys_own_cost_is_counted_once():
    message = {"id": "m1", "usage": {"input_tokens": 3}}
    log = [claude("assistant", [text(id)], id, None, message=message, costUSD=0.1) for id in "ab"]
    assert [turn.usage.cost for turn in dragoman.read(log).messages] == [0.1]


def test_the_sub_agent_of_a_rewound_call_is_left_out():
    started = {"toolUseResult": {"agentId": "a1"}}
    log = [
        *claude_run(),
        claude("user", "First try.", "e", "s1-d"),
        claude("assistant", [tool_use("t1", "Task")], "f", "e"),
        claude("user", [tool_result("t1")], "g", "f", **started),
        claude("user", "Second try.", "h", "s1-d"),
        claude("user", "The task.", "i", None, isSidechain=True, agentId="a1"),
    ]
    (run,) = dragoman.read_all(log)
    assert (said(run)[4:], run.notices[-1].value) == ([("user", "Second try.")], ["The task."])


def test_the_sub_agents_of_an_empty_session_file_are_read(tmp_path):
    (tmp_path / "s1.jsonl").write_text("\n")
    line = claude("user", PROMPT, "a", None, isSidechain=True, agentId="a1")
    (tmp_path / "agent-a1.jsonl").write_text(json.dumps(line))
    assert [said(run) for run in dragoman.read_file(tmp_path)] == [[("user", PROMPT)]]


def test_a_reply_that_a_prompt_splits_is_counted_once():
    message = {"id": "m1", "usage": {"output_tokens": 5}}
    log = [
        claude("assistant", [tool_use("t1")], "a", None, message=message),
        claude("user", [tool_result("t1"), text("And this.")], "b", "a"),
        claude("assistant", [tool_use("t2")], "c", "b", message=message),
    ]
    first, *_, last = dragoman.read(log).messages
    assert (first.usage, last.usage.output_tokens) == (None, 5)
