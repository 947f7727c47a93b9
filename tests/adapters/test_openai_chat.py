import json

import attrs
import pytest
from tests.support.run import ANSWER, CALLS, QUESTION, RUN, calls_of, chat_model, count_stock
from tests.support.server import event_stream, serve
from tests.support.strategies import PNG

import dragoman
from dragoman import AIMessage, HumanMessage, Media, Reasoning, Refusal, Signature, Text, Usage

HEAD = {"id": "r1", "object": "chat.completion.chunk", "created": 1, "model": "m"}


def chunks(*deltas, end="tool_calls"):
    found = [{**HEAD, "choices": [{"index": 0, "delta": delta}]} for delta in deltas]
    return [*found, {**HEAD, "choices": [{"index": 0, "delta": {}, "finish_reason": end}]}]


def piece(index, arguments, **first):
    opening = first and {"id": first["id"], "type": "function"}
    name = {"name": first["name"]} if first else {}
    return {
        "tool_calls": [{"index": index, **opening, "function": {**name, "arguments": arguments}}]
    }


STREAM = chunks(
    {"role": "assistant", "content": "Let me "},
    {"content": "count."},
    piece(0, "", id="a", name="count"),
    piece(0, '{"bin"'),
    piece(1, "{", id="b", name="weigh"),
    piece(0, ": 1}"),
    piece(1, "}"),
)


def unrolled(value):
    """pydantic validates an `Iterable` only as it is consumed, and drops unknown keys."""
    if isinstance(value, dict):
        return {key: unrolled(item) for key, item in value.items()}
    return value if value is None or isinstance(value, str) else [unrolled(item) for item in value]


def client(server):
    import openai

    return openai.OpenAI(base_url=server.url, api_key="test", max_retries=0)


def test_a_real_loop_s_history_mixes_dicts_and_objects():
    history = [{"role": "user", "content": QUESTION}]
    with serve(chat_model()) as server:
        create = client(server).chat.completions.create
        history.append(create(model="gpt-4o", messages=history).choices[0].message)
        for call in history[-1].tool_calls:
            stock = count_stock(**json.loads(call.function.arguments))
            history.append({"role": "tool", "tool_call_id": call.id, "content": stock})
        response = create(model="gpt-4o", messages=history)
    assert calls_of(dragoman.read(history)) == CALLS
    sent = dragoman.convert(history, to="openai-chat", shape="messages").data
    assert sent == server.bodies[1]["messages"]
    answer = AIMessage(
        ANSWER,
        id=response.id,
        model="gpt-4o",
        usage=Usage(10, output_tokens=5),
        finish_reason="stop",
    )
    for form in (response, response.model_dump(), response.model_dump_json()):
        assert dragoman.read(form).messages == (answer,)


def test_the_output_has_the_sdk_s_types_and_arrives_as_it_is():
    import pydantic
    from openai.types.chat import ChatCompletionMessageParam, ChatCompletionToolUnionParam

    media = [
        Media("image", data=PNG),
        Media("audio", media_type="audio/mpeg", data="SUQz"),
        Media("document", data=b"%PDF-1.4"),
    ]
    conversation = attrs.evolve(
        RUN,
        messages=[*RUN.messages, HumanMessage(["See.", *media]), AIMessage(Refusal("No."))],
        tools=[dragoman.Tool("count_stock", parameters={"type": "object"})],
    )
    request = dragoman.write(conversation, to="openai-chat", objects=True).data
    for key, kind in (
        ("messages", ChatCompletionMessageParam),
        ("tools", ChatCompletionToolUnionParam),
    ):
        types = pydantic.TypeAdapter(list[kind])
        assert unrolled(types.validate_python(request[key])) == request[key]
    with serve(chat_model()) as server:
        client(server).chat.completions.create(model="gpt-4o", **request)
    assert server.bodies == [{"model": "gpt-4o", **request}]
    assert server.bodies[0]["messages"][-2]["content"][1:] == [
        {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{PNG}"}},
        {"type": "input_audio", "input_audio": {"data": "SUQz", "format": "mp3"}},
        {
            "type": "file",
            "file": {
                "file_data": "data:application/pdf;base64,JVBERi0xLjQ=",
                "filename": "document.pdf",
            },
        },
    ]


def test_a_stream_reads_as_the_sdk_accumulates_it():
    with serve(lambda *_: event_stream(STREAM)) as server:
        completions = client(server).chat.completions
        with completions.stream(model="m", messages=[]) as stream:
            accumulated = dragoman.read(stream.get_final_completion())
        live = dragoman.read(completions.create(model="m", messages=[], stream=True))
    assert calls_of(accumulated) == [("count", {"bin": 1}), ("weigh", {})]
    assert live == dragoman.read(STREAM) == dragoman.read(event_stream(STREAM)[1]) == accumulated
    assert live.notices == ()


def test_a_cut_off_stream_gives_what_arrived():
    text = event_stream(STREAM[:5])[1][:-40]
    for data in (STREAM[:4], text):
        read = dragoman.read(data)
        assert read.messages[0].text == "Let me count."
        assert read.messages[0].tool_calls[0].raw_arguments == '{"bin"'
        assert [(n.kind, n.code) for n in read.notices] == [("problem", "stream-cut-off")]


def test_an_error_in_a_stream_is_a_problem():
    read = dragoman.read([*STREAM[:2], {"error": {"message": "Overloaded"}}])
    assert read.messages[0].finish_reason == "error"
    assert [(n.code, n.value) for n in read.notices] == [
        ("stream-error", {"message": "Overloaded"})
    ]


def test_calls_that_share_an_index_are_told_apart_by_id():
    read = dragoman.read(chunks(piece(0, "{}", id="a", name="f"), piece(0, "{}", id="b", name="f")))
    assert calls_of(read) == [("f", {}), ("f", {})]


def test_a_response_is_written_as_history_and_other_choices_are_reported():
    choices = [
        {"index": n, "message": {"role": "assistant", "content": text, "refusal": None}}
        for n, text in enumerate("AB")
    ]
    result = dragoman.convert({"choices": choices, "created": 7}, to="openai-chat")
    assert result.data == {"messages": [{"role": "assistant", "content": "A"}]}
    assert [(n.code, n.value) for n in result.notices] == [
        ("choices-dropped", choices[1:]),
        ("time-dropped", "1970-01-01T00:00:07+00:00"),
    ]


def test_legacy_calls_pair_by_name_and_get_ids_elsewhere():
    legacy = [
        {"role": "assistant", "content": None, "function_call": {"name": "f", "arguments": "{}"}},
        {"role": "function", "name": "f", "content": "7"},
    ]
    assert dragoman.convert(legacy, to="openai-chat", shape="messages").data == legacy
    assert dragoman.check(legacy, source="openai-chat") == []
    call, result = dragoman.convert(legacy, to="swarm").data
    assert (result["role"], result["tool_call_id"]) == ("tool", call["tool_calls"][0]["id"])


DETAIL = {
    "type": "reasoning.text",
    "text": "Hm.",
    "signature": "c2ln",
    "format": "anthropic-claude-v1",
}
THINKING = {"type": "thinking", "thinking": [{"type": "text", "text": t} for t in ("H", "m.")]}


@pytest.mark.parametrize(
    ("fields", "signature"),
    [
        ({"reasoning_content": "Hm."}, None),
        ({"reasoning": "Hm.", "reasoning_content": "Hm."}, None),
        ({"reasoning": "Hm.", "reasoning_details": [DETAIL]}, Signature("anthropic", value="c2ln")),
        ({"content": [THINKING, {"type": "text", "text": "No."}]}, None),
    ],
    ids=range(4),
)
def test_vendors_reasoning_is_read_once_and_written_back(fields, signature):
    message = {"role": "assistant", "content": "No.", **fields}
    read = dragoman.read([message], source="openai-chat")
    assert read.messages[0].parts == (Reasoning("Hm.", signature=signature), Text("No."))
    assert dragoman.write(read, to="openai-chat", shape="messages").data == [message]


def test_reasoning_from_elsewhere_is_written_only_on_request():
    turn = [AIMessage([Reasoning("Hm."), "No."])]
    assert dragoman.convert(turn, to="openai-chat").notices[0].code == "reasoning-dropped"
    asked = dragoman.convert(turn, to="openai-chat", options={"reasoning": "reasoning_content"})
    assert (asked.data["messages"][0]["reasoning_content"], asked.notices) == ("Hm.", ())


def test_a_record_s_columns_are_metadata_and_come_back():
    record = {"messages": [{"role": "user", "content": "a"}], "seed": 1, "reference": "b"}
    assert dragoman.read(record, source="openai-chat").metadata == {"reference": "b"}
    assert dragoman.convert(record, to="openai-chat").data == record


def test_url_safe_base64_is_re_encoded_and_garbage_is_passed_on():
    images = [Media("image", media_type="image/png", data=data) for data in ("-_8", "not base64!")]
    result = dragoman.convert([HumanMessage(images)], to="openai-chat", shape="messages")
    urls = [block["image_url"]["url"] for block in result.data[0]["content"]]
    assert urls == ["data:image/png;base64,+/8=", "data:image/png;base64,not base64!"]
    assert [notice.code for notice in result.notices] == ["media-reencoded"]


def test_a_request_s_own_url_safe_base64_is_re_encoded_only_on_repair():
    def request(data):
        image = {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{data}"}}
        return {"messages": [{"role": "user", "content": [image]}]}

    assert dragoman.convert(request("-_8"), to="openai-chat").data == request("-_8")
    assert dragoman.convert(request("-_8"), to="openai-chat", repair=True).data == request("+/8=")


@pytest.mark.parametrize(
    ("messages", "code"),
    [
        ([], "no-messages"),
        ([{"role": "assistant", "content": None}], "empty-message"),
        ([{"role": "assistant", "content": "a", "tool_calls": []}], "field-illegal"),
        ([{"role": "user", "content": "a", "name": "Front Desk"}], "name-illegal"),
        ([{"role": "critic", "content": "a"}], "role-changed"),
        ([{"role": "tool", "content": "a", "tool_call_id": "c"}], "orphan-result"),
        (
            [
                {
                    "role": "assistant",
                    "content": [{"type": "image_url", "image_url": {"url": "https://a.b"}}],
                }
            ],
            "media-illegal",
        ),
    ],
    ids=range(7),
)
def test_a_rule_serves_checking_and_repairing(messages, code):
    assert [fault.code for fault in dragoman.check(messages, source="openai-chat")] == [code]
    repaired = dragoman.convert(messages, to="openai-chat", source="openai-chat", repair=True)
    assert dragoman.check(repaired.data, source="openai-chat") == []
    assert code in [notice.code for notice in repaired.notices]


USER = {"role": "user", "content": "a"}
FUNCTION = {"name": "f", "arguments": '{"a": 1}'}
CALLING = {
    "role": "assistant",
    "content": None,
    "tool_calls": [{"id": "c", "type": "function", "function": FUNCTION}],
}


def comes_back(document):
    shape = "messages" if isinstance(document, list) else "request"
    return dragoman.convert(document, to="openai-chat", shape=shape).data == document


def test_a_log_of_a_request_with_its_response_is_read_whole():
    log = {"messages": [USER], "choices": [{"message": {"role": "assistant", "content": "b"}}]}
    assert [message.text for message in dragoman.read(log).messages] == ["a", "b"]
    assert dragoman.read({**log, "choices": ["A", "B"]}).metadata == {"choices": ["A", "B"]}


@pytest.mark.parametrize("key", [None, "messages"])
@pytest.mark.parametrize("quoted", [list, json.dumps])
def test_a_record_keeps_its_system_text_and_tools_however_it_is_stored(quoted, key):
    tools = [{"name": "f", "parameters": {}}]
    record = {"id": 1, "system": "Be brief.", "messages": [USER, CALLING], "tools": quoted(tools)}
    read = dragoman.read({**record, "messages": quoted(record["messages"])}, key=key)
    assert (read.messages[0].text, read.tools[0].name, read.metadata) == (
        "Be brief.",
        "f",
        {"id": 1},
    )
    assert comes_back(record)


def test_a_call_under_both_keys_is_one_call():
    history = [USER, {**CALLING, "function_call": FUNCTION}]
    assert calls_of(dragoman.read(history)) == [("f", {"a": 1})]
    assert comes_back(history)


@pytest.mark.parametrize(
    ("message", "code"),
    [
        ({**USER, "images": ["aGk="]}, "unknown-dropped"),
        ({"role": "assistant", "content": "b", "thinking": "Hm."}, "reasoning-dropped"),
        (
            {"role": "tool", "content": "b", "tool_call_id": "c", "is_error": True},
            "error-flag-dropped",
        ),
    ],
    ids=range(3),
)
def test_what_relatives_say_beside_the_content_is_content(message, code):
    history = [USER, CALLING, message]
    notices = dragoman.convert(history, to="ragas", source="openai-chat").notices
    assert [notice.code for notice in notices if notice.kind == "content"] == [code]
    assert comes_back(history)


@pytest.mark.parametrize(
    "message",
    [
        {"role": "user", "text": "a"},
        {"role": "user", "content": None, "message": "a"},
        {"role": "assistant", "tool_calls": [{"function": {"name": "f", "parameters": {"a": 1}}}]},
    ],
    ids=range(3),
)
def test_words_under_a_strange_key_are_refused_and_not_read_as_nothing(message):
    with pytest.raises(dragoman.InvalidInputError, match=r"^\[1\]"):
        dragoman.read([USER, message])


def test_other_formats_words_for_the_model_stay_the_model_s():
    history = [{"role": role, "content": "a"} for role in ("human", "ai", "model", "critic")]
    roles = [message.role for message in dragoman.read(history).messages]
    assert roles == ["user", "assistant", "assistant", "critic"]


def test_a_result_that_lists_typed_objects_is_json_text():
    listing = [{"type": "file", "name": "a.txt"}, {"type": "dir", "name": "b"}]
    history = [CALLING, {"role": "tool", "tool_call_id": "c", "content": listing}]
    assert json.loads(dragoman.read(history).messages[1].text) == listing
    assert comes_back(history)


def test_streams_in_a_row_are_turns_of_their_own():
    first, second = chunks({"content": "Yes"}, end="stop"), chunks({"content": "No"}, end="stop")
    both = [*first, *({**chunk, "id": "r2"} for chunk in second)]
    assert [message.text for message in dragoman.read(both).messages] == ["Yes", "No"]
    with pytest.raises(dragoman.InvalidInputError, match=r"^\[0\]: a message stands among"):
        dragoman.read([USER, *first])


@pytest.mark.parametrize(
    ("pieces", "expected"),
    [
        (
            [{"index": 0, "function": {"name": name, "arguments": "{}"}} for name in "fg"],
            [("f", {}), ("g", {})],
        ),
        (
            [
                {"index": 0, "id": "a", "function": {"name": "f", "arguments": "{"}},
                {"function": {"arguments": "}"}},
            ],
            [("f", {})],
        ),
        ([{"id": "a", "function": {"name": "f", "arguments": {"a": None}}}], [("f", {"a": None})]),
    ],
    ids=range(3),
)
def test_vendors_ways_of_streaming_calls(pieces, expected):
    assert calls_of(dragoman.read(chunks(*({"tool_calls": [each]} for each in pieces)))) == expected


def test_an_error_body_after_the_events_is_read():
    text = event_stream(STREAM[:2])[1] + b'{"error": {"message": "Gone"}}'
    assert [notice.code for notice in dragoman.read(text).notices] == ["stream-error"]


RESULT = {"role": "tool", "tool_call_id": "c", "content": "7"}


@pytest.mark.parametrize(
    ("history", "codes"),
    [
        ([CALLING, {"role": "tool", "content": "7"}], {"id-missing"}),
        (
            [
                {"role": "assistant", "tool_calls": [{"function": {"name": "f"}}]},
                {"role": "tool", "content": "7"},
            ],
            {"id-missing", "field-illegal"},
        ),
        ([CALLING, {**RESULT, "content": {"n": 7}}], {"field-illegal"}),
        ([{"role": "user", "content": None}], {"field-illegal"}),
        ([{"role": "user", "content": [{"type": "image", "source": {}}]}], {"block-refused"}),
    ],
    ids=range(5),
)
def test_what_the_sdk_s_types_refuse_comes_back_but_is_found_and_mended(history, codes):
    import pydantic
    from openai.types.chat import ChatCompletionMessageParam

    settings = {"to": "openai-chat", "source": "openai-chat", "shape": "messages"}
    same = dragoman.convert(history, **settings)
    assert (same.data, {notice.code for notice in same.notices}) == (history, codes)
    repaired = dragoman.convert(history, **settings, repair=True).data
    types = pydantic.TypeAdapter(list[ChatCompletionMessageParam])
    assert unrolled(types.validate_python(repaired)) == repaired


def test_edits_of_a_legacy_history_stay_paired():
    call = {"role": "assistant", "content": None, "function_call": FUNCTION}
    read = dragoman.read([call, {"role": "function", "name": "f", "content": "7"}], "openai-chat")
    for messages, role in (
        ([read.messages[0], dragoman.ToolMessage("8", name="f")], "function"),
        ([AIMessage(dragoman.ToolCall("f")), read.messages[1]], "tool"),
    ):
        written = dragoman.write(attrs.evolve(read, messages=messages), to="openai-chat").data
        assert written["messages"][1]["role"] == role
        assert dragoman.check(written, source="openai-chat") == []


def test_a_renamed_tool_is_renamed_in_the_settings_too():
    tool = {"type": "function", "function": {"name": "a.b"}}
    request = {"messages": [USER], "tools": [tool], "tool_choice": tool}
    repaired = dragoman.convert(request, to="openai-chat", repair=True).data
    assert repaired["tool_choice"] == repaired["tools"][0] != tool


@pytest.mark.parametrize("column", [{"tools": ["search"]}, {"tools": {"a": 1}}, {"system": ["x"]}])
def test_columns_that_are_named_like_settings_are_metadata(column):
    assert dragoman.read({"messages": [USER], **column}).metadata == column


def test_another_format_s_system_blocks_are_not_taken_for_a_column():
    with pytest.raises(dragoman.InvalidInputError, match=r"^system: "):
        dragoman.read({"system": [{"text": "Be brief."}], "messages": [USER, CALLING, RESULT]})


def test_a_log_with_its_tools_as_text_is_not_taken_for_sharegpt():
    record = {
        "messages": [{"role": "user", "content": "Hi"}],
        "tools": '[{"type": "function", "function": {"name": "look"}}]',
        "choices": [{"message": {"role": "assistant", "content": "Hello"}}],
    }
    read = dragoman.read(record)
    assert [message.text for message in read.messages] == ["Hi", "Hello"]
    assert [tool.name for tool in read.tools] == ["look"]
