"""Real crews and agents on a scripted model. These run in CrewAI's own environment."""

import json
import os
import tempfile
from contextlib import contextmanager

import pytest
from tests.support.run import (
    ANSWER,
    CALLS,
    QUESTION,
    RUN,
    STOCK,
    SYSTEM,
    calls_of,
    chat_model,
    count_stock,
    texts_of,
)
from tests.support.server import serve

import dragoman
from dragoman import HumanMessage

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:crewai")


@pytest.fixture(scope="module")
def crewai():
    """CrewAI keeps files in the home folder, from the moment it is imported."""
    with tempfile.TemporaryDirectory() as home, pytest.MonkeyPatch.context() as patch:
        for name in ("HOME", "XDG_DATA_HOME"):
            patch.setenv(name, home)
        patch.setenv("CREWAI_STORAGE_DIR", os.path.join(home, "storage"))
        patch.setenv("CREWAI_TRACING_ENABLED", "false")
        patch.setenv("OTEL_SDK_DISABLED", "true")
        import crewai

        yield crewai


def agent_on(crewai, llm, function=count_stock):
    from crewai.tools import tool

    tools = [tool("count_stock")(function)]
    return crewai.Agent(role="clerk", goal="Count.", backstory=SYSTEM, llm=llm, tools=tools)


@contextmanager
def clerk(crewai, function=count_stock):
    with serve(chat_model()) as server:
        llm = crewai.LLM(model="gpt-4o", base_url=server.url, api_key="none")
        yield agent_on(crewai, llm, function), server


def crew_of(crewai, agent, tasks=1, **settings):
    made = [
        crewai.Task(description=QUESTION, expected_output="Two counts.", agent=agent)
        for _ in range(tasks)
    ]
    return crewai.Crew(agents=[agent], tasks=made, **settings)


def assert_is_the_run(conversation):
    assert calls_of(conversation) == CALLS
    assert texts_of(conversation, "tool") == list(STOCK.values())
    assert [QUESTION in text for text in texts_of(conversation, "user")] == [True]
    assert texts_of(conversation, "assistant") == [ANSWER]
    assert (conversation.source, conversation.messages[-1].name) == ("crewai", "clerk")
    assert conversation.notices == ()


def test_each_output_live_and_saved(crewai):
    with clerk(crewai) as (agent, _):
        of_crew = crew_of(crewai, agent).kickoff()
    with clerk(crewai) as (agent, _):
        of_agent = agent.kickoff(QUESTION)
    for output in (of_crew, of_crew.tasks_output[0], of_agent):
        for data in (output, output.model_dump(), output.model_dump_json()):
            assert_is_the_run(dragoman.read(data))
        assert "cache_breakpoint" not in json.dumps(dragoman.convert(output, to="openai-chat").data)
    assert dragoman.read(of_crew).metadata["description"] == QUESTION


def test_each_task_of_a_crew_is_a_conversation(crewai):
    with clerk(crewai) as (agent, _):
        first, second = dragoman.read_all(crew_of(crewai, agent, tasks=2).kickoff())
    assert_is_the_run(first)
    assert_is_the_run(second)


def test_a_streamed_crew(crewai):
    with clerk(crewai) as (agent, _):
        output = crew_of(crewai, agent, stream=True).kickoff()
        with pytest.raises(dragoman.InvalidInputError, match="not completed"):
            dragoman.read(output)
        list(output)
    assert_is_the_run(dragoman.read(output))


def test_a_failed_tool_is_marked(crewai):
    def count_or_fail(item: str) -> str:
        """Count an item in stock."""
        if item == "bolt":
            raise RuntimeError("the bin is locked")
        return STOCK[item]

    with clerk(crewai, count_or_fail) as (agent, _):
        output = crew_of(crewai, agent).kickoff()
    for data in (output, output.model_dump_json()):
        results = [message for message in dragoman.read(data).messages if message.role == "tool"]
        assert [result.is_error for result in results] == [True, False]


def test_a_history_from_elsewhere_reaches_the_model(crewai):
    history = dragoman.Conversation([*RUN.messages[1:], HumanMessage("Sure?")])
    with clerk(crewai) as (agent, server):
        output = agent.kickoff(dragoman.write(history, to="crewai", objects=True).data)
    expected = dragoman.write(history, to="openai-chat").data["messages"]
    assert server.bodies[0]["messages"][1:-1] == expected[:-1]
    turns = [message for message in dragoman.read(output).messages if message.role == "assistant"]
    assert [turn.name for turn in turns] == [None, None, "clerk"]


def test_a_model_without_function_calling(crewai):
    replies = [
        'Thought: Count.\nAction: count_stock\nAction Input: {"item": "bolt"}',
        f"Thought: I now know the final answer\nFinal Answer: {ANSWER}",
    ]

    class Prose(crewai.BaseLLM):
        def call(self, *arguments, **settings):
            return replies.pop(0)

        def supports_function_calling(self):
            return False

    output = crew_of(crewai, agent_on(crewai, Prose(model="prose"))).kickoff()
    assert dragoman.read(output).messages[-1].text.endswith(ANSWER)
    for data in (output, output.tasks_output[0].messages):
        conversation = dragoman.read(data)
        assert calls_of(conversation) == []
        assert [notice.code for notice in conversation.notices] == ["calls-missing"]
