"""Credentials come back in a round trip, and reach nothing else."""

import json

import pytest

import dragoman
from dragoman import convert

CHAT = [{"role": "user", "content": "Hi."}, {"role": "assistant", "content": "Hello."}]
KEYWORDS = [
    {"api_key": "FAKE-1"},
    {"args": {"model": "m", "api_key": "FAKE-1"}, "tracer_secret": "FAKE-2"},
    {"azure_ad_token": "FAKE-1", "aws_secret_access_key": "FAKE-2", "token": "FAKE-3"},
    {"extra_headers": {"Authorization": "Bearer FAKE-1", "x-goog-api-key": "FAKE-2"}},
    {"headers": [["Cookie", "FAKE-1"], {"name": "X-Auth", "value": "FAKE-2"}]},
    {"litellm_params": {"apiKey": "FAKE-1", "api_base": "https://me:FAKE-2@h.example/?key=FAKE-3"}},
    {"kwargs": json.dumps({"api_key": "FAKE-1", "temperature": 0})},
    {"data_sources": [{"parameters": {"authentication": {"type": "api_key", "key": "FAKE-1"}}}]},
    {"tools": [{"type": "mcp", "server_url": "https://h.example", "headers": {"X-Key": "FAKE-1"}}]},
    {"github_token": "FAKE-1", "api_secret": "FAKE-2", "api_keys": ["FAKE-3"], "jwt": "FAKE-4"},
    {"default_headers": ["Authorization: Bearer FAKE-1"], "env": "A=1\nDB_PASSWORD=FAKE-2"},
    {"config": repr({"api_key": "FAKE-1"}), "list": json.dumps([{"api_key": "FAKE-2"}], indent=1)},
    {"name": "call", "kwargs": {"model": "m", "api_key": "FAKE-1"}},
    {"server": {"server_url": "https://h.example/?sig=FAKE-1", "headers": {"X-Pass": "FAKE-2"}}},
    {"mcpServers": {"s": {"command": "s", "args": ["--token", "FAKE-1", "--api-key=FAKE-2"]}}},
    {"extra_body": {"data_sources": [{"parameters": {"key": "FAKE-1"}}]}},
    {"attributes": {"http.request.header.cookie": "FAKE-1", "url.full": "https://h/?key=FAKE-2"}},
    {"resource": [{"key": "openai.api_key", "value": {"stringValue": "FAKE-1"}}]},
]
TARGETS = [(info.name, shape) for info in dragoman.describe() for shape in info.shapes]


@pytest.mark.parametrize("keywords", KEYWORDS, ids=lambda keywords: next(iter(keywords)))
def test_they_reach_no_other_format_and_no_notice(keywords):
    logged = {"model": "m", "messages": CHAT, **keywords}
    for target, shape in TARGETS:
        record = logged | {"rejected": "Go."} if shape == "preference" else logged
        result = convert(record, to=target, shape=shape, source="openai-chat")
        assert "FAKE-" not in repr(result.notices), (target, shape)
        if target not in ("openai-chat", "dragoman") or shape in ("training", "preference"):
            assert "FAKE-" not in repr(result.data), (target, shape)
    assert convert(convert(logged, to="dragoman").data, to="openai-chat").data == logged
    assert "FAKE-" not in dragoman.read(logged)._repr_html_()


def test_their_removal_is_reported_and_the_rest_arrives():
    logged = {"messages": CHAT, "api_key": "FAKE-1", "headers": {"Cookie": "FAKE-2", "Accept": "*"}}
    result = convert(logged, to="inspect", shape="sample")
    assert result.data["metadata"] == {"headers": {"Accept": "*"}}
    assert [(n.code, n.value) for n in result.notices] == [
        ("credentials-dropped", ["api_key", "headers"])
    ]


def test_what_was_said_and_a_tools_arguments_are_left_alone():
    arguments = {"api_key": "typed", "headers": {"Authorization": "typed"}}
    call = dragoman.ToolCall("login", id="c", arguments=arguments)
    expected = {"calls": [{"name": "login", "args": arguments}], "password": "to guess"}
    conversation = dragoman.Conversation([dragoman.AIMessage([call])], metadata=expected)
    (fault,) = dragoman.check(conversation, "openai-chat")
    assert fault.value["arguments"] == arguments
    assert convert(conversation, to="inspect", shape="sample").data["metadata"] == expected


def test_columns_that_only_look_like_settings_are_left_alone():
    columns = {"query": "key=value: why?", "headers": ["Key", "Author", "Year"], "code": "token=1"}
    assert (
        convert({"messages": CHAT, **columns}, to="inspect", shape="sample").data["metadata"]
        == columns
    )


def test_a_servers_token_stays_in_its_providers_request():
    servers = [{"type": "url", "url": "https://h.example", "authorization_token": "FAKE-1"}]
    request = {"max_tokens": 9, "system": "Count.", "messages": CHAT[:1], "mcp_servers": servers}
    assert convert(request, to="anthropic", objects=True).data["extra_body"] == {
        "mcp_servers": servers
    }
    assert "FAKE-" not in repr(convert(request, to="gemini"))


@pytest.mark.parametrize(
    ("record", "sent"),
    [
        (
            {"model": "m", "top_k": 3, "api_key": "k", "api_base": "b", "expected": "4"},
            {"top_k": 3},
        ),
        ({"top_k": 3, "difficulty": "easy", "reference": "4"}, None),
    ],
)
def test_only_a_requests_own_settings_are_sent(record, sent):
    result = convert({"messages": CHAT, **record}, to="openai-chat", objects=True)
    assert result.data.get("extra_body") == sent
    assert [notice.code for notice in result.notices] == ["extras-dropped"]
