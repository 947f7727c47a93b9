"""The providers' training records, and OpenAI's preference pairs."""

import json

import pytest
from mistral_common.protocol.instruct.messages import FinetuningMessage
from mistral_common.protocol.instruct.request import ChatCompletionRequest
from mistral_common.protocol.instruct.validator import ValidationMode, get_validator
from mistral_common.tokens.tokenizers.base import TokenizerVersion

import dragoman

ASK = {"role": "user", "content": "Count bin 1."}
ANSWER = {"role": "assistant", "content": "Seven."}
BAD = {"role": "assistant", "content": "Many."}
FUNCTION = {"name": "bin.count", "arguments": '{"bin": 1}'}
CALL = {"role": "assistant", "tool_calls": [{"id": "a", "type": "function", "function": FUNCTION}]}
RESULT = {"role": "tool", "tool_call_id": "a", "content": "7"}
SCHEMA = {"type": "object", "properties": {"bin": {"type": "integer"}}}
TOOLS = [{"type": "function", "function": {"name": "bin.count", "parameters": SCHEMA}}]
DOCUMENT = {"type": "document_url", "document_url": "https://example.com/a.pdf"}
TEXTS = [[{"text": "Count bin 1."}], [{"text": "Seven."}]]
RECORDS = {
    "openai-chat": {
        "messages": [ASK, BAD | {"weight": 0}, ASK, ANSWER],
        "parallel_tool_calls": False,
    },
    "mistral": {"messages": [ASK, BAD | {"weight": 0}, ASK, ANSWER | {"weight": 1}]},
    "gemini": {
        "system_instruction": {"role": "system", "parts": [{"text": "Be brief."}]},
        "contents": [{"role": "user", "parts": TEXTS[0]}, {"role": "model", "parts": TEXTS[1]}],
    },
    "bedrock": {
        "schemaVersion": "bedrock-conversation-2024",
        "system": [{"text": "Be brief."}],
        "messages": [
            {"role": "user", "content": TEXTS[0]},
            {"role": "assistant", "content": TEXTS[1]},
        ],
    },
}
PAIR = {
    "input": {"messages": [ASK], "tools": [], "parallel_tool_calls": True},
    "preferred_output": [ANSWER],
    "non_preferred_output": [BAD],
}
# Each history, and the roles that `repair` leaves of it.
HISTORIES = [
    ([ASK, CALL, RESULT, ANSWER, ASK], "user assistant tool assistant"),
    ([ASK, CALL], "user assistant"),
    ([ASK, CALL, RESULT], "user assistant"),
    ([ASK, CALL, ASK, ANSWER], "user assistant"),
    ([ASK, ANSWER, ASK, {"role": "assistant", "content": " "}], "user assistant"),
]


def record(data, to, **how):
    data = {"messages": data, "tools": TOOLS} if type(data) is list else data
    return dragoman.convert(data, to=to, shape="training", **how)


def kinds(written, kind):
    return [notice.code for notice in written.notices if notice.kind == kind]


def roles(written, format):
    return " ".join(message.role for message in dragoman.read(written.data, format).messages)


@pytest.mark.parametrize("format", RECORDS)
def test_a_record_is_detected_and_comes_back(format):
    assert dragoman.read(RECORDS[format]).source == format.replace("mistral", "openai-chat")
    written = record(RECORDS[format], format)
    assert (written.data, written.notices) == (RECORDS[format], ())


@pytest.mark.parametrize("to", RECORDS)
@pytest.mark.parametrize(("history", "wanted"), HISTORIES)
def test_a_record_ends_with_the_model_and_has_no_stand_ins(to, history, wanted):
    written = record(history, to, repair=True)
    assert roles(written, to) == wanted
    assert "skip_thought" not in json.dumps(written.data)
    assert not kinds(written, "problem")
    assert bool(kinds(written, "content")) == (len(history) > len(wanted.split()))


@pytest.mark.parametrize("to", RECORDS)
def test_only_an_earlier_call_needs_a_result(to):
    assert "unanswered-call" not in kinds(record([ASK, CALL], to), "problem")
    assert "unanswered-call" in kinds(record([ASK, CALL, ASK, ANSWER], to), "problem")


@pytest.mark.parametrize("to", ["mistral", "gemini", "bedrock"])
def test_repair_removes_an_opening_call(to):
    history = [CALL, RESULT, ANSWER, ASK, ANSWER]
    assert kinds(record(history, to), "problem") == ["first-turn-not-user"]
    assert roles(record(history, to, repair=True), to) == "user assistant"


@pytest.mark.parametrize("to", RECORDS)
@pytest.mark.parametrize("repair", [False, True])
def test_the_formats_own_request_loses_settings_columns_and_credentials(to, repair):
    clean = record({"messages": [ASK, ANSWER]}, to).data
    settings = {"model": "m", "temperature": 0.5}
    request = dragoman.convert([ASK, ANSWER], to=to, settings=settings).data
    request |= {"api_key": "SECRET", "topic": "bins", "user": "ana", "serviceTier": {"type": "x"}}
    written = record(request, to, source=to, repair=repair)
    assert written.data == clean
    assert {"setting-dropped", "metadata-dropped"} <= set(kinds(written, "detail"))
    assert "SECRET" not in repr(written.notices)


@pytest.mark.parametrize("to", RECORDS)
@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"messages": [ASK, BAD], "label": False}, "as bad"),
        ({"messages": [ASK, BAD | {"weight": 0.5}]}, "weight 0.5"),
        ({"messages": [ASK]}, "turn of the model's"),
    ],
)
def test_what_must_not_be_taught_is_refused(to, given, cause):
    with pytest.raises(dragoman.InvalidInputError, match=cause):
        record(given, to)


@pytest.mark.parametrize("to", ["gemini", "bedrock"])
def test_a_service_without_weights_refuses_the_weight_0(to):
    with pytest.raises(dragoman.InvalidInputError, match="weight 0"):
        record(RECORDS["mistral"], to)


@pytest.mark.parametrize("to", ["openai-chat", "mistral"])
def test_another_formats_weight_crosses(to):
    turns = [{"from": "human", "value": "Count bin 1."}, {"from": "gpt", "value": "Many."}]
    turns[1]["train"] = False
    written = record({"conversations": turns}, to)
    assert (written.data["messages"], written.notices) == ([ASK, BAD | {"weight": 0}], ())


def test_both_halves_of_a_turn_keep_its_weight():
    history = [ASK, CALL | {"content": "Hm.", "weight": 0}, RESULT, ANSWER]
    weights = [message.get("weight") for message in record(history, "mistral").data["messages"]]
    assert weights == [None, 0, 0, None, None]


@pytest.mark.parametrize("version", [TokenizerVersion.v3, TokenizerVersion.v13])
@pytest.mark.parametrize(
    "history",
    [
        *[history for history, _ in HISTORIES],
        [ASK, CALL | {"content": "Hm.", "weight": 0}, RESULT, ANSWER | {"prefix": True}],
        [{"role": "developer", "content": "Count."}, ASK, CALL, RESULT, ASK, ANSWER],
        [CALL, RESULT, ANSWER, ASK, ANSWER],
        [ASK, CALL | {"tool_calls": [CALL["tool_calls"][0] | {"index": 1}]}],
        [{"role": "user", "content": [{"type": "text", "text": "Count."}, DOCUMENT]}, ANSWER],
        {
            "messages": [ASK, CALL],
            "tools": [TOOLS[0] | {"function": TOOLS[0]["function"] | {"strict": True}}],
        },
    ],
)
def test_mistrals_validator_takes_the_record_for_fine_tuning(history, version):
    written = record(history, "mistral", repair=True).data
    request = ChatCompletionRequest[FinetuningMessage](**written)
    get_validator(version, ValidationMode.finetuning).validate_request(request)
    assert "prefix" not in json.dumps(written)


def test_chats_record_has_only_what_openai_trains_on():
    audio = {"type": "input_audio", "input_audio": {"data": "AAAA", "format": "wav"}}
    history = [
        {"role": "developer", "content": "Count."},
        {"role": "user", "content": [{"type": "text", "text": "Hi."}, audio]},
        ANSWER | {"reasoning_content": "Hm.", "score": 3},
    ]
    written = record({"messages": history}, "openai-chat")
    assert written.data["messages"] == [
        {"role": "system", "content": "Count."},
        {"role": "user", "content": [{"type": "text", "text": "Hi."}]},
        ANSWER,
    ]
    assert sorted(kinds(written, "content")) == ["media-dropped", "reasoning-dropped"]


def test_signatures_and_cache_points_are_for_inference():
    run = [ASK, CALL, RESULT]
    request = dragoman.convert({"messages": run, "tools": TOOLS}, to="gemini", repair=True).data
    assert "thoughtSignature" in json.dumps(request)
    assert "thoughtSignature" not in json.dumps(record(request, "gemini").data)
    cached = [{"text": "Be brief."}, {"cachePoint": {"type": "default"}}]
    assert record(RECORDS["bedrock"] | {"system": cached}, "bedrock").data == RECORDS["bedrock"]


def test_a_history_on_the_server_is_a_problem():
    request = RECORDS["gemini"] | {"cachedContent": "cachedContents/1"}
    assert kinds(record(request, "gemini"), "problem") == ["content-missing"]


def test_a_pair_reads_as_its_preferred_answer_and_comes_back():
    read = dragoman.read(PAIR)
    assert (read.source, read.messages[-1].text) == ("openai-chat", "Seven.")
    written = dragoman.convert(PAIR, to="openai-chat", shape="preference")
    assert (written.data, written.notices) == (PAIR, ())
    for shape in ("request", "training"):
        written = dragoman.convert(PAIR, to="openai-chat", shape=shape)
        assert kinds(written, "content") == ["rejected-dropped"]


def test_a_rejected_call_follows_its_tools_new_name():
    row = {"messages": [ASK, ANSWER], "tools": TOOLS, "rejected": [CALL]}
    pair = dragoman.convert(row, to="openai-chat", source="mistral", shape="preference").data
    assert pair["input"]["tools"][0]["function"]["name"] == "bin_count"
    assert pair["non_preferred_output"][0]["tool_calls"][0]["function"]["name"] == "bin_count"


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"messages": [ASK, ANSWER]}, "two answers"),
        (PAIR | {"preferred_output": [CALL, RESULT, ANSWER]}, "one turn"),
        (PAIR | {"preferred_output": [ANSWER | {"weight": 0}]}, "weight 0"),
    ],
)
def test_what_is_no_pair_is_refused(given, cause):
    with pytest.raises(dragoman.InvalidInputError, match=cause):
        dragoman.convert(given, to="openai-chat", shape="preference")


@pytest.mark.parametrize("repair", [False, True])
def test_markup_comes_back_in_a_record_and_in_a_pair(repair):
    thought = {"role": "assistant", "content": "<think>\nHm.\n</think>\n\nSeven."}
    assert record({"messages": [ASK, thought]}, "openai-chat", repair=repair).data == {
        "messages": [ASK, thought]
    }
    pair = PAIR | {"preferred_output": [thought], "non_preferred_output": [thought]}
    assert dragoman.convert(pair, to="openai-chat", shape="preference", repair=repair).data == pair
