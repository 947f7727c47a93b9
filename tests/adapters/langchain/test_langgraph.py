"""A real LangGraph agent, with the real ChatOpenAI on a scripted model."""

import json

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
from tests.support.scoring import ragas_score
from tests.support.server import serve
from tests.support.strategies import PNG

import dragoman

from .samples import saved

INPUT = {"messages": [("user", QUESTION)]}


@pytest.fixture(scope="module")
def server():
    with serve(chat_model()) as running:
        yield running


def model_for(server, **settings):
    from langchain_openai import ChatOpenAI

    return ChatOpenAI(model="gpt-4o", base_url=server.url, api_key="test", **settings)


def agent_for(server, checkpointer=None, **settings):
    from langchain.agents import create_agent

    model = model_for(server, **settings)
    return create_agent(model, [count_stock], system_prompt=SYSTEM, checkpointer=checkpointer)


@pytest.fixture(scope="module")
def agent(server):
    return agent_for(server)


@pytest.fixture(scope="module")
def state(agent):
    return agent.invoke(INPUT)


def assert_is_the_run(conversation):
    assert calls_of(conversation) == CALLS
    assert sorted(texts_of(conversation, "tool")) == sorted(STOCK.values())
    assert texts_of(conversation, "assistant") == [ANSWER]
    assert conversation.notices == ()


def test_an_agents_state_scores_one_in_ragas(state):
    assert ragas_score(state) == 1.0
    assert ragas_score(state, [("count_stock", {"item": "nut"})] * 2) == 0.0


def test_ragas_own_converter_loses_the_calls_and_the_drop_in_keeps_them(state):
    from ragas.integrations.langgraph import convert_to_ragas_messages as original

    from dragoman_adapters.langchain import convert_to_ragas_messages

    assert original(state["messages"])[1].tool_calls == []
    assert ragas_score(convert_to_ragas_messages(state["messages"])) == 1.0


def test_every_save_of_the_state_reads_alike(state):
    from langchain_core.load import dumpd, dumps
    from langchain_core.messages import messages_to_dict

    messages, live = state["messages"], dragoman.read(state)
    assert_is_the_run(live)
    assert (live.messages[1].model, live.messages[1].finish_reason) == ("gpt-4o", "tool_calls")
    dumped = [message.model_dump() for message in messages]
    for save in (dumps(state), dumpd(messages), messages_to_dict(messages), dumped):
        assert dragoman.read(save) == live
        assert dragoman.convert(save, to="langchain").data == messages_to_dict(messages)


def test_standard_blocks_dont_double_the_calls(server):
    agent = agent_for(server, output_version="v1")
    assert_is_the_run(dragoman.read(agent.invoke(INPUT)))
    assert_is_the_run(dragoman.read(agent.stream(INPUT, stream_mode="messages")))


@pytest.mark.parametrize("version", ["v1", "v2"])
@pytest.mark.parametrize("subgraphs", [False, True])
@pytest.mark.parametrize(
    "mode",
    ["values", "updates", "messages", ["values"], ["updates", "messages", "custom"]],
    ids=str,
)
def test_streams_live_and_saved(agent, mode, subgraphs, version, tmp_path):
    from langchain_core.load import dumps

    events = list(agent.stream(INPUT, stream_mode=mode, subgraphs=subgraphs, version=version))
    assert_is_the_run(dragoman.read(events))
    assert dragoman.read(dumps(events)) == dragoman.read(events)


@pytest.mark.parametrize(("mode", "version"), [("updates", "v1"), ("messages", "v2")])
def test_a_stream_saved_an_event_a_line(agent, mode, version, tmp_path):
    from langchain_core.load import dumps

    events = agent.stream(INPUT, stream_mode=mode, version=version)
    path = tmp_path / "events.jsonl"
    path.write_text("".join(dumps(event) + "\n" for event in events), encoding="utf-8")
    (conversation,) = dragoman.read_file(path)
    assert_is_the_run(conversation)


def test_snapshots_checkpoints_and_typed_output(server):
    from langgraph.checkpoint.memory import InMemorySaver

    saver, config = InMemorySaver(), {"configurable": {"thread_id": "1"}}
    agent = agent_for(server, saver)
    output = agent.invoke(INPUT, config, version="v2")
    for source in (output, agent.get_state(config), saver.get(config), saver.get_tuple(config)):
        conversation = dragoman.read(source)
        assert_is_the_run(conversation)
        assert conversation.metadata == {}
    lengths = [len(c.messages) for c in dragoman.read_all(saver.list(config))]
    snapshots = agent.get_state_history(config)
    assert lengths == [len(s.values.get("messages", ())) for s in snapshots] == [5, 4, 2, 1, 0]
    assert dragoman.read(agent.get_state({"configurable": {"thread_id": "new"}})).messages == ()


def test_a_checkpoint_whose_messages_are_stored_apart_is_not_read_as_empty():
    checkpoint = {"channel_values": {}, "channel_versions": {"messages": 3}}
    with pytest.raises(dragoman.InvalidInputError, match=r"channel_values\.messages"):
        dragoman.read(checkpoint, source="langchain")


def test_a_graphs_input_may_be_one_tuple():
    (message,) = dragoman.read({"messages": ("user", QUESTION)}).messages
    assert (message.role, message.text) == ("user", QUESTION)


def test_one_event_of_a_stream_is_refused_as_such(agent):
    event, *_ = agent.stream(INPUT, stream_mode="messages")
    with pytest.raises(dragoman.InvalidInputError, match="one event of a stream"):
        dragoman.read(event)


def test_a_message_that_a_later_state_revises_is_reported():
    states = [{"messages": [saved("ai", text, id="a")]} for text in ("Soup.", "Soup.", "Stew.")]
    conversation = dragoman.read([("values", state) for state in states])
    assert texts_of(conversation, "assistant") == ["Stew."]
    assert [notice.value["content"] for notice in conversation.notices] == ["Soup."]


def test_records_that_only_look_like_growing_states_stay_apart():
    for ids, second in [([None, None], "Hi"), (["1", "2"], "Hello")]:
        longer = [saved("human", second, id=ids[0]), saved("ai", "Yes?", id=ids[1])]
        records = [{"messages": [saved("human", "Hi", id=ids[0])]}, {"messages": longer}]
        assert [len(c.messages) for c in dragoman.read_all(records)] == [1, 2]


def test_a_states_other_keys_are_metadata(state):
    sample = dragoman.convert({**state, "reference": ANSWER}, to="ragas", shape="sample").data
    assert sample["reference"] == ANSWER


def test_updates_are_applied_as_the_graph_applies_them():
    from langchain_core.messages import AIMessage, RemoveMessage
    from langgraph.graph import START, MessagesState, StateGraph

    steps = {
        "draft": [AIMessage("Soup.", id="a"), AIMessage("Thinking aloud.", id="b")],
        "idle": None,
        "revise": AIMessage("Stew.", id="a"),
        "tidy": [RemoveMessage("b"), ("ai", "Enjoy.")],
    }
    graph = StateGraph(MessagesState)
    graph.add_sequence([(n, lambda _, m=m: m and {"messages": m}) for n, m in steps.items()])
    graph = graph.add_edge(START, "draft").compile()
    conversation = dragoman.read(graph.stream({"messages": []}, stream_mode="updates"))
    final = graph.invoke({"messages": []})["messages"]
    assert [m.text for m in conversation.messages] == [m.text for m in final] == ["Stew.", "Enjoy."]
    assert [(n.code, n.value["content"]) for n in conversation.notices] == [
        ("message-dropped", "Soup."),
        ("message-dropped", "Thinking aloud."),
    ]


def test_a_subgraphs_private_messages_are_reported():
    events = [
        [["inner:1"], {"think": {"messages": [saved("ai", "Aside.", id="a")]}}],
        [[], {"inner": {"messages": [saved("ai", "Stew.", id="b")]}}],
    ]
    conversation = dragoman.read(events)
    assert texts_of(conversation, "assistant") == ["Stew."]
    assert [notice.value["content"] for notice in conversation.notices] == ["Aside."]


def test_records_with_one_column_are_not_updates():
    records = [{"input": {"messages": [saved("human", words)]}} for words in ("Hi", "Hello")]
    assert [c.messages[0].text for c in dragoman.read_all(records)] == ["Hi", "Hello"]


def test_an_agent_goes_on_from_converted_history(agent, server):
    history = dragoman.Conversation(RUN.messages[1:-1])
    messages = dragoman.write(history, to="langchain", objects=True).data
    assert agent.invoke({"messages": messages})["messages"][-1].content == ANSWER
    assert (
        dragoman.read(server.bodies[-1]["messages"]).messages[1:]
        == dragoman.read(dragoman.write(history, to="openai-chat").data).messages
    )


def test_chat_openai_sends_claudes_history_without_its_thinking(server):
    image = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": PNG}}
    thinking = {"type": "thinking", "thinking": "A secret.", "signature": "c2ln"}
    use = {"type": "tool_use", "id": "c1", "name": "count_stock", "input": {"item": "bolt"}}
    history = [
        {"role": "user", "content": [image]},
        {"role": "assistant", "content": [thinking, {"type": "text", "text": "Counting."}, use]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c1", "content": "7"}]},
    ]
    model_for(server).invoke(dragoman.convert(history, to="langchain", objects=True).data)
    user, turn, result = server.bodies[-1]["messages"]
    assert user["content"][0]["image_url"] == {"url": f"data:image/png;base64,{PNG}"}
    assert turn["content"] == [{"type": "text", "text": "Counting."}]
    assert json.loads(turn["tool_calls"][0]["function"]["arguments"]) == use["input"]
    assert (result["tool_call_id"], result["content"]) == ("c1", "7")
