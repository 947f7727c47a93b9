import json

import attrs
import pytest
from tests.adapters.gemini.samples import (
    MIXED,
    OLD_SDK,
    REQUEST,
    RESPONSE,
    SIGNED,
    STREAM,
    STREAMED_CALL,
    call,
    chunk,
    in_snake_case,
    model,
    piece,
    result,
    user,
)

import dragoman
from dragoman import AIMessage, Citation, Reasoning, Signature, Text, ToolCall, Usage
from dragoman.testing import AdapterTests


class TestGemini(AdapterTests):
    format = "gemini"
    samples = [
        REQUEST,
        in_snake_case(REQUEST),
        MIXED,
        OLD_SDK,
        {"systemInstruction": "Be brief.", "contents": "Count the bolts."},
    ]
    readings = [
        RESPONSE,
        STREAM,
        STREAMED_CALL,
        REQUEST["contents"],
        {"model": "m", "contents": ["Hi", call()], "config": {"system_instruction": "Be brief."}},
    ]
    reply = chunk("At noon.", call(n=1), finishReason="STOP")
    expected = [(reply, [AIMessage(["At noon.", ToolCall("count", arguments={"n": 1})])])]
    streams = [([chunk("At "), chunk("noon.", call(n=1), finishReason="STOP")], reply)]


def codes(conversation):
    return [notice.code for notice in conversation.notices]


@pytest.mark.parametrize("document", [REQUEST, RESPONSE, STREAM, STREAMED_CALL])
def test_either_case_reads_alike(document):
    assert dragoman.read(in_snake_case(document)) == dragoman.read(document)


def test_keys_of_arguments_and_results_are_never_respelt():
    response = in_snake_case(chunk(call(bin_number=1, shelfName=None), finishReason="STOP"))
    (turn,) = dragoman.read(response).messages
    assert turn.tool_calls[0].arguments == {"bin_number": 1, "shelfName": None}


@pytest.mark.parametrize(
    ("response", "text", "is_error"),
    [
        ({"output": "7"}, "7", False),
        ({"result": [1, "東"]}, '[1, "東"]', False),
        ({"error": "Jammed"}, "Jammed", True),
        ({"error": "Jammed", "bin": 1}, '{"error": "Jammed", "bin": 1}', True),
        ({"error": None}, '{"error": null}', False),
        ({"count": 7}, '{"count": 7}', False),
        ({}, "", False),
    ],
)
def test_a_result_is_what_its_wrapper_holds(response, text, is_error):
    history = [user("Count."), model(call()), user(result(**response))]
    message = dragoman.read(history).messages[-1]
    assert (message.text, message.is_error) == (text, is_error)
    assert dragoman.convert(history, to="gemini", shape="messages").data == history


def test_calls_in_several_contents_are_one_turn():
    turn = dragoman.read(MIXED).messages[2]
    assert [call.name for call in turn.tool_calls] == ["count", "weigh"]


def test_an_openapi_schema_becomes_json_schema():
    assert dragoman.read(REQUEST).tools[0].parameters == {
        "type": "object",
        "properties": {"binNumber": {"type": ["integer", "null"]}},
    }


def test_an_edited_schema_replaces_one_that_was_spelt_oddly():
    schema = {"type": "ARRAY", "min_items": "1"}
    tools = [{"functionDeclarations": [{"name": "f", "parameters": schema}]}]
    request = {"contents": [user("Hi")], "tools": tools}
    conversation = dragoman.read(request)
    assert conversation.tools[0].parameters == {"type": "array", "minItems": 1}
    assert dragoman.write(conversation, to="gemini").data == request
    tool = attrs.evolve(conversation.tools[0], parameters={"type": "object"})
    written = dragoman.write(attrs.evolve(conversation, tools=[tool]), to="gemini").data
    assert written["tools"][0]["functionDeclarations"] == [
        {"name": "f", "parametersJsonSchema": {"type": "object"}}
    ]


def test_a_response():
    conversation = dragoman.read(RESPONSE)
    (turn,) = conversation.messages
    assert turn.parts[-1].citations == (
        Citation("https://example.com/rain", title="Rain", start=11, end=20),
        Citation(title="Notes", text="Bring a coat."),
    )
    assert turn.text[11:20] == "It rains."
    assert turn.usage == Usage(10, output_tokens=25, reasoning_tokens=20)
    assert (turn.id, turn.model, turn.finish_reason) == ("r1", "gemini-3-flash", "stop")
    assert codes(conversation) == ["choices-dropped"]


@pytest.mark.parametrize(
    ("response", "reason", "notices"),
    [
        (chunk("Cu", finishReason="MAX_TOKENS"), "length", []),
        (chunk(call(), finishReason=1), "tool_calls", []),
        ({"candidates": [{"finishReason": "SAFETY"}]}, "content_filter", []),
        ({"promptFeedback": {"blockReason": "OTHER"}}, "content_filter", []),
        (chunk(finishReason="MALFORMED_FUNCTION_CALL"), "error", ["stream-error"]),
        (chunk(finishReason="NO_IMAGE"), "other", []),
    ],
)
def test_finish_reasons(response, reason, notices):
    conversation = dragoman.read(response)
    assert (conversation.messages[0].finish_reason, codes(conversation)) == (reason, notices)


def test_a_stream_as_events_as_text_and_as_lines(tmp_path):
    conversation = dragoman.read(STREAM)
    assert conversation.messages[0].parts == (
        Reasoning("Count it."),
        Text("I will count 歯車."),
        ToolCall("count", arguments={"item": "歯車"}, signature=Signature("google", value=SIGNED)),
    )
    assert not conversation.notices
    assert dragoman.read("".join(f"data: {json.dumps(c)}\r\n\r\n" for c in STREAM)) == conversation
    (tmp_path / "s.jsonl").write_text("\n".join(map(json.dumps, STREAM)))
    assert list(dragoman.read_file(tmp_path / "s.jsonl")) == [conversation]


def test_a_signature_in_a_last_empty_piece_signs_the_whole_text():
    last = chunk({"text": "", "thoughtSignature": SIGNED}, finishReason="STOP")
    written = dragoman.convert([chunk("Sev"), chunk("en."), last], to="gemini", shape="messages")
    assert written.data == [model({"text": "Seven.", "thoughtSignature": SIGNED})]


def test_arguments_that_arrive_value_by_value():
    (call,) = dragoman.read(STREAMED_CALL).messages[0].tool_calls
    assert call.arguments == {"lines": [{"item": "bolt", "count": 3}, {"a.b": False}], "note": None}
    assert call.signature.value == SIGNED


@pytest.mark.parametrize("path", ["lines", "$", "$.a[999999]", "$[0]", "$" + ".a" * 500])
def test_a_path_that_cannot_be_followed_is_refused(path):
    with pytest.raises(dragoman.InvalidInputError) as caught:
        dragoman.read([STREAMED_CALL[0], piece(path, numberValue=1)])
    place = "[1].candidates[0].content.parts[0].functionCall.partialArgs[0].jsonPath"
    assert caught.value.path == place


@pytest.mark.parametrize("stream", [STREAM, STREAMED_CALL])
def test_a_stream_cut_anywhere_says_so(stream):
    for length in range(1, len(stream)):
        assert codes(dragoman.read(stream[:length])) == ["stream-cut-off"]


def test_a_cut_stream_gives_what_arrived():
    assert dragoman.read(STREAM[:2]).messages[0].text == "I will "
    (call,) = dragoman.read(STREAMED_CALL[:2]).messages[0].tool_calls
    assert call.arguments == {"lines": [{"item": "bo"}]}


def test_an_error_in_a_stream():
    error = {"code": 503, "message": "Overloaded"}
    conversation = dragoman.read([chunk("Sev"), {"error": error}])
    assert conversation.messages[0].text == "Sev"
    assert [(n.code, n.value) for n in conversation.notices] == [("stream-error", error)]


@pytest.mark.parametrize("ids", [("a", "b"), (None, None)])
def test_whole_responses_in_a_list_are_not_one_stream(ids):
    responses = [
        {**chunk(text, finishReason="STOP"), "responseId": id}
        for text, id in zip(("One.", "Two."), ids, strict=True)
    ]
    assert [c.messages[0].text for c in dragoman.read_all(responses)] == ["One.", "Two."]


def test_a_mixed_history_is_refused_at_its_place():
    with pytest.raises(dragoman.InvalidInputError) as caught:
        dragoman.read([user("Hi"), model("Hello"), {"role": "user", "content": "Bye"}])
    assert caught.value.path == "[2]"


@pytest.mark.parametrize(("contents", "path"), [(None, "contents"), ([{}], "contents[0].parts")])
def test_a_broken_request_is_refused_and_not_read_from_its_instruction(contents, path):
    with pytest.raises(dragoman.InvalidInputError) as caught:
        dragoman.read({"systemInstruction": user("Be brief."), "contents": contents})
    assert caught.value.path == path
