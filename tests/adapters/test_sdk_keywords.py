"""With objects=True a request holds only what its SDK takes, whatever keys it was read with."""

import inspect
import json

import pytest
from tests.support.server import serve

import dragoman

TURNS = [{"role": "user", "content": "Hi"}]


def sent_by_openai(send):
    import openai

    with serve(lambda path, body: {}) as server:
        send(openai.OpenAI(api_key="none", base_url=server.url))
    return server.bodies


def test_a_vendor_s_setting_reaches_chat_completions():
    request = {"model": "m", "messages": TURNS, "top_k": 3, "extra_body": {"min_p": 0.1}}
    keywords = dragoman.convert(request, to="openai-chat", objects=True).data
    assert sent_by_openai(lambda client: client.chat.completions.create(**keywords)) == [
        {"model": "m", "messages": TURNS, "top_k": 3, "min_p": 0.1}
    ]


def test_a_data_set_s_system_and_tools_reach_chat_completions_in_their_proper_form():
    tool = {"name": "look", "parameters": {"type": "object"}}
    record = {"model": "m", "system": "Be brief.", "messages": TURNS, "tools": json.dumps([tool])}
    keywords = dragoman.convert(record, to="openai-chat", source="openai-chat", objects=True).data
    assert sent_by_openai(lambda client: client.chat.completions.create(**keywords)) == [
        {
            "model": "m",
            "messages": [{"role": "system", "content": "Be brief."}, *TURNS],
            "tools": [{"type": "function", "function": tool}],
        }
    ]


def test_a_vendor_s_setting_reaches_responses():
    request = {"model": "m", "input": TURNS, "top_k": 3}
    format = "openai-responses"
    keywords = dragoman.convert(request, to=format, source=format, objects=True).data
    assert sent_by_openai(lambda client: client.responses.create(**keywords)) == [request]


def test_what_mistral_s_sdk_can_t_send_is_in_a_notice():
    from mistralai.client import Mistral

    odd = {"min_p": 0.1, "server_url": "elsewhere"}
    request = {"model": "m", "messages": TURNS, "top_k": 3}
    result = dragoman.convert(request | odd, to="mistral", source="mistral", objects=True)
    assert result.data == request
    assert [(notice.code, notice.value) for notice in result.notices] == [("extras-dropped", odd)]
    inspect.signature(Mistral(api_key="none").chat.complete).bind(**result.data)


def test_what_botocore_can_t_send_is_in_a_notice():
    import botocore.session
    from botocore.exceptions import ParamValidationError
    from botocore.validate import validate_parameters

    service = botocore.session.get_session().get_service_model("bedrock-runtime")
    shape = service.operation_model("Converse").input_shape
    request = {"modelId": "m", "messages": [{"role": "user", "content": [{"text": "Hi"}]}]}
    with pytest.raises(ParamValidationError):
        validate_parameters(request | {"row": 7}, shape)
    result = dragoman.convert(request | {"row": 7}, to="bedrock", objects=True)
    validate_parameters(result.data, shape)
    assert result.data == request
    assert [(n.code, n.value) for n in result.notices] == [("extras-dropped", {"row": 7})]


@pytest.mark.parametrize("option", ["objects", "repair"])
def test_a_column_that_only_names_the_tools_is_reported(option):
    record = {"messages": TURNS, "tools": "look, count"}
    result = dragoman.convert(record, to="openai-chat", source="openai-chat", **{option: True})
    assert result.data == {"messages": TURNS}
    assert [notice.value for notice in result.notices] == [{"tools": "look, count"}]


def test_what_ernie_s_sdk_can_t_send_is_in_a_notice():
    import erniebot

    request = {"model": "ernie-3.5", "messages": TURNS, "system": "Be brief.", "penalty_score": 1.1}
    result = dragoman.convert(request | {"row": 7}, to="erniebot", shape="request", objects=True)
    inspect.signature(erniebot.ChatCompletion.create).bind(**result.data)
    assert result.data == request
    assert [(n.code, n.value) for n in result.notices] == [("extras-dropped", {"row": 7})]


def test_nulls_inside_bedrock_s_settings_are_left_out():
    own = {"additionalModelRequestFields": {"bytes": "AAAA", "top_k": None}}
    request = {"messages": [{"role": "user", "content": [{"text": "Hi"}]}], **own}
    row = request | {"inferenceConfig": {"maxTokens": 5, "topP": None}}
    built = dragoman.convert(row, to="bedrock", objects=True).data
    assert built == request | {"inferenceConfig": {"maxTokens": 5}}


@pytest.mark.parametrize("format", ["openai-chat", "anthropic"])
def test_a_column_named_like_an_sdk_s_argument_is_not_taken_for_it(format):
    def keywords(**more):
        return dragoman.convert(
            {"messages": TURNS, **more}, format, source=format, objects=True
        ).data

    assert keywords(timeout=30) == {"messages": TURNS, "timeout": 30}
    assert keywords(timeout="30s") == {"messages": TURNS}
