import asyncio
import json

import pytest

import dragoman
from dragoman import AIMessage, Conversation, HumanMessage, Media, Reasoning, Signature, Usage
from dragoman.testing import AdapterTests

from ..support.claude import ANTHROPIC, BEDROCK, CACHE_POINT, PNG, b64, codes, result, turn, use
from ..support.run import (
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
from ..support.scoring import ragas_score
from ..support.server import serve

TAGGED = {"__bytes_encoded__": True, "data": b64(PNG)}
CLAUDE = {"provider": "anthropic", "modelId": "claude-sonnet-4-5", "data": {}}
HISTORY = [
    turn(
        "user",
        {"summary": {"text": "We met.", "provider": "anthropic", "signature": "c3VtbWVk"}},
        {"text": "What is this?"},
        {"image": {"format": "png", "source": {"bytes": TAGGED}, "detail": "low"}},
        {"video": {"format": "mp4", "source": {"location": {"type": "s3", "uri": "s3://abc/d"}}}},
        CACHE_POINT,
        {"injected": {"text": "It is Monday.", "source": "clock"}},
        tracking_id="m0",
    ),
    turn(
        "assistant",
        {
            "reasoningContent": {
                "reasoningText": {"text": "Count.", "signature": "Y2xhdWRl"},
                "providerData": CLAUDE,
            }
        },
        {"reasoningContent": {"redactedContent": TAGGED, "providerData": CLAUDE}},
        {"reasoningContent": {"reasoningText": {"text": "Old.", "signature": "dW50YWdnZWQ="}}},
        {"toolUse": {**use("a", item="bolt")["toolUse"], "reasoningSignature": "Z2VtaW5p"}},
        use("b"),
        tracking_id="m1",
        metadata={
            "usage": {
                "inputTokens": 10,
                "outputTokens": 5,
                "totalTokens": 105,
                "cacheReadInputTokens": 90,
            },
            "metrics": {"latencyMs": 3},
        },
    ),
    turn(
        "user",
        result("a", {"text": "412", "offloaded": {"method": "truncate"}}, status="success"),
        result("b", {"text": "Which?"}, status="error"),
        tracking_id="m2",
        metadata={"custom": {"shift": "night"}},
    ),
    turn("assistant", {"text": "412."}, tracking_id="m3"),
]
ROWS = [
    {"message": message, "message_id": number, "redact_message": None, "created_at": "2026-01-05"}
    for number, message in enumerate(HISTORY)
]
SNAPSHOT = {
    "scope": "agent",
    "schema_version": "1.0",
    "data": {"messages": HISTORY, "system_prompt": [{"text": SYSTEM}], "state": {"shift": 2}},
}
RESULT = {"type": "agent_result", "message": HISTORY[-1], "stop_reason": "end_turn"}
GRAPH = {
    "type": "multiagent_result",
    "results": {
        "counter": {"result": RESULT},
        "checker": {"result": {"type": "exception", "message": "No access."}},
    },
}

REJECTION = "Validation failed for Count. Please fix the following errors:\n- Field 'bolts'"
RECEIPT = "Successfully validated Count structured output"


def count(id, bolts):
    return {"toolUse": {"toolUseId": id, "name": "Count", "input": {"bolts": bolts}}}


STRUCTURED = [
    turn("user", {"text": "Bolts?"}, tracking_id="m0"),
    turn("assistant", count("a", "many"), use("b", item="bolt"), tracking_id="m1"),
    turn(
        "user",
        result("a", {"text": REJECTION}, status="error"),
        result("b", {"text": "412"}, status="success"),
        tracking_id="m2",
    ),
    turn("assistant", count("c", 412), tracking_id="m3"),
    turn("user", result("c", {"text": RECEIPT}, status="success"), tracking_id="m4"),
    turn("user", {"text": "Thanks."}, tracking_id="m5"),
]
EVENTS = [{"init_event_loop": True}, *({"message": m} for m in HISTORY[1:]), {"result": RESULT}]


class TestStrands(AdapterTests):
    format = "strands"
    samples = [HISTORY]
    readings = [
        ROWS,
        SNAPSHOT,
        RESULT,
        GRAPH,
        EVENTS,
        STRUCTURED,
        {"messages": HISTORY, "reward": 1},
    ]
    expected = [(RESULT, [AIMessage("412.", finish_reason="stop")])]
    streams = [(EVENTS, [*HISTORY[1:-1], RESULT["message"]])]


@pytest.fixture
def server():
    with serve(chat_model()) as server:
        yield server


def agent_for(server, **settings):
    from strands import Agent, tool
    from strands.models.openai import OpenAIModel

    model = OpenAIModel(client_args={"base_url": server.url, "api_key": "test"}, model_id="gpt-4o")
    return Agent(model=model, tools=[tool(count_stock)], callback_handler=None, **settings)


@pytest.mark.filterwarnings("ignore:FileSessionManager is deprecated")
def test_a_run_reads_alike_live_and_in_every_save(server, tmp_path):
    from strands.session import FileSessionManager

    sessions = FileSessionManager("shift", storage_dir=str(tmp_path))
    agent = agent_for(server, system_prompt=SYSTEM, session_manager=sessions)
    agent(QUESTION)
    snapshot = agent.take_snapshot(preset="session")
    files = sorted(tmp_path.rglob("message_*.json"), reverse=True)
    for data in (
        agent,
        agent.messages,
        json.dumps(agent.messages),
        snapshot,
        json.dumps(snapshot.to_dict()),
        sessions.list_messages("shift", agent.agent_id),
        [json.loads(file.read_bytes()) for file in files],
    ):
        read = dragoman.read(data)
        assert (read.source, read.notices, calls_of(read)) == ("strands", (), CALLS)
        assert texts_of(read, "user") == [QUESTION]
        assert texts_of(read, "tool") == list(STOCK.values())
        assert (read.messages[-1].text, read.messages[-1].usage) == (
            ANSWER,
            Usage(10, output_tokens=5),
        )
    assert texts_of(dragoman.read(agent), "system") == [SYSTEM]
    assert dragoman.convert(agent.messages, to="strands").data == agent.messages
    assert ragas_score(agent) == 1


def test_a_wrong_run_scores_less():
    with serve(chat_model([("count_stock", {"item": "nut"}), CALLS[1]])) as server:
        agent = agent_for(server)
        agent(QUESTION)
    assert ragas_score(agent.messages) < 1


def test_a_live_result_has_its_own_calls_and_a_saved_one_has_none(server):
    agent = agent_for(server)
    first, second = agent(QUESTION), agent("Again?")
    assert calls_of(dragoman.read(first)) == CALLS
    assert sorted(texts_of(dragoman.read(first), "tool")) == list(STOCK.values())
    for data in (second, first.to_dict()):
        read = dragoman.read(data)
        assert [(m.text, m.finish_reason) for m in read.messages] == [(ANSWER, "stop")]
        assert codes(read.notices) == ["content-missing"]


def test_a_graphs_result_names_its_nodes(server):
    from strands.multiagent import GraphBuilder

    builder = GraphBuilder()
    builder.add_node(agent_for(server), "counter")
    builder.set_max_node_executions(1)
    outcome = builder.build()(QUESTION)
    assert calls_of(dragoman.read(outcome)) == CALLS
    for data in (outcome, outcome.to_dict()):
        last = dragoman.read(data).messages[-1]
        assert (last.name, last.text) == ("counter", ANSWER)
    assert dragoman.read(GRAPH).notices[0].value == "No access."


@pytest.mark.parametrize("how", ["objects", "json", "snapshot"])
def test_an_agent_goes_on_from_a_written_history(server, how):
    from strands.types.session import decode_bytes_values

    shown = [HumanMessage(["And this?", Media("image", data=PNG)]), AIMessage("A shelf.")]
    run = Conversation([*RUN.messages, *shown])
    if how == "snapshot":
        agent = agent_for(server)
        agent.load_snapshot(dragoman.write(run, to="strands", shape="snapshot", objects=True).data)
    else:
        data = dragoman.write(run, to="strands", objects=how == "objects").data
        messages = data if how == "objects" else decode_bytes_values(json.loads(json.dumps(data)))
        agent = agent_for(server, system_prompt=SYSTEM, messages=messages)
    agent("Thanks.")
    sent = dragoman.read(server.bodies[0]).messages
    assert [(m.role, m.text) for m in sent[:-1]] == [(m.role, m.text) for m in run.messages]
    assert calls_of(Conversation(sent)) == CALLS
    assert sent[-3].parts[1].data == b64(PNG)


@pytest.mark.parametrize("source", [RUN, ANTHROPIC, BEDROCK], ids=["run", "anthropic", "bedrock"])
def test_its_bedrock_model_sends_a_written_history(source):
    from strands import Agent
    from strands.models import BedrockModel

    answer = {
        "output": {"message": turn("assistant", {"text": "Done."})},
        "stopReason": "end_turn",
        "usage": {"inputTokens": 1, "outputTokens": 1, "totalTokens": 2},
        "metrics": {"latencyMs": 1},
    }
    messages = dragoman.convert(source, to="strands", objects=True).data
    with serve(lambda path, body: answer) as server:
        model = BedrockModel(model_id=BEDROCK["modelId"], endpoint_url=server.url, streaming=False)
        Agent(model=model, messages=messages, callback_handler=None)("Thanks.")
    sent = server.bodies[-1]
    assert dragoman.check(sent, source="bedrock") == []
    assert calls_of(dragoman.read(sent)) == calls_of(dragoman.read(source))
    assert ("c2lnbmVk" in str(sent), b64(PNG) in str(sent)) == (source is not RUN,) * 2


def test_a_signature_is_tagged_so_that_strands_keeps_it_from_other_models():
    thought = Reasoning("Hm.", signature=Signature("google", value="Z2VtaW5p"))
    written = dragoman.write(Conversation([HumanMessage("Hi."), AIMessage(thought)]), to="strands")
    assert written.data[1]["content"][0]["reasoningContent"]["providerData"]["provider"] == "google"


def test_signatures_have_their_issuers_and_cached_tokens_count():
    model = dragoman.read(HISTORY).messages[1]
    issuers = [part.signature and part.signature.issuer for part in model.parts]
    assert issuers == ["anthropic", "anthropic", "strands", "google", None]
    assert model.usage == Usage(100, output_tokens=5, cached_tokens=90)


def test_nothing_of_its_own_reaches_bedrock():
    written = json.dumps(
        dragoman.convert(HISTORY, to="bedrock", options={"issuer": "anthropic"}).data
    )
    own = ["tracking_id", "metadata", "providerData", "offloaded", "injected", "__bytes", "detail"]
    assert [key for key in own if key in written] == []
    assert '"s3Location": {"uri": "s3://abc/d"}' in written


def test_a_redacted_message_reads_as_its_replacement():
    row = {**ROWS[0], "redact_message": turn("user", {"text": "[redacted]"})}
    read = dragoman.read([row, *ROWS[1:]])
    assert (read.messages[0].text, codes(read.notices)) == ("[redacted]", ["copy-dropped"])


def test_a_history_with_gaps_is_a_problem():
    trimmed = {"messages": HISTORY, "conversation_manager_state": {"removed_message_count": 6}}
    for data, value in ((ROWS[1:], [1, 2, 3]), ({**SNAPSHOT, "data": trimmed}, 6)):
        notices = dragoman.read(data).notices
        assert [(n.code, n.value) for n in notices] == [("content-missing", value)]


async def events_of(agent, **settings):
    return [event async for event in agent.stream_async(QUESTION, **settings)]


def test_structured_output_is_the_answer_and_no_call():
    from pydantic import BaseModel

    class Count(BaseModel):
        bolts: int

    with serve(chat_model([CALLS[0], ("Count", {"bolts": 412})])) as server:
        agent = agent_for(server)
        events = asyncio.run(events_of(agent, structured_output_model=Count))
    rows = [{**ROWS[0], "message": m, "message_id": n} for n, m in enumerate(agent.messages)]
    for data in (agent, json.dumps(agent.messages), rows, events, events[-1]["result"]):
        read = dragoman.read(data)
        assert (calls_of(read), texts_of(read, "tool")) == (CALLS[:1], [STOCK["bolt"]])
        assert texts_of(read, "assistant") == ['{"bolts": 412}']
        assert "unanswered-call" not in codes(dragoman.write(read, to="openai-chat").notices)
    assert dragoman.convert(agent.messages, to="strands").data == agent.messages
    assert dragoman.convert(agent, to="strands").data == agent.messages


def test_a_rejected_answer_gets_feedback_from_the_user():
    read = dragoman.read(STRUCTURED)
    assert [(m.role, m.text) for m in read.messages[1:]] == [
        ("assistant", '{"bolts": "many"}'),
        ("tool", "412"),
        ("user", REJECTION),
        ("assistant", '{"bolts": 412}'),
        ("user", "Thanks."),
    ]
    written = dragoman.write(read, to="strands")
    assert (written.data, [n for n in written.notices if n.kind != "problem"]) == (STRUCTURED, [])
    without_feedback = dragoman.write(Conversation(read.messages[:3]), to="strands").data
    assert without_feedback[1]["content"] == [{"text": '{"bolts": "many"}'}, use("b", item="bolt")]


def test_a_stream_has_each_invocation_s_turns(server):
    agent = agent_for(server)
    events, again = asyncio.run(events_of(agent)), asyncio.run(events_of(agent))
    first, second = dragoman.read_all(events + again[:-2])
    assert (calls_of(first), texts_of(first, "assistant")) == (CALLS, [ANSWER])
    assert "stream-cut-off" not in codes(first.notices)
    cut = second.notices[0]
    assert (cut.code, ANSWER in str(cut.value)) == ("stream-cut-off", True)


def test_a_live_run_gives_its_answer_and_keeps_the_calls_that_it_ran(server):
    events = asyncio.run(events_of(agent_for(server)))
    given = []
    stream = dragoman.convert_stream((given.append(e) or e for e in events), to="openai-chat")
    chunks = [(chunk, len(given)) for chunk in stream]
    (turn,) = dragoman.read([chunk for chunk, _ in chunks]).messages
    assert (turn.text, turn.tool_calls, turn.finish_reason) == (ANSWER, (), "stop")
    first = next(seen for chunk, seen in chunks if ANSWER[:3] in str(chunk))
    assert "contentBlockDelta" in events[first - 1]["event"]
    assert calls_of(stream.conversation) == CALLS
    assert "error" in list(dragoman.convert_stream(events[:-1], to="openai-chat"))[-1]
