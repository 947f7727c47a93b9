import attrs
import pytest
from tests.support.run import RUN
from tests.support.scoring import ragas_score

import dragoman
from dragoman import (
    AIMessage,
    Conversation,
    HumanMessage,
    Media,
    Message,
    Reasoning,
    ToolCall,
    ToolMessage,
    Usage,
)
from dragoman.testing import AdapterTests
from dragoman.toolkit import answered_calls

IMAGE = {"type": "image", "source": {"media_type": "image/png", "path": "images/bin.png"}}
SOUND = {"type": "audio", "source": {"media_type": "audio/wav", "path": "a.wav", "duration_sec": 2}}
REF = {"subagent_trajectory_ref": [{"trajectory_id": "clerk-1"}]}
RICH = {
    "schema_version": "ATIF-v1.8",
    "session_id": "s1",
    "trajectory_id": "keeper-1",
    "agent": {
        "name": "keeper",
        "version": "2.0",
        "model_name": "gpt-4o",
        "tool_definitions": [
            {"type": "web_search"},
            {"type": "function", "function": {"name": "count_stock", "strict": True}},
        ],
    },
    "steps": [
        {"step_id": 1, "source": "system", "message": "Keep stock.", "is_copied_context": True},
        {
            "step_id": 2,
            "source": "user",
            "message": [{"type": "text", "text": "These?"}, IMAGE, SOUND],
        },
        {
            "step_id": 3,
            "timestamp": "2026-01-02T00:00:02Z",
            "source": "agent",
            "message": "",
            "reasoning_content": "Count first.",
            "tool_calls": [
                {
                    "tool_call_id": "a",
                    "function_name": "count_stock",
                    "arguments": {"item": "歯車"},
                },
                {"tool_call_id": "b", "function_name": "ask", "arguments": {}, "extra": {"try": 2}},
            ],
            "observation": {
                "results": [
                    {"source_call_id": "a", "content": "No such bin", "extra": {"is_error": True}},
                    {"source_call_id": "b", **REF},
                ]
            },
            "metrics": {"prompt_tokens": 10, "completion_tokens": 0, "cost_usd": 0.01},
        },
        {
            "step_id": 4,
            "source": "system",
            "message": "Summarised.",
            "observation": {"results": [REF]},
        },
        {
            "step_id": 5,
            "source": "agent",
            "model_name": "o3",
            "message": "None.",
            "tool_calls": None,
        },
    ],
    "final_metrics": {"total_steps": 5},
    "extra": {"reward": 1, "notes": "checked", "agent": "other"},
}


def trajectory(*steps, **more):
    numbered = [{"step_id": n, **step} for n, step in enumerate(steps, 1)]
    agent = {"name": "clerk", "version": "1"}
    return {"schema_version": "ATIF-v1.2", "agent": agent, "steps": numbered, **more}


ASK = {"source": "user", "message": "Bolts?"}


class TestAtif(AdapterTests):
    format = "atif"
    samples = [RICH, trajectory(ASK, {"source": "agent", "message": "412."})]
    readings = [RICH["steps"]]


def validate(data):
    from atif import Trajectory

    return Trajectory.model_validate(data)


def test_what_is_read():
    conversation = dragoman.read(validate(RICH))
    _, user, model, failed, delegated, _, last = conversation.messages
    assert user.parts[1] == Media("image", media_type="image/png", url="images/bin.png")
    assert (model.parts[0], model.usage) == (
        Reasoning("Count first."),
        Usage(10, output_tokens=0, cost=0.01),
    )
    assert (model.model, last.model) == ("gpt-4o", "o3")
    assert (failed.is_error, failed.name, delegated.parts) == (True, "count_stock", ())
    assert conversation.metadata == {
        "session_id": "s1",
        "trajectory_id": "keeper-1",
        "agent": "keeper",
        "reward": 1,
        "notes": "checked",
    }


def test_a_run_goes_through_the_packages_classes_and_scores():
    result = dragoman.write(
        RUN, to="atif", objects=True, options={"agent": "keeper", "version": "2"}
    )
    assert (result.data.agent.name, result.data.agent.version, result.notices) == (
        "keeper",
        "2",
        (),
    )
    assert [step.source for step in result.data.steps] == ["system", "user", "agent", "agent"]
    assert dragoman.read(result.data).messages == RUN.messages
    assert ragas_score(result.data) == 1.0


def test_an_unnamed_agent_is_reported():
    assert [notice.code for notice in dragoman.write(RUN, to="atif").notices] == ["agent-unknown"]


@pytest.mark.parametrize(
    "messages",
    [
        [],
        [ToolMessage("early", tool_call_id="x"), HumanMessage("Bolts?")],
        [AIMessage(ToolCall("f", id="a")), ToolMessage("stray", tool_call_id="x")],
        [AIMessage(ToolCall.from_json("f", "{")), HumanMessage("Well?"), ToolMessage("late")],
        [Message("Hm.", role="critic"), HumanMessage(["So.", Reasoning("x"), ToolCall("f")])],
        [
            HumanMessage(
                [Media("image", data=b"\x89PNG\r\n"), Media("image", url="https://a.example/b")]
            )
        ],
        [
            HumanMessage(
                [Media("video", url="a.mp4"), Media("audio", media_type="audio/mp3", url="a")]
            )
        ],
    ],
)
def test_awkward_conversations_validate(messages):
    metadata = {"steps": 3, "session_id": 7, "reward": 0.5}
    written = dragoman.write(Conversation(messages, metadata=metadata), to="atif").data
    validate(written)
    back = dragoman.read(written)
    assert sorted(m.text for m in back.messages) == sorted(m.text for m in messages)
    assert back.metadata == metadata


def test_sub_agents_are_further_conversations():
    inner = trajectory(ASK, trajectory_id="inner")
    clerk = trajectory(ASK, trajectory_id="clerk-1", subagent_trajectories=[inner])
    conversations = list(dragoman.read_all({**RICH, "subagent_trajectories": [clerk]}))
    parents = [c.metadata.get("parent_trajectory_id") for c in conversations]
    assert parents == [None, "keeper-1", "clerk-1"]
    assert dragoman.write(conversations[0], to="atif").data == RICH
    validate(dragoman.write(conversations[1], to="atif").data)


def test_steps_are_numbered_anew_after_an_edit():
    conversation = dragoman.read(RICH)
    edited = attrs.evolve(conversation, messages=[*conversation.messages[1:], HumanMessage("Bye.")])
    assert len(validate(dragoman.write(edited, to="atif").data).steps) == 5


def test_a_broken_trajectory_comes_back_as_it_is_or_repaired():
    call = {"tool_call_id": "a", "function_name": "f", "arguments": ["fast"]}
    broken = trajectory(ASK, {"step_id": 7, "source": "agent", "message": "", "tool_calls": [call]})
    assert dragoman.convert(broken, to="atif").data == broken
    found = [notice.code for notice in dragoman.check(broken, source="atif")]
    assert found == ["step-misnumbered", "arguments-illegal"]
    validate(dragoman.convert(broken, to="atif", repair=True).data)


def test_actions_in_prose_are_reported():
    step = {"source": "agent", "message": "ls", "observation": {"results": [{"content": "a.txt"}]}}
    conversation = dragoman.read(trajectory(ASK, step))
    assert conversation.messages[-1] == ToolMessage("a.txt")
    assert [(n.code, n.path) for n in conversation.notices] == [("calls-missing", "messages[1]")]


def test_an_error_names_the_step():
    with pytest.raises(dragoman.InvalidInputError, match=r"steps\[1\].source"):
        dragoman.read(trajectory(ASK, {"source": "tool", "message": ""}))


def acting(*results, name="f"):
    call = {"tool_call_id": "a", "function_name": name, "arguments": {}}
    step = {"source": "agent", "message": "", "tool_calls": [call]}
    return step | ({"observation": {"results": list(results)}} if results else {})


NOTE, REAL = {"content": "note"}, {"source_call_id": "a", "content": "real"}
LATER = {"message": "Later.", "observation": {"results": [NOTE]}}


@pytest.mark.parametrize(
    ("steps", "answers"),
    [
        ([acting(NOTE, REAL)], ["real"]),
        ([acting(NOTE, REAL, NOTE, name="observation")], ["real"]),
        ([acting(NOTE)], ["note"]),
        *[([acting(), {"source": source, **LATER}], []) for source in ("system", "user", "agent")],
    ],
)
def test_an_observation_answers_only_an_open_call_of_its_own_step(steps, answers):
    given = trajectory(ASK, *steps)
    conversation = dragoman.read(given)
    messages = conversation.messages
    assert [messages[i].text for i in answered_calls(messages)] == answers
    found = [notice.code for notice in dragoman.write(conversation, to="openai-chat").notices]
    assert ("orphan-result" in found) == (answers != ["note"])
    back = dragoman.write(conversation, to="atif")
    assert (back.data, back.notices) == (given, conversation.notices)


def test_arguments_under_another_key_are_refused():
    call = {"tool_call_id": "a", "function_name": "f", "parameters": {"a": 1}}
    with pytest.raises(dragoman.InvalidInputError, match=r"tool_calls\[0\].parameters"):
        dragoman.read(trajectory(ASK, {"source": "agent", "message": "", "tool_calls": [call]}))
