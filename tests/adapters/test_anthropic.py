import copy
import json

import attrs
import pytest

import dragoman
from dragoman import (
    AIMessage,
    Conversation,
    HumanMessage,
    Media,
    Reasoning,
    SystemMessage,
    ToolCall,
    Usage,
)
from dragoman.testing import AdapterTests

from ..support.claude import (
    ANTHROPIC,
    BEDROCK,
    IMAGE,
    PDF,
    PNG,
    SCHEMA,
    b64,
    codes,
    text,
    turn,
    without_raw,
)
from ..support.run import ANSWER, CALLS, QUESTION, RUN, STOCK, calls_of
from ..support.scoring import ragas_score
from ..support.server import serve

ASK = {"role": "user", "content": "Count."}
CALL = {"type": "tool_use", "id": "a", "name": "count", "input": {}}
RESULT = {"type": "tool_result", "tool_use_id": "a", "content": "7"}
SEARCH = {"type": "server_tool_use", "id": "s", "name": "web_search", "input": {"query": "tide"}}
FOUND = {"type": "web_search_tool_result", "tool_use_id": "s", "content": []}
CITATION = {
    "type": "web_search_result_location",
    "url": "https://example.com",
    "title": "Tides",
    "cited_text": "Noon.",
    "encrypted_index": "aW5kZXg=",
}


def response(*blocks, stop_reason="end_turn", **more):
    usage = {"input_tokens": 10, "output_tokens": 5, "cache_read_input_tokens": 90}
    head = {"id": "msg_1", "type": "message", "model": "claude-sonnet-4-5", "usage": usage}
    return {**head, **turn("assistant", *blocks), "stop_reason": stop_reason, **more}


def block_events(index, block, *deltas):
    return [
        {"type": "content_block_start", "index": index, "content_block": block},
        *({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas),
        {"type": "content_block_stop", "index": index},
    ]


def pieces(kind, key, *values):
    return [{"type": f"{kind}_delta", key: value} for value in values]


STREAM = [
    {"type": "message_start", "message": response(stop_reason=None)},
    {"type": "ping"},
    *block_events(
        0,
        {"type": "thinking", "thinking": "", "signature": ""},
        *pieces("thinking", "thinking", "Look ", "it up."),
        *pieces("signature", "signature", "c2lnbmVk"),
    ),
    *block_events(1, {"type": "redacted_thinking", "data": "aGlkZGVu"}),
    *block_events(2, {**SEARCH, "input": {}}, *pieces("input_json", "partial_json", '{"q": 1}')),
    *block_events(3, FOUND),
    *block_events(
        4,
        text(""),
        *pieces("citations", "citation", CITATION, CITATION),
        *pieces("text", "text", "At ", "noon."),
    ),
    *block_events(5, CALL, *pieces("input_json", "partial_json", "", '{"item": "歯', '車"}')),
    *block_events(6, {**CALL, "id": "b"}, *pieces("input_json", "partial_json", "")),
    {"type": "message_delta", "delta": {"stop_reason": "tool_use"}, "usage": {"output_tokens": 42}},
    {"type": "message_stop"},
]


def sse(events):
    return "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)


def client_for(server):
    import anthropic

    return anthropic.Anthropic(base_url=server.url, api_key="test", max_retries=0)


def assert_sdk_types(request):
    import pydantic
    from anthropic.types import ContentBlockParam, MessageParam, TextBlockParam, ToolUnionParam

    def drain(value):  # pydantic checks an `Iterable` only as it is consumed.
        if isinstance(value, dict):
            return {key: drain(item) for key, item in value.items()}
        is_nested = hasattr(value, "__iter__") and not isinstance(value, str)
        return [drain(item) for item in value] if is_nested else value

    blocks = [b for m in request["messages"] if type(m["content"]) is list for b in m["content"]]
    for value, kind in (
        ([{**message, "content": ""} for message in request["messages"]], list[MessageParam]),
        (blocks, list[ContentBlockParam]),
        (request.get("tools", []), list[ToolUnionParam]),
        (request.get("system", ""), str | list[TextBlockParam]),
    ):
        adapter = pydantic.TypeAdapter(kind)
        # A key that the type lacks is dropped, and so shows as a difference.
        assert drain(adapter.validate_python(value)) == value


class TestAnthropic(AdapterTests):
    format = "anthropic"
    samples = [
        ANTHROPIC,
        {"system": "Be brief.", "messages": [ASK, turn("system", text("In French.")), ASK]},
        {"messages": [ASK, turn("assistant", CALL), turn("user", RESULT), ASK], "reward": 1},
    ]
    readings = [response(text("Hi."), CALL), STREAM, sse(STREAM), ANTHROPIC["messages"]]
    reply = response(text("At noon."), {**CALL, "input": {"n": 1}})
    deltas = [
        {"type": "message_start", "message": response(stop_reason=None)},
        *block_events(0, text(""), *pieces("text", "text", "At ", "noon.")),
        *block_events(1, CALL, *pieces("input_json", "partial_json", '{"n"', ": 1}")),
        {"type": "message_delta", "delta": {"stop_reason": "end_turn"}},
        {"type": "message_stop"},
    ]
    expected = [(reply, [AIMessage(["At noon.", ToolCall("count", id="a", arguments={"n": 1})])])]
    streams = [(deltas, reply)]


def test_everything_said_becomes_a_part():
    system, user, model, counted, failed, found, more, _ = dragoman.read(ANTHROPIC).messages
    assert system.text == "You keep the stock.\nBe brief."
    assert user.parts[4] == Media(
        "document", media_type="application/pdf", filename="Plan", data=PDF
    )
    assert user.parts[5].data == b64("歯車 go in bin C.".encode())
    assert model.parts[4].is_error
    assert model.parts[5].citations == (dragoman.Citation(text="歯車 go in bin C."),)
    assert [call.id for call in model.tool_calls] == ["toolu_1", "toolu_2", "toolu_3"]
    assert (counted.name, counted.is_error, failed.is_error) == ("count_stock", False, True)
    assert found.text == "Nuts are out.\nMore on Monday."
    assert more == HumanMessage("And hurry.")


def test_a_response_counts_cached_tokens_as_input():
    (message,) = dragoman.read(response(text("No."), stop_reason="refusal")).messages
    assert message.usage == Usage(100, output_tokens=5, cached_tokens=90)
    assert (message.id, message.finish_reason) == ("msg_1", "content_filter")


def test_batches_and_logs_of_responses_are_several_conversations():
    responses = [response(text("One.")), response(text("Two."))]
    batch = [{"custom_id": "x", "result": {"type": "succeeded", "message": r}} for r in responses]
    for data in (responses, batch):
        assert [each.messages[0].text for each in dragoman.read_all(data)] == ["One.", "Two."]


@pytest.mark.parametrize(
    "source", [RUN, ANTHROPIC, BEDROCK, STREAM], ids=["run", "own", "bedrock", "stream"]
)
def test_output_has_the_sdks_types_and_arrives_as_intended(source):
    intended = dragoman.convert(source, to="anthropic", repair=True).data
    assert_sdk_types(intended)
    settings = {"model": "claude-test", "max_tokens": 100}
    keywords = dragoman.convert(source, to="anthropic", repair=True, objects=True).data
    with serve(lambda path, body: response(text("Hi."))) as server:
        client_for(server).messages.create(**keywords | settings)
    assert server.bodies == [intended | settings]


def test_image_bytes_and_settings_that_the_sdk_has_no_keyword_for_arrive():
    url = "data:image/jpg;base64," + b64(PNG).replace("+", "-").replace("/", "_")
    chat = [turn("user", {"type": "image_url", "image_url": {"url": url}})]
    request = dragoman.convert(chat, to="anthropic").data
    request |= {"model": "claude-test", "max_tokens": 9, "top_k": 3, "anthropic_beta": ["x"]}
    with serve(lambda path, body: response(text("Hi."))) as server:
        client_for(server).messages.create(
            **dragoman.convert(request, to="anthropic", objects=True).data
        )
    assert server.bodies == [request]
    source = request["messages"][0]["content"][0]["source"]
    assert source == {"type": "base64", "media_type": "image/png", "data": b64(PNG)}


def test_a_tool_loop_with_the_sdks_objects_scores_in_ragas():
    uses = [{**CALL, "id": f"t{n}", "name": c[0], "input": c[1]} for n, c in enumerate(CALLS)]
    replies = iter([response(*uses, stop_reason="tool_use"), response(text(ANSWER))])
    history = [{"role": "user", "content": QUESTION}]
    with serve(lambda path, body: next(replies)) as server:
        for _ in range(2):
            reply = client_for(server).messages.create(model="m", max_tokens=9, messages=history)
            history.append({"role": "assistant", "content": reply.content})
            if used := [block for block in reply.content if block.type == "tool_use"]:
                results = [
                    {**RESULT, "tool_use_id": use.id, "content": STOCK[use.input["item"]]}
                    for use in used
                ]
                history.append(turn("user", *results))
    assert calls_of(dragoman.read(history)) == CALLS
    assert (
        dragoman.convert(history[:3], to="anthropic").data["messages"]
        == server.bodies[1]["messages"]
    )
    assert (ragas_score(history), ragas_score(history, [("order", {})] * 2)) == (1, 0)
    assert dragoman.read([*history[:3], reply]).messages[-1].id == "msg_1"


def test_a_dumps_nulls_are_not_sent_back():
    from anthropic.types import Message

    dump = Message.model_validate(response(text("Hi."), CALL)).model_dump()
    written = dragoman.convert(dump, to="anthropic", shape="messages").data
    assert written == [turn("assistant", text("Hi."), CALL)]


@pytest.mark.parametrize("beta", [False, True])
def test_a_stream_reads_as_the_sdk_sums_it_up(beta):
    request = {"model": "m", "max_tokens": 9, "messages": [ASK]}
    with serve(lambda path, body: ("text/event-stream", sse(STREAM).encode())) as server:
        messages = (client_for(server).beta if beta else client_for(server)).messages
        with messages.stream(**request) as stream:
            helper_events = list(stream)
            summed = stream.get_final_message()
        raw = dragoman.read(messages.create(**request, stream=True))
    wanted = dragoman.read(summed)
    assert calls_of(wanted) == [("count", {"item": "歯車"}), ("count", {})]
    for read in (
        raw,
        dragoman.read(helper_events),
        dragoman.read(STREAM),
        dragoman.read(sse(STREAM)),
    ):
        assert (without_raw(read), read.notices) == (wanted.messages[0], ())
        assert (
            dragoman.write(read, to="anthropic").data == dragoman.write(wanted, to="anthropic").data
        )


@pytest.mark.parametrize("length", range(1, len(STREAM)))
def test_a_cut_off_stream_gives_what_arrived(length):
    read = dragoman.read(STREAM[:length])
    assert codes(read.notices) == ["stream-cut-off"]
    deltas = [event.get("delta", {}) for event in STREAM[:length]]
    assert read.messages[0].text == "".join(delta.get("text", "") for delta in deltas)
    assert dragoman.check(dragoman.write(read, to="anthropic", repair=True).data, "anthropic") == []


def test_a_call_that_was_cut_keeps_its_text():
    end = next(i for i, event in enumerate(STREAM) if "歯" in str(event))
    (call,) = dragoman.read(STREAM[: end + 1]).messages[0].tool_calls
    assert (call.arguments, call.raw_arguments) == (None, '{"item": "歯')


def test_a_streams_error_unknown_events_and_unfinished_blocks_are_reported():
    error = {"type": "error", "error": {"type": "overloaded_error", "message": "Busy."}}
    start, stop = block_events(0, CALL)
    events = [STREAM[0], start, {**stop, "incomplete": True}, {"type": "novel", "x": 1}, error]
    read = dragoman.read(events)
    assert (read.messages[0].parts, read.messages[0].finish_reason) == ((), "error")
    values = {notice.code: notice.value for notice in read.notices}
    assert values.pop("incomplete-dropped")["name"] == CALL["name"]
    assert values == {
        "stream-error": error["error"],
        "unknown-dropped": [events[3]],
    }


def test_a_file_of_events_with_two_messages_is_one_conversation(tmp_path):
    path = tmp_path / "events.jsonl"
    path.write_text("\n".join(map(json.dumps, STREAM * 2)))
    (read,) = dragoman.read_file(path)
    assert read.messages == dragoman.read(STREAM).messages * 2


def case(*turns):
    return {"max_tokens": 9, "messages": list(turns)}


REFUSED = {
    "unanswered-call": case(ASK, turn("assistant", CALL), ASK),
    "orphan-result": case(
        ASK, turn("assistant", CALL), turn("user", RESULT, {**RESULT, "is_error": False})
    ),
    "orphan-result alone": case(turn("user", {**RESULT, "cache_control": {"type": "ephemeral"}})),
    "result-misplaced": case(ASK, turn("assistant", CALL), turn("user", text("Hm."), RESULT)),
    "id-illegal": case(ASK, *[turn("assistant", CALL), turn("user", RESULT)] * 2),
    "name-illegal": case(ASK) | {"tools": [{"name": "a.b", "input_schema": SCHEMA}]},
    "arguments-illegal": case(
        ASK, turn("assistant", {**CALL, "input": "{}"}), turn("user", RESULT)
    ),
    "blank-text": case(turn("user", text(""), text("Hi."))),
    "empty-message": case(ASK, turn("assistant"), ASK),
    "no-messages": case(),
    "role-changed": case({"role": "critic", "content": "No."}),
    "system-misplaced": case({"role": "system", "content": "Be brief."}, ASK),
    "trailing-space": case(ASK, {"role": "assistant", "content": "It is "}),
    "call-misplaced": case(ASK, turn("assistant", CALL, SEARCH, FOUND), turn("user", RESULT)),
    "server-tool-unpaired": case(ASK, turn("assistant", text("Wait."), SEARCH), ASK),
    "server-tool-unpaired result": case(ASK, turn("assistant", FOUND, text("Done."))),
    "block-refused unsigned": case(
        ASK, turn("assistant", {"type": "thinking", "thinking": "Hm."}, text("No."))
    ),
    "block-refused placed": case(ASK, turn("assistant", text("Look."), IMAGE)),
    "block-refused typed": case(
        turn(
            "user",
            text("Look."),
            {**IMAGE, "source": {**IMAGE["source"], "media_type": "image/svg+xml"}},
        )
    ),
    "block-refused foreign": case(
        turn("user", text("Look."), {"type": "image_url", "image_url": "x"})
    ),
}


@pytest.mark.parametrize("label", REFUSED)
def test_one_rule_serves_check_write_and_repair(label):
    request, code = REFUSED[label], label.split()[0]
    assert codes(dragoman.check(request, source="anthropic")) == [code]
    kept = dragoman.convert(request, to="anthropic", source="anthropic")
    assert (kept.data, codes(kept.notices)) == (request, [code])
    repaired = dragoman.convert(request, to="anthropic", source="anthropic", repair=True)
    assert code in codes(repaired.notices, "change")
    assert dragoman.check(repaired.data, source="anthropic") == []
    assert_sdk_types(repaired.data)


RUNNING = turn("user", {**RESULT, "status": "running"})
ACCEPTED = {
    "everything": ANTHROPIC,
    "assistant first": case({"role": "assistant", "content": "Hello."}, ASK),
    "final empty turn": case(ASK, {"role": "assistant", "content": ""}),
    "white space beside text": case(turn("user", text("\n"), text("Hi."))),
    "assistant turns in a row": case(
        ASK, turn("assistant", CALL), turn("assistant", text("Wait.")), turn("user", RESULT)
    ),
    "server call still pending": case(ASK, turn("assistant", SEARCH, CALL), turn("user", RESULT)),
    "pending in the first turn": case(turn("assistant", SEARCH, CALL), turn("user", RESULT)),
    "system turn": case(ASK, {"role": "system", "content": "In French."}),
    "running call": case(
        ASK,
        turn("assistant", CALL),
        RUNNING,
        turn("assistant", text("Wait.")),
        turn("user", {**RESULT, "status": "failed"}),
    ),
    "thread": case(turn("user", RESULT)) | {"thread": {"type": "continue"}},
    "another maker's thinking": {"model": "deepseek-chat"} | REFUSED["block-refused unsigned"],
}


@pytest.mark.parametrize("label", ACCEPTED)
def test_what_the_service_takes_is_no_fault(label):
    assert dragoman.check(ACCEPTED[label], source="anthropic") == []
    kept = dragoman.convert(ACCEPTED[label], to="anthropic", source="anthropic")
    assert (kept.data, kept.notices) == (ACCEPTED[label], ())


@pytest.mark.parametrize("label", ["everything", "running call", "thread", "system turn"])
def test_repair_leaves_a_sound_request_alone(label):
    repaired = dragoman.convert(ACCEPTED[label], to="anthropic", source="anthropic", repair=True)
    assert (repaired.data, repaired.notices) == (ACCEPTED[label], ())


def test_a_running_result_still_needs_its_call():
    notices = dragoman.check(case(RUNNING, turn("user", RESULT)), source="anthropic")
    assert codes(notices) == ["orphan-result"] * 2


def test_a_failed_status_is_an_error():
    assert dragoman.read(ACCEPTED["running call"]).messages[-1].is_error


def test_a_turns_unknown_keys_come_back_or_are_reported():
    request = case(ASK, turn("assistant", CALL), turn("user", RESULT, text("Go."), trace="t-1"))
    assert dragoman.convert(request, to="anthropic").data == request
    lost = dragoman.convert(request, to="bedrock")
    assert "t-1" not in str(lost.data)
    assert "t-1" in str([notice.value for notice in lost.notices])


def test_added_messages_get_their_proper_form():
    read = dragoman.read(ANTHROPIC)
    added = [
        SystemMessage("In French."),
        HumanMessage("More."),
        AIMessage([Reasoning("Hm."), "Non."]),
    ]
    written = dragoman.write(attrs.evolve(read, messages=[*read.messages, *added]), to="anthropic")
    wanted = copy.deepcopy(ANTHROPIC)
    wanted["system"].append(text("In French."))
    wanted["messages"] += [
        {"role": "user", "content": "More."},
        {"role": "assistant", "content": "Non."},
    ]
    assert written.data == wanted
    assert codes(written.notices) == ["system-misplaced", "reasoning-dropped"]


@pytest.mark.parametrize(
    "media",
    [
        Media("audio", media_type="audio/wav", data=b"RIFF"),
        Media("image", media_type="image/tiff", data=b"II"),
        Media("image", url="s3://bucket/a.png"),
        Media("document", file_id="file-of-openai"),
        Media("document", url="https://example.com/a.csv"),
    ],
)
def test_media_that_it_cannot_take_is_reported(media):
    written = dragoman.write(Conversation([HumanMessage(["Look.", media])]), to="anthropic")
    assert written.data == {"messages": [{"role": "user", "content": "Look."}]}
    assert codes(written.notices) == ["media-dropped"]


@pytest.mark.parametrize(
    "request_",
    [{"model": "gpt-4o", "messages": [ASK]}, [{"role": "system", "content": "Be brief."}, ASK]],
)
def test_plain_chat_for_another_service_is_converted(request_):
    converted = dragoman.convert(request_, to="anthropic")
    assert converted.source == "openai-chat"
    assert (converted.data["messages"], converted.data.get("model")) == ([ASK], None)


@pytest.mark.parametrize(
    ("message", "path"),
    [
        ({"role": "tool", "content": "7"}, "messages[1].role"),
        ({"role": "assistant", "content": "", "tool_calls": [{"id": "a"}]}, "messages[1]"),
        (turn("assistant", RESULT), "messages[1].content[0]"),
        (turn("assistant", {**CALL, "id": None}), "messages[1].content[0].id"),
        (turn("user", {**RESULT, "content": {"n": 7}}), "messages[1].content[0].content"),
    ],
)
def test_bad_input_names_its_place(message, path):
    with pytest.raises(dragoman.InvalidInputError) as caught:
        dragoman.read(case(ASK, message), source="anthropic")
    assert caught.value.path == path


def test_a_space_beside_a_call_is_no_fault():
    used = {"type": "tool_use", "id": "t1", "name": "count", "input": {}}
    history = [
        {"role": "user", "content": "Count."},
        {"role": "assistant", "content": [{"type": "text", "text": " "}, used]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "t1", "content": "7"}]},
    ]
    assert dragoman.check({"model": "claude-x", "max_tokens": 9, "messages": history}) == []


def test_usage_includes_what_a_compaction_took():
    counts = {"input_tokens": 10, "output_tokens": 2}
    compaction = {"input_tokens": 900, "cache_read_input_tokens": 90, "output_tokens": 50}
    usage = counts | {
        "iterations": [compaction | {"type": "compaction"}, counts | {"type": "message"}]
    }
    reply = {"type": "message", "role": "assistant", "content": [], "usage": usage}
    assert dragoman.read(reply, "anthropic").messages[0].usage == dragoman.Usage(
        1000, output_tokens=52, cached_tokens=90
    )


@pytest.mark.parametrize(("format", "tag"), [("anthropic", {"type": "text"}), ("bedrock", {})])
def test_a_bot_is_the_assistant(format, tag):
    turns = [{"role": role, "content": [tag | {"text": "Hi."}]} for role in ("user", "bot")]
    assert [m.role for m in dragoman.read(turns, format).messages] == ["user", "assistant"]
    same = dragoman.convert(turns, to=format, source=format)
    assert (same.data["messages"], [n.code for n in same.notices]) == (turns, ["role-changed"])
    mended = dragoman.convert(turns, to=format, source=format, repair=True)
    assert mended.data["messages"][1]["role"] == "assistant"
