"""The providers' short ways for common messages give just what the general ones do."""

import json
from unittest import mock

import attrs
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tests.support import strategies
from tests.support.command import chat
from tests.support.run import RUN

import dragoman

ITEMS = [
    {"role": "developer", "content": "Be brief."},
    {"role": "user", "content": "Count."},
    {"role": "assistant", "content": "At once."},
    {"type": "function_call", "call_id": "c1", "name": "count", "arguments": '{"bin":3}'},
    {"type": "function_call_output", "call_id": "c1", "output": "7"},
    {"type": "custom_tool_call", "call_id": "c1", "name": "shell", "input": "ls"},
    {"type": "custom_tool_call_output", "call_id": "c1", "output": "a.txt"},
    {"type": "shell_call", "call_id": "c1", "action": {}, "environment": {"type": "container"}},
    {"role": "assistant", "content": "Seven."},
]

CALL = {"name": "count", "args": {"bin": 3}}
CONTENTS = [
    {"role": role, "parts": parts}
    for role, *parts in [
        ("user", {"text": "Count."}),
        ("model", {"text": "At once."}, {"functionCall": CALL, "thoughtSignature": "c2ln"}),
        ("user", {"functionResponse": {"name": "count", "response": {"result": 7}}}),
        ("model", {"functionCall": {**CALL, "id": "c1"}}),
        ("user", {"functionResponse": {"name": "count", "response": {"n": 7}, "id": "c1"}}),
        ("model", {"functionCall": CALL}),
        ("user", {"functionResponse": {"name": "count", "response": {"output": "7"}}}),
        ("user", {"functionResponse": {"name": "count", "response": {"error": "No bin."}}}),
        ("model", {"text": "Seven.", "thoughtSignature": "c2ln"}),
    ]
]

USE = {"toolUse": {"toolUseId": "c1", "name": "count", "input": {"bin": 3}}}
TURNS = [
    {"role": role, "content": blocks}
    for role, *blocks in [
        ("user", {"text": "Count."}, {"text": "Be brief."}),
        ("assistant", {"text": "At once."}, USE),
        ("user", {"toolResult": {"toolUseId": "c1", "content": [{"text": "7"}]}}),
        ("user", {"text": "Again."}),
        ("assistant", USE),
        ("user", {"toolResult": {"toolUseId": "c1", "content": [{"json": {"n": 7}}]}}),
        ("assistant", {"text": "Seven."}),
    ]
]

MESSAGES = [
    {"role": "system", "content": "Be brief."},
    *chat(),
    {**chat()[1], "content": "At once."},
    {**chat()[2], "name": "count"},
]
BLOCKS = dragoman.convert(MESSAGES, to="anthropic", shape="messages").data

KEYS = "id name type status text role error thought cachePoint toolUse functionCall x".split()

HISTORY_KEYS = {"openai-responses": "input", "gemini": "contents"}

# For each format: a history, and the modules that call `read_usual` and `write_usual`.
FORMATS = {
    "openai-responses": (ITEMS, "openai_responses.read", "openai_responses.write.write_usual"),
    "gemini": (CONTENTS, "gemini.read", "gemini.contents.write_usual"),
    "openai-chat": (MESSAGES, "openai_chat", "openai_chat.write_usual"),
    "anthropic": (BLOCKS, "anthropic", "anthropic.Anthropic._write_usual"),
    "bedrock": (TURNS, "bedrock", "bedrock.write_usual"),
}


def both_ways(function, work):
    """`function` is the dotted name under which the general code calls the short way."""

    def outcome():
        try:
            result = work()
        except dragoman.InvalidInputError as error:
            return str(error)
        return result.data, result.notices

    with mock.patch(function, return_value=None):
        general = outcome()
    return outcome(), general


@st.composite
def near(draw, history, keys):
    """Some of a history's items in any order, perhaps damaged, perhaps with one of `keys` added."""
    items = st.just(history) | st.lists(st.sampled_from(history), min_size=1, max_size=5)
    document = draw(items.map(_copied) | strategies.damaged(items.map(_copied)))
    objects = [parent for parent, _ in strategies.slots(document) if isinstance(parent, dict)]
    if objects and draw(st.booleans()):
        owner = objects[draw(st.integers(0, len(objects) - 1))]
        owner[draw(st.sampled_from(keys))] = draw(strategies.values)
    return document


def _copied(value):
    return json.loads(json.dumps(value))


@st.composite
def to_write(draw, format, history):
    """A conversation from elsewhere, or from `format` with more messages added."""
    made = draw(strategies.conversations())[0]
    own = dragoman.read(history, source=format)
    mixed = attrs.evolve(own, messages=own.messages + made.messages)
    return draw(st.sampled_from([made, RUN, mixed, dragoman.Conversation(mixed.messages)]))


@pytest.mark.parametrize("format", FORMATS)
@given(st.data(), st.booleans())
@settings(max_examples=400)
def test_reading(format, data, in_request):
    history, reader, _ = FORMATS[format]
    document = data.draw(near(history, KEYS))
    if in_request:
        document = {HISTORY_KEYS.get(format, "messages"): document}
    short, general = both_ways(
        f"dragoman_adapters.{reader}.read_usual",
        lambda: dragoman.convert(document, to="dragoman", source=format),
    )
    assert short == general


@pytest.mark.parametrize("format", FORMATS)
@given(st.data(), st.booleans())
@settings(max_examples=200)
def test_writing(format, data, repair):
    history, _, writer = FORMATS[format]
    conversation = data.draw(to_write(format, history))
    short, general = both_ways(
        f"dragoman_adapters.{writer}",
        lambda: dragoman.write(conversation, to=format, repair=repair),
    )
    assert short == general
