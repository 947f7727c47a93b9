"""Settings, replies and streams of Chat Completions and its dialects, with the real clients."""

import json

import openai
import pytest
from mistralai.client import Mistral
from tests.support.server import event_stream, serve

import dragoman
from dragoman import AIMessage, HumanMessage, Reasoning, Settings, Signature, Text, ToolCall, Usage

ASK = {"role": "user", "content": "Count."}
CLOSED = {"type": "object", "properties": {"bin": {"type": "integer"}}, "required": ["bin"]}
CLOSED["additionalProperties"] = False
COUNT = dragoman.Tool("count", parameters=CLOSED, strict=True)
TOOLS = [{"type": "function", "function": {"name": "count", "parameters": CLOSED, "strict": True}}]
FORCED = {"type": "function", "function": {"name": "count"}}
DONE = dragoman.convert([AIMessage("7")], to="openai-chat", shape="response").data


def asking(*tools, **settings):
    return dragoman.Conversation(
        [HumanMessage("Count.")], tools=tools, settings=Settings(**settings)
    )


def codes(result):
    return [notice.code for notice in result.notices]


def client(server):
    return openai.OpenAI(base_url=server.url, api_key="none", max_retries=0)


def loop(id="c1", **more):
    call = {"id": id, "type": "function", "function": {"name": "count", "arguments": "{}"}}
    turn = {"role": "assistant", "content": None, "tool_calls": [call], **more}
    return [ASK, turn, {"role": "tool", "tool_call_id": id, "content": "7"}]


EVERYTHING = asking(
    COUNT,
    model="m",
    max_tokens=9,
    temperature=1.8,
    top_k=4,
    seed=3,
    stop="END",
    tool_choice="required",
    allowed_tools="count",
    parallel_calls=False,
    output_schema=CLOSED,
)
SHARED = {"model": "m", "messages": [ASK], "tools": TOOLS, "stop": ["END"], "tool_choice": FORCED}
SHARED["parallel_tool_calls"] = False
OUTPUT = {"type": "json_schema", "json_schema": {"name": "answer", "schema": CLOSED}}


def test_openais_client_sends_every_setting_that_openai_has():
    sent = dragoman.write(EVERYTHING, to="openai-chat", objects=True)
    with serve(lambda path, body: DONE) as server:
        client(server).chat.completions.create(**sent.data)
    own = {"max_completion_tokens": 9, "temperature": 1.8, "seed": 3, "response_format": OUTPUT}
    assert server.bodies == [SHARED | own]
    assert [notice.value for notice in sent.notices] == [{"top_k": 4}]


def test_mistrals_client_sends_every_setting_in_its_own_spelling():
    sent = dragoman.write(EVERYTHING, to="mistral", objects=True)
    usage = {"prompt_tokens": 9, "completion_tokens": 1, "total_tokens": 10}
    reply = DONE | {"usage": usage | {"prompt_tokens_details": {"cached_tokens": 4}}}
    with serve(lambda path, body: reply) as server:
        answer = Mistral(api_key="none", server_url=server.url).chat.complete(**sent.data)
    own = {"max_tokens": 9, "temperature": 1.5, "random_seed": 3, "top_k": 4}
    assert server.bodies[0].items() >= (SHARED | own).items()
    assert server.bodies[0]["response_format"]["json_schema"]["schema"] == CLOSED
    assert dragoman.read(answer, "mistral").messages[0].usage.cached_tokens == 4
    assert dragoman.read(sent.data, "mistral").settings.seed == 3


def test_openais_spellings_become_mistrals():
    given = {"messages": [ASK], "max_completion_tokens": 9, "seed": 3}
    expected = {"messages": [ASK], "max_tokens": 9, "random_seed": 3}
    assert dragoman.convert(given, to="mistral").data == expected


def test_ernie_gets_the_settings_that_it_has():
    sent = dragoman.write(EVERYTHING, to="erniebot", shape="request")
    own = {"max_output_tokens": 9, "temperature": 1, "response_format": "json_object"}
    assert sent.data.items() >= (own | {"tool_choice": FORCED, "stop": ["END"]}).items()
    lost = [notice.value for notice in sent.notices if notice.kind == "content"]
    assert lost == [{"output_schema": CLOSED}, {"parallel_calls": False}]
    assert (
        dragoman.convert(sent.data, to="erniebot", source="erniebot", shape="request").data
        == sent.data
    )


@pytest.mark.parametrize(
    ("choice", "code"), [("none", "setting-illegal"), ("required", "constraint-dropped")]
)
def test_settings_about_tools_need_tools(choice, code):
    result = dragoman.write(asking(tool_choice=choice, parallel_calls=False), to="openai-chat")
    assert (result.data, codes(result)) == ({"messages": [ASK]}, [code])
    given = {"messages": [ASK], "tool_choice": choice}
    assert [fault.code for fault in dragoman.check(given)] == ["setting-illegal"]
    assert not dragoman.check(given | {"model": "mistral-small"})
    assert dragoman.convert(given, to="openai-chat").data == given
    assert dragoman.convert(given, to="openai-chat", repair=True).data == {"messages": [ASK]}


def test_strict_is_off_for_a_schema_that_openai_would_refuse():
    loose = dragoman.Tool("count", parameters=CLOSED | {"required": []}, strict=True)
    result = dragoman.write(asking(loose), to="openai-chat")
    assert "strict" not in result.data["tools"][0]["function"]
    assert codes(result) == ["schema-illegal"]


def test_vendors_settings_are_read_and_come_back():
    reasoning = {"effort": "low", "max_tokens": 2000, "exclude": True}
    given = {"model": "m", "messages": [ASK], "top_k": 4, "reasoning": reasoning}
    expected = Settings("m", top_k=4, reasoning_effort="low", reasoning_budget=2000)
    assert dragoman.read(given).settings == expected
    for repair in (False, True):
        assert dragoman.convert(given, to="openai-chat", repair=repair).data == given
    edited = dragoman.convert(given, to="openai-chat", settings={"reasoning_effort": "high"})
    assert edited.data == given | {"reasoning": reasoning | {"effort": "high"}}
    assert dragoman.read({"messages": [ASK], "top_k": 4}).metadata == {"top_k": 4}


def test_a_budget_becomes_an_effort():
    result = dragoman.write(asking(reasoning_budget=10_000), to="openai-chat")
    assert (result.data["reasoning_effort"], codes(result)) == ("medium", ["setting-illegal"])


def test_a_signature_in_a_calls_id_goes_to_its_issuer_alone():
    signature = "c2ln" * 20
    given = {"messages": loop(f"call_1__thought__{signature}")}
    stored = dragoman.convert(given, to="dragoman").data
    assert dragoman.convert(stored, to="openai-chat").data == given
    part = dragoman.convert(given, to="gemini").data["contents"][1]["parts"][0]
    assert part["thoughtSignature"] == signature
    assert signature not in json.dumps(dragoman.convert(given, to="anthropic").data)
    assert [fault.code for fault in dragoman.check(given)] == ["id-illegal"]
    _, turn, result = dragoman.convert(given, to="openai-chat", repair=True).data["messages"]
    assert turn["tool_calls"][0]["id"] == result["tool_call_id"] == "call_1"


@pytest.mark.parametrize(("more", "text"), [({}, " "), ({"reasoning": "Hm."}, "Hm.")])
def test_every_turn_with_calls_gets_reasoning_content(more, text):
    options = {"reasoning": "reasoning_content"}
    result = dragoman.convert(loop(**more), to="openai-chat", options=options)
    assert result.data["messages"][1]["reasoning_content"] == text


def signed(issuer, value):
    return {"signature": Signature(issuer, value=value)}


def counting(**more):
    return ToolCall("count", id="c1", arguments={"bin": 12}, **more)


TURNS = {
    "anthropic": [
        Reasoning("First.", **signed("anthropic", "QUFB")),
        Reasoning(redacted=True, **signed("anthropic", "QkJC")),
        Reasoning("Again.", **signed("anthropic", "Q0ND")),
        Text("東京."),
        counting(),
    ],
    "gemini": [
        Reasoning("Hm."),
        Text("東京.", **signed("google", "QUFB")),
        counting(**signed("google", "QkJC")),
    ],
    "openai-responses": [Reasoning("Hm.", **signed("openai", "QUFB")), counting()],
    "nobody": [
        Reasoning("Unsigned."),
        Reasoning("Signed.", **signed("my-lab", "QUFB")),
        counting(**signed("my-lab", "QkJC")),
    ],
}


def said(parts):
    return [
        (type(p), getattr(p, "text", None), getattr(p, "arguments", None), p.signature)
        for p in parts
    ]


@pytest.mark.parametrize("shape", ["response", "stream"])
@pytest.mark.parametrize("issuer", TURNS)
def test_signatures_reach_the_client_and_come_back_to_their_issuer(issuer, shape):
    parts = TURNS[issuer]
    turn = AIMessage(parts, usage=Usage(9, output_tokens=4, cached_tokens=2))
    reply = dragoman.convert([turn], to="openai-chat", shape=shape)
    assert codes(reply) == []
    assert said(dragoman.read(reply.data).messages[0].parts) == said(parts)
    with serve(lambda *_: event_stream(reply.data) if shape == "stream" else reply.data) as server:
        completions = client(server).chat.completions
        if shape == "stream":
            with completions.stream(model="m", messages=[ASK]) as stream:
                answer = stream.get_final_completion()
        else:
            answer = completions.create(model="m", messages=[ASK])
        assert answer.usage.prompt_tokens_details.cached_tokens == 2
        assert answer.choices[0].finish_reason == "tool_calls"
        history = [ASK, answer.choices[0].message, loop()[2]]
        completions.create(model="m", messages=history, stream=shape == "stream")
    request = server.bodies[-1]
    assert said(dragoman.read(request).messages[1].parts) == said(parts)
    assert dragoman.convert(request, to="openai-chat").data == request
    values = {part.signature.value for part in parts if part.signature}
    for target in ("anthropic", "gemini", "openai-responses", "mistral"):
        sent = json.dumps(dragoman.convert(request, to=target).data)
        assert {value for value in values if value in sent} == (
            values if target == issuer else set()
        )


def chunk(delta, reason=None, id="r"):
    choice = {"index": 0, "delta": delta, "finish_reason": reason}
    return {"id": id, "object": "chat.completion.chunk", "choices": [choice]}


def piece(text, id=None, name=None, index=0):
    function = {"name": name, "arguments": text}
    return chunk({"tool_calls": [{"index": index, "id": id, "function": function}]})


ONE, TWO = [("f", {"a": 1})], [("f", {"a": 1}), ("f", {"a": 2})]
QUIRKS = {
    "a new id and the name on each": ([('{"a"', "1", "f"), (": 1}", "2", "f")], ONE),
    "two calls with new ids": (
        [('{"a"', "1", "f"), (":1}", "2"), ('{"a"', "3", "f", 1), (":2}", "4", None, 1)],
        TWO,
    ),
    "an index that counts fragments": (
        [("", "1", "f"), ('{"a"', None, None, 1), (":1}", None, None, 2)],
        ONE,
    ),
    "one index for all": ([('{"a":1}', "1", "f"), ('{"a":2}', "2", "f")], TWO),
    "one id for all": ([('{"a":1}', "1", "f"), ('{"a":2}', "1", "f", 1)], TWO),
    "no index": ([('{"a"', "1", "f", None), (":1}", None, None, None)], ONE),
    "interleaved": (
        [('{"a"', "1", "f"), ('{"a"', "2", "f", 1), (":1}",), (":2}", None, None, 1)],
        TWO,
    ),
    "growing": ([("{", "1", "f"), ('{"a"',), ('{"a":1}',)], ONE),
    "sent again": ([('{"a"', "1", "f"), (":1}",), ('{"a": 1}',)], ONE),
    "an empty object first": ([("{}", "1", "f"), ('{"a"',), (":1}",)], ONE),
    "valid when joined": ([('{"a":', "1", "f"), ('{"a":',), ("1}}",)], [("f", {"a": {"a": 1}})]),
    "a name in pieces": ([("", "1", "f"), ("", None, "g"), ("{}",)], [("fg", {})]),
}


@pytest.mark.parametrize(("pieces", "expected"), QUIRKS.values(), ids=QUIRKS)
def test_quirks_are_mended_in_recordings_and_live(pieces, expected):
    chunks = [chunk({"role": "assistant"}), *(piece(*each) for each in pieces), chunk({}, "stop")]
    calls = dragoman.read(chunks).messages[0].tool_calls
    assert [(call.name, call.arguments) for call in calls] == expected
    live = list(dragoman.convert_stream(iter(chunks), to="openai-chat"))
    with (
        serve(lambda *_: event_stream(live)) as server,
        client(server).chat.completions.stream(model="m", messages=[ASK]) as stream,
    ):
        calls = stream.get_final_completion().choices[0].message.tool_calls
    assert [(c.function.name, json.loads(c.function.arguments)) for c in calls] == expected


def test_text_that_only_the_closing_chunk_holds():
    last = chunk(None, "stop")
    last["choices"][0]["message"] = {"role": "assistant", "content": "Seven."}
    for delta in (None, {}):
        last["choices"][0]["delta"] = delta
        for before in ([], [chunk({"content": "Seven."})], [chunk({"content": "Sev"})]):
            read = dragoman.read([chunk({"role": "assistant"}), *before, last])
            assert read.messages[0].text == "Seven."


def test_the_client_raises_for_a_stream_that_was_cut():
    live = list(dragoman.convert_stream(iter([chunk({"content": "Se"})]), to="openai-chat"))
    with serve(lambda *_: event_stream(live)) as server, pytest.raises(openai.APIError):
        list(client(server).chat.completions.create(model="m", messages=[ASK], stream=True))


@pytest.mark.parametrize(
    ("source", "first"),
    [
        ("erniebot", {"id": "r", "result": "Se", "sentence_id": 0, "is_end": False}),
        ("mistral", chunk({"content": "Se"})),
    ],
)
def test_a_dialects_text_leaves_before_the_next_event(source, first):
    def events():
        yield first
        raise AssertionError("the next event was asked for")

    stream = iter(dragoman.convert_stream(events(), to="openai-chat", source=source))
    assert [next(stream)["choices"][0]["delta"]["content"] for _ in range(2)] == ["", "Se"]


def test_the_choice_of_a_custom_tool_keeps_its_type():
    tool = {"type": "custom", "custom": {"name": "sql"}}
    given = {"messages": [ASK], "tools": [tool], "tool_choice": tool}
    assert dragoman.read(given).settings.allowed_tools == ("sql",)
    assert dragoman.convert(given, to="openai-chat", repair=True).data == given


@pytest.mark.parametrize(
    "setting", [{"n": 2}, {"function_call": "none"}, {"response_format": {"type": "grammar"}}]
)
def test_a_binding_key_that_no_setting_says_is_a_loud_loss(setting):
    result = dragoman.convert({"messages": [ASK], **setting}, to="gemini", source="openai-chat")
    assert [(n.code, n.value) for n in result.notices] == [("constraint-dropped", setting)]


def test_a_free_text_call_is_streamed_as_a_custom_one():
    tool = {"type": "custom", "custom": {"name": "sql"}}
    asked = {"model": "m", "messages": [{"role": "user", "content": "Count."}], "tools": [tool]}
    sent = dragoman.convert(asked, to="anthropic")
    turn = dragoman.AIMessage([dragoman.ToolCall("sql", arguments={"input": "SELECT 1"}, id="a")])
    events = dragoman.write([turn], "anthropic", shape="stream").data
    chunks = list(dragoman.convert_stream(events, to="openai-chat", reply_to=sent))
    (call,) = dragoman.convert(chunks, to="openai-chat").data["messages"][0]["tool_calls"]
    assert call == {"id": "a", "type": "custom", "custom": {"name": "sql", "input": "SELECT 1"}}


@pytest.mark.parametrize("shape", ["response", "stream"])
def test_a_reply_reports_that_it_has_no_speakers_name(shape):
    written = dragoman.write([dragoman.AIMessage("Seven.", name="ana")], "openai-chat", shape=shape)
    assert [(notice.code, notice.value) for notice in written.notices] == [("name-dropped", "ana")]


def test_responses_gets_no_strict_tool_with_an_open_schema():
    schema = {"type": "object", "properties": {"bin": {"type": "integer"}}}
    tool = {"type": "function", "function": {"name": "f", "parameters": schema, "strict": True}}
    asked = {"messages": [{"role": "user", "content": "Count."}], "tools": [tool]}
    assert dragoman.convert(asked, to="openai-responses").data["tools"][0]["strict"] is False
