"""The Agents SDK's results, from real agents on a scripted model."""

import asyncio
import json
from contextlib import contextmanager

import pytest
from tests.support import responses
from tests.support.evaluators import agentevals_score, deepeval_score, inspect_score
from tests.support.responses import call, output, responses_model, said, scripted, thought, user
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

import dragoman
from dragoman import AIMessage, ToolCall, ToolMessage
from dragoman.testing import AdapterTests

FORMAT = "openai-agents"


def from_chat_model(model, **more):
    return {"id": "__fake_id__", "provider_data": {"model": model, **more}}


HISTORY = [
    user(QUESTION),
    thought("Hm.", encrypted_content="sealed") | from_chat_model("anthropic/claude-sonnet-4"),
    call("call_1", **from_chat_model("gemini/gemini-3-pro", thought_signature="c2lnbmVk")),
    output("call_1"),
    said(ANSWER) | from_chat_model("gpt-4o"),
]
WRAPPED = [
    {"type": kind, "raw_item": item, "agent": {"name": "Clerk"}}
    for kind, item in [
        ("tool_call_item", call("call_1")),
        ("tool_call_output_item", output("call_1")),
        ("message_output_item", said(ANSWER)),
    ]
]
STATE = {
    "$schemaVersion": "1.0",
    "original_input": QUESTION,
    "generated_items": WRAPPED,
    "model_responses": [{"usage": {"input_tokens": 9}, "response_id": id} for id in "ab"],
}
EVENTS = [{"type": "run_item_stream_event", "item": item} for item in WRAPPED]


class TestOpenAIAgents(AdapterTests):
    format = FORMAT
    samples = [HISTORY]
    readings = [STATE, WRAPPED, EVENTS]
    count = ToolCall("count_stock", id="call_1", arguments={"item": "bolt"})
    expected = [
        (EVENTS, [AIMessage(count), ToolMessage("412", tool_call_id="call_1"), AIMessage(ANSWER)])
    ]
    streams = [(EVENTS, WRAPPED)]


@contextmanager
def clerk(answer, model="OpenAIResponsesModel", approval=False):
    import agents
    import openai

    with serve(answer) as server:
        client = openai.AsyncOpenAI(base_url=server.url, api_key="none")
        tools = [agents.function_tool(count_stock, needs_approval=approval)]
        model = getattr(agents, model)("gpt-5", client)
        yield agents.Agent("Clerk", instructions=SYSTEM, tools=tools, model=model), server


def run(agent, given=QUESTION, **settings):
    import agents

    return asyncio.run(agents.Runner.run(agent, given, **settings))


def streamed(agent):
    import agents

    async def collect():
        result = agents.Runner.run_streamed(agent, QUESTION)
        return result, [event async for event in result.stream_events()]

    return asyncio.run(collect())


def assert_is_the_run(data, question=True):
    conversation = dragoman.read(data)
    assert calls_of(conversation) == CALLS
    assert texts_of(conversation, "tool") == list(STOCK.values())
    assert texts_of(conversation, "user") == [QUESTION] * question
    assert texts_of(conversation, "assistant") == [ANSWER]
    assert conversation.notices == ()


@pytest.mark.parametrize(
    ("script", "model"),
    [(responses_model, "OpenAIResponsesModel"), (chat_model, "OpenAIChatCompletionsModel")],
)
def test_every_form_of_a_run(script, model):
    import agents

    session = agents.SQLiteSession("stock")
    with clerk(script(), model) as (agent, _):
        result = run(agent, session=session)
    state = result.to_state()
    saved = json.dumps(result.to_input_list())
    for data in (result, state, state.to_string(), saved, asyncio.run(session.get_items())):
        assert_is_the_run(data)
    assert_is_the_run(result.new_items, question=False)
    assert dragoman.read(result) == dragoman.read(state)
    turns = [message for message in dragoman.read(result).messages if message.role == "assistant"]
    counts = [
        (t.name, t.usage.input_tokens, t.usage.output_tokens, t.usage.cached_tokens) for t in turns
    ]
    assert counts == [("Clerk", 10, 5, 0)] * 2
    assert dragoman.convert(result, to=FORMAT).data == result.to_input_list()
    request = dragoman.convert(result, to="openai-responses").data
    assert responses.fits_sdk(request)
    assert dragoman.check(request) == []
    with pytest.raises(dragoman.InvalidInputError, match="get_items"):
        dragoman.read(session)
    session.close()


@pytest.mark.parametrize("score", [ragas_score, deepeval_score, inspect_score, agentevals_score])
def test_evaluators_give_the_right_run_full_marks_and_a_wrong_one_less(score):
    scores = []
    for calls in (CALLS, [CALLS[0], ("count_stock", {"item": "nut"})]):
        with clerk(responses_model(calls)) as (agent, _):
            scores.append(score(run(agent)))
    assert scores[0] == 1 > scores[1]


@pytest.mark.parametrize(
    ("script", "model"),
    [(responses_model, "OpenAIResponsesModel"), (chat_model, "OpenAIChatCompletionsModel")],
)
def test_a_streamed_run(script, model):
    with clerk(script(), model) as (agent, _):
        result, events = streamed(agent)
    assert_is_the_run(result)
    assert_is_the_run(events, question=False)
    kinds = [getattr(getattr(event, "data", None), "type", None) for event in events]
    cut = dragoman.read(events[: kinds.index("response.output_text.delta") + 1])
    assert calls_of(cut) == CALLS
    assert cut.messages[-1].text and ANSWER.startswith(cut.messages[-1].text)
    assert [(n.code, n.path) for n in cut.notices] == [("stream-cut-off", "messages[3]")]


@pytest.mark.parametrize(
    ("script", "model"),
    [(responses_model, "OpenAIResponsesModel"), (chat_model, "OpenAIChatCompletionsModel")],
)
def test_the_events_of_two_runs_keep_their_turns(script, model):
    with clerk(script(), model) as (agent, _):
        _, events = streamed(agent)
    one = dragoman.read(events).messages
    assert dragoman.read(events * 2).messages == one * 2
    cooked = [event for event in events if event.type != "raw_response_event"]
    said = [(message.name, message.parts) for message in dragoman.read(cooked * 2).messages]
    assert said == [(message.name, message.parts) for message in one] * 2
    assert one[0].usage.input_tokens == 10  # Only the raw events have it.
    kinds = [getattr(getattr(event, "data", None), "type", None) for event in events]
    cut = events[: kinds.index("response.output_text.delta") + 1]
    retried = dragoman.read(cut + events)
    assert retried.messages == dragoman.read(cut).messages + one
    assert [(n.code, n.path) for n in retried.notices] == [("stream-cut-off", "messages[3]")]


def test_events_cut_anywhere_never_repeat_a_call():
    with clerk(responses_model()) as (agent, _):
        _, events = streamed(agent)
    counts = [len(calls_of(dragoman.read(events[:n]))) for n in range(1, len(events) + 1)]
    assert counts == sorted(counts)
    assert counts[-1] == len(CALLS)


def test_a_history_from_elsewhere_is_what_the_runner_sends():
    history = dragoman.write(RUN, to=FORMAT, objects=True).data
    with clerk(scripted([said("Yes.")])) as (agent, server):
        run(agent, [*history, user("Sure?")])
    assert server.bodies[0]["input"] == [*history, user("Sure?")]
    with clerk(chat_model(), "OpenAIChatCompletionsModel") as (agent, server):
        run(agent, history)
    assert (
        server.bodies[0]["messages"][1:] == dragoman.write(RUN, to="openai-chat").data["messages"]
    )


def test_calls_that_share_an_id_all_reach_the_model():
    twice = [user("Count."), call("c"), output("c", "1"), call("c"), output("c", "2")]
    with clerk(scripted([said("Yes.")])) as (agent, server):
        run(agent, dragoman.convert(twice, to=FORMAT).data)
    assert texts_of(dragoman.read(server.bodies[0]), "tool") == ["1", "2"]


def test_a_sessions_items_come_back_whole():
    items = [user("Hi."), thought("Hm."), {"type": "web_search_call", "id": "ws_1"}, said("Yes.")]
    written = dragoman.write(dragoman.read(items), to=FORMAT)
    assert (written.data, written.notices) == (items, ())


@pytest.mark.parametrize("nested", [False, True])
def test_a_hand_off_changes_the_speaker(nested):
    import agents

    script = scripted(
        [said("One moment."), call("call_1", "transfer_to_clerk", "{}")], [said("412.", id="msg_2")]
    )
    with clerk(script) as (agent, _):
        desk = agents.Agent("Desk", handoffs=[agent], model=agent.model)
        result = run(desk, run_config=agents.RunConfig(nest_handoff_history=nested))
    for data in (result, result.to_state()):
        conversation = dragoman.read(data)
        assert [m.name for m in conversation.messages if m.role == "assistant"][-2:] == [
            "Desk",
            "Clerk",
        ]
        assert dragoman.write(conversation, to=FORMAT).data == result.to_input_list()


def test_a_call_that_waits_for_approval_is_one_unanswered_call():
    with clerk(responses_model(), approval=True) as (agent, _):
        result = run(agent)
    assert len(result.interruptions) == 2
    for data in (result, result.to_state()):
        assert calls_of(dragoman.read(data)) == CALLS
        problems = [
            n.code for n in dragoman.convert(data, to=FORMAT).notices if n.kind == "problem"
        ]
        assert problems == ["unanswered-call"] * 2


def test_the_run_inside_an_exception():
    import agents

    with clerk(responses_model()) as (agent, _), pytest.raises(agents.MaxTurnsExceeded) as caught:
        run(agent, max_turns=1)
    assert calls_of(dragoman.read(caught.value)) == CALLS


def test_a_guardrails_verdict_is_reported():
    import agents

    @agents.input_guardrail
    def on_topic(context, agent, given):
        return agents.GuardrailFunctionOutput("about the stock", tripwire_triggered=False)

    with clerk(responses_model()) as (agent, _):
        result = run(agent.clone(input_guardrails=[on_topic]))
    notices = dragoman.convert(result, to="ragas").notices
    assert "about the stock" in str([notice.value for notice in notices])


def test_other_vendors_signatures_go_to_them_alone():
    turn = dragoman.read(HISTORY).messages[1]
    assert [part.signature.issuer for part in turn.parts] == ["anthropic", "google"]
    for target, kept in [("openai-responses", ""), ("anthropic", "sealed"), ("gemini", "c2lnbmVk")]:
        written = str(dragoman.convert(HISTORY, to=target).data)
        assert "".join(value for value in ("sealed", "c2lnbmVk") if value in written) == kept
        assert "provider_data" not in written
        assert "__fake_id__" not in written


def test_a_run_is_translated_live_without_the_calls_that_it_answered():
    with clerk(responses_model()) as (agent, _):
        _, events = streamed(agent)
    (turn,) = dragoman.read(list(dragoman.convert_stream(events, to="openai-chat"))).messages
    assert (turn.text, turn.tool_calls) == (dragoman.read(events).messages[-1].text, ())
    assert turn.usage.input_tokens == 20


def test_a_history_of_the_sdk_for_javascript():
    named = {"callId": "c", "name": "count"}
    history = [
        {"type": "message", "role": "user", "content": "Count."},
        {"type": "function_call", **named, "arguments": "{}"},
        {"type": "function_call_result", **named, "output": {"type": "text", "text": "7"}},
    ]
    assert dragoman.convert(history, to="openai-responses", shape="messages").data[1:] == [
        {"type": "function_call", "call_id": "c", "name": "count", "arguments": "{}"},
        {"type": "function_call_output", "call_id": "c", "output": "7"},
    ]
