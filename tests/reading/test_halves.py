"""A record with two halves is one conversation."""

import json

import pytest

import dragoman
from dragoman import InvalidInputError

ASKED = [{"role": "user", "content": "Count bin 1."}]
SAID = {"role": "assistant", "content": "Seven."}
COMPLETION = {"object": "chat.completion", "model": "m", "choices": [{"index": 0, "message": SAID}]}
CLAUDE = {**SAID, "type": "message", "content": [{"type": "text", "text": "Seven."}], "usage": {}}
GEMINI = {"candidates": [{"content": {"role": "model", "parts": [{"text": "Seven."}]}}]}
CHUNK = {"choices": [{"index": 0, "delta": SAID, "finish_reason": "stop"}]}
REQUEST = {"model": "m", "messages": ASKED}
BOTH = [("user", "Count bin 1."), ("assistant", "Seven.")]
ERROR = {"error": {"message": "Too long."}}

RECORDS = {
    "litellm": {"id": "1", **REQUEST, "response": COMPLETION, "status": "success"},
    "litellm's spend log": {
        "messages": {},
        "proxy_server_request": REQUEST,
        "response": COMPLETION,
    },
    "helicone": {"request_body": REQUEST, "response_body": COMPLETION, "response_status": 200},
    "bodies": {"request": {"url": "/v1", "body": REQUEST}, "response": {"body": CLAUDE}},
    "invocation log": {"input": {"inputBodyJson": REQUEST}, "output": {"outputBodyJson": CLAUDE}},
    "bedrock's batch": {"recordId": "1", "modelInput": REQUEST, "modelOutput": CLAUDE},
    "vertex's batch": {"status": "", "request": REQUEST, "response": GEMINI},
    "wrapped": {"at": 1, "data": {"request": REQUEST, "response": COMPLETION}},
    "json text": {"input": json.dumps(ASKED), "output": json.dumps(SAID)},
    "repr": {"input": repr(ASKED), "output": repr(SAID)},
    "pydantic-ai without kinds": {
        "input": {
            "messages": [{"parts": [{"part_kind": "user-prompt", "content": "Count bin 1."}]}]
        },
        "output": {"response": {"parts": [{"part_kind": "text", "content": "Seven."}]}},
    },
    "plain answer": {"input": ASKED, "output": "Seven."},
    "plain question": {"input": "Count bin 1.", "output": COMPLETION},
    "arguments": {"inputs": {"question": "Count bin 1."}, "outputs": SAID},
    "repeated": {"input": {"messages": ASKED}, "output": {"messages": [*ASKED, SAID]}},
    "already there": {"messages": [*ASKED, SAID], "response": "Seven."},
    "prompt": {"prompt": ASKED, "completion": [SAID]},
    "prompt as text": {"prompt": "Count bin 1.", "completion": "Seven."},
    "streamed": {"request": REQUEST, "response": f"data: {json.dumps(CHUNK)}\n\ndata: [DONE]\n\n"},
    "text bodies": {
        "input": {"inputBodyJson": {"prompt": "Count bin 1."}},
        "output": {"outputBodyJson": {"generation": "Seven."}},
    },
    "side by side": REQUEST | COMPLETION,
    "with a reference": {"input": ASKED, "output": SAID, "expected": {**SAID, "content": "Nine."}},
    "the model's own answer": {"messages": ASKED, "answer": "Seven.", "ground_truth": "Nine."},
}


def turns(conversation):
    return [(message.role, message.text) for message in conversation.messages]


@pytest.mark.parametrize("record", RECORDS.values(), ids=RECORDS)
def test_both_halves_are_read(record, tmp_path):
    path = tmp_path / "log.jsonl"
    path.write_text(f"{json.dumps(record)}\n" * 2)
    found = [dragoman.read(record), *dragoman.read_all([record] * 2), *dragoman.read_file(path)]
    assert [(turns(each), each.notices) for each in found] == [(BOTH, ())] * 5


def test_a_named_format_need_not_be_that_of_both_halves():
    assert turns(dragoman.read({"request": REQUEST, "response": GEMINI}, "openai-chat")) == BOTH


@pytest.mark.parametrize("text", ['{"answer": "7"}', "data: 7 bins", "[1, 2]"])
@pytest.mark.parametrize("prompt", [ASKED, "Count bin 1."])
def test_a_completion_that_looks_like_data_stays_text(prompt, text):
    assert turns(dragoman.read({"prompt": prompt, "completion": text}))[1] == ("assistant", text)


def test_a_key_picks_one_half():
    assert turns(dragoman.read(RECORDS["bodies"], key="response")) == BOTH[1:]


@pytest.mark.parametrize("name", ["answer", "reference", "expected_output", "target"])
@pytest.mark.parametrize("value", ["Seven.", SAID])
def test_a_reference_is_no_turn(name, value):
    read = dragoman.read({"messages": ASKED, name: value})
    assert (turns(read), read.metadata) == (BOTH[:1], {name: value})


def test_a_state_may_hold_earlier_turns_and_lack_the_system_text():
    system, earlier = {"role": "system", "content": "s"}, {"role": "user", "content": "Hi."}
    read = dragoman.read({"input": [system, *ASKED], "output": [earlier, SAID, *ASKED, SAID]})
    assert turns(read) == [("system", "s"), ("user", "Hi."), BOTH[1], *BOTH]


@pytest.mark.parametrize(
    "record",
    [
        {**REQUEST, "response": {}, "status": "failure", "error_str": "Too long."},
        {"request": REQUEST, "response": {"status_code": 400, "body": ERROR}},
        {"request": REQUEST, "response": None, **ERROR},
        {"modelInput": REQUEST, "error": {"errorCode": 400, "errorMessage": "Too long."}},
    ],
)
def test_a_failed_request_says_so(record):
    read = dragoman.read(record)
    assert turns(read) == BOTH[:1]
    assert [(n.kind, n.message) for n in read.notices] == [
        ("problem", "this request failed: Too long.")
    ]


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ({"response": None, **ERROR}, "Too long."),
        ({"response": {"status_code": 400, "body": ERROR}, "error": None}, "Too long."),
        ({"result": {"type": "expired"}}, "expired"),
    ],
)
def test_a_batchs_failed_line_is_refused_with_its_reason(line, reason):
    with pytest.raises(InvalidInputError, match=f"this request failed.*{reason}"):
        dragoman.read({"custom_id": "r1", **line})


def test_an_answer_in_no_format_is_reported():
    read = dragoman.read({"messages": ASKED, "response": {"bins": [7]}})
    assert [n.code for n in read.notices] == ["content-missing"]
    assert read.metadata == {"response": {"bins": [7]}}


@pytest.mark.parametrize("to", ["openai-chat", "anthropic", "inspect", "deepeval", "atif"])
def test_a_logs_credentials_reach_nothing(to):
    secret = {"headers": {"Authorization": "Bearer sk-hush"}}
    record = {
        "request": {**secret, "body": {**REQUEST, "api_key": "sk-hush"}},
        "response": {"headers": {"set-cookie": "sk-hush"}, "body": COMPLETION},
        "metadata": {"user_api_key": "sk-hush"},
    }
    result = dragoman.convert(record, to=to)
    assert "Seven." in repr(result.data)
    assert "sk-hush" not in repr((result.data, result.notices))


@pytest.mark.parametrize("cell", ["False", "FALSE", "0", "None", "nan", "{}"])
def test_an_error_cell_that_says_nothing_is_no_failure(cell):
    read = dragoman.read({"request": REQUEST, "response": "Seven.", "error": cell})
    assert ([(m.role, m.text) for m in read.messages], read.notices) == (BOTH, ())


@pytest.mark.parametrize("status", ["FAILED", "Error", 429.0, "Bad Request: no such model"])
def test_a_failure_in_any_spelling_says_so(status):
    read = dragoman.read({"request": REQUEST, "response": {}, "status": status})
    assert [notice.code for notice in read.notices] == ["stream-error"]


def test_mastras_result_without_its_envelope():
    named = {"toolCallId": "c", "toolName": "count"}
    call = {"role": "assistant", "content": [{"type": "tool-call", **named, "input": {}}]}
    result = {"role": "tool", "content": [{"type": "tool-result", **named, "output": "7"}]}
    record = {"input": {"messages": [*ASKED, call, result]}, "output": {"text": "Seven."}}
    assert [message.text for message in dragoman.read(record).messages[2:]] == ["7", "Seven."]
