"""However a real agent's run is saved, it has the same calls and the same answer."""

import itertools
import json

import attrs
import pytest
from tests.support.run import calls_of, count_stock, texts_of
from tests.support.scoring import ragas_score
from tests.support.server import event_stream, serve

import dragoman

INPUT = {"messages": [("user", "How many bolts?")]}
BOLT = ("count_stock", {"item": "bolt"})
ASK = ("ask", {"question": "Bolts?"})
TALLY = ("Tally", {"count": 412})
MODES = ["values", "updates", "messages", ["updates", "messages"]]


@pytest.fixture(scope="module")
def scripted():
    """Gives a ChatOpenAI that says these turns, over and over: each a text or a list of calls."""
    from langchain_openai import ChatOpenAI

    script, serial = {}, itertools.count()

    def answer(path, body):
        turn, n = next(script["turns"]), next(serial)
        message = {"role": "assistant", "content": turn if type(turn) is str else None}
        if type(turn) is list:
            message["tool_calls"] = [
                {
                    "index": index,
                    "id": f"call_{index}" if script["same_ids"] else f"call_{n}_{index}",
                    "type": "function",
                    "function": {"name": name, "arguments": json.dumps(arguments)},
                }
                for index, (name, arguments) in enumerate(turn)
            ]
        head = {"id": f"chatcmpl-{n}", "created": 1, "model": "gpt-4o"}
        end = {"index": 0, "finish_reason": "stop" if type(turn) is str else "tool_calls"}
        if not body.get("stream"):
            return {**head, "object": "chat.completion", "choices": [{**end, "message": message}]}
        head["object"] = "chat.completion.chunk"
        choices = [{"index": 0, "delta": message}, {**end, "delta": {}}]
        return event_stream([{**head, "choices": [choice]} for choice in choices])

    def model(*turns, same_ids=False):
        script.update(turns=itertools.cycle(turns), same_ids=same_ids)
        return ChatOpenAI(model="gpt-4o", base_url=server.url, api_key="test")

    with serve(answer) as server:
        yield model


def agent_of(model, *tools, **settings):
    from langchain.agents import create_agent

    return create_agent(model, tools, **settings)


def asking(run):
    def ask(question: str):
        """Ask a colleague."""
        return run(question)

    return ask


def delegating(agent):
    return asking(lambda question: agent.invoke({"messages": question})["messages"][-1].text)


def tallying(model, **settings):
    from langchain.agents.structured_output import ToolStrategy
    from pydantic import BaseModel

    class Tally(BaseModel):
        count: int
        unit: str = "pieces"

    return agent_of(model, count_stock, response_format=ToolStrategy(Tally, **settings))


def saves_of(graph):
    from langchain_core.load import dumps

    runs = [graph.invoke(INPUT)]
    for mode, subgraphs in itertools.product(MODES, [False, True]):
        runs.append(list(graph.stream(INPUT, stream_mode=mode, subgraphs=subgraphs)))
    runs.append(list(graph.stream(INPUT, stream_mode="messages", subgraphs=True, version="v2")))
    return runs + [dumps(run) for run in runs]


def outline(save):
    conversation = dragoman.read(save)
    texts = texts_of(conversation, "tool"), texts_of(conversation, "assistant")
    return calls_of(conversation), *texts


def dropped(save):
    notices = dragoman.convert(save, to="openai-chat").notices
    notices = [notice for notice in notices if notice.kind != "detail"]
    assert {(notice.kind, notice.code) for notice in notices} <= {("content", "message-dropped")}
    return [notice.value["content"] for notice in notices]


def test_a_model_inside_a_tool_is_not_the_agent(scripted):
    model = scripted([ASK], "Many.", "Done.")
    agent = agent_of(model, asking(lambda question: model.invoke(question).text))
    for save in saves_of(agent):
        assert outline(save) == ([ASK], ["Many."], ["Done."])
    assert dropped(list(agent.stream(INPUT, stream_mode="messages"))) == ["Many."]


@pytest.mark.parametrize("same_ids", [False, True])
def test_an_agent_inside_a_tool_is_not_the_agent(scripted, same_ids):
    model = scripted([ASK], [BOLT], "Many.", "Done.", same_ids=same_ids)
    agent = agent_of(model, delegating(agent_of(model, count_stock)))
    for save in saves_of(agent):
        assert outline(save) == ([ASK], ["Many."], ["Done."])
    events = list(agent.stream(INPUT, stream_mode="messages", subgraphs=True))
    assert dropped(events) == ["", "412 in bin A", "Many."]
    assert ragas_score([("user", "Bolts?"), *dragoman.convert(events, to="langchain").data], [ASK])
    cut_off = itertools.takewhile(lambda event: event[1][0].name != "ask", events)
    assert outline(list(cut_off)) == ([ASK], [], [])


def test_a_tool_node_of_any_name_inside_a_subgraph_that_is_a_node(scripted):
    from langgraph.graph import START, MessagesState, StateGraph
    from langgraph.prebuilt import ToolNode

    model = scripted([ASK], "Many.", "Done.")

    def speak(state):
        return {"messages": model.invoke(state["messages"])}

    act = ToolNode([asking(lambda question: model.invoke(question).text)])
    inner = StateGraph(MessagesState).add_sequence([("plan", speak), ("act", act), ("end", speak)])
    outer = StateGraph(MessagesState).add_node("clerk", inner.add_edge(START, "plan").compile())
    for save in saves_of(outer.add_edge(START, "clerk").compile()):
        assert outline(save) == ([ASK], ["Many."], ["Done."])


def test_a_turn_that_a_tool_adds_to_the_state_is_a_turn(scripted):
    from langchain.tools import ToolRuntime
    from langchain_core.messages import AIMessage, ToolMessage
    from langgraph.types import Command

    def ask(question: str, runtime: ToolRuntime):
        """Ask a colleague."""
        result = ToolMessage("Many.", tool_call_id=runtime.tool_call_id)
        return Command(update={"messages": [result, AIMessage("Noted.")]})

    for save in saves_of(agent_of(scripted([ASK], "Done."), ask)):
        assert outline(save) == ([ASK], ["Many."], ["Noted.", "Done."])


def test_a_middlewares_request_is_not_the_agents_turn(scripted):
    from langchain.agents.middleware import LLMToolSelectorMiddleware

    model = scripted('{"tools": ["count_stock"]}', "Done.")
    agent = agent_of(model, count_stock, middleware=[LLMToolSelectorMiddleware()])
    for save in saves_of(agent):
        assert outline(save) == ([], [], ["Done."])


@pytest.mark.parametrize("receipt", [None, "Filed."])
@pytest.mark.parametrize("turns", [([BOLT], [TALLY]), ([BOLT, TALLY],)], ids=["after", "beside"])
def test_structured_output_is_the_answer_and_no_call(scripted, turns, receipt):
    agent = tallying(scripted(*turns), tool_message_content=receipt)
    for save in saves_of(agent):
        assert outline(save) == ([BOLT], ["412 in bin A"], ['{"count": 412}'])
        assert dropped(save) == []


def test_structured_output_scores_alike_from_a_state_and_from_its_messages(scripted):
    state = tallying(scripted([BOLT], [TALLY])).invoke(INPUT)
    assert ragas_score(state, [BOLT]) == ragas_score(state["messages"], [BOLT]) == 1.0


def test_a_refused_answer_is_an_answer_with_feedback(scripted):
    agent = tallying(scripted([("Tally", {"count": "many"})], [TALLY]))
    for save in saves_of(agent):
        assert outline(save) == ([], [], ['{"count": "many"}', '{"count": 412}'])
        assert texts_of(dragoman.read(save), "user")[-1].startswith("Error: Failed to parse")


@pytest.mark.parametrize(
    "turns",
    [([TALLY],), ([BOLT, TALLY],), ([("Tally", {})], [TALLY]), ([TALLY, TALLY], [TALLY])],
    ids=["alone", "beside", "invalid", "twice"],
)
def test_structured_output_comes_back_as_it_was(scripted, turns):
    from langchain_core import messages as original

    from dragoman_adapters.langchain import convert_to_openai_messages

    state = tallying(scripted(*turns)).invoke(INPUT)
    messages = state["messages"]
    stored = original.messages_to_dict(messages)
    assert "Tally" not in dict(calls_of(dragoman.read(stored)))
    for save in (stored, messages, state, dragoman.convert(stored, to="dragoman").data):
        result = dragoman.convert(save, to="langchain")
        assert result.data == stored
        assert save is state or not result.notices
    assert convert_to_openai_messages(messages) == original.convert_to_openai_messages(messages)


def test_an_edit_of_the_answer_is_written(scripted):
    conversation = dragoman.read(tallying(scripted([TALLY])).invoke(INPUT)["messages"])
    question, turn = conversation.messages

    def written(text):
        edited = attrs.evolve(turn, parts=[attrs.evolve(turn.parts[0], text=text)])
        edited = attrs.evolve(conversation, messages=[question, edited])
        return dragoman.write(edited, to="langchain", objects=True).data[1:]

    call, receipt = written('{"count": 7}')
    assert [(c["args"], c["id"]) for c in call.tool_calls] == [({"count": 7}, receipt.tool_call_id)]
    (plain,) = written("Seven.")
    assert (plain.text, plain.tool_calls) == ("Seven.", [])


def test_a_tool_that_passes_on_a_sub_agents_receipt_is_still_a_call(scripted):
    model = scripted([ASK], [TALLY], "Done.")
    for save in saves_of(agent_of(model, delegating(tallying(model)))):
        calls, (result,), said = outline(save)
        assert (calls, said) == ([ASK], ["Done."])
        assert result.startswith("Returning structured response")
