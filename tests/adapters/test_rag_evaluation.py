"""A RAG run's passages, time, cost and agent, on their way to the evaluators."""

import asyncio
import json
from datetime import UTC, datetime

import attrs
import pytest
from ragas import SingleTurnSample
from ragas.llms.base import InstructorBaseRagasLLM
from ragas.metrics.collections import Faithfulness
from tests.support.spans import flattened, span, text

import dragoman
from dragoman import AIMessage, Conversation, HumanMessage, ToolCall, Usage

START = 1_750_000_000
PASSAGE = "Bin 1 holds 7 bolts."
RETRIEVERS = [
    {"openinference.span.kind": "RETRIEVER", "retrieval.documents.0.document.content": PASSAGE},
    {
        "gen_ai.operation.name": "retrieval",
        "gen_ai.retrieval.documents": json.dumps([{"id": "d1", "content": PASSAGE}]),
    },
]
SAMPLE = {"user_input": "Count bin 1.", "retrieved_contexts": [PASSAGE], "response": "Seven."}


def rag_run(answer="7 bolts", retriever=RETRIEVERS[0]):
    call = flattened([text("user", "Count bin 1.")], text("assistant", answer))
    call |= {"llm.cost.total": 0.25, "llm.token_count.prompt": 9, "llm.token_count.completion": 2}
    return [span(1, retriever, at=START, took=1), span(2, call, at=START + 1, took=3)]


class Judge(InstructorBaseRagasLLM):
    """Takes the answer for one statement, which holds if the prompt's context has its words."""

    def __init__(self, statement):
        self.statement = statement

    def generate(self, prompt, response_model):
        if "verdict" not in json.dumps(response_model.model_json_schema()):
            return response_model(statements=[self.statement])
        context = prompt.rpartition('"context"')[2].partition('"statements"')[0]
        verdict = {"statement": self.statement, "reason": "", "verdict": self.statement in context}
        return response_model(statements=[verdict])

    async def agenerate(self, prompt, response_model):
        return self.generate(prompt, response_model)


@pytest.mark.parametrize("retriever", RETRIEVERS)
@pytest.mark.parametrize(("answer", "score"), [("7 bolts", 1.0), ("9 nuts", 0.0)])
def test_faithfulness_scores_a_run_from_spans(retriever, answer, score):
    spans = rag_run(answer, retriever)
    sample = dragoman.convert(spans, to="ragas", shape="single-turn", objects=True).data
    assert type(sample) is SingleTurnSample
    assert asyncio.run(Faithfulness(llm=Judge(answer)).ascore(**sample.to_dict())).value == score


def test_a_single_turn_sample_comes_back_as_one():
    sample = SAMPLE | {"reference": "7", "retrieved_context_ids": [3], "persona_name": "clerk"}
    written = dragoman.convert(sample, to="ragas", shape="sample")
    assert (written.data, written.notices) == (sample, ())
    live = SingleTurnSample(**sample)
    assert dragoman.convert(live, to="ragas", shape="sample", objects=True).data == live


def test_a_sample_that_gains_a_call_is_multi_turn():
    read = dragoman.read(SAMPLE)
    edited = attrs.evolve(read, messages=[read.messages[0], AIMessage(ToolCall("count"))])
    turns = dragoman.write(edited, to="ragas", shape="sample").data["user_input"]
    assert turns[1]["tool_calls"] == [{"name": "count", "args": {}}]


def test_deepeval_gets_passages_time_and_cost():
    case = dragoman.convert(rag_run(), to="deepeval", shape="single-turn", objects=True).data
    assert (case.retrieval_context, case.completion_time, case.token_cost) == ([PASSAGE], 4, 0.25)
    assert (case.input_token_count, case.output_token_count) == (9, 2)
    answer = dragoman.convert(rag_run(), to="deepeval", objects=True).data.turns[-1]
    assert (answer.retrieval_context, answer.latency_ms) == ([PASSAGE], 4000)


def at(second):
    return datetime(2026, 1, 1, 0, 0, second, tzinfo=UTC)


TWO_AGENTS = Conversation(
    [
        HumanMessage("Count bin 1.", time=at(0)),
        AIMessage("Seven.", name="clerk", time=at(2), usage=Usage(9, cost=0.25)),
        HumanMessage("Order more.", time=at(50)),
        AIMessage("Done.", name="buyer", time=at(53), usage=Usage(12)),
    ],
    metadata={"retrieved_contexts": [PASSAGE]},
)


def test_totals_leave_out_the_users_pauses_and_a_partial_cost():
    case = dragoman.write(TWO_AGENTS, to="deepeval", shape="single-turn").data
    assert (case["completion_time"], "token_cost" in case) == (5, False)
    assert case["metadata"] == {"agent": "buyer"}


def test_passages_go_to_no_turn_on_a_guess():
    case = dragoman.write(TWO_AGENTS, to="deepeval").data
    assert [turn for turn in case["turns"] if "retrieval_context" in turn] == []
    assert case["metadata"] == {"retrieved_contexts": [PASSAGE]}


def test_ragas_metadata_holds_time_and_cost():
    data = dragoman.write(TWO_AGENTS, to="ragas", options={"metadata": True}, objects=True).data
    answer = dragoman.read(data).messages[1]
    assert (answer.time, answer.usage) == (at(2), Usage(9, cost=0.25))


@pytest.mark.parametrize("format", ["atif", "deepeval"])
def test_agents_names_arrive(format):
    read = dragoman.read(dragoman.write(TWO_AGENTS, to=format).data)
    assert [message.name for message in read.messages] == [None, "clerk", None, "buyer"]


def test_the_only_agent_names_a_trajectory():
    alone = Conversation(TWO_AGENTS.messages[:2])
    names = [dragoman.write(run, to="atif").data["agent"]["name"] for run in (alone, TWO_AGENTS)]
    assert names == ["clerk", "unknown"]


def test_ragas_older_columns_are_a_sample():
    row = {"question": "Bolts?", "answer": "Seven.", "contexts": ["7 bolts"], "ground_truth": "7"}
    assert dragoman.convert(row, to="ragas", shape="sample").data == {
        "user_input": "Bolts?",
        "response": "Seven.",
        "retrieved_contexts": ["7 bolts"],
        "reference": "7",
    }


@pytest.mark.parametrize("joint", [", ", "\n "])
def test_passages_that_pandas_saved_stay_apart(joint, tmp_path):
    passages = ["Bin 1's bolts", "a, b\n"]
    cell = f"[{joint.join(map(repr, passages))}]".replace('"', '""')
    (tmp_path / "set.csv").write_text(f'Question,Answer,Contexts\nBolts?,Seven.,"{cell}"\n')
    (read,) = dragoman.read_file(tmp_path / "set.csv")
    assert dragoman.write(read, to="ragas", shape="sample").data["retrieved_contexts"] == passages
