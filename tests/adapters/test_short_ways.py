"""The short ways for common messages give just what the general readers and writers do."""

import importlib
import json
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tests.support import strategies
from tests.support.command import chat
from tests.support.run import RUN

import dragoman

FORMATS = ["openai-chat", "anthropic"]


def both_ways(format, function, work):
    def outcome():
        try:
            result = work()
        except dragoman.InvalidInputError as error:
            return str(error)
        return result.data, result.notices

    package = importlib.import_module(f"dragoman_adapters.{format.replace('-', '_')}")
    is_member = (format, function) == ("anthropic", "write_usual")
    owner = package.Anthropic if is_member else package
    with mock.patch.object(owner, function, return_value=None):
        general = outcome()
    return outcome(), general


@pytest.mark.parametrize("format", FORMATS)
@given(st.data())
@settings(max_examples=300)
def test_reading(format, data):
    usual = [dragoman.convert(run, to=format, shape="messages").data for run in (RUN, chat())]
    if format == "openai-chat":
        usual.append([{**m, "name": "count"} if m["role"] == "tool" else m for m in chat()])
    document = data.draw(st.sampled_from(usual) | strategies.damaged(st.sampled_from(usual)))
    short, general = both_ways(
        format, "read_usual", lambda: dragoman.convert(document, to="dragoman", source=format)
    )
    assert short == general


@pytest.mark.parametrize("format", FORMATS)
@given(strategies.conversations().map(lambda made: made[0]) | st.just(RUN), st.booleans())
@settings(max_examples=200)
def test_writing(format, conversation, native):
    if native:
        written = json.dumps(dragoman.write(conversation, to=format, repair=True).data)
        conversation = dragoman.read(written, source=format)
    short, general = both_ways(
        format, "write_usual", lambda: dragoman.write(conversation, to=format)
    )
    assert short == general
