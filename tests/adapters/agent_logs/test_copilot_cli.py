from tests.support.agent_logs import ANSWER, MESSAGES, PROMPT, codes, copilot, copilot_run, said

import dragoman
from dragoman import Reasoning, Text
from dragoman.testing import AdapterTests


class TestCopilotCLI(AdapterTests):
    format = "copilot-cli"
    expected = [(copilot_run(), MESSAGES)]


def test_what_is_added_to_a_prompt_is_system_text():
    event = copilot(
        "user.message", content=PROMPT, transformedContent=f"<now>9:00</now>\n\n{PROMPT}"
    )
    assert said(dragoman.read([event])) == [("system", "<now>9:00</now>"), ("user", PROMPT)]


def test_reasoning_is_read_once():
    thought = copilot("assistant.reasoning", content="Easy.")
    answer = copilot("assistant.message", content=ANSWER, reasoningText="Easy.")
    for log in ([thought, answer], [answer, thought]):
        assert [turn.parts for turn in dragoman.read(log).messages] == [
            (Reasoning("Easy."), Text(ANSWER))
        ]


def test_a_sub_agent_is_a_conversation_of_its_own():
    call = {"toolCallId": "t1", "name": "task", "arguments": {"prompt": "Look."}}
    failure = {"toolCallId": "t1", "success": False, "error": {"message": "Too slow."}}
    main, agent = dragoman.read_all(
        [
            copilot("user.message", content=PROMPT),
            copilot("assistant.message", content="", toolRequests=[call]),
            copilot("subagent.started", toolCallId="t1", agentName="explore"),
            copilot("assistant.message", content="Seen.", parentToolCallId="t1"),
            copilot("tool.execution_complete", **failure),
        ]
    )
    assert (said(main)[2:], main.messages[2].is_error) == ([("tool", "Too slow.")], True)
    assert said(agent) == [("user", "Look."), ("assistant", "Seen.")]
    assert agent.metadata == {"agent": "explore", "parent_call_id": "t1"}


def test_a_rewind():
    rewind = copilot("session.snapshot_rewind", upToEventId="late")
    run = dragoman.read(
        [*copilot_run(), copilot("user.message", "late", content="Delete."), rewind]
    )
    assert (len(run.messages), codes(run)) == (4, ["branch-dropped"])
