"""The Interactions API, checked against google-genai's types and its real client."""

import attrs
import pytest
from tests.adapters.gemini.samples import PNG_TEXT, SIGNED
from tests.adapters.gemini.test_exchange import ASK, CHAT, CLAUDE, SCHEMA, TOOLS
from tests.adapters.gemini.test_sdk import client
from tests.support.run import CALLS, RUN, calls_of
from tests.support.server import serve

import dragoman
from dragoman import AIMessage, Citation, HumanMessage, Reasoning, Signature, Text, Usage
from dragoman.testing import AdapterTests

NAME = "gemini-interactions"


def text(words, **more):
    return {"type": "text", "text": words, **more}


def step(index, start, *deltas):
    return [
        {"event_type": "step.start", "index": index, "step": start},
        *[{"event_type": "step.delta", "index": index, "delta": delta} for delta in deltas],
        {"event_type": "step.stop", "index": index},
    ]


SOURCE = {"type": "url_citation", "url": "https://example.com/", "start_index": 7, "end_index": 10}
SEARCH = {"type": "google_search_call", "id": "s1", "arguments": {"queries": ["歯車"]}}
FOUND = {"type": "google_search_result", "call_id": "s1", "result": [{"search_suggestions": "x"}]}
CALL = {"type": "function_call", "id": "c1", "name": "count", "arguments": {"bin": 1}}
TURN = [
    {"type": "thought", "summary": [text("Count it.")], "signature": SIGNED},
    SEARCH,
    FOUND,
    {"type": "model_output", "content": [text("歯車 are in C.", annotations=[SOURCE])]},
    CALL,
]
IMAGE = {"type": "image", "data": PNG_TEXT, "mime_type": "image/png", "resolution": "low"}
REQUEST = {
    "model": "gemini-x",
    "system_instruction": "Keep the stock.",
    "input": [
        {"type": "user_input", "content": [text("How many?"), IMAGE]},
        *TURN,
        {"type": "function_result", "call_id": "c1", "name": "count", "result": {"left": 7}},
        {"type": "thought", "summary": [text("Seven."), text("Say so.")], "signature": SIGNED},
        {"type": "model_output", "content": [text("Seven.")]},
        {"type": "model_output", "content": [text("More?")]},
        {"type": "system_input", "content": [text("Be brief.")]},
        {"type": "user_input", "content": [text("No.")]},
    ],
    "tools": [
        {"type": "google_search"},
        {"type": "function", "name": "count", "parameters": SCHEMA},
    ],
    "generation_config": {
        "max_output_tokens": 9,
        "tool_choice": "any",
        "thinking_summaries": "auto",
    },
    "store": False,
}
CONTINUED = {
    "previous_interaction_id": "i1",
    "input": [{"type": "function_result", "call_id": "c1", "result": "Lost.", "is_error": True}],
}
SHORT = [
    {"input": given, "generation_config": {"seed": 1}}
    for given in ("Hi", text("Hi"), [text("Hi"), IMAGE])
]
HEAD = {"id": "i1", "object": "interaction", "model": "gemini-x"}
COUNTS = {"total_input_tokens": 10, "total_output_tokens": 5, "total_thought_tokens": 20}
END = HEAD | {"status": "requires_action", "created": "2026-07-07T13:34:16Z", "usage": COUNTS}
RESPONSE = END | {"steps": TURN}
STREAM = [
    {"event_type": "interaction.created", "interaction": HEAD | {"status": "in_progress"}},
    *step(
        0,
        {"type": "thought"},
        {"type": "thought_summary", "content": text("Count it.")},
        {"type": "thought_signature", "signature": SIGNED},
    ),
    *step(
        1, SEARCH | {"arguments": {}}, {"type": SEARCH["type"], "arguments": SEARCH["arguments"]}
    ),
    *step(2, FOUND),
    *step(
        3,
        {"type": "model_output"},
        text("歯車 a"),
        text("re in C."),
        {"type": "text_annotation_delta", "annotations": [SOURCE]},
    ),
    *step(
        4,
        CALL | {"arguments": {}},
        *[{"type": "arguments_delta", "arguments": piece} for piece in ('{"bin"', ": 1}")],
    ),
    {"event_type": "interaction.completed", "interaction": END},
]


class TestGeminiInteractions(AdapterTests):
    format = NAME
    samples = [REQUEST, CONTINUED, *SHORT]
    streams = [(STREAM, RESPONSE)]
    expected = [(SHORT[1], [HumanMessage("Hi")])]


def sent(data, **arguments):
    keywords = dragoman.convert(data, to=NAME, objects=True, **arguments).data
    with serve(lambda path, body: RESPONSE) as server, client(server) as gemini:
        reply = gemini.interactions.create(**keywords)
    return server.bodies[0], reply


def frames(events):
    return "text/event-stream", "".join(dragoman.convert_stream(events, NAME, sse=True)).encode()


def answered(answer, is_live):
    with serve(lambda path, body: answer) as server, client(server) as gemini:
        got = gemini.interactions.create(model="gemini-x", input="Count.", stream=is_live)
        return list(got) if is_live else got


def test_the_body_that_arrives_is_the_request_and_the_sdks_reply_is_read():
    body, reply = sent(REQUEST)
    assert body == REQUEST
    (turn,) = dragoman.read(reply).messages
    assert turn.parts[0] == Reasoning(
        "Count it.", signature=Signature("interactions", value=SIGNED)
    )
    assert turn.parts[3] == Text(
        "歯車 are in C.", citations=[Citation(SOURCE["url"], start=3, end=6)]
    )
    assert turn.usage == Usage(10, output_tokens=25, reasoning_tokens=20)
    assert (turn.finish_reason, turn.time.year) == ("tool_calls", 2026)


def test_another_formats_run_arrives_with_named_results():
    body, _ = sent(RUN, settings={"model": "gemini-x"})
    assert calls_of(dragoman.read(body)) == CALLS
    assert [s["name"] for s in body["input"] if s["type"] == "function_result"] == [
        "count_stock"
    ] * 2


def test_settings_reach_the_service():
    given = {
        "max_tokens": 9,
        "temperature": 0.5,
        "stop": "END",
        "reasoning_effort": "none",
        "tools": TOOLS,
        "tool_choice": {"type": "function", "function": {"name": "b"}},
        "response_format": {"type": "json_schema", "json_schema": {"name": "n", "schema": SCHEMA}},
    }
    body, _ = sent(ASK | given, settings={"model": "gemini-x"})
    assert body["generation_config"] == {
        "max_output_tokens": 9,
        "temperature": 0.5,
        "stop_sequences": ["END"],
        "thinking_level": "minimal",
        "tool_choice": {"allowed_tools": {"mode": "any", "tools": ["b"]}},
    }
    assert body["response_format"] == {
        "type": "text",
        "mime_type": "application/json",
        "schema": SCHEMA,
    }


@pytest.mark.parametrize("reply", [CHAT, CLAUDE], ids=["openai-chat", "anthropic"])
@pytest.mark.parametrize("is_live", [False, True])
def test_the_sdk_takes_a_reply(reply, is_live):
    whole = dragoman.convert(reply, to=NAME, shape="response").data
    got = answered(frames(reply) if is_live else whole, is_live)
    assert not any(
        type(each).__name__.startswith("Unknown") for each in (got if is_live else got.steps)
    )
    (turn,) = dragoman.read(got).messages
    assert turn.parts[:2] == (Reasoning("Count it."), Text("歯車 first."))
    assert [(call.id, call.arguments) for call in turn.tool_calls] == [("c1", {"bin": 1})]
    assert (turn.usage, turn.finish_reason) == (
        dragoman.read(reply).messages[0].usage,
        "tool_calls",
    )


def test_a_stream_keeps_all_in_its_own_format_and_a_cut_one_fails():
    assert dragoman.read(answered(frames(STREAM), True)) == dragoman.read(STREAM)
    assert list(dragoman.convert_stream(STREAM[:-2], NAME))[-1]["event_type"] == "error"


def test_a_signature_comes_back_through_a_caller_that_speaks_chat():
    reply = RESPONSE | {"steps": [{"type": "thought", "signature": SIGNED}, CALL]}
    said = dragoman.convert(reply, to="openai-chat", shape="response").data["choices"][0]["message"]
    history = [*ASK["messages"], said, {"role": "tool", "tool_call_id": "c1", "content": "7"}]
    assert dragoman.convert(history, to=NAME).data["input"][1:3] == reply["steps"]


def test_a_history_on_the_server_is_missing_elsewhere():
    assert dragoman.check(CONTINUED) == []
    assert "content-missing" in [n.code for n in dragoman.convert(CONTINUED, to="gemini").notices]


def test_a_short_input_grows_into_steps():
    asked = dragoman.read(SHORT[0])
    longer = attrs.evolve(asked, messages=[*asked.messages, AIMessage("Hello")])
    steps = dragoman.write(longer, NAME).data["input"]
    assert [each["type"] for each in steps] == ["user_input", "model_output"]
