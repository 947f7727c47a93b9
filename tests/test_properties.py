"""The promises, on generated input and for every installed format."""

import copy
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dragoman
from tests.support import strategies
from tests.support.run import RUN

WRITABLE = [info.name for info in dragoman.describe() if info.shapes]
REFUSALS = (dragoman.InvalidInputError, dragoman.DetectionError)


def test_every_built_in_adapter_loads():
    assert [info.error for info in dragoman.describe() if info.error] == []


@given(strategies.chat_requests)
@settings(max_examples=300)
def test_a_chat_request_comes_back_as_it_went_in(request):
    original = copy.deepcopy(request)
    assert dragoman.convert(request, to="openai-chat", source="openai-chat").data == original
    stored = json.dumps(dragoman.convert(request, to="dragoman", source="openai-chat").data)
    assert dragoman.convert(stored, to="openai-chat").data == original
    assert request == original


@given(strategies.chat_messages)
def test_a_swarm_list_comes_back_as_it_went_in(messages):
    for message in messages:
        if key := {"assistant": "sender", "tool": "tool_name"}.get(message["role"]):
            message[key] = "Front Desk"
    assert dragoman.convert(messages, to="swarm", source="swarm").data == messages


@given(strategies.conversations())
def test_the_stored_form_holds_everything(made):
    conversation, _ = made
    stored = dragoman.write(conversation, to="dragoman").data
    back = dragoman.read(json.dumps(stored))
    assert back == conversation
    assert [m.extras for m in back.messages] == [m.extras for m in conversation.messages]
    assert dragoman.write(back, to="dragoman").data == stored


@pytest.mark.parametrize("target", WRITABLE)
@given(strategies.conversations(), st.booleans())
@settings(max_examples=80)
def test_every_word_is_in_the_output_or_in_a_notice(target, made, repair):
    conversation, words = made
    result = dragoman.write(conversation, to=target, repair=repair)
    found = json.dumps([result.data, [notice.value for notice in result.notices]])
    assert [word for word in words if word not in found] == []


@pytest.mark.parametrize("target", WRITABLE)
@given(strategies.conversations())
@settings(max_examples=80)
def test_repaired_output_is_read_back_and_has_no_fault(target, made):
    result = dragoman.write(made[0], to=target, repair=True)
    admitted = {notice.code for notice in result.notices if notice.kind == "problem"}
    assert {fault.code for fault in dragoman.check(result.data, source=target)} <= admitted


@pytest.mark.parametrize("format", WRITABLE)
@given(st.data(), st.sampled_from(WRITABLE), st.booleans())
@settings(max_examples=60)
def test_damaged_input_converts_or_is_refused(format, data, target, named):
    document = data.draw(strategies.damaged(st.just(dragoman.write(RUN, to=format).data)))
    convert_or_refuse(document, target, format if named else None)


@given(strategies.damaged(strategies.chat_requests) | strategies.values, st.sampled_from(WRITABLE))
@settings(max_examples=300)
def test_anything_converts_or_is_refused(document, target):
    convert_or_refuse(document, target, None)


def convert_or_refuse(document, target, source):
    try:
        result = dragoman.convert(document, to=target, source=source)
    except REFUSALS as error:
        assert error.message
    else:
        json.dumps([result.data, [notice.value for notice in result.notices]])
