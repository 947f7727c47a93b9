"""Logs of the providers' traffic: several responses in one, and requests beside them."""

import json

import attrs
import pytest
from tests.support.responses import call, events_of, output, response, said, user

import dragoman
from dragoman import AIMessage, HumanMessage, InvalidInputError, Media

SCHEMA = {"type": "object"}


def content(role, *parts):
    return {"role": role, "parts": [{"text": p} if type(p) is str else p for p in parts]}


def converse(role, text):
    return {"role": role, "content": [{"text": text}]}


def responses_stream(id, text):
    return events_of(response([said(text, id=f"msg_{id}")], id=id))


def anthropic_stream(id, text):
    return [
        {"type": "message_start", "message": {"id": id, "role": "assistant", "content": []}},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
        {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": text}},
        {"type": "message_stop"},
    ]


def bedrock_stream(id, text):
    return [
        {"messageStart": {"role": "assistant"}},
        {"contentBlockDelta": {"contentBlockIndex": 0, "delta": {"text": text}}},
        {"messageStop": {"stopReason": "end_turn"}},
    ]


def gemini_stream(id, text):
    last = {"content": content("model", text[1:]), "finishReason": "STOP"}
    candidates = [{"content": content("model", text[0])}, last]
    return [{"responseId": id, "candidates": [candidate]} for candidate in candidates]


def texts(conversation):
    return [message.text for message in conversation.messages]


def codes(conversation):
    return [notice.code for notice in conversation.notices]


def interleaved(stream):
    pairs = zip(stream("a", "Yes"), stream("b", "Nay"), strict=True)
    return [event for pair in pairs for event in pair]


@pytest.mark.parametrize("kept", [["completed"], ["delta", "completed"], ["done", "completed"]])
def test_responses_stay_apart_whichever_events_were_kept(kept):
    events = responses_stream("a", "Yes") + responses_stream("b", "No")
    read = dragoman.read([e for e in events if e["type"].rpartition(".")[2] in kept])
    assert (texts(read), codes(read)) == (["Yes", "No"], [])


@pytest.mark.parametrize("start", [0, 3, -1])
def test_a_retry_leaves_the_response_that_was_cut_off(start):
    read = dragoman.read(responses_stream("a", "Yes")[:4] + responses_stream("b", "No")[start:])
    assert (texts(read), codes(read)) == (["Yes", "No"], ["stream-cut-off"])


def test_what_a_stream_repeats_after_its_end_is_no_new_response():
    events = responses_stream("a", "Yes")
    assert dragoman.read(events + events[-3:]) == dragoman.read(events)


def test_a_gateway_may_give_each_event_new_ids():
    events = responses_stream("a", "Yes, all of them.")
    for number, event in enumerate(events):
        event["item_id"] = f"item_{number}"
        if "response" in event:
            event["response"]["id"] = f"resp_{number}"
    read = dragoman.read(events)
    assert (texts(read), codes(read)) == (["Yes, all of them."], [])


def test_interleaved_responses_go_by_their_items():
    found = dragoman.read_all(interleaved(responses_stream))
    assert [(texts(c), codes(c)) for c in found] == [(["Yes"], []), (["Nay"], [])]


def test_interleaved_responses_are_refused_if_one_never_lists_its_items():
    with pytest.raises(InvalidInputError, match=r"\[12\].*interleaved"):
        dragoman.read(interleaved(responses_stream)[:-1])


def test_geminis_interleaved_chunks_go_by_their_ids():
    found = dragoman.read_all(interleaved(gemini_stream))
    assert [(texts(c), codes(c)) for c in found] == [(["Yes"], []), (["Nay"], [])]


@pytest.mark.parametrize("start", [1, 2])
def test_anthropics_blocks_after_the_stop_are_the_next_messages(start):
    read = dragoman.read(anthropic_stream("a", "Yes") + anthropic_stream("b", "No")[start:])
    assert texts(read) == ["Yes", "No"]


@pytest.mark.parametrize(
    ("stream", "stray"),
    [
        (responses_stream, {"type": "message", **user("q")}),
        (responses_stream, output("call_1")),
        (anthropic_stream, {"type": "message", **user("q")}),
        (bedrock_stream, converse("user", "q")),
        (gemini_stream, user("q")),
        (gemini_stream, {"parts": [{"text": "q"}]}),
        (gemini_stream, {"contents": [content("user", "q")]}),
    ],
)
@pytest.mark.parametrize("place", [0, 2])
def test_a_message_among_events_is_refused(stream, stray, place):
    events = stream("a", "Yes")
    events.insert(place, stray)
    source = dragoman.read(stream("a", "Yes")).source
    with pytest.raises(InvalidInputError, match=rf"\[{place}\]: a message stands among"):
        dragoman.read_all(events, source=source)


REQUESTS = {
    "anthropic": {
        "system": [{"type": "text", "text": "s"}],
        "messages": [user("q")],
        "tools": [{"name": "f", "input_schema": SCHEMA}],
    },
    "bedrock": {
        "system": [{"text": "s"}],
        "messages": [converse("user", "q")],
        "toolConfig": {"tools": [{"toolSpec": {"name": "f", "inputSchema": {"json": SCHEMA}}}]},
    },
    "gemini": {
        "systemInstruction": {"parts": [{"text": "s"}]},
        "contents": [content("user", "q")],
        "tools": [{"functionDeclarations": [{"name": "f"}]}],
    },
    "openai-responses": {
        "instructions": "s",
        "input": [user("q")],
        "tools": [{"type": "function", "name": "f", "parameters": SCHEMA}],
    },
}
ANSWERS = [
    (
        "anthropic",
        {"type": "message", "role": "assistant", "content": [{"type": "text", "text": "A"}]},
    ),
    ("bedrock", {"output": {"message": converse("assistant", "A")}, "stopReason": "end_turn"}),
    ("bedrock", {"output": {"message": converse("assistant", "A")}}),
    ("bedrock", {"stream": bedrock_stream("a", "A")}),
    ("gemini", {"candidates": [{"content": content("model", "A"), "finishReason": "STOP"}]}),
    ("openai-responses", {"object": "response", "output": [said("A")]}),
]


@pytest.mark.parametrize(("format", "answer"), ANSWERS)
def test_a_request_with_its_response_gives_both(format, answer, tmp_path):
    record = REQUESTS[format] | answer
    path = tmp_path / "log.jsonl"
    path.write_text(f"{json.dumps(record)}\n" * 2)
    found = [dragoman.read(record), *dragoman.read_all([record] * 2), *dragoman.read_file(path)]
    assert [(c.source, texts(c), len(c.tools)) for c in found] == [(format, list("sqA"), 1)] * 5
    written = dragoman.convert(record, to=format, fail_on=["content", "problem"]).data
    assert written.keys().isdisjoint(answer)
    assert texts(dragoman.read(written)) == list("sqA")


def test_a_logged_answer_is_signed_by_the_requests_model():
    thought = {"reasoningContent": {"reasoningText": {"text": "Hm.", "signature": "c2ln"}}}
    answer = {"modelId": "anthropic.claude-sonnet-4", "output": {"message": {"content": [thought]}}}
    turn = dragoman.read(REQUESTS["bedrock"] | answer).messages[-1]
    assert turn.parts[0].signature.issuer == "anthropic"


def test_a_datasets_output_stays_a_column():
    read = dragoman.read(REQUESTS["bedrock"] | {"output": "A"})
    assert (texts(read), read.metadata) == (["s", "q"], {"output": "A"})


def test_the_sdks_own_calls_dont_repeat_the_logged_request():
    history = [
        content("user", "q"),
        content("model", {"function_call": {"name": "f", "args": {}}}),
        content("user", {"function_response": {"name": "f", "response": {"result": "7"}}}),
    ]
    record = REQUESTS["gemini"] | ANSWERS[4][1] | {"automatic_function_calling_history": history}
    assert texts(dragoman.read(record)) == ["s", "q", "", "7", "A"]
    assert texts(dragoman.read(record | {"contents": "q"})) == ["s", "q", "", "7", "A"]
    with pytest.raises(InvalidInputError, match="doesn't go on from"):
        dragoman.read(record | {"contents": "another"})


@pytest.mark.parametrize(
    ("answer", "key"), [(1, "contents"), (3, "contents"), (4, "messages"), (5, "messages")]
)
def test_a_response_beside_another_formats_history_is_refused(answer, key):
    with pytest.raises(InvalidInputError, match=f"'{key}' holds a history"):
        dragoman.read(ANSWERS[answer][1] | {key: [user("q")]})


@pytest.mark.parametrize(
    ("format", "key", "odd"),
    [
        ("anthropic", "messages", {"role": "critic", "content": "b"}),
        ("bedrock", "messages", {"role": "user", "content": []}),
        ("gemini", "contents", {"role": "user", "parts": None}),
        ("gemini", "contents", content("critic", "b")),
        ("openai-responses", "input", {"role": "critic", "content": "b"}),
        ("openai-responses", "input", {**user("b"), "name": "Ada"}),
    ],
)
def test_an_odd_message_doesnt_cost_a_request_its_settings(format, key, odd):
    request = REQUESTS[format] | {key: [odd]}
    read = dragoman.read(request)
    assert (read.source, texts(read)[0], len(read.tools)) == (format, "s", 1)
    for system in ("system", "systemInstruction", "instructions"):
        request.pop(system, None)
    read = dragoman.read(request)
    assert (read.source, len(read.tools)) == (format, 1)


def test_a_request_with_another_formats_message_is_refused():
    result = {"role": "tool", "content": "7", "tool_call_id": "c"}
    with pytest.raises(InvalidInputError, match=r"input\[2\]"):
        dragoman.read({"instructions": "s", "input": [user("q"), call("c"), result]})
    with pytest.raises(InvalidInputError, match=r"input\[1\]"):
        dragoman.read({"instructions": "s", "input": [user("q"), result]})


@pytest.mark.parametrize(
    "edit",
    [
        lambda system, asked: [HumanMessage("z"), system, asked],
        lambda system, asked: [
            *(system, asked),
            AIMessage(Media("image", url="https://example.com/a.png")),
            HumanMessage("z"),
        ],
    ],
)
def test_bedrock_reports_turns_that_meet_once_it_is_written(edit):
    read = dragoman.read(REQUESTS["bedrock"])
    edited = attrs.evolve(read, messages=edit(*read.messages))
    written = dragoman.write(edited, to="bedrock")
    assert [turn["role"] for turn in written.data["messages"]] == ["user", "user"]
    assert [n.code for n in written.notices if n.kind == "problem"] == ["turns-not-alternating"]
    assert dragoman.check(dragoman.write(edited, to="bedrock", repair=True).data) == []
