"""Cohere's format, against its own client."""

import json

import pytest
from tests.support.server import serve

import dragoman
from dragoman import AIMessage, Citation, Reasoning, Text, ToolCall, Usage
from dragoman.testing import AdapterTests

SCHEMA = {"type": "object", "properties": {"bin": {"type": "integer"}}}
CALL = {"id": "c1", "type": "function", "function": {"name": "count", "arguments": '{"bin": 1}'}}
SOURCE = {
    "type": "document",
    "id": "d1",
    "document": {"title": "Stock", "url": "https://example.com"},
}
CITATION = {"start": 0, "end": 3, "text": "412", "sources": [SOURCE], "type": "TEXT_CONTENT"}
THOUGHT = {"type": "thinking", "thinking": "Bin 1 has them."}


def tool(name):
    return {"type": "function", "function": {"name": name, "parameters": SCHEMA}}


REQUEST = {
    "model": "command-a",
    "messages": [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": "How many bolts?"},
        {"role": "assistant", "tool_plan": "I shall count.", "tool_calls": [CALL]},
        {
            "role": "tool",
            "tool_call_id": "c1",
            "content": [{"type": "document", "document": {"data": {"bolts": 412}, "id": "d1"}}],
        },
        {
            "role": "assistant",
            "content": [THOUGHT, {"type": "text", "text": "412."}],
            "citations": [CITATION],
        },
        {"role": "user", "content": "And nuts?"},
    ],
    "documents": ["Nuts are in bin 2.", {"id": "d2", "data": {"text": "Bin 2 is full."}}],
    "tools": [tool("count")],
    "strict_tools": True,
    "p": 0.5,
    "thinking": {"type": "enabled", "token_budget": 500},
}
USAGE = {
    "billed_units": {"input_tokens": 5},
    "tokens": {"input_tokens": 90, "output_tokens": 7},
    "cached_tokens": 64,
}
RESPONSE = {
    "id": "r1",
    "finish_reason": "TOOL_CALL",
    "message": {
        "role": "assistant",
        "content": [THOUGHT, {"type": "text", "text": "412."}],
        "citations": [CITATION],
        "tool_plan": "Once more.",
        "tool_calls": [CALL],
    },
    "usage": USAGE,
}
TURN = AIMessage(
    [
        Reasoning("Bin 1 has them."),
        Text("412.", citations=[Citation("https://example.com", title="Stock", start=0, end=3)]),
        Text("Once more."),
        ToolCall.from_json("count", '{"bin": 1}', id="c1"),
    ],
    id="r1",
    usage=Usage(90, output_tokens=7, cached_tokens=64),
    finish_reason="tool_calls",
)


def event(kind, index=0, **message):
    return {"type": kind, "index": index, "delta": {"message": message}}


EVENTS = [
    {
        "type": "message-start",
        "id": "r1",
        "delta": {"message": {"role": "assistant", "content": []}},
    },
    event("content-start", content={"type": "thinking", "thinking": ""}),
    event("content-delta", content={"thinking": "Bin 1 has them."}),
    event("content-delta", 1, content={"text": "41"}),
    event("content-delta", 1, content={"text": "2."}),
    {"type": "content-end", "index": 1},
    event("citation-start", citations=CITATION),
    event("tool-plan-delta", tool_plan="Once more."),
    event("tool-call-start", tool_calls=CALL | {"function": {"name": "count", "arguments": ""}}),
    event("tool-call-delta", tool_calls={"function": {"arguments": '{"bin": 1}'}}),
    {"type": "tool-call-end", "index": 0},
    {"type": "message-end", "delta": {"finish_reason": "TOOL_CALL", "usage": USAGE}},
]


class TestCohere(AdapterTests):
    format = "cohere"
    samples = [REQUEST]
    expected = [(RESPONSE, [TURN])]
    streams = [(EVENTS, RESPONSE)]


def client_of(server):
    import cohere

    return cohere.ClientV2(api_key="none", base_url=server.url)


def test_a_converted_request_arrives_and_the_sdks_reply_is_read():
    chat = {
        "messages": [{"role": "user", "content": "Count."}],
        "tools": [tool("count"), tool("order")],
        "tool_choice": {"type": "function", "function": {"name": "count"}},
        "response_format": {"type": "json_schema", "json_schema": {"name": "n", "schema": SCHEMA}},
        "max_tokens": 200,
        "top_p": 1,
        "stop": "END",
    }
    sent = dragoman.convert(chat, to="cohere", settings={"model": "command-a"}, objects=True)
    with serve(lambda path, body: RESPONSE) as server:
        reply = client_of(server).chat(**sent.data)
    assert server.bodies == [
        {
            "model": "command-a",
            "messages": chat["messages"],
            "tools": [tool("count")],
            "tool_choice": "REQUIRED",
            "response_format": {"type": "json_object", "json_schema": SCHEMA},
            "max_tokens": 200,
            "p": 0.99,
            "stop_sequences": ["END"],
            "stream": False,
        }
    ]
    assert dragoman.read(reply).messages == (TURN,)
    assert dragoman.read([*chat["messages"], reply.message]).messages[1].parts == TURN.parts


@pytest.mark.parametrize("source", ["cohere", "openai-responses", "openai-chat"])
def test_the_sdk_takes_a_translated_stream(source):
    turn = AIMessage([TURN.parts[0], *TURN.parts[2:]], id="r1", usage=Usage(9, output_tokens=7))
    events = dragoman.convert([turn], to=source, shape="stream").data
    frames = "".join(dragoman.convert_stream(events, to="cohere", sse=True)).encode()
    with serve(lambda path, body: ("text/event-stream", frames)) as server:
        live = client_of(server).chat_stream(model="m", messages=[])
        (back,) = dragoman.read(list(live)).messages
    assert (back.text, back.parts[0].text) == ("Once more.", "Bin 1 has them.")
    assert (back.tool_calls[0].arguments, back.usage.output_tokens) == ({"bin": 1}, 7)


def test_a_cut_stream_never_looks_finished():
    assert [notice.code for notice in dragoman.read(EVENTS[:4]).notices] == ["stream-cut-off"]
    written = list(dragoman.convert_stream(EVENTS[:4], to="cohere"))
    assert written[-1]["delta"]["finish_reason"] == "ERROR"
    assert [notice.code for notice in dragoman.read(written).notices] == ["stream-error"]


def test_documents_reach_another_provider_with_the_question():
    question = dragoman.convert(REQUEST, to="anthropic").data["messages"][-1]
    assert "Nuts are in bin 2." in json.dumps(question)
    assert "Bin 2 is full." in json.dumps(question)
