"""Replies, live streams and settings, through the real google-genai client."""

from datetime import UTC, datetime

import attrs
import pytest
from tests.adapters.gemini.samples import RESPONSE, SIGNED, STREAM, STREAMED_CALL, chunk, user
from tests.adapters.gemini.test_sdk import client, sent
from tests.support.server import serve

import dragoman
from dragoman import AIMessage, Citation, Conversation, Reasoning, Signature, Text, ToolCall

SCHEMA = {"type": "object", "properties": {"bin": {"type": "integer"}}}
TOOLS = [{"type": "function", "function": {"name": n, "parameters": SCHEMA}} for n in "ab"]
ASK = {"messages": [{"role": "user", "content": "Count."}]}
CHAT = {
    "id": "r1",
    "model": "gpt-x",
    "created": 1700000000,
    "choices": [
        {
            "finish_reason": "tool_calls",
            "message": {
                "role": "assistant",
                "content": "歯車 first.",
                "reasoning_content": "Count it.",
                "tool_calls": [
                    {
                        "id": "c1",
                        "type": "function",
                        "function": {"name": "count", "arguments": '{"bin": 1}'},
                    }
                ],
            },
        }
    ],
    "usage": {
        "prompt_tokens": 10,
        "completion_tokens": 25,
        "prompt_tokens_details": {"cached_tokens": 4},
        "completion_tokens_details": {"reasoning_tokens": 20},
    },
}
CLAUDE = {
    "type": "message",
    "role": "assistant",
    "id": "r1",
    "model": "claude-x",
    "stop_reason": "tool_use",
    "content": [
        {"type": "thinking", "thinking": "Count it.", "signature": "Y2xhdWRl"},
        {"type": "text", "text": "歯車 first."},
        {"type": "tool_use", "id": "c1", "name": "count", "input": {"bin": 1}},
    ],
    "usage": {"input_tokens": 10, "output_tokens": 25},
}


def frames(events):
    return "text/event-stream", "".join(
        dragoman.convert_stream(events, "gemini", sse=True)
    ).encode()


@pytest.mark.parametrize("reply", [CHAT, CLAUDE], ids=["openai-chat", "anthropic"])
@pytest.mark.parametrize("is_live", [False, True])
def test_the_sdks_chat_keeps_a_reply(reply, is_live):
    whole = dragoman.convert(reply, to="gemini", shape="response").data
    answer = frames(reply) if is_live else whole
    with serve(lambda path, body: answer) as server, client(server) as gemini:
        chat = gemini.chats.create(model="gemini-x")
        got = list(chat.send_message_stream("Count.")) if is_live else [chat.send_message("Count.")]
    assert dragoman.read(chat.get_history(curated=True)).messages[1].parts[:3] == (
        Reasoning("Count it."),
        Text("歯車 first."),
        ToolCall("count", id="c1", arguments={"bin": 1}),
    )
    (turn,) = dragoman.read(got).messages
    assert (turn.usage, turn.finish_reason) == (
        dragoman.read(reply).messages[0].usage,
        "tool_calls",
    )
    assert got[-1].usage_metadata.total_token_count == 35


def test_thoughts_are_counted_apart_and_the_time_is_kept():
    out = dragoman.convert(CHAT, to="gemini", shape="response").data
    assert out["usageMetadata"] == {
        "promptTokenCount": 10,
        "cachedContentTokenCount": 4,
        "candidatesTokenCount": 5,
        "thoughtsTokenCount": 20,
        "totalTokenCount": 35,
    }
    assert dragoman.read(out).messages[0].time == datetime.fromtimestamp(1700000000, UTC)


def test_a_cut_stream_makes_the_sdk_raise():
    from google.genai.errors import APIError

    with (
        serve(lambda path, body: frames(STREAM[:2])) as server,
        client(server) as gemini,
        pytest.raises(APIError, match="ended before"),
    ):
        list(gemini.models.generate_content_stream(model="gemini-x", contents="Count."))


@pytest.mark.parametrize("stream", [STREAM, STREAMED_CALL])
def test_a_stream_translated_to_its_own_format_says_the_same(stream):
    back = dragoman.read(list(dragoman.convert_stream(iter(stream), "gemini")))
    parts = [attrs.evolve(p, id=None) if type(p) is ToolCall else p for p in back.messages[0].parts]
    assert tuple(parts) == dragoman.read(stream).messages[0].parts


@pytest.mark.parametrize("shape", ["response", "stream"])
def test_citations_and_signatures_arrive(shape):
    cited = Text("歯車 are in C.", citations=[Citation("https://example.com/", start=3, end=6)])
    call = ToolCall("count", id="c1", signature=Signature("google", value=SIGNED))
    out = dragoman.write(Conversation([AIMessage([cited, call])]), "gemini", shape=shape)
    assert (dragoman.read(out.data).messages[0].parts[-2:], out.notices) == ((cited, call), ())


def test_text_leaves_before_the_next_chunk_is_asked_for():
    chunks = iter([chunk({"text": "One"}), RESPONSE])
    stream = dragoman.convert_stream(chunks, "openai-chat")
    assert [next(stream), next(stream)][1]["choices"][0]["delta"] == {"content": "One"}
    assert next(chunks) is RESPONSE


def test_settings_reach_the_service():
    given = {
        "model": "gpt-x",
        "max_tokens": 9,
        "temperature": 0.5,
        "top_p": 0.9,
        "stop": "END",
        "seed": 7,
        "reasoning_effort": "max",
        "tools": TOOLS,
        "tool_choice": {"type": "function", "function": {"name": "b"}},
        "response_format": {"type": "json_schema", "json_schema": {"name": "n", "schema": SCHEMA}},
    }
    body = sent(ASK | given, settings={"top_k": 3})
    assert dragoman.read(body).settings == dragoman.Settings(
        max_tokens=9,
        temperature=0.5,
        top_p=0.9,
        top_k=3,
        stop=["END"],
        seed=7,
        reasoning_effort="xhigh",
        tool_choice="required",
        allowed_tools=["b"],
        output_schema=SCHEMA,
    )
    assert body["generationConfig"]["responseMimeType"] == "application/json"


@pytest.mark.parametrize(
    ("effort", "budget", "wanted"),
    [
        ("none", None, {"thinkingBudget": 0}),
        ("low", -1, {"thinkingLevel": "LOW"}),
        ("low", 2000, {"thinkingBudget": 2000}),
    ],
)
def test_a_level_and_a_budget_are_never_sent_together(effort, budget, wanted):
    settings = {"reasoning_effort": effort, "reasoning_budget": budget}
    out = dragoman.convert(ASK, to="gemini", settings=settings).data
    assert out["generationConfig"] == {"thinkingConfig": wanted}


def test_an_edited_setting_joins_the_requests_own_spelling():
    config = {"thinking_config": {"thinking_budget": 5}, "top_k": 2.0}
    request = {"contents": [user("Hi")], "generation_config": config}
    assert dragoman.convert(request, to="gemini").data == request
    out = dragoman.convert(request, "gemini", settings={"max_tokens": 9, "reasoning_budget": None})
    assert out.data == request | {"generation_config": {"max_output_tokens": 9, "top_k": 2}}


def test_the_clients_config_has_settings_too():
    config = {"max_output_tokens": 9, "tool_config": {"function_calling_config": {"mode": "none"}}}
    settings = dragoman.read({"model": "gemini-x", "contents": "Hi", "config": config}).settings
    assert settings == dragoman.Settings("gemini-x", max_tokens=9, tool_choice="none")


def test_an_uploaded_file_goes_to_gemini_alone():
    uri = "https://generativelanguage.googleapis.com/v1beta/files/abc"
    request = {"contents": [user("See.", {"fileData": {"fileUri": uri, "mimeType": "image/png"}})]}
    assert dragoman.convert(request, to="gemini", repair=True).data == request
    for target in ("anthropic", "openai-chat", "openai-responses", "mistral"):
        out = dragoman.convert(request, to=target)
        assert uri not in str(out.data)
        assert "media-dropped" in [notice.code for notice in out.notices]


def test_media_of_unknown_type_is_a_problem_that_repair_mends():
    image = dragoman.Media("image", url="https://example.com/photo")
    asked = Conversation([dragoman.HumanMessage(["See.", image])])
    assert [notice.code for notice in dragoman.write(asked, "gemini").notices] == [
        "media-type-missing"
    ]
    part = dragoman.write(asked, "gemini", repair=True).data["contents"][0]["parts"][1]
    assert part == {"fileData": {"mimeType": "image/jpeg", "fileUri": image.url}}


def test_a_result_with_a_ref_key_is_sent_as_text():
    text = '{"slot": {"$ref": "#/$defs/Slot"}}'
    run = [
        dragoman.HumanMessage("Go."),
        AIMessage([ToolCall("f", id="1")]),
        dragoman.ToolMessage(text, tool_call_id="1"),
    ]
    result = dragoman.write(Conversation(run), "gemini").data["contents"][2]["parts"][0]
    assert result["functionResponse"]["response"] == {"output": text}


def test_a_constraint_that_only_gemini_has_is_a_loud_loss():
    config = {"responseMimeType": "text/x.enum", "responseSchema": {"enum": ["A", "B"]}}
    out = dragoman.convert({"contents": [user("Which?")], "generationConfig": config}, "anthropic")
    assert [(n.kind, n.code) for n in out.notices] == [("content", "constraint-dropped")]


@pytest.mark.parametrize("target", ["gemini", "gemini-interactions"])
def test_a_choice_without_tools_is_not_sent(target):
    out = dragoman.convert(ASK | {"tool_choice": "required"}, to=target)
    assert "any" not in str(out.data).lower()
    assert [notice.code for notice in out.notices] == ["constraint-dropped"]


def test_a_choice_that_names_every_tool_crosses_as_a_plain_one():
    choice = {"functionCallingConfig": {"mode": "ANY", "allowedFunctionNames": ["a", "b"]}}
    tools = [{"functionDeclarations": [{"name": "a"}, {"name": "b"}]}]
    out = dragoman.convert(
        {"contents": [user("Go.")], "tools": tools, "toolConfig": choice}, "openai-chat"
    )
    assert (out.data["tool_choice"], out.notices) == ("required", ())
