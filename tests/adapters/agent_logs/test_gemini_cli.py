import json

import pytest
from tests.support.agent_logs import ANSWER, MESSAGES, PROMPT, TIME, codes, gemini, gemini_run, said
from tests.support.command import lines

import dragoman
from dragoman import Usage
from dragoman.testing import AdapterTests

HEADER, *RECORDS = gemini_run()
OLDER = {**HEADER, "messages": [RECORDS[0], RECORDS[2], RECORDS[4]]}
SAID = said(dragoman.Conversation(MESSAGES))
SUMMARY = gemini("s", "user", "<state_snapshot>We listed files.</state_snapshot>")


class TestGeminiCLI(AdapterTests):
    format = "gemini-cli"
    expected = [(gemini_run(), MESSAGES), (OLDER, MESSAGES)]


@pytest.mark.parametrize(
    "update",
    [{"$rewindTo": "e"}, {"$patch": {"removeIds": ["e"]}}, {"$set": {"messages": RECORDS}}],
)
def test_what_was_taken_back_is_left_out(update):
    run = dragoman.read([*gemini_run(), gemini("e", "user", "Delete it."), update])
    assert (said(run), codes(run)) == (SAID, ["branch-dropped"])


def test_the_history_before_a_compaction_stays():
    run = dragoman.read([*gemini_run(), {"$set": {"messages": [SUMMARY, RECORDS[-1]]}}])
    assert (said(run)[:4], run.messages[4].role, codes(run)) == (SAID, "system", [])


def test_commands_and_referenced_files_are_not_the_users_words():
    files = "--- Content from referenced files ---"
    prompt = gemini("b", "user", [{"text": "Read @a.py"}, {"text": files}])
    run = dragoman.read([HEADER, gemini("a", "user", "/memory show"), prompt])
    assert said(run) == [("system", "/memory show"), ("user", "Read @a.py"), ("system", files)]


def test_thoughts_count_as_output():
    tokens = {"input": 10, "output": 2, "cached": 4, "thoughts": 5, "tool": 1, "total": 18}
    (turn,) = dragoman.read([gemini("a", "gemini", ANSWER, tokens=tokens)]).messages
    assert turn.usage == Usage(11, output_tokens=7, cached_tokens=4, reasoning_tokens=5)
    assert turn.time == TIME


def test_a_project_gives_each_session_once_with_its_sub_agents(tmp_path):
    (tmp_path / "chats/s1").mkdir(parents=True)
    call = {"id": "call_2", "name": "investigator", "args": {}, "agentId": "s2"}
    log = [*gemini_run(), gemini("e", "gemini", "", toolCalls=[call])]
    (tmp_path / "chats/session-1.jsonl").write_bytes(lines(*log))
    (tmp_path / "chats/session-1.json").write_text(json.dumps(OLDER))
    (tmp_path / "chats/s1/s2.jsonl").write_bytes(lines(*gemini_run("s2", kind="subagent")))
    (tmp_path / "logs.json").write_text(json.dumps([{"type": "user", "message": PROMPT}]))
    run, agent = dragoman.read_file(tmp_path)
    assert run.metadata == {"session_id": "s1"}
    assert agent.metadata == {
        "session_id": "s2",
        "agent": "investigator",
        "parent_call_id": "call_2",
    }


def test_a_slash_line_that_the_model_answered_is_a_prompt():
    lines = [("user", "/stats"), ("user", "/tmp is full"), ("gemini", "Yes."), ("error", "Quota.")]
    run = dragoman.read([gemini(str(id), *line) for id, line in enumerate(lines)])
    assert said(run) == [("system", "/stats"), ("user", "/tmp is full"), ("assistant", "Yes.")]
    assert [(notice.code, notice.value) for notice in run.notices] == [("stream-error", "Quota.")]
