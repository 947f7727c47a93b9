"""Each agent framework's real stream, given live to `convert_stream`."""

import asyncio
import json
from datetime import UTC, datetime

import attrs
import pytest
from tests.support.run import ANSWER, CALLS, QUESTION, calls_of, chat_model
from tests.support.server import serve

import dragoman
from dragoman import AIMessage, Conversation, HumanMessage, Usage

from . import test_agent_framework, test_autogen, test_haystack, test_llamaindex, test_pydantic_ai
from .langchain import test_langgraph


async def pydantic_ai(server, **settings):
    agent = test_pydantic_ai.make_agent(server, **settings)
    async with agent.run_stream_events(QUESTION) as events:
        async for event in events:
            yield event


def agent_framework(server):
    return test_agent_framework.make_agent().run(QUESTION, stream=True)


async def haystack(server):
    chunks = []
    test_haystack.run_agent(streaming_callback=chunks.append)
    for chunk in chunks:
        yield chunk


def llamaindex(server):
    return test_llamaindex.function_agent().run(QUESTION).stream_events()


def autogen(server):
    return test_autogen.make_agent(server, model_client_stream=True).run_stream(task=QUESTION)


def langgraph(server, stream_mode="messages", **settings):
    agent = test_langgraph.agent_for(server)
    return agent.astream(test_langgraph.INPUT, stream_mode=stream_mode, **settings)


def langgraph_modes(server):
    return langgraph(server, ["values", "updates", "messages"])


def langgraph_parts(server):
    return langgraph(server, version="v2")


AGENTS = [pydantic_ai, agent_framework, haystack, llamaindex, autogen, langgraph]
AGENTS += [langgraph_modes, langgraph_parts]


def live(start):
    """The input's events, each chunk with the number of events asked for by then, the stream."""

    async def main(server):
        asked = []

        async def events():
            async for event in start(server):
                asked.append(event)
                yield event

        stream = dragoman.convert_stream(events(), to="openai-chat")
        return asked, [(chunk, len(asked)) async for chunk in stream], stream

    with serve(chat_model()) as server:
        return asyncio.run(main(server))


def loud(notices):
    return [notice.code for notice in notices if notice.kind in ("content", "problem")]


def has_text(chunk):
    return any(choice["delta"].get("content") for choice in chunk.get("choices", ()))


@pytest.mark.parametrize("start", AGENTS)
def test_an_agents_stream_is_a_reply_without_the_calls_that_it_ran(start):
    asked, written, stream = live(start)
    reply = dragoman.read([chunk for chunk, _ in written])
    assert (stream.error, reply.notices) == (None, ())
    (turn,) = reply.messages
    assert (turn.text, turn.tool_calls, turn.finish_reason) == (ANSWER, (), "stop")
    assert calls_of(stream.conversation) == CALLS
    first = next(count for chunk, count in written if has_text(chunk))
    assert first < len(asked)

    cut = dragoman.convert_stream(asked[:first], to="openai-chat")
    *before, last = cut
    assert any(map(has_text, before)) and "error" in last
    assert "stream-cut-off" in loud(cut.notices)


def test_a_reply_has_the_usage_of_all_of_a_runs_turns():
    asked, written, _ = live(pydantic_ai)
    assert written[-1][0]["usage"]["prompt_tokens"] == asked[-1].result.usage.input_tokens > 10


def test_a_models_calls_reach_the_caller():
    def start(server):
        return test_langgraph.model_for(server).astream(QUESTION)

    _, written, stream = live(start)
    assert calls_of(dragoman.read([chunk for chunk, _ in written])) == CALLS
    assert loud(stream.notices) == []


def test_structured_output_is_the_replys_text():
    from pydantic_ai import Agent
    from pydantic_ai.models.test import TestModel

    async def start(server):
        async with Agent(TestModel(), output_type=list[int]).run_stream_events("Count.") as events:
            async for event in events:
                yield event

    (turn,) = dragoman.read([chunk for chunk, _ in live(start)[1]]).messages
    assert (json.loads(turn.text), turn.tool_calls) == ({"response": [0]}, ())


def test_llamaindex_responses_are_passed_on_as_they_come():
    from llama_index.core.llms import ChatMessage, MockLLM

    responses = list(MockLLM(max_tokens=3).stream_chat([ChatMessage(content="Hi")]))
    chunks = list(dragoman.convert_stream(responses, to="openai-chat"))
    assert sum(map(has_text, chunks)) == 3
    assert dragoman.read(chunks).messages[0].text == "".join(each.delta for each in responses)


def test_autogens_reasoning_and_other_speakers_stay_out_of_a_text():
    item, chunk = test_autogen.item, "ModelClientStreamingChunkEvent"
    events = [item(chunk, "<think>Hm"), item(chunk, "</think>"), item(chunk, "Ais")]
    events += [item(chunk, "Bin", "auditor"), item("TextMessage", "Bin 4", "auditor")]
    events += [item(chunk, "le"), item("ThoughtEvent", "Hm"), item("TextMessage", "Aisle")]
    stream = dragoman.convert_stream(events, to="openai-chat")
    (turn,) = dragoman.read(list(stream)).messages
    assert [part.text for part in turn.parts] == ["Hm", "Aisle\n\nBin 4"]
    assert loud(stream.notices) == []


@pytest.mark.parametrize(
    ("first", "sent", "codes"), [("Se", "Seven", []), ("Six", "SixSeven", ["stream-error"])]
)
def test_text_that_replaces_what_was_sent(first, sent, codes):
    update, text = test_agent_framework.update, test_agent_framework.text
    last = update(text("Seven", merge_mode="replace"), finish_reason="stop")
    stream = dragoman.convert_stream([update(text(first)), last], to="openai-chat")
    assert (dragoman.read(list(stream)).messages[0].text, loud(stream.notices)) == (sent, codes)
    assert stream.conversation.messages[0].text == "Seven"


def test_agent_frameworks_error_reaches_the_caller():
    import agent_framework as af

    contents = af.Content.from_text("Sev"), af.Content.from_error(message="Overloaded")
    updates = [af.ChatResponseUpdate(contents=[each], finish_reason="stop") for each in contents]
    *_, last = dragoman.convert_stream(updates, to="openai-chat")
    assert last["error"]["message"] == "Overloaded"


def test_langchain_passes_on_signed_thinking_and_each_text_block():
    from langchain_core.messages import AIMessageChunk

    blocks = [{"type": "thinking", "thinking": words, "index": 0} for words in ("H", "m")]
    blocks += [{"type": "thinking", "signature": "c2ln", "index": 0}]
    blocks += [{"type": "text", "text": words, "index": n} for words, n in (("A", 1), ("B", 2))]
    head = {"id": "lc_run--1", "response_metadata": {"model_provider": "anthropic"}}
    chunks = [AIMessageChunk([block], **head) for block in blocks]
    chunks.append(AIMessageChunk([], chunk_position="last", **head))
    stream = dragoman.convert_stream(chunks, to="openai-chat")
    thought, said = dragoman.read(list(stream)).messages[0].parts
    assert (thought.text, thought.signature.value, said.text) == ("Hm", "c2ln", "AB")
    assert loud(stream.notices) == []


COUNTS = Usage(90, output_tokens=20, cached_tokens=50, cache_write_tokens=8, reasoning_tokens=7)


@pytest.mark.parametrize(
    ("format", "cost"), [("pydantic-ai", 0.25), ("haystack", 0.25), ("langchain", None)]
)
def test_finer_counts_arrive_in_the_frameworks_objects(format, cost):
    usage = attrs.evolve(COUNTS, cost=cost)
    given = Conversation([HumanMessage("Hi"), AIMessage("Yes", usage=usage)])
    written = dragoman.write(given, to=format, objects=True)
    assert (dragoman.read(written.data).messages[1].usage, written.notices) == (usage, ())


@pytest.mark.parametrize(("format", "shape"), [("pydantic-ai", "messages"), ("autogen", "chat")])
def test_times_arrive_and_an_edited_one_wins(format, shape):
    messages = [HumanMessage("Hi"), AIMessage("Yes")]
    for year in (2024, 2025):
        time = datetime(year, 5, 1, tzinfo=UTC)
        given = Conversation([attrs.evolve(message, time=time) for message in messages])
        written = dragoman.write(given, to=format, shape=shape, objects=True)
        messages = dragoman.read(written.data).messages
        assert ([message.time for message in messages], written.notices) == ([time] * 2, ())


def test_an_agent_framework_response_has_its_counts_and_time():
    import agent_framework as af

    counts = {"input_token_count": 90, "output_token_count": 20, "reasoning_output_token_count": 7}
    counts |= {"cache_read_input_token_count": 50, "cache_creation_input_token_count": 8}
    said = [af.Message("assistant", ["Yes"])]
    response = af.ChatResponse(messages=said, usage_details=counts, created_at="2025-05-01T00:00Z")
    (turn,) = dragoman.read(response).messages
    assert (turn.usage, turn.time) == (COUNTS, datetime(2025, 5, 1, tzinfo=UTC))
