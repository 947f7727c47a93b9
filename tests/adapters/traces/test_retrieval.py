"""Retrieved passages reach the runs that they were for, whatever the source."""

import dragoman
from dragoman import AIMessage, HumanMessage
from dragoman_adapters.traces import CODES, Observation, assemble


def contexts(*observations):
    class Given(dragoman.Adapter):
        name, codes = "given", CODES

        def read(self, data, context):
            return assemble(observations, context)

    registry = dragoman.Registry()
    registry.register(Given())
    runs = registry.read_all({"any": 1}, source="given")
    return {run.messages[-1].text: run.metadata.get("retrieved_contexts") for run in runs}


def call(start, asked, said, trace="t"):
    turns = {"input": [HumanMessage(asked)], "output": [AIMessage(said)]}
    return Observation("model", trace=trace, id=said, start=start, **turns)


def retriever(start, *passages, trace="t", **fields):
    return Observation("other", trace=trace, start=start, passages=passages, **fields)


def test_passages_go_to_the_runs_that_quote_them():
    assert contexts(
        call(1, "Reword: ferry?", "query"),
        retriever(2, "It sails at nine.", "It is blue."),
        call(3, "Is this polite?", "guard"),
        call(4, "Use: It sails at nine.", "answer"),
    ) == {"query": None, "guard": None, "answer": ["It sails at nine.", "It is blue."]}


def test_reworded_passages_go_to_the_next_call():
    found = contexts(call(1, "Reword", "query"), retriever(2, "Nine."), call(3, "9", "answer"))
    assert found == {"query": None, "answer": ["Nine."]}


def test_another_traces_passages_stay_out():
    assert contexts(retriever(1, "Nine.", trace="u"), call(2, "Nine.", "answer")) == {
        "answer": None
    }


def test_only_the_outer_retriever_counts():
    inner = retriever(2, "Nine.", "Noise.", parent="rerank")
    found = contexts(retriever(1, "Nine.", id="rerank"), inner, call(3, "When?", "answer"))
    assert found == {"answer": ["Nine."]}
