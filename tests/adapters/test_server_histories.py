"""A history that a provider keeps is missing in other formats, and no fault in its own."""

import pytest
from tests.adapters.gemini.samples import result, user

import dragoman

PROMPT = {"modelId": "arn:aws:bedrock:us-east-1:123456789012:prompt/ABCDEFGHIJ:1"}
THREAD = {"model": "claude-x", "max_tokens": 9, "thread": {"type": "continue", "id": "t"}}


def loud(conversion):
    return [notice.code for notice in conversion.notices if notice.kind in ("content", "problem")]


@pytest.mark.parametrize(
    ("format", "body"),
    [
        ("gemini", {"cachedContent": "cachedContents/a", "contents": [user("And?")]}),
        ("gemini", {"cached_content": "cachedContents/a", "contents": [user(result(n=7))]}),
        ("bedrock", PROMPT | {"promptVariables": {"bin": {"text": "4"}}}),
        ("bedrock", PROMPT | {"messages": [{"role": "user", "content": [{"text": "And?"}]}]}),
        ("anthropic", THREAD | {"messages": [{"role": "user", "content": "And?"}]}),
    ],
)
def test_a_history_on_the_server(format, body):
    own = dragoman.convert(body, to=format, source=format)
    assert (own.data, loud(own)) == (body, [])
    assert "content-missing" in loud(dragoman.convert(body, to="openai-chat", source=format))
