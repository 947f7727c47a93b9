"""An unknown key that two levels of a document both have is reported with both values."""

import json

import pytest

import dragoman

SAID = {"role": "assistant", "content": "Seven."}
ASKED = {"type": "UserMessage", "content": "Bolts?", "source": "user"}
STATE = {"type": "AssistantAgentState", "version": "1", "llm_context": {"messages": [ASKED]}}
INVOCATION = {"userContent": {"role": "user", "parts": [{"text": "Bolts?"}]}}
CALL = {"state": "call", "toolCallId": "a", "toolName": "count", "args": {}, "x": "INNER"}
DOCUMENTS = [
    ("inspect", {"choices": [{"message": SAID, "x": "INNER"}], "x": "OUTER"}),
    (
        "inspect",
        {"eval": {}, "x": "OUTER", "samples": [{"messages": [SAID], "log": "INNER"}]},
    ),
    ("crewai", {"tasks_output": [{"raw": "Seven.", "crew": "INNER"}], "x": "OUTER"}),
    (
        "google-adk",
        {"evalCases": [{"evalId": "a", "conversation": [INVOCATION], "x": "INNER"}], "x": "OUTER"},
    ),
    ("autogen", {"version": "1", "agent_state": {**STATE, "x": "INNER"}, "x": "OUTER"}),
    ("autogen", {"version": "1", "agent_states": {"a": {**STATE, "x": "INNER"}}, "x": "OUTER"}),
    ("smolagents", {"steps": [{"task": "Bolts?"}, {"output": 7, "x": "INNER"}], "x": "OUTER"}),
    ("langchain", [{**SAID, "x": "OUTER", "additional_kwargs": {"x": "INNER"}}]),
    (
        "vercel-ai",
        [
            {
                "id": "m",
                "role": "assistant",
                "parts": [{"type": "tool-invocation", "toolInvocation": CALL, "x": "OUTER"}],
            }
        ],
    ),
    (
        "dragoman",
        {**dragoman.convert([], to="dragoman").data, "metadata": {"x": "INNER"}, "x": "OUTER"},
    ),
]


@pytest.mark.parametrize(("format", "document"), DOCUMENTS, ids=[name for name, _ in DOCUMENTS])
def test_both_values_are_reported(format, document):
    notices = dragoman.write(dragoman.read(document, source=format), to="anthropic").notices
    reported = json.dumps([notice.value for notice in notices])
    assert ("INNER" in reported, "OUTER" in reported) == (True, True)
