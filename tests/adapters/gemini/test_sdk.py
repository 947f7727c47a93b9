"""The real google-genai client, against a server on loopback."""

import asyncio
import base64
import json

import pytest
from tests.adapters.gemini.samples import (
    MIXED,
    OLD_SDK,
    PNG,
    REQUEST,
    RESPONSE,
    STREAM,
    STREAMED_CALL,
    call,
    chunk,
    in_snake_case,
    user,
)
from tests.support.run import ANSWER, CALLS, QUESTION, RUN, STOCK, calls_of, count_stock, texts_of
from tests.support.server import serve

import dragoman
from dragoman import Conversation, HumanMessage, Media, Tool


@pytest.fixture(scope="module")
def types():
    from google.genai import types

    return types


def client(server):
    from google import genai

    return genai.Client(api_key="test", http_options={"base_url": server.url})


def events(chunks):
    return "text/event-stream", "".join(f"data: {json.dumps(c)}\n\n" for c in chunks).encode()


def sent(data, **settings):
    arguments = dragoman.convert(data, to="gemini", objects=True, **settings).data
    with serve(lambda path, body: RESPONSE) as server, client(server) as gemini:
        gemini.models.generate_content(model="gemini-3-flash", **arguments)
    return server.bodies[0]


def as_sdk(contents, types):
    return [types.Content.model_validate_json(json.dumps(content)) for content in contents]


@pytest.mark.parametrize("request_", [REQUEST, in_snake_case(REQUEST)], ids=["camel", "snake"])
def test_the_body_that_arrives_is_the_request(request_, types):
    body = sent(request_)
    assert as_sdk(body["contents"], types) == as_sdk(REQUEST["contents"], types)
    for key in ("systemInstruction", "generationConfig", "toolConfig"):
        assert body[key] == REQUEST[key]
    assert list(map(types.Tool.model_validate, body["tools"])) == list(
        map(types.Tool.model_validate, REQUEST["tools"])
    )


def test_another_formats_run_arrives_with_its_image_tools_and_stand_in():
    system, _, *steps, _ = RUN.messages
    tool = Tool("count_stock", parameters={"type": "object", "additionalProperties": False})
    question = HumanMessage([QUESTION, Media("image", data=PNG)])
    body = sent(Conversation([system, question, *steps], tools=[tool]), repair=True)
    image = body["contents"][0]["parts"][1]["inlineData"]
    assert base64.urlsafe_b64decode(image["data"]) == PNG
    assert body["contents"][1]["parts"][0]["thoughtSignature"] == "skip_thought_signature_validator"
    back = dragoman.read(body)
    assert (calls_of(back), back.tools) == (CALLS, (tool,))
    assert texts_of(back, "tool") == list(STOCK.values())
    assert back.messages[1].parts[1].media_type == "image/png"


def test_older_spellings_are_made_fit_for_the_sdk():
    assert sent(OLD_SDK)["contents"][0] == user("Count bin 1.")
    body = sent({**MIXED, "contents": user("Hi")})
    assert body["systemInstruction"]["parts"] == [{"text": "Be brief."}]


def test_a_column_is_reported_and_not_given_to_the_sdk():
    written = dragoman.convert({"contents": [user("Hi")], "ticket": 7}, to="gemini", objects=True)
    assert written.data == {"contents": [user("Hi")]}
    assert [notice.value for notice in written.notices] == [{"ticket": 7}]


def test_objects_and_their_dumps_read_alike(types):
    contents = as_sdk(REQUEST["contents"], types)
    wanted = dragoman.read(REQUEST["contents"])
    assert dragoman.read(contents) == wanted
    assert dragoman.read([content.model_dump() for content in contents]) == wanted
    for dump in ({}, {"by_alias": True}, {"exclude_none": True}):
        dumped = [content.model_dump(mode="json", **dump) for content in contents]
        assert dragoman.convert(dumped, to="gemini", shape="messages").data == dumped
        assert as_sdk(
            dragoman.convert(dumped, to="gemini", repair=True).data["contents"], types
        ) == (contents)


def test_the_clients_own_arguments_read_as_the_body_that_it_sends(types):
    file = types.File(uri="https://example.com/files/a", mime_type="application/pdf")
    arguments = {
        "model": "gemini-3-flash",
        "contents": [
            "Read these.",
            types.Part.from_bytes(data=b"ID3", mime_type="audio/mpeg"),
            file,
        ],
        "config": types.GenerateContentConfig(
            system_instruction="Be brief.", temperature=0.5, tools=REQUEST["tools"]
        ),
    }
    with serve(lambda path, body: RESPONSE) as server, client(server) as gemini:
        gemini.models.generate_content(**arguments)
    assert dragoman.read(arguments) == dragoman.read(server.bodies[0])
    written = dragoman.convert(arguments, to="gemini").data
    assert written["generationConfig"] == server.bodies[0]["generationConfig"]
    assert written["tools"][0] == {"googleSearch": {}}


def test_a_live_response_reads_as_its_json():
    with serve(lambda path, body: RESPONSE) as server, client(server) as gemini:
        response = gemini.models.generate_content(model="m", contents="Hi")
    for form in (response, response.model_dump(), response.model_dump_json()):
        assert dragoman.read(form) == dragoman.read(RESPONSE)


def agent(path, body):
    is_done = len(body["contents"]) > 1
    parts = [ANSWER[:5], ANSWER[5:]] if is_done else [call(name, **args) for name, args in CALLS]
    if "stream" in path:
        chunks = [chunk(*parts, finishReason="STOP")]
        if is_done:
            chunks = [chunk(parts[0]), chunk(parts[1], finishReason="STOP")]
        return events({**item, "responseId": f"r{is_done}"} for item in chunks)
    return chunk(*([ANSWER] if is_done else parts), finishReason="STOP")


@pytest.mark.parametrize("how", ["response", "stream", "chat"])
def test_calls_that_the_sdk_ran_itself_are_read_once(how):
    settings = {"model": "m", "config": {"tools": [count_stock]}}
    with serve(agent) as server, client(server) as gemini:
        if how == "chat":
            run = gemini.chats.create(**settings)
            run.send_message(QUESTION)
        elif how == "stream":
            run = list(gemini.models.generate_content_stream(contents=QUESTION, **settings))
        else:
            run = gemini.models.generate_content(contents=QUESTION, **settings)
    conversation = dragoman.read(run)
    assert calls_of(conversation) == CALLS
    assert [m.text for m in conversation.messages] == [QUESTION, "", *STOCK.values(), ANSWER]


def test_a_chat_takes_the_history():
    history = dragoman.convert(RUN, to="gemini", shape="messages", objects=True).data
    with serve(lambda path, body: RESPONSE) as server, client(server) as gemini:
        gemini.chats.create(model="m", history=history).send_message("Thanks.")
    assert dragoman.read(server.bodies[0]).messages[:-1] == RUN.messages[1:]


@pytest.mark.parametrize(
    "stream", [STREAM, STREAMED_CALL[:2] + STREAMED_CALL[3:4] + STREAMED_CALL[-1:]]
)
def test_a_stream_gives_what_googles_accumulator_does(stream):
    """The SDK has none. The one in Google's ADK takes the SDK's chunks."""
    from google.adk.utils.streaming_utils import StreamingResponseAggregator

    with serve(lambda path, body: events(stream)) as server, client(server) as gemini:
        chunks = list(gemini.models.generate_content_stream(model="m", contents="Hi"))
    (turn,) = dragoman.read(chunks).messages
    assert (turn,) == dragoman.read(stream).messages

    async def accumulated():
        aggregator = StreamingResponseAggregator()
        for item in chunks:
            async for _ in aggregator.process_response(item):
                pass
        return aggregator.close().content

    content = asyncio.run(accumulated())
    content.parts = [part for part in content.parts if part.text != ""]
    for part in content.parts:
        if part.function_call:
            part.function_call.id = None  # ADK makes one up.
    assert turn.parts == dragoman.read([content]).messages[0].parts
