"""What a caller of `convert_stream` can rely on, whatever the two formats."""

import asyncio
import json

import pytest

import dragoman
from dragoman import AIMessage, ToolCall, convert_stream

TARGETS = [name for name in dragoman.formats() if dragoman.get_adapter(name).encoder]
TURN = AIMessage(
    ["東京 next.", ToolCall("count", id="c1", arguments={"bin": 12})], id="r", model="m"
)


def chunk(delta, finish=None, id="r"):
    choice = {"index": 0, "delta": delta, "finish_reason": finish}
    return {"id": id, "object": "chat.completion.chunk", "model": "m", "choices": [choice]}


CHUNKS = [chunk({"role": "assistant"}), chunk({"content": "One "}), chunk({"content": "two."})]
CHUNKS.append(chunk({}, "stop"))


def problems(holder):
    return [notice.code for notice in holder.notices if notice.kind == "problem"]


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("source", TARGETS)
def test_text_leaves_before_the_next_event_is_asked_for(source, target):
    asked = []
    events = (asked.append(event) or event for event in convert_stream(CHUNKS, to=source))
    next(out for out in convert_stream(events, to=target) if "One " in json.dumps(out))
    assert "One " in json.dumps(asked[-1])
    assert "two." not in json.dumps(asked)


@pytest.mark.parametrize("target", TARGETS)
def test_a_cut_stream_ends_in_an_error(target):
    stream = convert_stream(CHUNKS[:2], to=target, sse=True)
    text = "".join(stream)
    assert problems(stream) == ["stream-cut-off"]
    assert "[DONE]" not in text
    assert problems(dragoman.read(text)) == ["stream-error"]


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("raises", [False, True], ids=["reported", "raised"])
def test_an_error_in_mid_stream_reaches_the_caller_as_an_event(target, raises):
    def events():
        yield from CHUNKS[:2]
        if raises:
            raise ConnectionError("Overloaded")
        yield {"error": {"message": "Overloaded"}}

    stream = convert_stream(events(), to=target)
    written = list(stream)
    assert "Overloaded" in json.dumps(written[-1])
    assert "stream-error" in problems(stream)
    assert isinstance(stream.error, ConnectionError) == raises
    arrived = dragoman.read(written)
    assert (arrived.messages[0].text, problems(arrived)) == ("One ", ["stream-error"])


def test_an_error_before_any_event_is_raised():
    def events():
        raise ConnectionError("Refused")
        yield

    with pytest.raises(ConnectionError):
        next(convert_stream(events(), to="anthropic"))
    with pytest.raises(dragoman.DetectionError):
        list(convert_stream([{"what": "else"}], to="anthropic"))
    with pytest.raises(dragoman.OptionError, match="anthropic"):
        convert_stream(CHUNKS, to="ragas")


class Source:
    """Like an SDK's stream: an iterable of its own, with a connection to close."""

    closed = 0

    def __iter__(self):
        return iter(CHUNKS)

    def close(self):
        self.closed += 1


@pytest.mark.parametrize("read", [0, 1, 99])
def test_closing_the_output_closes_the_input(read):
    with convert_stream(source := Source(), to="anthropic") as stream:
        list(zip(range(read), stream, strict=False))
    assert source.closed == 1
    assert list(stream) == []


def test_an_asynchronous_input_is_translated_and_closed():
    closed = []

    async def events():
        try:
            for event in CHUNKS:
                yield event
        finally:
            closed.append(True)

    async def run():
        whole = [event async for event in convert_stream(events(), to="anthropic")]
        async with convert_stream(events(), to="anthropic") as stream:
            await anext(stream)
        return whole, list(closed)

    assert asyncio.run(run()) == (list(convert_stream(CHUNKS, to="anthropic")), [True, True])
    with pytest.raises(dragoman.InvalidInputError, match="async for"):
        next(convert_stream(events(), to="anthropic"))


@pytest.mark.parametrize(
    "cut",
    [
        lambda text: text,
        lambda text: text.encode(),
        lambda text: list(text),
        lambda text: text.splitlines(),
        lambda text: [bytes([byte]) for byte in text.replace("\n", "\r\n").encode("utf-8-sig")],
    ],
    ids=["text", "bytes", "characters", "lines without their ends", "CRLF by the byte"],
)
def test_server_sent_text_in_any_form(cut):
    events = dragoman.convert([TURN], to="anthropic", shape="stream").data
    text = "".join(convert_stream(events, to="anthropic", sse=True))
    assert list(convert_stream(cut(text), to="openai-chat")) == list(
        convert_stream(events, to="openai-chat")
    )


@pytest.mark.parametrize(
    "source", ["openai-chat", "openai-responses", "anthropic", "gemini", "bedrock"]
)
def test_a_whole_reply_is_taken_too(source):
    reply = dragoman.convert([TURN], to=source, shape="response").data
    for given in (reply, [reply], json.dumps(reply, indent=2).encode()):
        (turn,) = dragoman.read(list(convert_stream(given, to="openai-chat"))).messages
        assert (turn.text, turn.tool_calls[0].arguments) == ("東京 next.", {"bin": 12})


def test_losses_are_notices_and_fail_on_raises_at_the_end():
    events = [*CHUNKS[:2], chunk({"audio": {"data": "AAAA"}}), CHUNKS[-1]]
    stream = convert_stream(events, to="anthropic", fail_on="content")
    with pytest.raises(dragoman.LossError):
        list(stream)
    assert [notice.code for notice in stream.notices] == ["media-dropped"]


def test_another_responses_events_do_not_get_into_the_reply():
    other = [chunk({"role": "assistant"}, id="B"), chunk({"content": "Secret."}, id="B")]
    stream = convert_stream([*CHUNKS[:2], *other, *CHUNKS[2:]], to="anthropic")
    assert dragoman.read(list(stream)).messages[0].text == "One two."
    assert [notice.code for notice in stream.notices] == ["unknown-dropped"]


def test_an_agents_own_calls_are_not_the_callers_to_run():
    run = [TURN, dragoman.ToolMessage("7", tool_call_id="c1"), AIMessage("Seven.", id="r2")]
    events = dragoman.convert(run, to="ag-ui", shape="stream").data
    stream = convert_stream(events, to="openai-chat")
    (turn,) = dragoman.read(list(stream)).messages
    assert (turn.text, turn.tool_calls, turn.finish_reason) == ("東京 next.\n\nSeven.", (), "stop")
    assert {"call-dropped", "result-dropped"} <= {notice.code for notice in stream.notices}


@pytest.mark.parametrize("source", ["anthropic", "bedrock", "openai-chat", "openai-responses"])
def test_deltas_that_skip_the_decoder_read_as_in_a_recording(source, monkeypatch):
    call = {"index": 0, "id": "c1", "function": {"name": "count", "arguments": ""}}
    pieces = [{"index": 0, "function": {"arguments": piece}} for piece in '{"bin": {"a": 12}}']
    deltas = [{"content": letter} for letter in "One, two."]
    deltas += [{"tool_calls": [piece]} for piece in (call, *pieces)]
    events = list(convert_stream([*map(chunk, deltas), chunk({}, "tool_calls")], to=source))
    recorded, before = dragoman.read(events).messages, json.dumps(events)
    decoder = next(d.decoder for d in dragoman.get_adapter(source).documents if d.decoder)
    decode, decoded = decoder.decode, []
    monkeypatch.setattr(decoder, "decode", lambda *given: decoded.append(1) or decode(*given))
    stream = convert_stream(events, to="anthropic")
    written = list(stream)
    assert len(decoded) < len(events) - 20
    sent = dragoman.read(written).messages[0]
    assert stream.conversation.messages == recorded
    assert (sent.text, sent.tool_calls[0].arguments) == ("One, two.", {"bin": {"a": 12}})
    assert json.dumps(events) == before


def test_a_delta_that_brings_more_than_text_is_decoded():
    deltas = [{"content": "a"}, {"content": "b"}, {"content": "c", "refusal": "No."}]
    stream = convert_stream([*map(chunk, deltas), chunk({"content": "d"}, "length")], "anthropic")
    list(stream)
    turn = stream.conversation.messages[0]
    assert ([part.text for part in turn.parts], turn.finish_reason) == (["abcd", "No."], "length")


@pytest.mark.parametrize("target", TARGETS)
def test_text_that_was_sent_before_an_error_is_not_called_lost(target):
    stream = convert_stream([*CHUNKS[:2], {"error": {"message": "Overloaded."}}], to=target)
    assert "One " in json.dumps(list(stream))
    assert problems(stream) == ["stream-error"]
    assert [notice for notice in stream.notices if notice.kind == "content"] == []


def test_a_character_that_was_cut_in_half_is_whole_again():
    halves = [chunk({"content": "\ud83d"}), chunk({"content": "\ude00"}), chunk({}, "stop")]
    assert dragoman.read(halves).messages[0].text == "\N{GRINNING FACE}"


@pytest.mark.parametrize("target", TARGETS)
def test_a_failed_or_cut_reply_that_is_given_whole_ends_in_an_error(target):
    failed = {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}
    assert "Overloaded" in json.dumps(list(convert_stream(failed, to=target))[-1])
    written = dragoman.convert(CHUNKS[:2], to=target, shape="stream").data
    assert problems(dragoman.read(written)) == ["stream-error"]


def test_canonical_messages_and_a_response_that_holds_its_stream_are_taken():
    events = dragoman.convert([TURN], to="bedrock", shape="stream").data
    for given in ([TURN], {"ResponseMetadata": {}, "stream": iter(events)}):
        assert dragoman.read(list(convert_stream(given, to="gemini"))).messages[0].text == TURN.text
