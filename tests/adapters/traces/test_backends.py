"""Spans as backends and other instrumentations spell them."""

import gc
import json

import pandas
import pytest
from tests.support.spans import calling, calls_for, codes, flattened, genai, result, text

import dragoman

HISTORY = [
    text("user", "Count bin 1."),
    calling("c1", item="bolt"),
    result("c1", "7"),
    text("assistant", "Seven."),
]
RUN = [("user", "Count bin 1."), ("assistant", ""), ("tool", "7"), ("assistant", "Seven.")]
TRACE, START = "ab" * 16, 1_750_000_000


def turns(conversation):
    return [(message.role, message.text) for message in conversation.messages]


def jaeger(number, attributes):
    return {
        "traceID": TRACE,
        "spanID": f"{number:016x}",
        "operationName": "chat",
        "references": [{"refType": "CHILD_OF", "traceID": TRACE, "spanID": "f" * 16}],
        "startTime": (START + number) * 10**6,
        "duration": 500_000,
        "tags": [{"key": k, "type": "string", "value": v} for k, v in attributes.items()],
    }


def zipkin(number, attributes):
    return {
        "traceId": TRACE,
        "id": f"{number:016x}",
        "name": "chat",
        "timestamp": (START + number) * 10**6,
        "duration": 500_000,
        "tags": {key: str(value) for key, value in attributes.items()},
    }


def page(spans):
    return {"data": [{"traceID": TRACE, "spans": spans, "processes": {}}], "total": 0}


FORMS = {
    "Jaeger's API": (jaeger, page),
    "Jaeger's trace": (jaeger, lambda spans: page(spans)["data"][0]),
    "Jaeger's traces": (jaeger, lambda spans: page(spans)["data"]),
    "Zipkin's trace": (zipkin, list),
    "Zipkin's traces": (zipkin, lambda spans: [spans]),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    ("convention", "name"), [(genai, "otel-genai"), (flattened, "openinference")]
)
def test_a_backends_spans_are_a_run(form, convention, name):
    spell, wrap = FORMS[form]
    spans = [spell(n, each) for n, each in enumerate(calls_for(HISTORY, convention), 1)]
    read = dragoman.read(wrap(spans[::-1]))
    assert (read.source, turns(read), codes(read)) == (name, RUN, [])
    assert read.metadata["trace_ids"] == [TRACE]
    assert [read.messages[at].time.timestamp() - START for at in (0, -1)] == [1, 2.5]


@pytest.mark.parametrize(("spell", "error"), [(jaeger, True), (zipkin, "Overloaded")])
def test_a_failed_call_is_known_by_its_tag(spell, error):
    read = dragoman.read([spell(1, genai(HISTORY[:1]) | {"error": error})])
    assert codes(read) == ["stream-error"]


def phoenixs_table():
    call = {"tool_call.function.name": "count", "tool_call.function.arguments": '{"bin": 1}'}
    model = {
        "span_kind": "LLM",
        "attributes.llm.input_messages": [{"message.role": "user", "message.content": "Count."}],
        "attributes.llm.output_messages": [
            {"message.role": "assistant", "message.tool_calls": [call]}
        ],
        "attributes.llm.token_count.prompt": 9,
    }
    tool = {
        "span_kind": "TOOL",
        "attributes.input.value": '{"bin": 1}',
        "attributes.output.value": "7",
    }
    return pandas.DataFrame(
        {
            "name": "count",
            "context.trace_id": TRACE,
            "context.span_id": f"{number:016x}",
            "start_time": pandas.Timestamp(START + number, unit="s", tz="UTC"),
            "end_time": pandas.Timestamp(START + number, unit="s", tz="UTC"),
            "status_code": "OK",
            **row,
        }
        for number, row in enumerate((model, tool), 1)
    )


@pytest.mark.parametrize("is_saved", [False, True])
def test_phoenixs_table(is_saved, tmp_path):
    table, path = phoenixs_table(), tmp_path / "spans.jsonl"
    table.to_json(path, orient="records", lines=True)
    (read,) = dragoman.read_file(path) if is_saved else dragoman.read_all(table.to_dict("records"))
    _, reply, answer = read.messages
    assert (read.source, reply.tool_calls[0].arguments) == ("openinference", {"bin": 1})
    assert (answer.text, reply.usage.input_tokens, reply.time.timestamp()) == ("7", 9, START + 1)


def vercel(number, operation, parent=1, **attributes):
    given = {"ai." + key.replace("_", "."): value for key, value in attributes.items()}
    return {
        "name": f"ai.{operation}",
        "spanContext": {"traceId": TRACE, "spanId": f"{number:016x}"},
        "parentSpanContext": {"spanId": f"{parent:016x}"} if parent else None,
        "startTime": [START + number, 0],
        "endTime": [START + number, 5],
        "attributes": {"ai.operationId": f"ai.{operation}"}
        | {key: v if type(v) is str else json.dumps(v) for key, v in given.items()},
    }


def vercels_run(**more):
    asked = {"role": "user", "content": [{"type": "text", "text": "Count bin 1."}]}
    named = {"toolCallId": "c1", "toolName": "count"}
    call = {"role": "assistant", "content": [{"type": "tool-call", **named, "input": {"bin": 1}}]}
    output = {"type": "text", "value": "7"}
    told = {"role": "tool", "content": [{"type": "tool-result", **named, "output": output}]}
    made, inner = [{**named, "input": '{"bin":1}'}], "generateText.doGenerate"
    return [
        vercel(
            1,
            "generateText",
            None,
            prompt={"prompt": "Count bin 1."},
            response_text="Seven.",
            **more,
        ),
        vercel(2, inner, prompt_messages=[asked], response_toolCalls=made, **more),
        vercel(3, "toolCall", toolCall_name="count", toolCall_id="c1", toolCall_result='"7"'),
        vercel(4, inner, prompt_messages=[asked, call, told], response_text="Seven."),
    ]


@pytest.mark.parametrize("spans", [4, 3])
def test_vercels_spans_are_one_run(spans):
    read = dragoman.read(vercels_run()[:spans])
    assert turns(read) == RUN[:spans]
    assert read.messages[1].tool_calls[0].arguments == {"bin": 1}


def test_a_header_in_vercels_spans_reaches_no_notice():
    spans = vercels_run(request_headers_authorization="Bearer hush-hush-1234")
    written = dragoman.convert(spans, to="openai-chat")
    assert "hush" not in repr([written.data, [notice.value for notice in written.notices]])


def any_agent(number, operation, attributes):
    return {
        "name": operation,
        "context": {"trace_id": 2**100, "span_id": number},
        "parent": {"trace_id": 2**100, "span_id": 1 if number > 1 else None},
        "start_time": (START + number) * 10**9,
        "end_time": (START + number) * 10**9 + 5,
        "attributes": {
            f"gen_ai.{k}": v for k, v in {"operation.name": operation, **attributes}.items()
        },
    }


def test_any_agent_records_only_the_first_request():
    first = {
        "input.messages": '[{"role": "user", "content": "Count bin 1."}]',
        "output": '[{"tool.name": "count", "tool.args": "{}"}]',
        "usage.input_cost": 0.25,
        "usage.output_cost": 0.5,
    }
    spans = [
        any_agent(1, "invoke_agent", {"agent.name": "clerk"}),
        any_agent(2, "call_llm", first),
        any_agent(3, "execute_tool", {"tool.name": "count", "tool.args": "{}", "output": "7"}),
        any_agent(4, "call_llm", {"output": "Seven."}),
    ]
    read = dragoman.read({"spans": spans})
    assert (turns(read), codes(read), read.messages[1].usage.cost) == (RUN, [], 0.75)
    assert (read.metadata["agent"], read.metadata["trace_ids"]) == ("clerk", [f"{2**100:032x}"])
    assert "content-missing" in codes(dragoman.read({"spans": spans[3:]}))


@pytest.mark.parametrize("is_enabled", [True, False])
def test_the_garbage_collector_is_left_as_it_was(is_enabled):
    try:
        (gc.enable if is_enabled else gc.disable)()
        dragoman.read(vercels_run())
        with pytest.raises(dragoman.InvalidInputError):
            dragoman.read([jaeger(1, {"http.method": "GET"})])
        assert gc.isenabled() is is_enabled
    finally:
        gc.enable()


def test_any_agents_final_answer_is_no_call():
    first = {
        "input.messages": '[{"role": "user", "content": "Count bin 1."}]',
        "output": r'[{"tool.name": "final_answer", "tool.args": "{\"answer\": \"Seven.\"}"}]',
    }
    spans = [
        any_agent(1, "invoke_agent", {"agent.name": "clerk"}),
        any_agent(2, "call_llm", first),
        any_agent(3, "execute_tool", {"tool.name": "final_answer", "output": "Seven."}),
    ]
    read = dragoman.read({"spans": spans})
    assert [message.text for message in read.messages] == ["Count bin 1.", "Seven."]
    assert not read.messages[1].tool_calls
