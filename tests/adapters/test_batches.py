"""Lines of the providers' batch jobs."""

import json

import pytest

import dragoman
from dragoman._cli import main

ASK = {"role": "user", "content": "Count bin 1."}
CHAT = {"model": "m", "max_tokens": 99, "messages": [ASK]}
POST = {"custom_id": "r1", "method": "POST"}
LINES = {
    "openai-chat": POST | {"url": "/v1/chat/completions", "body": CHAT},
    "openai-responses": POST
    | {"url": "/v1/responses", "body": {"model": "m", "max_output_tokens": 99, "input": [ASK]}},
    "anthropic": {"custom_id": "r1", "params": CHAT},
    "gemini": {
        "key": "r1",
        "request": {
            "contents": [{"role": "user", "parts": [{"text": "Count bin 1."}]}],
            "generationConfig": {"maxOutputTokens": 99},
        },
    },
    "bedrock": {
        "recordId": "r1",
        "modelInput": {
            "messages": [{"role": "user", "content": [{"text": "Count bin 1."}]}],
            "inferenceConfig": {"maxTokens": 99},
        },
    },
}


def line(data, to, **how):
    return dragoman.convert(data, to=to, shape="batch", **how)


def codes(written):
    return [notice.code for notice in written.notices]


@pytest.mark.parametrize("format", LINES)
def test_a_line_is_detected_and_comes_back(format):
    assert dragoman.read(LINES[format]).source == format
    written = line(LINES[format], format)
    assert (written.data, written.notices) == (LINES[format], ())
    assert line(LINES[format], format, objects=True, source=format).data == LINES[format]
    assert len(list(dragoman.read_all([LINES[format]] * 2))) == 2


@pytest.mark.parametrize("source", LINES)
@pytest.mark.parametrize("to", LINES)
def test_a_line_crosses_with_its_id(source, to):
    written = line(LINES[source], to, settings={"model": "m"}).data
    if to == "openai-chat" and source != to:
        written["body"]["max_tokens"] = written["body"].pop("max_completion_tokens")
    assert written == LINES[to]


@pytest.mark.parametrize("source", ["openai-chat", "anthropic"])
@pytest.mark.parametrize("to", LINES)
def test_no_keyword_of_a_client_and_no_reference_is_in_a_line(source, to):
    private = {
        "api_key": "PRIVATE",
        "base_url": "PRIVATE",
        "extra_headers": {"x": "PRIVATE"},
        "router": {"api_key": "PRIVATE"},
        "reference": "PRIVATE",
        "key": "PRIVATE",
        "server": {"headers": {"Cookie": "PRIVATE"}},
        "extra_body": {"api_key": "PRIVATE"},
    }
    written = line(CHAT | private | {"id": 7, "stream": True}, to, source=source)
    text = json.dumps(written.data)
    assert '"7"' in text
    assert not any(word in text for word in ("PRIVATE", "stream", '"id"', "extra_body"))


def test_a_vendors_setting_is_sent_and_a_data_sets_column_is_not():
    body = line(CHAT | {"min_p": 0.1, "extra_body": {"top_a": 1}}, "openai-chat").data["body"]
    assert body == CHAT | {"min_p": 0.1, "top_a": 1}
    row = {"messages": [ASK], "topic": "bins", "system": "Be brief."}
    body = line(row, "openai-chat", source="openai-chat", settings={"model": "m"}).data["body"]
    assert body == {"model": "m", "messages": [{"role": "system", "content": "Be brief."}, ASK]}


def test_ids_that_are_missing_or_illegal_stay_distinct():
    rows = [CHAT, CHAT | {"max_tokens": 8}, CHAT | {"id": "a/b"}, CHAT | {"id": "a.b"}]
    written = [line(row, "anthropic", source="anthropic") for row in rows]
    assert [codes(each) for each in written] == [["id-missing"]] * 2 + [["id-illegal"]] * 2
    ids = {each.data["custom_id"] for each in written}
    assert len(ids) == 4
    assert all(id.replace("-", "_").isidentifier() for id in ids)


def test_a_line_without_a_model_is_a_problem():
    assert codes(line({"id": "a", "messages": [ASK]}, "openai-chat")) == ["setting-missing"]


def test_azures_url_comes_back():
    given = LINES["openai-chat"] | {"url": "/chat/completions"}
    assert line(given, "openai-chat").data == given


def test_a_line_keeps_the_rules_of_a_request():
    settings = {"model": "claude-x", "max_tokens": 4000, "reasoning_budget": 100}
    params = line(LINES["gemini"], "anthropic", settings=settings).data["params"]
    assert params["thinking"]["budget_tokens"] == 1024


def test_the_sdks_shorthand_is_written_out_for_gemini():
    keywords = {"model": "gemini-x", "contents": "Hi.", "config": {"system_instruction": "Count."}}
    assert line(keywords, "gemini").data["request"] == {
        "systemInstruction": {"parts": [{"text": "Count."}]},
        "contents": [{"role": "user", "parts": [{"text": "Hi."}]}],
    }


@pytest.mark.parametrize("text", [f"{json.dumps(CHAT)}\n" * 3, json.dumps([CHAT] * 3)])
def test_equal_records_of_a_file_get_ids_of_their_own(text, tmp_path):
    source, out = tmp_path / "in.json", tmp_path / "out.jsonl"
    source.write_text(text)
    main(["convert", str(source), "--to", "openai-chat", "--shape", "batch", "-o", str(out)])
    ids = [json.loads(each)["custom_id"] for each in out.read_text().splitlines()]
    written = [
        dragoman.write(c, to="openai-chat", shape="batch") for c in dragoman.read_file(source)
    ]
    assert len(set(ids)) == 3
    assert ids == [each.data["custom_id"] for each in written]
