"""CrewAI's saved outputs. The tests against CrewAI itself are in tests/crewai."""

import pytest
from tests.support.evaluators import agentevals_score, deepeval_score, inspect_score
from tests.support.run import ANSWER, CALLS, QUESTION, RUN, calls_of
from tests.support.scoring import ragas_score

import dragoman
from dragoman import AIMessage, HumanMessage
from dragoman.testing import AdapterTests

PROMPT = {"role": "user", "content": f"\nCurrent Task: {QUESTION}"}
MESSAGES = dragoman.write(RUN, to="openai-chat", shape="messages").data
MESSAGES[1] = PROMPT
TASK = {
    "description": QUESTION,
    "expected_output": "Two counts.",
    "raw": ANSWER,
    "agent": "clerk",
    "output_format": "raw",
    "messages": MESSAGES,
}
CREW = {"raw": ANSWER, "tasks_output": [TASK], "token_usage": {"total_tokens": 30}}
PROSE = 'Thought: Count.\nAction: count_stock\nAction Input: {"item": "bolt"}\nObservation: 412'
REACT = [PROMPT, {"role": "assistant", "content": PROSE}]
WITH_FILES = [{**PROMPT, "cache_breakpoint": True, "files": {"ledger": {"source": "ledger.pdf"}}}]


class TestCrewAI(AdapterTests):
    format = "crewai"
    samples = [[{**MESSAGES[0], "cache_breakpoint": True}, *MESSAGES[1:]], WITH_FILES]
    readings = [CREW, TASK, {"raw": ANSWER, "agent_role": "clerk", "messages": MESSAGES}, REACT]


def codes(notices):
    return [notice.code for notice in notices]


def test_a_task_is_its_messages_with_its_description_as_a_column():
    conversation = dragoman.read(CREW)
    assert calls_of(conversation) == CALLS
    assert conversation.messages[-1] == AIMessage(ANSWER, name="clerk")
    assert conversation.metadata == {"description": QUESTION, "expected_output": "Two counts."}
    assert dragoman.detect(MESSAGES).format == "openai-chat"


@pytest.mark.parametrize("score", [ragas_score, deepeval_score, inspect_score, agentevals_score])
def test_evaluators_give_the_right_run_full_marks_and_a_wrong_one_less(score):
    assert score(CREW) == 1 > score(CREW, [CALLS[0], ("count_stock", {"item": "nut"})])


def test_a_crew_holds_a_conversation_a_task():
    crew = {**CREW, "tasks_output": [{**TASK, "agent": "first"}, TASK]}
    assert [each.messages[-1].name for each in dragoman.read_all(crew)] == ["first", "clerk"]
    with pytest.raises(dragoman.DragomanError, match="read_all"):
        dragoman.read(crew)


@pytest.mark.parametrize("data", [REACT, {**TASK, "messages": REACT}])
def test_calls_in_prose_are_a_problem_and_are_not_guessed(data):
    conversation = dragoman.read(data)
    assert calls_of(conversation) == []
    assert [(n.code, n.path) for n in conversation.notices] == [("calls-missing", "messages[1]")]


@pytest.mark.parametrize("messages", [REACT, MESSAGES[:-1], MESSAGES])
def test_the_answer_is_there_once(messages):
    texts = [message.text for message in dragoman.read({**TASK, "messages": messages}).messages]
    assert (texts[-1], texts.count(ANSWER)) == (ANSWER, 1)


def test_a_reworked_answer_is_the_one_that_is_scored():
    case = dragoman.convert({**TASK, "raw": "412, 7"}, to="deepeval", shape="single-turn").data
    assert case["actual_output"] == "412, 7"
    assert dragoman.read({**TASK, "raw": "412, 7"}).metadata["raw"] == "412, 7"


def test_an_output_without_messages():
    conversation = dragoman.read({**TASK, "messages": []})
    assert conversation.messages == (HumanMessage(QUESTION), AIMessage(ANSWER, name="clerk"))
    assert codes(conversation.notices) == ["content-missing"]


def test_files_and_cache_marks_stay_out_of_other_formats():
    result = dragoman.convert(WITH_FILES, to="openai-chat")
    assert result.data == {"messages": [PROMPT]}
    assert codes(result.notices) == ["extras-dropped", "unknown-dropped"]
