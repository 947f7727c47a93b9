import json

import attrs
import pytest
from tests.support.run import RUN
from tests.support.spans import (
    calling,
    calls_for,
    codes,
    genai,
    otlp,
    outline,
    pairs,
    result,
    span,
    text,
    typed,
)

import dragoman
from dragoman import AIMessage, Media, ServerToolCall, ServerToolResult
from dragoman.testing import AdapterTests

ASK, DONE = text("user", "Bolts?"), text("assistant", "412.")
HISTORY = [ASK, calling("a", item="bolt"), result("a", "412 in bin A"), DONE]
TURNS = ["Bolts?", ["count_stock"], "412 in bin A", "412."]
RICH = [
    text("developer", "Be brief."),
    {
        "parts": [
            {"content": "What is this 歯車?", "type": "text"},
            {"type": "blob", "modality": "image", "mime_type": "image/png", "content": "iVBORw0K"},
            {"type": "uri", "uri": "https://example.com/a.pdf", "mime_type": "application/pdf"},
            {"type": "file", "modality": "audio", "file_id": "file-1"},
            {"type": "image-url", "url": "https://example.com/a.png"},
            {"type": "hologram", "depth": 3},
        ],
        "role": "user",
        "name": "ana",
    },
    {
        "role": "assistant",
        "parts": [
            {"type": "thinking", "content": "Look it up."},
            {
                "type": "server_tool_call",
                "id": "s",
                "name": "search",
                "server_tool_call": {"type": "search", "q": "gear"},
            },
            {
                "type": "server_tool_call_response",
                "id": "s",
                "server_tool_call_response": {"type": "search", "hits": 2},
            },
            {
                "type": "tool_call",
                "id": "t",
                "name": "run_code",
                "builtin": True,
                "arguments": {"code": "1"},
            },
            {
                "type": "tool_call_response",
                "id": "t",
                "name": "run_code",
                "builtin": True,
                "result": 1,
            },
            {"type": "tool_call", "id": "a", "name": "count_stock", "arguments": '{"item":"gear"}'},
            {"type": "tool_call", "id": "b", "name": "photo"},
            {"type": "tool_call", "id": "c", "name": "weigh", "arguments": '{"item": '},
        ],
        "finish_reason": "tool_calls",
    },
    {
        "role": "user",
        "parts": [
            {"type": "tool_call_response", "id": "a", "name": "count_stock", "result": {"left": 7}},
            {
                "type": "tool_call_response",
                "id": "b",
                "response": [{"type": "text", "text": "Here."}],
                "took": 2,
            },
            {"type": "tool_call_response", "id": "c", "response": "", "is_error": True},
            {"type": "text", "content": "And so?"},
        ],
        "trace": "x",
    },
]
OPENAI_CALL = {"id": "a", "function": {"name": "count_stock", "arguments": '{"item": "bolt"}'}}
EVENTS = [
    ("gen_ai.user.message", {"content": "Bolts?"}),
    ("gen_ai.assistant.message", {"tool_calls": [OPENAI_CALL]}),
    ("gen_ai.tool.message", {"id": "a", "content": "412 in bin A"}),
    ("gen_ai.choice", {"index": 0, "message": {"content": "412."}}),
]
CHAT = {"gen_ai.operation.name": "chat"}
LOG_RECORDS = [
    {
        "traceId": f"{1:032x}",
        "spanId": f"{1:016x}",
        "body": typed(body),
        "attributes": pairs({"event.name": name}),
    }
    for name, body in EVENTS
]
LOGS = {"resourceLogs": [{"scopeLogs": [{"logRecords": LOG_RECORDS}]}]}
STRUCTURED = {"gen_ai.input.messages": HISTORY[:3], "gen_ai.output.messages": HISTORY[3:]}
FORMS = {
    "otlp": otlp([span(id, each) for id, each in enumerate(calls_for(HISTORY), 1)]),
    "structured values": otlp([span(1, CHAT | STRUCTURED)]),
    "a record of spans": {"ticket": 7, "spans": [span(1, genai(HISTORY[:3], DONE))]},
    "details event": span(
        1,
        CHAT,
        events=[{"name": "gen_ai.client.inference.operation.details", "attributes": STRUCTURED}],
    ),
    "span events": span(1, CHAT, events=[{"name": n, "attributes": body} for n, body in EVENTS]),
    "events with a body as text": span(
        1,
        CHAT,
        events=[
            {"name": n, "attributes": {"gen_ai.event.content": json.dumps(body)}}
            for n, body in EVENTS
        ],
    ),
    "events attribute": CHAT | {"events": json.dumps([{"event.name": n, **b} for n, b in EVENTS])},
    "logs beside spans": [LOGS, {"resourceMetrics": []}, otlp([span(1, CHAT)])],
    "logs alone": LOGS,
    "indexed": {
        "gen_ai.prompt.10.role": "tool",
        "gen_ai.prompt.10.tool_call_id": "a",
        "gen_ai.prompt.10.content": "412 in bin A",
        "gen_ai.prompt.0.role": "user",
        "gen_ai.prompt.0.content": '[{"type": "text", "text": "Bolts?"}]',
        "gen_ai.prompt.2.role": "assistant",
        "gen_ai.prompt.2.tool_calls.0.id": "a",
        "gen_ai.prompt.2.tool_calls.0.name": "count_stock",
        "gen_ai.prompt.2.tool_calls.0.arguments": '{"item": "bolt"}',
        "gen_ai.completion.0.content": "412.",
    },
    "whole bodies": {
        "gen_ai.prompt": json.dumps(
            [
                {"role": "user", "content": "Bolts?"},
                {"role": "assistant", "tool_calls": [OPENAI_CALL]},
                {"role": "tool", "tool_call_id": "a", "content": "412 in bin A"},
            ]
        ),
        "gen_ai.completion": "412.",
    },
}


class TestOtelGenAI(AdapterTests):
    format = "otel-genai"
    samples = [
        genai(HISTORY[:3], DONE),
        STRUCTURED,
        {
            "gen_ai.system_instructions": '[{"type":"text","content":"You keep the stock."}]',
            "gen_ai.input.messages": json.dumps(RICH, separators=(",", ":"), ensure_ascii=False),
            "gen_ai.output.messages": json.dumps([{**DONE, "finish_reason": "stop"}], indent=2),
            "gen_ai.tool.definitions": '[{"name": "photo", "type": "function", "strict": true}]',
            "gen_ai.response.model": "gpt-4o",
            "gen_ai.usage.input_tokens": 12,
            "server.port": 443,
            "reference": "412",
        },
    ]
    readings = list(FORMS.values())


@pytest.mark.parametrize("form", FORMS)
def test_every_form_reads_alike(form):
    conversation = dragoman.read(FORMS[form])
    assert (conversation.source, outline(conversation)) == ("otel-genai", TURNS)
    (call,) = conversation.messages[1].tool_calls
    assert (call.id, call.arguments) == ("a", {"item": "bolt"})
    assert (conversation.messages[2].tool_call_id, codes(conversation)) == ("a", [])


def test_a_bare_list():
    assert dragoman.convert(RICH, to="otel-genai", shape="messages").data == RICH
    _, user, model, *results, last = dragoman.read(RICH).messages
    kinds = [part.kind for part in user.parts if isinstance(part, Media)]
    assert kinds == ["image", "document", "audio", "image"]
    assert [type(part) for part in model.parts[1:5]] == [ServerToolCall, ServerToolResult] * 2
    assert [call.arguments for call in model.tool_calls] == [{"item": "gear"}, None, None]
    said = [(each.text, each.is_error) for each in results]
    assert said == [('{"left": 7}', False), ("Here.", False), ("", True)]
    assert (last.role, last.text) == ("user", "And so?")


def test_what_is_written():
    data = dragoman.write(RUN, to="otel-genai").data
    system, request, reply = (json.loads(value) for value in data.values())
    assert system == [{"type": "text", "content": RUN.messages[0].text}]
    assert request[1]["parts"][0] == calling("call_0", item="bolt")["parts"][0]
    assert request[2:] == [result("call_0", "412 in bin A"), result("call_1", "7 in bin C")]
    assert reply == [text("assistant", RUN.messages[-1].text)]


def test_written_names_are_the_conventions():
    from opentelemetry.semconv._incubating.attributes import gen_ai_attributes as names

    reply = AIMessage("412.", id="r", model="m", usage=dragoman.Usage(1, output_tokens=2))
    run = attrs.evolve(RUN, messages=[*RUN.messages, reply], tools=[dragoman.Tool("count_stock")])
    written = dragoman.write(run, to="otel-genai").data
    assert len(written) == 8
    assert written.keys() <= {value for name, value in vars(names).items() if name.isupper()}


def test_written_lines_stay_separate_conversations(tmp_path):
    shorter = attrs.evolve(RUN, messages=RUN.messages[:3])
    lines = [json.dumps(dragoman.write(run, to="otel-genai").data) for run in (shorter, RUN)]
    (tmp_path / "runs.jsonl").write_text("\n".join(lines))
    assert list(dragoman.read_file(tmp_path / "runs.jsonl")) == [shorter, RUN]


def test_several_choices():
    choices = [{**reply, "finish_reason": "stop"} for reply in (DONE, text("assistant", "Many."))]
    conversation = dragoman.read(genai([ASK], *choices))
    assert (outline(conversation), codes(conversation)) == (["Bolts?", "412."], ["choices-dropped"])
    assert "Many." in str(conversation.notices[0].value)


def test_several_output_messages_that_are_one_reply():
    attributes = genai([ASK], calling("a"), calling("b"))
    assert outline(dragoman.read(attributes)) == ["Bolts?", ["count_stock"] * 2]


def test_events_without_content():
    events = [
        {"name": "gen_ai.user.message"},
        {"name": "gen_ai.choice", "attributes": {"index": 0}},
    ]
    assert codes(dragoman.read(span(1, CHAT, events=events))) == ["content-missing"]


def test_an_error_names_the_span():
    spans = [span(1, genai([ASK], DONE)), span(2, genai([{"role": "user", "parts": [7]}], DONE))]
    with pytest.raises(dragoman.InvalidInputError) as raised:
        list(dragoman.read_all(otlp(spans)))
    place = "resourceSpans[0].scopeSpans[0].spans[1].attributes.gen_ai.input.messages[0].parts[0]"
    assert raised.value.path == place
