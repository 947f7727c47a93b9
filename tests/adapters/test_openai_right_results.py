"""What OpenAI's formats and their relatives must read as, where a wrong reading changes a score."""

import json

import pytest

import dragoman
from dragoman import (
    AIMessage,
    HumanMessage,
    ServerToolCall,
    ServerToolResult,
    ToolCall,
    ToolMessage,
)

ASK = {"role": "user", "content": "Count."}
DONE = {"role": "assistant", "content": "Seven."}
MCP = {"name": "count", "server_label": "s", "arguments": '{"bin": 1}'}
ASKED = {"type": "mcp_approval_request", "id": "mcpr_1", **MCP}
APPROVED = {"type": "mcp_approval_response", "approval_request_id": "mcpr_1", "approve": True}
RAN = {"type": "mcp_call", "id": "mcp_1", "approval_request_id": "mcpr_1", "output": "7", **MCP}


def loud(outcome):
    return [n.code for n in outcome.notices if n.kind in ("content", "problem")]


def hosted(conversation):
    return [
        (part.name, part.arguments) if isinstance(part, ServerToolCall) else part.output
        for message in conversation.messages
        for part in message.parts
        if isinstance(part, ServerToolCall | ServerToolResult)
    ]


def comes_back(data, format):
    stored = dragoman.convert(data, to="dragoman", source=format).data
    return dragoman.convert(stored, to=format).data == data


def completion(message=DONE, **fields):
    return {"choices": [{"message": message, "finish_reason": "stop"}], **fields}


@pytest.mark.parametrize("format", ["openai-chat", "openai-responses", "erniebot", "sharegpt"])
@pytest.mark.parametrize("word", ["bot", "Chatbot", "AGENT"])
def test_a_bot_is_the_model(format, word):
    turns = [{"role": "customer", "content": "Hi."}, {"role": word, "content": "Hello."}]
    assert [m.role for m in dragoman.read(turns, source=format).messages] == ["user", "assistant"]


def test_mistrals_references_are_citations_of_one_text():
    reference = {"type": "reference", "reference_ids": [1]}
    blocks = [{"type": "text", "text": "It is green"}, reference, {"type": "text", "text": "."}]
    request = {"messages": [ASK, {"role": "assistant", "content": blocks}]}
    assert [len(p.citations) for p in dragoman.read(request).messages[1].parts] == [1, 0]
    assert comes_back(request, "openai-chat") and comes_back(request, "mistral")
    assert dragoman.convert(request, to="mistral").data == request
    for target in ("ragas", "sharegpt", "openai-responses", "erniebot"):
        assert "It is green." in json.dumps(dragoman.convert(request, to=target).data), target


def test_sources_and_images_of_a_response_are_content():
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
    response = completion(DONE | {"images": [image]}, citations=["https://a.example"])
    assert loud(dragoman.convert(response, to="ragas")) == ["citations-dropped", "media-dropped"]


def test_white_space_is_no_block_of_its_own():
    message = HumanMessage([dragoman.Text(text) for text in ("One", "\n", "Two")])
    blocks = dragoman.write([message], to="openai-chat").data["messages"][0]["content"]
    assert [block["text"] for block in blocks] == ["One\n", "Two"]


SOURCES = [{"type": "url", "url": "https://a.example"}]
SEARCH = {"type": "web_search_call", "id": "ws_1", "action": {"query": "q", "sources": SOURCES}}


@pytest.mark.parametrize(
    ("items", "expected"),
    [
        ([RAN | {"arguments": '{ "bin":1 }'}], [("count", {"bin": 1}), "7"]),
        ([RAN | {"arguments": "", "output": ""}], [("count", {}), ""]),
        ([ASKED, APPROVED, RAN], [("count", {"bin": 1}), "7"]),
        ([ASKED, APPROVED | {"approve": False}], [("count", {"bin": 1})]),
        ([{"type": "mcp_list_tools", "id": "l", "tools": [{"name": "count"}]}], []),
        ([SEARCH], [("web_search", {"query": "q"}), SOURCES]),
        ([SEARCH | {"results": ["r"]}], [("web_search", {"query": "q"}), ["r"]]),
    ],
)
def test_hosted_calls(items, expected):
    request = {"input": [ASK, *items, DONE]}
    conversation = dragoman.read(request)
    assert hosted(conversation) == expected
    assert [message.role for message in conversation.messages] == ["user", "assistant"]
    assert comes_back(request, "openai-responses")


def test_an_approved_call_in_the_next_response_is_one_call():
    events = [
        {"type": "response.completed", "response": {"id": id, "status": "completed", "output": [i]}}
        for id, i in [("resp_1", ASKED), ("resp_2", RAN)]
    ]
    assert hosted(dragoman.read(events)) == [("count", {"bin": 1}), "7"]


def test_a_turn_with_an_approval_has_both_responses_tokens():
    usage = {"input_tokens": 5, "output_tokens": 2}
    state = {
        "original_input": "Count.",
        "generated_items": [{"raw_item": item} for item in (ASKED, APPROVED, RAN, DONE)],
        "model_responses": [{"usage": usage, "output": out} for out in ([ASKED], [RAN, DONE])],
    }
    assert dragoman.read(state).messages[1].usage == dragoman.Usage(10, output_tokens=4)


def test_groqs_tools_in_a_history():
    tool = {"index": 0, "type": "function", "name": "open", "arguments": '{"id":1}', "output": "7"}
    request = {"messages": [ASK, DONE | {"executed_tools": [tool]}]}
    assert hosted(dragoman.read(request)) == [("open", {"id": 1}), "7"]
    assert comes_back(request, "openai-chat")


def test_a_legacy_copy_in_another_layout_is_no_second_call():
    call = {"id": "c", "type": "function", "function": {"name": "f", "arguments": '{"a": 1}'}}
    copy = {"name": "f", "arguments": '{"a":1}'}
    request = {"messages": [ASK, DONE | {"tool_calls": [call], "function_call": copy}]}
    assert len(dragoman.read(request).messages[1].tool_calls) == 1
    assert comes_back(request, "openai-chat")


@pytest.mark.parametrize(
    ("format", "body"),
    [
        ("openai-responses", {"input": "And?", "previous_response_id": "resp_1"}),
        ("openai-responses", {"input": "And?", "conversation": {"id": "conv_1"}}),
        ("openai-responses", {"input": "And?", "prompt": {"id": "pmpt_1"}}),
        ("openai-responses", {"input": [ASK, {"type": "item_reference", "id": "msg_1"}, ASK]}),
        ("openai-chat", {"messages": [ASK, {"role": "assistant", "audio": {"id": "a_1"}}, ASK]}),
    ],
)
def test_a_history_on_the_server_is_missing_elsewhere(format, body):
    for target in ("anthropic", "ragas"):
        assert "content-missing" in loud(dragoman.convert(body, to=target, source=format))
    assert loud(dragoman.convert(body, to=format, source=format)) == []


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"original_input": "And?", "previous_response_id": "resp_0"}, ["content-missing"]),
        ({"original_input": "And?", "previous_response_id": "resp_1"}, []),
        (
            {"original_input": [DONE | {"content": "So far:\n<CONVERSATION HISTORY>\n1. user"}]},
            ["calls-missing"],
        ),
    ],
)
def test_what_an_agents_state_lacks(fields, expected):
    made = {"generated_items": [{"raw_item": DONE}], "model_responses": [{"response_id": "resp_1"}]}
    assert loud(dragoman.read(made | fields)) == expected


@pytest.mark.parametrize(
    ("counts", "expected"),
    [
        ({"total_tokens": 23, "completion_tokens_details": {"reasoning_tokens": 2}}, (20, 3)),
        ({"total_tokens": 123, "completion_tokens_details": {"reasoning_tokens": 100}}, (20, 103)),
        ({"total_tokens": 123}, (20, 103)),
        ({"total_tokens": 23, "reasoning_tokens": 100}, (20, 103)),
        ({"total_tokens": 123, "cache_read_input_tokens": 100}, (120, 3)),
        ({"total_tokens": 23, "cache_read_input_tokens": 10}, (20, 3)),
        ({"total_tokens": 123, "prompt_tokens_details": {"search_tokens": 100}}, (120, 3)),
    ],
)
def test_tokens_that_are_counted_apart(counts, expected):
    usage = {"prompt_tokens": 20, "completion_tokens": 3, **counts}
    for response in (completion(usage=usage), completion(x_groq={"usage": usage})):
        counted = dragoman.read(response).messages[0].usage
        assert (counted.input_tokens, counted.output_tokens) == expected


DELETE, WEATHER = ToolCall("delete", id="a"), ToolCall("weather", id="b")
SUNNY, STRAY = ToolMessage("sunny", tool_call_id="b"), ToolMessage("stray", tool_call_id="z")


@pytest.mark.parametrize("repair", [False, True])
@pytest.mark.parametrize(
    "turns",
    [
        [AIMessage([DELETE, WEATHER]), SUNNY],
        [AIMessage(DELETE), AIMessage(WEATHER), SUNNY],
        [AIMessage([DELETE, WEATHER]), STRAY, SUNNY],
        [AIMessage(WEATHER), SUNNY, STRAY],
    ],
)
def test_a_result_stays_with_its_call_in_sharegpt(turns, repair):
    run = [HumanMessage("Go."), *turns, AIMessage("Ok.")]
    written = dragoman.write(run, to="sharegpt", repair=repair)
    results = [m for m in dragoman.read(written.data).messages if m.role == "tool"]
    names = {result.text: result.name for result in results}
    assert (names["sunny"], names.get("stray")) == ("weather", None)
    assert repair or loud(written)


@pytest.mark.parametrize("label", [{"name": "weather"}, {"tool_call_id": "b"}, {}])
def test_sharegpts_results_go_by_their_labels(label):
    calls = [{"name": c.name, "arguments": {}, "id": c.id} for c in (DELETE, WEATHER)]
    turns = [("human", "Go."), ("function_call", json.dumps(calls)), ("observation", "sunny")]
    record = {"conversations": [{"from": tag, "value": value} for tag, value in turns]}
    record["conversations"][2] |= label
    conversation = dragoman.read(record)
    if label:
        assert (conversation.messages[2].name, loud(conversation)) == ("weather", [])
    else:
        assert loud(conversation) == ["content-missing"]
    assert comes_back(record, "sharegpt")
