import asyncio
import json
import re
import struct
import zlib

import attrs
import pytest

import dragoman
from dragoman import AIMessage, Conversation, HumanMessage, Media, ToolCall, Usage
from dragoman.testing import AdapterTests

from ..support.claude import (
    ANTHROPIC,
    BEDROCK,
    CACHE_POINT,
    CONVERSE_IMAGE,
    PDF,
    PNG,
    b64,
    codes,
    result,
    turn,
    use,
    without_raw,
)
from ..support.run import RUN, calls_of
from ..support.server import serve

ASK = turn("user", {"text": "Count."})
ANSWER = turn("assistant", {"text": "Seven."})
SEVEN = result("a", {"text": "7"})
USAGE = {"inputTokens": 10, "outputTokens": 5, "totalTokens": 105, "cacheReadInputTokens": 90}
RESPONSE = {
    "output": {"message": BEDROCK["messages"][1]},
    "stopReason": "tool_use",
    "usage": USAGE,
    "metrics": {"latencyMs": 3},
}


def block_events(index, *deltas, **start):
    place = {"contentBlockIndex": index}
    return [
        *([{"contentBlockStart": {"start": start, **place}}] if start else []),
        *({"contentBlockDelta": {"delta": delta, **place, "p": "abc"}} for delta in deltas),
        {"contentBlockStop": place},
    ]


STREAM = [
    {"messageStart": {"role": "assistant"}},
    *block_events(
        0,
        {"reasoningContent": {"text": "Count "}},
        {"reasoningContent": {"text": "them."}},
        {"reasoningContent": {"signature": "c2lnbmVk"}},
    ),
    *block_events(1, {"reasoningContent": {"redactedContent": "aGlkZGVu"}}),
    *block_events(2, {"text": "One "}, {"text": "moment."}),
    *block_events(3, {"citation": {"title": "Note"}}, {"text": "Bin C."}),
    *block_events(
        4,
        {"toolUse": {"input": '{"item": "歯'}},
        {"toolUse": {"input": '車"}'}},
        toolUse={"toolUseId": "a", "name": "count_stock"},
    ),
    *block_events(5, {"toolUse": {"input": ""}}, toolUse={"toolUseId": "b", "name": "count_stock"}),
    {"messageStop": {"stopReason": "tool_use"}},
    {"metadata": {"usage": USAGE, "metrics": {"latencyMs": 3}}},
]


def framed(events):
    """AWS's binary event stream."""
    body = b""
    for event in events:
        ((kind, payload),) = event.items()
        headers = b"".join(
            struct.pack(f">B{len(k)}sBH{len(v)}s", len(k), k, 7, len(v), v)
            for k, v in {b":message-type": b"event", b":event-type": kind.encode()}.items()
        )
        data = json.dumps(payload).encode()
        frame = struct.pack(">II", 16 + len(headers) + len(data), len(headers))
        frame += struct.pack(">I", zlib.crc32(frame)) + headers + data
        body += frame + struct.pack(">I", zlib.crc32(frame))
    return "application/vnd.amazon.eventstream", body


@pytest.fixture(scope="module")
def service():
    """The real client, and the bodies that reach its server."""
    import botocore.session

    with serve(lambda path, body: framed(STREAM) if "stream" in path else RESPONSE) as server:
        client = botocore.session.get_session().create_client(
            "bedrock-runtime",
            region_name="us-east-1",
            endpoint_url=server.url,
            aws_access_key_id="test",
            aws_secret_access_key="test",
        )
        yield client, server.bodies


def assert_fits(value, shape):
    """The service model's enums, patterns and lengths, which botocore itself doesn't enforce."""
    if shape.type_name == "structure" and not shape.is_document_type:
        assert set(shape.required_members) <= set(value)
        for key, item in value.items():
            assert_fits(item, shape.members[key])
    elif shape.type_name == "list":
        for item in value:
            assert_fits(item, shape.member)
    elif shape.type_name == "string":
        assert value in (shape.enum or [value])
        assert shape.metadata.get("min", 0) <= len(value) <= shape.metadata.get("max", len(value))
        assert re.fullmatch(shape.metadata.get("pattern", "(?s).*"), value)


def assert_sendable(service, data, **settings):
    client, bodies = service
    model = {"modelId": "some-model"}
    intended = dragoman.convert(data, to="bedrock", repair=True, **settings).data
    assert_fits(intended | model, client.meta.service_model.operation_model("Converse").input_shape)
    keywords = dragoman.convert(data, to="bedrock", repair=True, objects=True, **settings).data
    client.converse(**keywords | model)
    assert bodies[-1] | model == intended | model


def image_as(spelling):
    image = {"image": {"format": "png", "source": {"bytes": spelling}}}
    return {"messages": [turn("user", {"text": "Look."}, image)]}


NODE_BUFFER = image_as({"type": "Buffer", "data": list(PNG)})
TYPED_ARRAY = image_as({str(index): byte for index, byte in enumerate(PNG)})


class TestBedrock(AdapterTests):
    format = "bedrock"
    samples = [BEDROCK, NODE_BUFFER, {"messages": [turn("user", CACHE_POINT, {"text": "Hi."})]}]
    readings = [RESPONSE, STREAM, {"stream": STREAM}, BEDROCK["messages"]]
    use = {"toolUseId": "a", "name": "count"}
    said = turn("assistant", {"text": "At noon."}, {"toolUse": {**use, "input": {"n": 1}}})
    reply = {"output": {"message": said}, "stopReason": "tool_use"}
    deltas = [
        {"messageStart": {"role": "assistant"}},
        *block_events(0, {"text": "At "}, {"text": "noon."}),
        *block_events(
            1, {"toolUse": {"input": '{"n"'}}, {"toolUse": {"input": ": 1}"}}, toolUse=use
        ),
        {"messageStop": {"stopReason": "tool_use"}},
    ]
    expected = [(reply, [AIMessage(["At noon.", ToolCall("count", id="a", arguments={"n": 1})])])]
    streams = [(deltas, reply)]


def test_everything_said_becomes_a_part():
    _, user, model, counted, failed, found, more, _ = dragoman.read(BEDROCK).messages
    assert user.text == "What is on this shelf?\nIs it safe?"
    assert [part.media_type for part in user.parts if isinstance(part, Media)] == [
        *("image/png", "application/pdf", "text/plain", "text/plain"),
        *("video/mpeg", "audio/wav", "image/png"),
    ]
    assert model.text == "Gears are in bin C."
    assert [call.id for call in model.tool_calls] == ["call.1", "call:2", "call_3"]
    assert model.parts[4].output == [{"json": {"out": 2}}]
    assert json.loads(counted.text) == {"bytes": "AAAA", "n": 412}
    assert (failed.is_error, found.text, more.text) == (True, "Out.", "And hurry.")


@pytest.mark.parametrize(
    "source", [RUN, BEDROCK, ANTHROPIC, RESPONSE], ids=["run", "own", "anthropic", "response"]
)
def test_the_real_client_sends_what_was_intended(service, source):
    assert_sendable(service, source)


@pytest.mark.parametrize("given", [image_as(PNG), image_as(b64(PNG)), NODE_BUFFER, TYPED_ARRAY])
def test_bytes_in_any_spelling_are_encoded_once(service, given):
    client, bodies = service
    keywords = dragoman.convert(given, to="bedrock", objects=True).data
    assert keywords == image_as(PNG)
    client.converse(modelId="m", **keywords)
    assert bodies[-1] == image_as(b64(PNG))


def test_data_that_does_not_decode_is_a_problem():
    written = dragoman.convert(image_as("<cut>"), to="bedrock", objects=True)
    assert (written.data, codes(written.notices)) == (image_as("<cut>"), ["not-base64"])


def test_the_real_clients_response_is_read(service):
    (message,) = dragoman.read(service[0].converse(modelId="m", messages=[ASK])).messages
    assert message == dragoman.read(RESPONSE).messages[0]
    assert (message.usage, message.finish_reason) == (
        Usage(100, output_tokens=5, cached_tokens=90),
        "tool_calls",
    )


def test_a_stream_reads_as_strands_sums_it_up(service):
    """botocore has no accumulator, and AWS's agent framework has one for these events."""
    from strands.event_loop.streaming import process_stream

    def opened():
        return service[0].converse_stream(modelId="m", messages=[ASK])

    async def summed():
        async def events():
            for event in opened()["stream"]:
                yield event

        return [event async for event in process_stream(events())][-1]["stop"][1]

    wanted = dragoman.read(asyncio.run(summed()), source="bedrock")
    assert calls_of(wanted) == [("count_stock", {"item": "歯車"}), ("count_stock", {})]
    for data in (STREAM, opened(), opened()["stream"]):
        read = dragoman.read(data)
        assert (without_raw(read).parts, read.notices) == (wanted.messages[0].parts, ())
        assert read.messages[0].usage == Usage(100, output_tokens=5, cached_tokens=90)


@pytest.mark.parametrize("length", range(1, len(STREAM) - 1))
def test_a_cut_off_stream_gives_what_arrived(length):
    read = dragoman.read(STREAM[:length])
    assert codes(read.notices) == ["stream-cut-off"]
    deltas = [event.get("contentBlockDelta", {}).get("delta", {}) for event in STREAM[:length]]
    assert read.messages[0].text.replace("\n", "") == "".join(d.get("text", "") for d in deltas)


def test_streamed_images_server_results_and_errors():
    error = {"throttlingException": {"message": "Slow down."}}
    chunks = [{"image": {"source": {"bytes": chunk}}} for chunk in (PNG[:4], PNG[4:])]
    read = dragoman.read(
        [
            *block_events(0, *chunks, image={"format": "png"}),
            *block_events(1, {"toolResult": [{"json": {"n": 2}}]}, toolResult={"toolUseId": "r"}),
            *block_events(2, {"novel": "words"}),
            error,
        ]
    )
    assert read.messages[0].parts == (
        Media("image", media_type="image/png", data=PNG),
        dragoman.ServerToolResult([{"json": {"n": 2}}], tool_call_id="r"),
    )
    assert sorted(codes(read.notices)) == ["stream-error", "unknown-dropped"]


def test_a_file_of_events_is_one_conversation(tmp_path):
    path = tmp_path / "events.jsonl"
    path.write_text("\n".join(map(json.dumps, STREAM)))
    assert list(dragoman.read_file(path)) == [dragoman.read(STREAM)]


def case(*turns):
    return {"messages": list(turns), "toolConfig": BEDROCK["toolConfig"]}


def document(name):
    return {"document": {"format": "pdf", "name": name, "source": {"bytes": b64(PDF)}}}


CALLING = turn("assistant", use("a"))
LONG = "x" * 65
REFUSED = {
    "unanswered-call": case(ASK, CALLING, ASK),
    "orphan-result": case(turn("user", result("a", {"json": {"n": 7}}, status="success"))),
    "id-illegal": case(ASK, turn("assistant", use(LONG)), turn("user", result(LONG))),
    "turns-not-alternating": case(ASK, ASK),
    "turns-not-alternating after a result": case(ASK, CALLING, turn("user", SEVEN), ASK),
    "turns-not-alternating between results": case(
        ASK, turn("assistant", use("a"), use("b")), turn("user", SEVEN), turn("user", result("b"))
    ),
    "blank-text": case(turn("user", {"text": " "}, CONVERSE_IMAGE)),
    "empty-message": case(ASK, turn("assistant")),
    "empty-error": case(ASK, CALLING, turn("user", result("a", status="error"))),
    "tools-missing": {"messages": [ASK, CALLING, turn("user", SEVEN)]},
    "document-needs-text": case(turn("user", document("Plan"))),
    "name-illegal": case(turn("user", {"text": "Read."}, document("plan.pdf"))),
    "name-illegal twice": case(turn("user", {"text": "Read."}, document("A"), document("A"))),
    "too-much-media": case(turn("user", *[CONVERSE_IMAGE] * 21)),
    "block-refused": case(ASK, turn("assistant", {"text": "Look."}, CONVERSE_IMAGE)),
    "block-refused unsigned": {"modelId": BEDROCK["modelId"]}
    | case(
        ASK,
        turn(
            "assistant", {"reasoningContent": {"reasoningText": {"text": "Hm."}}}, {"text": "No."}
        ),
    ),
    "arguments-illegal": case(
        ASK,
        turn("assistant", {"toolUse": {**use("a")["toolUse"], "input": [1]}}),
        turn("user", SEVEN),
    ),
}


@pytest.mark.parametrize("label", REFUSED)
def test_one_rule_serves_check_write_and_repair(service, label):
    request, code = REFUSED[label], label.split()[0]
    assert codes(dragoman.check(request, source="bedrock")) == [code]
    kept = dragoman.convert(request, to="bedrock", source="bedrock")
    assert (kept.data, codes(kept.notices)) == (request, [code])
    repaired = dragoman.convert(request, to="bedrock", source="bedrock", repair=True)
    assert code in codes(repaired.notices, "change")
    assert dragoman.check(repaired.data, source="bedrock") == []
    assert_sendable(service, request, source="bedrock")


@pytest.mark.parametrize(
    "data",
    [
        BEDROCK,
        case(ANSWER, ASK),
        case(turn("user", {"text": "Read."}, document("a_b"), {"text": "\n"})),
        REFUSED["block-refused unsigned"] | {"modelId": "us.deepseek.r1-v1:0"},
        REFUSED["tools-missing"]["messages"],
    ],
)
def test_what_some_model_takes_is_no_fault(data):
    assert dragoman.check(data, source="bedrock") == []


def test_a_list_that_becomes_a_request_needs_its_tools():
    written = dragoman.convert(REFUSED["tools-missing"]["messages"], to="bedrock")
    assert [(n.code, n.value) for n in written.notices] == [("tools-missing", ["count_stock"])]


def test_documents_get_legal_names_of_their_own():
    names = ["q1, final.pdf", "q1 final", "q1_final.pdf", None, "東京.pdf", "x" * 300, "x" * 301]
    history = [
        message
        for name in names
        for message in (
            HumanMessage(["Read.", Media("document", filename=name, data=PDF)]),
            dragoman.AIMessage("Done."),
        )
    ]
    written = dragoman.write(Conversation(history), to="bedrock")
    assert [t["content"][1]["document"]["name"] for t in written.data["messages"][::2]] == [
        *("q1 final (2)", "q1 final", "q1 final (3)", "Document", "Document (2)"),
        *("x" * 200, "x" * 190 + " (2)"),
    ]
    assert codes(written.notices) == ["filename-changed"] * 6


def test_a_cache_point_is_a_detail():
    request = {"messages": [turn("user", {"text": "Hi."}, CACHE_POINT)]}
    written = dragoman.convert(request, to="openai-chat", fail_on=["content"])
    assert codes(written.notices) == ["extras-dropped"]


@pytest.mark.parametrize(("edit", "block"), [("[8]", {"json": [8]}), ("None.", {"text": "None."})])
def test_an_edited_json_result_stays_json_while_it_can(edit, block):
    read = dragoman.read(case(ASK, CALLING, turn("user", result("a", {"json": {"n": 7}}))))
    edited = attrs.evolve(read, messages=[*read.messages[:2], read.messages[2].with_text(edit)])
    assert dragoman.write(edited, to="bedrock").data["messages"][2] == turn(
        "user", result("a", block)
    )


def test_claudes_thinking_crosses_between_its_two_services_unchanged():
    there = dragoman.convert(BEDROCK, to="anthropic").data["messages"][1]["content"][:3]
    assert there == [
        {"type": "thinking", "thinking": "Count.", "signature": "c2lnbmVk"},
        {"type": "thinking", "thinking": "", "signature": "b21pdHRlZA=="},
        {"type": "redacted_thinking", "data": "aGlkZGVu"},
    ]
    history = [{"role": "user", "content": "Count."}, turn("assistant", *there)]
    back = dragoman.convert(history, to="bedrock", options={"issuer": "anthropic"}).data
    assert back["messages"][1]["content"] == BEDROCK["messages"][1]["content"][:3]
    assert "reasoningContent" not in str(dragoman.convert(history, to="bedrock").data)
