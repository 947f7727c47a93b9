"""A graph's events that hold each message many times are refused, with the cause."""

import asyncio

import pytest
from langchain_core.messages import AIMessage
from langgraph.graph import START, MessagesState, StateGraph

import dragoman

ASKED = {"messages": [{"role": "user", "content": "Count bin 1."}]}


@pytest.fixture
def graph():
    builder = StateGraph(MessagesState)
    builder.add_node("count", lambda _: {"messages": [AIMessage("Seven.")]})
    return builder.add_edge(START, "count").compile()


@pytest.mark.parametrize("mode", ["debug", "tasks"])
def test_a_graphs_events_that_repeat_its_messages_are_refused(graph, mode):
    events = list(graph.stream(ASKED, stream_mode=mode))
    for data in (events, *events):
        with pytest.raises(dragoman.InvalidInputError, match=f"mode '{mode}'"):
            dragoman.read(data)


def test_astream_events_is_refused(graph):
    async def record():
        return [event async for event in graph.astream_events(ASKED)]

    with pytest.raises(dragoman.InvalidInputError, match="astream_events"):
        dragoman.read(asyncio.run(record()))
