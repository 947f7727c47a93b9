"""Settings, replies and live streams, through the SDK's own client."""

import json

import attrs
import pytest
from tests.support.responses import call, events_of, fits_sdk, output, response, said, user
from tests.support.server import serve

import dragoman
from dragoman import AIMessage, Citation, Reasoning, Signature, Text, ToolCall, Usage

FORMAT = "openai-responses"
SCHEMA = {"type": "object", "properties": {"bin": {"type": "integer"}}}
USAGE = Usage(30, output_tokens=9, cached_tokens=20, cache_write_tokens=4, reasoning_tokens=3)
TURN = AIMessage(
    [
        Reasoning("Look.", signature=Signature("anthropic", value="c2ln")),
        Reasoning(signature=Signature("anthropic", value="b21pdHRlZA==")),
        Text("Bolts ", citations=[Citation("https://example.com", title="B", start=0, end=5)]),
        Text("first."),
        ToolCall.from_json(
            "count", '{"bin": 1}', id="c1", signature=Signature("google", value="Zw==")
        ),
        ToolCall.from_json("list_bins", "{}", id="c2"),
    ],
    id="m1",
    model="some-model",
    usage=USAGE,
    finish_reason="tool_calls",
)


def client_of(server):
    import openai

    return openai.OpenAI(base_url=server.url, api_key="none", max_retries=0)


def served(events):
    frames = "".join(dragoman.convert_stream(events, to=FORMAT, sse=True))
    return serve(lambda path, body: ("text/event-stream", frames.encode()))


def test_the_sdk_takes_a_reply_and_its_stream():
    from openai.types.responses import Response, ResponseStreamEvent
    from pydantic import TypeAdapter

    whole = dragoman.convert([TURN], to=FORMAT, shape="response", fail_on="content").data
    assert Response.model_validate(whole).output_text == "Bolts first."
    events = dragoman.convert([TURN], to=FORMAT, shape="stream").data
    TypeAdapter(list[ResponseStreamEvent]).validate_python(events)
    with served(events) as server, client_of(server).responses.stream(model="m", input="?") as live:
        final = live.get_final_response()
    for reply in (whole, events, final):
        assert dragoman.read(reply).messages == (TURN,)


def test_signatures_come_back_to_their_issuer_alone():
    items = dragoman.convert([TURN], to=FORMAT, shape="response").data["output"]
    request = {"model": "alias", "input": [user("?"), *items, output("c1"), output("c2")]}
    blocks = dragoman.convert(request, to="anthropic").data["messages"][1]["content"]
    assert [(block["type"], block["signature"]) for block in blocks[:2]] == [
        ("thinking", "c2ln"),
        ("thinking", "b21pdHRlZA=="),
    ]
    for_gemini = json.dumps(dragoman.convert(request, to="gemini").data)
    assert "Zw==" in for_gemini
    assert "c2ln" not in for_gemini
    assert dragoman.convert(request, to=FORMAT).data == request


def test_text_leaves_before_the_next_event_is_asked_for():
    events = iter(events_of(response([said("Bolts: 412.")])))
    next(out for out in dragoman.convert_stream(events, to=FORMAT) if out.get("delta"))
    assert next(events)["delta"] == "ts:"


@pytest.mark.parametrize("last", [[], [{"error": {"message": "Overloaded"}}]])
def test_a_stream_that_fails_or_is_cut_raises_in_the_client(last):
    import openai

    chunk = {"id": "c", "choices": [{"index": 0, "delta": {"content": "Bol"}}]}
    with served([chunk, *last]) as server:
        live = client_of(server).responses.create(model="m", input="?", stream=True)
        with pytest.raises(openai.APIError, match="Overloaded" if last else "ended before"):
            list(live)


def test_a_reply_that_ran_out_of_tokens_is_incomplete():
    cut = dragoman.convert([AIMessage("Bol", finish_reason="length")], to=FORMAT, shape="response")
    assert cut.data["incomplete_details"] == {"reason": "max_output_tokens"}


def test_the_echo_of_a_request_is_no_loud_loss_in_a_reply():
    whole = response([said("412.")], instructions="Answer with the number and nothing else.")
    reply = dragoman.convert(whole, to="openai-chat", shape="response")
    assert {notice.kind for notice in reply.notices} == {"detail"}


def test_a_recordings_closing_text_counts_and_a_live_streams_is_reported():
    events = [e for e in events_of(response([said("Bolts: 412.")])) if e.get("delta") != "ts:"]
    assert dragoman.read(events).messages[0].text == "Bolts: 412."
    live = dragoman.convert_stream(events, to="openai-chat")
    assert dragoman.read(list(live)).messages[0].text == "Bol 412."
    assert "copy-dropped" in [notice.code for notice in live.notices]


def test_settings_arrive_through_the_client():
    chat = {
        "messages": [user("Count.")],
        "tools": [{"type": "function", "function": {"name": "count", "parameters": SCHEMA}}],
        "max_tokens": 200,
        "tool_choice": {"type": "function", "function": {"name": "count"}},
        "response_format": {"type": "json_schema", "json_schema": {"name": "n", "schema": SCHEMA}},
        "reasoning_effort": "low",
    }
    sent = dragoman.convert(chat, to=FORMAT, settings={"model": "gpt-5"}, objects=True)
    with serve(lambda path, body: response([said("1")])) as server:
        client_of(server).responses.create(**sent.data)
    (body,) = server.bodies
    assert fits_sdk(body)
    assert {key: body[key] for key in body.keys() - {"input", "tools"}} == {
        "model": "gpt-5",
        "max_output_tokens": 200,
        "tool_choice": {"type": "function", "name": "count"},
        "text": {"format": {"type": "json_schema", "name": "n", "schema": SCHEMA, "strict": False}},
        "reasoning": {"effort": "low"},
    }


def test_an_edited_setting_wins_and_its_neighbours_stay():
    request = {"input": "?", "reasoning": {"effort": "low", "summary": "auto"}}
    edited = dragoman.convert(request, to=FORMAT, settings={"reasoning_effort": "high"}).data
    assert edited == {"input": "?", "reasoning": {"effort": "high", "summary": "auto"}}


def test_an_edited_strict_wins():
    tool = {"type": "function", "name": "count", "parameters": SCHEMA, "strict": True}
    read = dragoman.read({"input": "?", "tools": [tool]})
    assert read.tools[0].strict
    edited = attrs.evolve(read, tools=[attrs.evolve(read.tools[0], strict=None)])
    assert dragoman.write(edited, to=FORMAT).data["tools"] == [tool | {"strict": False}]


def space(name, *tools):
    return {"type": "namespace", "name": name, "description": "d", "tools": list(tools)}


COUNT = {"type": "function", "name": "count", "parameters": SCHEMA}
SQL = {
    "type": "custom",
    "name": "sql",
    "format": {"type": "grammar", "syntax": "regex", "definition": "s.*"},
}
REQUEST = {
    "input": [
        user("Count."),
        call("c1", "count", "{}", namespace="depot"),
        {
            "type": "custom_tool_call",
            "call_id": "c2",
            "namespace": "shop",
            "name": "sql",
            "input": "select",
        },
        output("c1"),
        {"type": "custom_tool_call_output", "call_id": "c2", "output": "1"},
    ],
    "tools": [space("shop", COUNT, SQL), {"type": "web_search"}, space("depot", COUNT), COUNT],
    "tool_choice": {"type": "function", "namespace": "depot", "name": "count"},
}


def test_namespaces_and_free_text_come_back_exactly():
    stored = dragoman.convert(REQUEST, to="dragoman").data
    assert dragoman.convert(stored, to=FORMAT).data == REQUEST


def test_namespaces_and_free_text_are_plain_functions_elsewhere():
    sent = dragoman.convert(REQUEST, to="openai-chat").data
    tools = [tool["function"] for tool in sent["tools"]]
    assert [tool["name"] for tool in tools] == ["shop__count", "sql", "depot__count", "count"]
    assert "s.*" in tools[1]["parameters"]["properties"]["input"]["description"]
    calls = [made["function"] for made in sent["messages"][1]["tool_calls"]]
    assert [(made["name"], json.loads(made["arguments"])) for made in calls] == [
        ("depot__count", {}),
        ("sql", {"input": "select"}),
    ]
    assert sent["tool_choice"]["function"] == {"name": "depot__count"}


@pytest.mark.parametrize("is_live", [False, True])
def test_a_reply_gives_them_back(is_live):
    sent = dragoman.convert(REQUEST, to="openai-chat")
    made = [("shop__count", {}), ("count", {}), ("sql", {"input": "select 2"})]
    turn = AIMessage([ToolCall(name, id=name, arguments=given) for name, given in made])
    if is_live:
        chunks = dragoman.convert([turn], to="openai-chat", shape="stream").data
        events = list(dragoman.convert_stream(chunks, to=FORMAT, reply_to=sent))
        assert [event["delta"] for event in events if "delta" in event] == ["{}", "{}", "select 2"]
        reply = events[-1]["response"]
    else:
        reply = dragoman.convert([turn], to=FORMAT, shape="response", reply_to=sent).data
    assert [(i.get("namespace"), i["name"], i.get("input")) for i in reply["output"]] == [
        ("shop", "count", None),
        (None, "count", None),
        ("shop", "sql", "select 2"),
    ]


def test_a_custom_tool_of_chat_completions_is_a_function_here():
    named = {"type": "custom", "custom": {"name": "sql"}}
    request = {"messages": [user("?")], "tools": [named]}
    assert dragoman.convert(request, to="openai-chat").data == request
    sent = dragoman.convert(request, to=FORMAT)
    assert sent.data["tools"][0]["parameters"]["required"] == ["input"]
    whole = response([call("c1", "sql", '{"input": "select 1"}')])
    reply = dragoman.convert(whole, to="openai-chat", shape="response", reply_to=sent).data
    (made,) = reply["choices"][0]["message"]["tool_calls"]
    assert made["custom"] == {"name": "sql", "input": "select 1"}


def test_the_lost_choice_of_a_hosted_tool_is_no_detail():
    request = {
        "input": "?",
        "tools": [{"type": "web_search"}],
        "tool_choice": {"type": "web_search"},
    }
    notices = dragoman.convert(request, to="openai-chat").notices
    assert [(n.code, n.value) for n in notices if n.kind == "content"] == [
        ("constraint-dropped", {"tool_choice": {"type": "web_search"}})
    ]
    assert dragoman.convert(request, to=FORMAT).notices == ()


def test_a_budget_becomes_an_effort_and_a_choice_needs_tools():
    given = {"reasoning_budget": 30_000, "tool_choice": "required"}
    sent = dragoman.convert([user("?")], to=FORMAT, settings=given)
    assert sent.data == {"input": [user("?")], "reasoning": {"effort": "high"}}
    assert {notice.code for notice in sent.notices} == {"setting-illegal", "constraint-dropped"}
