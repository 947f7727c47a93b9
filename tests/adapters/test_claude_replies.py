"""Replies and streams in Anthropic's and Bedrock's formats, from other providers' turns."""

import json

import pytest

import dragoman
from dragoman import AIMessage, Reasoning, Signature, Text, ToolCall, Usage

from ..support.claude import codes, without_raw
from ..support.server import serve

USAGE = Usage(100, output_tokens=20, cached_tokens=60, cache_write_tokens=10)
THOUGHT = Reasoning("Look it up.", signature=Signature("anthropic", value="c2lnbmVk"))
HIDDEN = Reasoning(signature=Signature("anthropic", value="aGlkZGVu"), redacted=True)
CALLS = [ToolCall("count", id="a", arguments={"item": "歯車"}), ToolCall("list", id="b")]
CLAUDE = AIMessage(
    [THOUGHT, HIDDEN, Text("One moment."), *CALLS],
    id="msg_1",
    model="claude-x",
    usage=USAGE,
    finish_reason="tool_calls",
)
FUNCTION = {"name": "count", "arguments": '{"item": "歯車"}'}
CHAT = {
    "id": "c",
    "model": "deepseek-x",
    "choices": [
        {
            "finish_reason": "tool_calls",
            "message": {
                "role": "assistant",
                "reasoning_content": "Look it up.",
                "content": "One moment.",
                "tool_calls": [{"id": "a", "type": "function", "function": FUNCTION}],
            },
        }
    ],
    "usage": {"prompt_tokens": 100, "completion_tokens": 20, "prompt_cache_hit_tokens": 60},
}
SIGNED_CALL = {
    "functionCall": {"name": "count", "args": {"item": "歯車"}},
    "thoughtSignature": "Z2Vt",
}
GEMINI = {
    "candidates": [
        {
            "content": {"role": "model", "parts": [{"text": "One moment."}, SIGNED_CALL]},
            "finishReason": "STOP",
        }
    ],
    "modelVersion": "gemini-x",
    "usageMetadata": {"promptTokenCount": 100, "candidatesTokenCount": 20},
}
SOURCES = {
    "claude": dragoman.convert([CLAUDE], to="anthropic", shape="stream").data,
    "chat": CHAT,
    "gemini": GEMINI,
}
ASKED = {"model": "claude-x", "max_tokens": 9, "messages": [{"role": "user", "content": "Count."}]}
FORMATS = ["anthropic", "bedrock"]


def chunk(finish_reason=None, **delta):
    choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
    return {"id": "c", "object": "chat.completion.chunk", "choices": [choice]}


def anthropic_client(server):
    import anthropic

    return anthropic.Anthropic(base_url=server.url, api_key="test", max_retries=0)


def frames(events):
    return "text/event-stream", "".join(
        dragoman.convert_stream(events, to="anthropic", sse=True)
    ).encode()


@pytest.mark.parametrize("source", SOURCES.values(), ids=SOURCES)
def test_the_anthropic_client_takes_a_reply_and_sums_its_stream_up_to_the_same(source):
    reply = dragoman.convert(source, to="anthropic", shape="response").data
    with serve(lambda path, body: frames(source) if body.get("stream") else reply) as server:
        whole = anthropic_client(server).messages.create(**ASKED)
        with anthropic_client(server).messages.stream(**ASKED) as stream:
            summed = stream.get_final_message()
    type(whole).model_validate(reply)
    assert dragoman.read(summed) == dragoman.read(whole)
    (turn,) = dragoman.read(summed).messages
    assert (turn.text, turn.tool_calls[0].arguments) == ("One moment.", {"item": "歯車"})
    assert (turn.usage.input_tokens, summed.stop_reason) == (100, "tool_use")
    assert "Z2Vt" not in json.dumps(reply)


@pytest.mark.parametrize("shape", ["response", "stream"])
def test_claudes_turn_comes_back_whole(shape):
    written = dragoman.convert([CLAUDE], to="anthropic", shape=shape)
    assert (without_raw(dragoman.read(written.data)), written.notices) == (CLAUDE, ())


@pytest.mark.parametrize("shape", ["response", "stream"])
def test_a_paused_turn_and_a_compatible_services_signature_stay(shape):
    thinking = {"type": "thinking", "thinking": "Hm.", "signature": "bWluaQ=="}
    reply = dragoman.convert([CLAUDE], to="anthropic", shape="response").data
    reply |= {"model": "MiniMax-M2", "content": [thinking], "stop_reason": "pause_turn"}
    reply["container"] = {"id": "container_1"}
    written = dragoman.convert(reply, to="anthropic", shape=shape)
    assert dragoman.convert(written.data, to="anthropic", shape="response").data == reply
    assert written.notices == ()


@pytest.mark.parametrize("ending", [[], [{"error": {"message": "Busy."}}]])
def test_the_anthropic_client_raises_for_a_stream_that_fails_or_is_cut(ending):
    import anthropic

    raises = pytest.raises(anthropic.APIStatusError, match="Busy" if ending else "ended before")
    with serve(lambda path, body: frames([chunk(content="One"), *ending])) as server, raises:
        list(anthropic_client(server).messages.create(**ASKED, stream=True))


@pytest.mark.parametrize("format", FORMATS)
def test_text_leaves_before_the_next_event_is_asked_for(format):
    events = dragoman.convert([AIMessage("One.")], to=format, shape="stream").data
    given = []
    stream = dragoman.convert_stream((given.append(e) or e for e in events), to="openai-chat")
    next(each for each in stream if "One." in str(each))
    assert "One." in str(given[-1])


@pytest.mark.parametrize("format", FORMATS)
def test_a_cut_stream_never_looks_finished(format):
    events = list(dragoman.convert_stream([chunk(content="One")], to=format))
    assert "stop" not in json.dumps(events[1:]).lower()
    assert codes(dragoman.read(events).notices) == ["stream-error"]


@pytest.mark.parametrize("format", FORMATS)
def test_streamed_arguments_that_are_no_object_are_wrapped(format):
    turn = AIMessage([ToolCall.from_json("sql", "select 1", id="a")])
    written = dragoman.convert([turn], to=format, shape="stream")
    assert dragoman.read(written.data).messages[0].tool_calls[0].arguments == {"_raw": "select 1"}
    assert codes(written.notices) == ["arguments-wrapped"]


def test_a_compaction_is_context_for_other_models_and_no_part_of_the_answer():
    blocks = [{"type": "compaction", "content": "Bin 7 is full."}, {"type": "text", "text": "Yes."}]
    request = ASKED | {"messages": [*ASKED["messages"], {"role": "assistant", "content": blocks}]}
    written = dragoman.convert(request, to="openai-chat")
    first, *_, last = dragoman.read(written.data).messages
    assert (first.role, first.text.endswith("Bin 7 is full."), last.text) == (
        "system",
        True,
        "Yes.",
    )
    bare = dragoman.convert(request, to="gemini", shape="messages")
    assert [n.code for n in bare.notices if n.kind == "content"] == ["unknown-dropped"]
    assert [n.code for n in written.notices if n.kind != "detail"] == ["summary-as-text"]
    assert dragoman.convert(request, to="anthropic").data == request
    assert dragoman.read(request).messages[-1].text == "Yes."
    assert "Bin 7" not in json.dumps(dragoman.convert(request, to="ragas").data)
    assert "Bin 7" not in str(dragoman.convert(request, to="openai-chat", shape="response").data)


def validate(data, name):
    import botocore.session
    from botocore.validate import validate_parameters

    shape = botocore.session.get_session().get_service_model("bedrock-runtime").shape_for(name)
    for item in data if type(data) is list else [data]:
        validate_parameters(item, shape)


@pytest.mark.parametrize("source", SOURCES.values(), ids=SOURCES)
@pytest.mark.parametrize(
    ("shape", "name"), [("response", "ConverseResponse"), ("stream", "ConverseStreamOutput")]
)
def test_bedrocks_replies_fit_its_service_model_and_read_back(source, shape, name):
    validate(dragoman.convert(source, to="bedrock", shape=shape, objects=True).data, name)
    read = dragoman.read(dragoman.convert(source, to="bedrock", shape=shape).data)
    (turn,), (wanted,) = read.messages, dragoman.read(source).messages
    assert (read.source, turn.text, turn.usage) == ("bedrock", wanted.text, wanted.usage)
    assert [c.arguments for c in turn.tool_calls] == [c.arguments for c in wanted.tool_calls]
    assert (turn.finish_reason, read.notices) == ("tool_calls", ())


@pytest.mark.parametrize("shape", ["response", "stream"])
def test_claudes_signatures_come_back_from_a_caller_that_speaks_converse(shape):
    given = dragoman.convert([CLAUDE], to="bedrock", shape=shape).data
    said = dragoman.convert(given, to="bedrock", shape="response").data["output"]["message"]
    request = {"modelId": "anthropic.claude-x", "messages": [said]}
    assert dragoman.read(request).messages[0].parts[:2] == (THOUGHT, HIDDEN)
