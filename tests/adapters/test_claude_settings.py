"""Settings and cache markers in Anthropic's and Bedrock's requests, sent by the real clients."""

import pytest

import dragoman

from ..support.claude import codes
from ..support.server import serve

MODEL = "us.anthropic.claude-x"
SCHEMA = {"type": "object", "properties": {"n": {"type": "integer"}}, "additionalProperties": False}
ASK = {"role": "user", "content": "Count."}
CALL = {"id": "a", "type": "function", "function": {"name": "count", "arguments": "{}"}}
LOOP = [
    ASK,
    {"role": "assistant", "tool_calls": [CALL]},
    {"role": "tool", "tool_call_id": "a", "content": "7"},
]
TOOLS = [
    {"type": "function", "function": {"name": name, "parameters": SCHEMA}}
    for name in ("count", "list")
]
CHAT = {"model": "gpt-x", "max_tokens": 3000, "messages": [ASK], "tools": TOOLS}
FULL = CHAT | {
    "temperature": 1.5,
    "top_p": 0.5,
    "stop": "END",
    "tool_choice": {"type": "function", "function": {"name": "count"}},
    "parallel_tool_calls": False,
    "reasoning_effort": "minimal",
    "response_format": {"type": "json_schema", "json_schema": {"name": "n", "schema": SCHEMA}},
}


def sent(request, to, **settings):
    """The body that arrives from the format's own client."""
    written = dragoman.convert(request, to=to, objects=True, settings={"model": MODEL, **settings})
    reply = dragoman.convert([dragoman.AIMessage("7")], to=to, shape="response").data
    with serve(lambda path, body: reply) as server:
        if to == "anthropic":
            import anthropic

            anthropic.Anthropic(base_url=server.url, api_key="test").messages.create(**written.data)
        else:
            import boto3

            keys = {"aws_access_key_id": "test", "aws_secret_access_key": "test"}
            client = boto3.client("bedrock-runtime", "us-east-1", endpoint_url=server.url, **keys)
            client.converse(**written.data)
    return server.bodies[0]


def test_every_setting_arrives_at_anthropic():
    body = sent(FULL, "anthropic", top_k=5, max_tokens=32_000)
    assert len(body.pop("tools")) == 2
    assert body == {
        "model": MODEL,
        "messages": [ASK],
        "max_tokens": 32_000,
        "temperature": 1,
        "top_p": 0.5,
        "top_k": 5,
        "stop_sequences": ["END"],
        "tool_choice": {"type": "tool", "name": "count", "disable_parallel_tool_use": True},
        "output_config": {"effort": "low", "format": {"type": "json_schema", "schema": SCHEMA}},
    }


def test_every_setting_arrives_at_bedrock():
    body = sent(FULL, "bedrock", top_k=5)
    wanted = {"maxTokens": 3000, "temperature": 1, "topP": 0.5, "stopSequences": ["END"]}
    assert (body["inferenceConfig"], body["additionalModelRequestFields"]) == (wanted, {"top_k": 5})
    assert body["toolConfig"]["toolChoice"] == {"tool": {"name": "count"}}
    read = dragoman.read(body)
    assert (read.settings.output_schema, read.settings.reasoning_effort) == (SCHEMA, "low")


@pytest.mark.parametrize("to", ["anthropic", "bedrock"])
def test_a_strict_tool_stays_strict(to):
    tools = [dragoman.Tool("count", parameters=SCHEMA, strict=True)]
    body = sent(
        dragoman.Conversation([dragoman.HumanMessage("Count.")], tools=tools), to, max_tokens=9
    )
    assert dragoman.read(body, to).tools == tuple(tools)


@pytest.mark.parametrize("to", ["anthropic", "bedrock"])
@pytest.mark.parametrize(
    ("given", "wanted"),
    [
        ({"reasoning_budget": 2000}, {"reasoning_budget": 2000}),
        ({"reasoning_budget": -1}, {"reasoning_budget": -1}),
        ({"reasoning_budget": 100}, {"reasoning_budget": 1024}),
        ({"reasoning_budget": 8000}, {"reasoning_budget": 1500}),
        ({"reasoning_budget": 2000, "max_tokens": 300}, {"reasoning_budget": None}),
        ({"reasoning_budget": 2000, "tool_choice": "required"}, {"reasoning_budget": None}),
        ({"reasoning_budget": 2000, "temperature": 0}, {"temperature": None}),
        ({"reasoning_budget": 100, "temperature": 0}, {"reasoning_budget": None}),
        ({"reasoning_effort": "none"}, {"reasoning_effort": None, "reasoning_budget": 0}),
        ({"stop": ["\n", "END"]}, {"stop": ("END",)}),
        ({"output_schema": {}}, {"output_schema": None}),
        ({"output_schema": SCHEMA | {"additionalProperties": True}}, {"output_schema": SCHEMA}),
    ],
)
def test_settings_that_claude_refuses_are_mended_and_named(to, given, wanted):
    written = dragoman.convert(CHAT, to=to, settings={"model": MODEL, **given})
    settings = dragoman.read(written.data, to).settings
    assert {name: getattr(settings, name) for name in wanted} == wanted
    loud = [notice for notice in written.notices if notice.kind != "detail"]
    assert [set(notice.value) <= set(given) | set(wanted) for notice in loud] == [True] * (
        given != wanted
    )
    assert dragoman.check(written.data, to) == []


@pytest.mark.parametrize("to", ["anthropic", "bedrock"])
def test_a_choice_needs_tools_and_allowed_tools_are_the_only_ones_offered(to):
    bare = dragoman.convert({"max_tokens": 9, "messages": [ASK], "tool_choice": "required"}, to=to)
    assert (dragoman.read(bare.data, to).settings.tool_choice, codes(bare.notices)) == (
        None,
        ["constraint-dropped"],
    )
    narrowed = dragoman.convert(CHAT, to=to, settings={"allowed_tools": ["list"]})
    assert [tool.name for tool in dragoman.read(narrowed.data, to).tools] == ["list"]


def test_bedrock_offers_no_tools_for_the_choice_none_unless_the_history_needs_them():
    assert "toolConfig" not in sent(CHAT | {"tool_choice": "none"}, "bedrock")
    kept = dragoman.convert(CHAT | {"tool_choice": "none", "messages": LOOP}, to="bedrock")
    assert (
        list(kept.data["toolConfig"]),
        codes(n for n in kept.notices if n.kind != "detail"),
    ) == (
        ["tools"],
        ["constraint-dropped"],
    )


def test_claudes_own_fields_go_to_no_other_model():
    request = {"max_tokens": 3000, "thinking": {"type": "adaptive"}, "messages": [ASK]}
    written = dragoman.convert(request, to="bedrock", source="anthropic").data
    assert written["additionalModelRequestFields"] == {"thinking": {"type": "adaptive"}}
    assert dragoman.convert(written, to="anthropic").data["thinking"] == {"type": "adaptive"}
    other = dragoman.convert(
        request, to="bedrock", source="anthropic", settings={"model": "meta.llama"}
    )
    assert "additionalModelRequestFields" not in other.data


def test_an_edited_setting_wins_where_the_request_had_it():
    request = {"model": "claude-x", "max_tokens": 9, "messages": [ASK], "extra_body": {"top_k": 5}}
    assert dragoman.convert(request, to="anthropic", source="anthropic").data == request
    edited = dragoman.convert(request, to="anthropic", source="anthropic", settings={"top_k": 7})
    assert edited.data == request | {"extra_body": {"top_k": 7}}


def test_a_missing_length_is_found_and_mended():
    request = {"model": "claude-x", "messages": [ASK]}
    assert codes(dragoman.check(request, "anthropic")) == ["setting-missing"]
    assert dragoman.convert(request, to="anthropic", repair=True).data["max_tokens"] == 4096


def test_a_lost_guardrail_is_content():
    guardrail = {"guardrailIdentifier": "g", "guardrailVersion": "1"}
    request = dragoman.convert([ASK], to="bedrock").data | {"guardrailConfig": guardrail}
    assert codes(dragoman.convert(request, to="anthropic").notices) == ["constraint-dropped"]


def test_cache_markers_cross_both_ways():
    hour, usual = ({"cache_control": {"type": "ephemeral", **ttl}} for ttl in ({"ttl": "1h"}, {}))
    result = {"type": "tool_result", "tool_use_id": "a", "content": "7", **usual}
    request = {
        "max_tokens": 9,
        "tools": [
            {"name": "count", "input_schema": SCHEMA, **hour},
            {"name": "list", "input_schema": SCHEMA},
        ],
        "system": [{"type": "text", "text": "Stock.", **hour}],
        "messages": [
            {"role": "user", "content": [{"type": "text", "text": "Count.", **usual}]},
            {
                "role": "assistant",
                "content": [{"type": "tool_use", "id": "a", "name": "count", "input": {}}],
            },
            {"role": "user", "content": [result]},
        ],
    }
    body, point = sent(request, "bedrock"), {"type": "default"}
    assert (
        body["toolConfig"]["tools"][1] == body["system"][1] == {"cachePoint": point | {"ttl": "1h"}}
    )
    assert [turn["content"][1:] for turn in body["messages"][::2]] == [[{"cachePoint": point}]] * 2
    back = dragoman.convert(body, to="anthropic")
    assert (back.data, back.notices, dragoman.convert(request, to="bedrock").notices) == (
        request,
        (),
        (),
    )
