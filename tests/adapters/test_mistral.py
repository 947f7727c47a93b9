"""Mistral's format, against its own validator and its own client."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tests.support.run import ANSWER, CALLS, RUN, calls_of, chat_model
from tests.support.server import serve

import dragoman
from dragoman import (
    AIMessage,
    Conversation,
    HumanMessage,
    Media,
    Message,
    Reasoning,
    Refusal,
    SystemMessage,
    Tool,
    ToolCall,
    ToolMessage,
)
from dragoman.testing import AdapterTests

PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR4nGP4+/83AAX0AviBAurMAAAAAElFTkSuQmCC"
USER = {"role": "user", "content": "Hi."}
REPLY = {"role": "assistant", "content": "Hello."}
SYSTEM = {"role": "system", "content": "Be brief."}
THINKING = {"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]}


def calls(id="abcDEF123", name="count", **more):
    call = {"id": id, "type": "function", "function": {"name": name, "arguments": "{}"}}
    return {"role": "assistant", "content": None, "tool_calls": [call], **more}


def result(id="abcDEF123"):
    return {"role": "tool", "tool_call_id": id, "content": "412"}


REQUEST = {
    "model": "magistral-medium-latest",
    "safe_prompt": True,
    "tools": [
        {"type": "function", "function": {"name": "count", "parameters": {"type": "object"}}}
    ],
    "messages": [
        SYSTEM,
        {
            "role": "user",
            "content": [
                {"type": "text", "text": "What are these?"},
                {"type": "image_url", "image_url": f"data:image/png;base64,{PNG}"},
                {"type": "document_url", "document_url": "https://example.com/a.pdf"},
            ],
        },
        calls(prefix=False),
        result() | {"name": "count"},
        {
            "role": "assistant",
            "content": [THINKING, {"type": "text", "text": "It"}],
            "prefix": True,
        },
    ],
}
OWN_BLOCKS = [
    {"type": "input_audio", "input_audio": "UklGRg=="},
    {"type": "input_audio", "input_audio": "https://example.com/a.mp3"},
    {"type": "file", "file_id": "3fa85f64"},
]


class TestMistral(AdapterTests):
    format = "mistral"
    samples = [REQUEST]
    readings = [chat_model()("", {"messages": []})]
    calls = [
        ToolCall("count_stock", id="call_0", arguments={"item": "bolt"}),
        ToolCall("count_stock", id="call_1", arguments={"item": "歯車"}),
    ]
    expected = [(readings[0], [AIMessage(calls, finish_reason="tool_calls")])]


def refusal(request, versions=("V3", "V13")):
    """Why mistral-common wouldn't serve a request, or None."""
    import pydantic
    from mistral_common.exceptions import MistralCommonException
    from mistral_common.protocol.instruct import validator
    from mistral_common.protocol.instruct.request import ChatCompletionRequest

    try:
        parsed = ChatCompletionRequest(**{"model": "mistral-small", **request})
        for version in versions:
            cls = getattr(validator, f"MistralRequestValidator{version}")
            cls(validator.ValidationMode.serving).validate_request(parsed)
    except (MistralCommonException, pydantic.ValidationError) as error:
        return str(error)
    return None


def codes(notices):
    return [(notice.kind, notice.code) for notice in notices]


def test_an_openai_request_is_always_brought_within_the_rules():
    request = {"messages": [USER, calls("call_1"), result("call_1")]}
    converted = dragoman.convert(request, to="mistral")
    assert (converted.source, codes(converted.notices)) == (
        "openai-chat",
        [("change", "id-illegal")],
    )
    assert "length of 9" in refusal(request)
    assert refusal(converted.data) is None
    assert dragoman.detect(REQUEST).format == "openai-chat"


def test_an_openai_request_keeps_only_what_mistral_knows():
    reply = REPLY | {"refusal": None, "reasoning_content": "Hm.", "name": "clerk"}
    request = {
        "model": "gpt-4o",
        "temperature": 0,
        "store": True,
        "row": 7,
        "functions": [{"name": "count", "parameters": {}}],
        "messages": [SYSTEM | {"role": "developer"}, USER, reply, USER],
    }
    converted = dragoman.convert(request, to="mistral")
    assert converted.data == {
        "temperature": 0,
        "tools": [{"type": "function", "function": {"name": "count", "parameters": {}}}],
        "messages": [SYSTEM, USER, REPLY, USER],
    }
    assert {
        notice.code: notice.value for notice in converted.notices if notice.kind == "detail"
    } == {
        "extras-dropped": {"store": True},
        "setting-dropped": {"model": "gpt-4o"},
        "name-dropped": "clerk",
        "metadata-dropped": {"row": 7},
    }
    assert ("content", "reasoning-dropped") in codes(converted.notices)


def test_a_tools_foreign_keys_are_reported():
    (tool,) = REQUEST["tools"]
    request = {"messages": [USER], "tools": [tool | {"cache_control": {"type": "ephemeral"}}]}
    converted = dragoman.convert(request, to="mistral")
    assert converted.data["tools"] == [tool]
    assert codes(converted.notices) == [("detail", "extras-dropped")]


def test_openais_own_blocks_are_respelt_or_reported():
    blocks = [
        {
            "type": "file",
            "file": {"filename": "a.pdf", "file_data": "data:application/pdf;base64,JVBERi0="},
        },
        {"type": "file", "file": {"file_id": "file-abc"}},
        {"type": "input_audio", "input_audio": {"data": "UklGRg==", "format": "wav"}},
    ]
    converted = dragoman.convert([USER | {"content": blocks}], to="mistral")
    assert converted.data["messages"][0]["content"] == [
        {
            "type": "document_url",
            "document_url": blocks[0]["file"]["file_data"],
            "document_name": "a.pdf",
        },
        OWN_BLOCKS[0],
    ]
    assert codes(converted.notices) == [("content", "media-dropped")]


BROKEN = {
    "id-illegal": {"messages": [USER, calls("call_1"), result("call_1")]},
    "name-illegal": {"messages": [USER, calls(name="a.b"), result()]},
    "unanswered-call": {"messages": [USER, calls(), REPLY, USER]},
    "orphan-result": {"messages": [USER, REPLY, result()]},
    "reply-missing": {"messages": [USER, calls(), result(), USER]},
    "system-misplaced": {"messages": [USER, REPLY, SYSTEM, USER]},
    "last-turn-not-user": {"messages": [USER, REPLY]},
    "first-turn-not-user": {"messages": [calls(), result()]},
    "no-messages": {"messages": []},
    "empty-message": {"messages": [USER, REPLY | {"content": ""}, USER]},
    "role-changed": {"messages": [{"role": "critic", "content": "Hm."}, USER]},
    "schema-missing": {"messages": [USER], "tools": [{"function": {"name": "count"}}]},
    "field-illegal, a name": {"messages": [USER | {"name": "ann"}]},
    "field-illegal, a null": {"messages": [USER, REPLY | {"refusal": None}, USER]},
    "field-illegal, a refusal": {"messages": [USER, REPLY | {"refusal": "No."}, USER]},
    "field-illegal, reasoning": {"messages": [USER, REPLY | {"reasoning_content": "Hm."}, USER]},
    "field-illegal, a role": {"messages": [SYSTEM | {"role": "developer"}, USER]},
    "field-illegal, a prefix": {"messages": [USER, REPLY | {"prefix": True}, USER]},
    "field-illegal, in a block": {
        "messages": [USER | {"content": [{"type": "text", "text": "Hi.", "cache_control": {}}]}]
    },
}


@pytest.mark.parametrize("name", BROKEN)
def test_check_and_repair_agree_with_mistrals_validator(name):
    request = BROKEN[name]
    assert refusal(request)
    found = dragoman.check(request, source="mistral")
    assert codes(found) == [("problem", name.partition(",")[0])]
    assert dragoman.convert(request, to="mistral", source="mistral").data == request
    for source in ("mistral", None):
        mended = dragoman.convert(request, to="mistral", source=source, repair=True).data
        assert refusal(mended) is None
        assert dragoman.check(mended, source="mistral") == []


@pytest.mark.parametrize(
    "request_",
    [
        {"messages": [SYSTEM]},
        {"messages": [REPLY, USER, SYSTEM, USER]},
        {"messages": [USER, REPLY | {"prefix": True}]},
        {"messages": [USER, REPLY], "continue_final_message": True},
        {"messages": [USER, calls(content="Counting."), result()]},
    ],
)
def test_what_the_validator_takes_is_no_fault(request_):
    assert refusal(request_, ["V13"]) is None
    assert dragoman.check(request_, source="mistral") == []


IDS = st.sampled_from([None, "a", "call_1", "abcDEF123"])
CALL = st.builds(ToolCall, st.sampled_from(["count", "a.b"]), id=IDS)
WORDS = st.sampled_from(["Hi.", "", Refusal("No."), Reasoning("Hm."), Media("image", data=PNG)])
SAID = st.lists(WORDS, max_size=2)
MESSAGE = st.one_of(
    st.builds(SystemMessage, SAID, role=st.sampled_from(["system", "developer"])),
    st.builds(HumanMessage, SAID, name=st.sampled_from([None, "ann"])),
    st.builds(Message, SAID, role=st.just("critic")),
    st.builds(AIMessage, st.lists(WORDS | CALL, max_size=3)),
    st.builds(ToolMessage, SAID, tool_call_id=IDS),
)


@settings(max_examples=300)
@given(st.lists(MESSAGE, max_size=6), st.booleans())
def test_the_validator_takes_any_output_that_has_no_problem(messages, repair):
    written = dragoman.write(Conversation(messages), to="mistral", repair=repair)
    if any(notice.kind == "problem" for notice in written.notices):
        assert not repair
    else:
        assert refusal(written.data) is None


def test_text_and_calls_get_a_message_each():
    converted = dragoman.convert([USER, calls(content="Counting."), result()], to="mistral")
    said = {"role": "assistant", "content": "Counting."}
    assert converted.data["messages"] == [USER, said, calls(), result()]
    assert codes(converted.notices) == [("change", "text-beside-calls")]


def test_a_results_image_moves_only_with_repair():
    turns = [HumanMessage("Hi."), AIMessage(ToolCall("photo", id="abcDEF123"))]
    run = Conversation([*turns, ToolMessage(["Here.", Media("image", data=PNG)])])
    assert ("content", "media-dropped") in codes(dragoman.write(run, to="mistral").notices)
    mended = dragoman.write(run, to="mistral", repair=True).data["messages"]
    assert [message["role"] for message in mended[2:]] == ["tool", "assistant", "user"]
    assert mended[-1]["content"][0]["image_url"]["url"].endswith(PNG)


def test_reasoning_is_written_only_when_asked_for():
    run = Conversation([AIMessage([Reasoning("Hm."), "Hello."]), HumanMessage("Hi.")])
    assert codes(dragoman.write(run, to="mistral").notices) == [("content", "reasoning-dropped")]
    asked = dragoman.write(run, to="mistral", options={"thinking": True})
    assert (asked.data["messages"][0]["content"][0], asked.notices) == (THINKING, ())


def test_its_own_blocks_are_media_and_come_back():
    request = {"messages": [USER | {"content": OWN_BLOCKS}]}
    assert dragoman.read(request, source="mistral").messages[0].parts == (
        Media("audio", data="UklGRg=="),
        Media("audio", url="https://example.com/a.mp3"),
        Media("document", file_id="3fa85f64"),
    )
    assert dragoman.convert(request, to="mistral", source="mistral").data == request
    assert dragoman.convert(request, to="mistral").data == request
    assert dragoman.check(request, source="mistral") == []


def client_of(server):
    from mistralai.client import Mistral

    return Mistral(api_key="none", server_url=server.url)


def test_the_real_client_sends_what_was_written():
    media = [
        Media("image", data=PNG),
        Media("audio", media_type="audio/wav", data=b"RIFF"),
        Media("document", data=b"%PDF-1.7", filename="a.pdf"),
    ]
    messages = [*RUN.messages[:-1], AIMessage([Reasoning("Hm."), ANSWER]), HumanMessage(media)]
    run = Conversation(messages, tools=[Tool("count_stock")])
    arguments = dragoman.write(run, to="mistral", objects=True, options={"thinking": True}).data
    with serve(chat_model()) as server:
        client_of(server).chat.complete(model="mistral-small", **arguments)
    (body,) = server.bodies
    for message in body["messages"]:  # The client spells out two defaults.
        assert message.pop("prefix", False) is False
        assert not any(call.pop("index") for call in message.get("tool_calls", ()))
    assert (body["messages"], body["tools"]) == (arguments["messages"], arguments["tools"])
    assert body["messages"][-1]["content"] == [
        {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{PNG}"}},
        {"type": "input_audio", "input_audio": "UklGRg=="},
        {
            "type": "document_url",
            "document_url": "data:application/pdf;base64,JVBERi0xLjc=",
            "document_name": "a.pdf",
        },
    ]


@pytest.mark.parametrize("source", [None, "mistral"])
def test_the_clients_responses_and_streams(source):
    def answer(path, body):
        reply = chat_model()(path, body)
        if not body.get("stream"):
            return reply
        return reply[0], reply[1].replace(b'"delta"', b'"finish_reason": null, "delta"', 1)

    with serve(answer) as server:
        client = client_of(server)
        whole = client.chat.complete(model="mistral-small", messages=[USER])
        events = list(client.chat.stream(model="mistral-small", messages=[USER]))
    assert calls_of(dragoman.read(whole, source=source)) == CALLS
    assert dragoman.read(events, source=source) == dragoman.read(whole, source=source)
    cut = dragoman.read(events[:1], source=source)
    assert (calls_of(cut), codes(cut.notices)) == (CALLS, [("problem", "stream-cut-off")])


@pytest.mark.parametrize(
    "module", ["mistralai.client.models", "mistral_common.protocol.instruct.messages"]
)
def test_message_objects(module):
    import importlib

    classes = importlib.import_module(module)
    objects = [
        classes.UserMessage(content=[{"type": "text", "text": "Hi."}]),
        classes.AssistantMessage(tool_calls=calls()["tool_calls"]),
        classes.ToolMessage(content="412", tool_call_id="abcDEF123"),
    ]
    assert dragoman.read(objects) == dragoman.read([USER, calls(), result()])
