"""A run gives the same calls, results and answer, whoever saved it."""

import pytest

import dragoman
from dragoman import AIMessage, Conversation, HumanMessage, ToolCall, ToolMessage, convert

QUESTION = {"role": "user", "content": "Count."}
RECEIPT = "Final result processed."
STRUCTURED = Conversation(
    [
        HumanMessage("Count."),
        AIMessage([ToolCall("final_result", id="a", arguments={"n": 1}), ToolCall("log", id="b")]),
        ToolMessage(RECEIPT, tool_call_id="a"),
        ToolMessage("Logged.", tool_call_id="b"),
    ]
)


def scored(run):
    case = convert(run, to="deepeval", shape="single-turn", fail_on=["content", "problem"]).data
    return case["actual_output"], [(c["name"], c["output"]) for c in case.get("tools_called") or ()]


def loud(result):
    return [notice.code for notice in result.notices if notice.kind in ("content", "problem")]


@pytest.mark.parametrize("format", ["openai-chat", "anthropic", "ag-ui", "vercel-ai"])
def test_a_call_for_structured_output_is_scored_as_the_answer(format):
    answer, calls = scored(convert(STRUCTURED, to=format).data)
    assert (answer.replace(" ", ""), calls) == ('{"n":1}', [("log", "Logged.")])


def test_it_stays_a_call_in_a_request_that_offers_the_tool():
    tool = {"name": "final_result", "input_schema": {"type": "object"}}
    request = {**convert(STRUCTURED, to="anthropic").data, "tools": [tool]}
    _, turn, *results = convert(request, to="ragas").data
    assert [call["name"] for call in turn["tool_calls"]] == ["final_result", "log"]
    assert [result["content"] for result in results] == [RECEIPT, "Logged."]


@pytest.mark.parametrize("format", ["ag-ui", "vercel-ai"])
def test_it_is_the_answer_of_a_browsers_stream(format):
    messages = dragoman.read(convert(STRUCTURED, to=format, shape="stream").data).messages
    assert [call.name for m in messages if m.role == "assistant" for call in m.tool_calls] == [
        "log"
    ]
    assert messages[-1].text.replace(" ", "") == '{"n":1}'


def test_it_is_no_call_in_adks_older_eval_sets():
    invocation = {
        "user_content": {"role": "user", "parts": [{"text": "Count."}]},
        "intermediate_data": {"tool_uses": [{"name": "set_model_response", "args": {"n": 1}}]},
        "final_response": {"role": "model", "parts": [{"text": '{"n": 1}'}]},
    }
    assert scored({"eval_id": "e", "conversation": [invocation]}) == ('{"n": 1}', [])


def test_a_result_that_was_an_object_stays_one():
    call = {"type": "tool_call", "id": "a", "name": "count", "arguments": {}}
    otel = [
        {"role": "user", "parts": [{"type": "text", "content": "Count."}]},
        {"role": "assistant", "parts": [call]},
        {
            "role": "tool",
            "parts": [{"type": "tool_call_response", "id": "a", "response": {"n": 1}}],
        },
        {"role": "assistant", "parts": [{"type": "text", "content": "One."}]},
    ]
    cohere = convert(otel, to="cohere", shape="messages").data
    cohere[2]["content"] = [{"type": "document", "document": {"data": {"n": 1}}}]
    assert scored(otel) == scored(cohere) == ("One.", [("count", {"n": 1})])


def items(call_id, output):
    return [
        QUESTION,
        {"type": "function_call", "call_id": call_id, "name": "count", "arguments": "{}"},
        {"type": "function_call_output", "call_id": call_id, "output": output},
    ]


def test_the_agents_sdks_failed_tool_is_an_error():
    tool = pytest.importorskip("agents.tool")
    history = items("a", tool.default_tool_error_function(None, ValueError()))
    assert dragoman.read(history).messages[-1].is_error
    assert convert(history, to="openai-agents", fail_on=["content"]).data == history


def said(text, **keys):
    content = [{"type": "output_text", "text": text, "annotations": []}]
    raw = {"type": "message", "id": text, "role": "assistant", "content": content, **keys}
    return {"type": "message_output_item", "raw_item": raw, "agent": {"name": "Clerk"}}


def test_joined_runs_come_apart_where_their_items_show_it():
    for first, second in (
        (said("A", phase="final_answer"), said("B")),
        (
            said("A", provider_data={"response_id": "1"}),
            said("B", provider_data={"response_id": "2"}),
        ),
    ):
        read = dragoman.read([first, second])
        assert ([message.text for message in read.messages], loud(read)) == (["A", "B"], [])
    assert loud(dragoman.read([said("A"), said("B")])) == ["runs-joined"]
    assert loud(dragoman.read([said("A", phase="commentary"), said("B")])) == []


@pytest.mark.parametrize("format", ["anthropic", "openai-responses"])
def test_a_signature_in_a_calls_id_reaches_gemini(format):
    history = items("a__thought__c2ln", "1")
    if format == "anthropic":
        history = convert(history, to=format).data
    result = convert(history, to="gemini", fail_on=["problem"])
    _, (call,), (answer,) = [content["parts"] for content in result.data["contents"]]
    assert (call["thoughtSignature"], call["functionCall"]["id"]) == ("c2ln", "a")
    assert answer["functionResponse"]["id"] == "a"


@pytest.mark.parametrize(("span", "lost"), [("agent", ["words-dropped"]), ("scorer", [])])
def test_losing_inspects_sub_agent_is_content_and_its_grader_is_not(span, lost):
    turn = {"role": "assistant", "id": "t", "content": "There are nine of them."}
    events = [
        {"event": "span_begin", "id": "outer", "type": span},
        {"event": "span_begin", "id": "inner", "parent_id": "outer"},
        {"event": "model", "span_id": "inner", "output": {"choices": [{"message": turn}]}},
    ]
    messages = [QUESTION, {"role": "assistant", "content": "9"}]
    sample = {"id": 1, "epoch": 1, "input": "Count.", "messages": messages, "events": events}
    assert loud(convert(sample, to="openai-chat", source="inspect")) == lost


def test_a_hosted_calls_output_is_none_of_its_arguments():
    from dragoman.toolkit import Fields
    from dragoman_adapters.openai_responses import OpenAIResponses, read_block

    item = {
        "type": "mcp_call",
        "id": "m",
        "name": "count",
        "arguments": '{"bin": 1}',
        "output": "9",
    }
    context = dragoman.ReadContext(OpenAIResponses(), None)
    assert read_block(Fields(item, context)).arguments == {"bin": 1}


def test_turns_that_repair_joins_report_the_keys_that_clash():
    call = {"type": "tool_use", "id": "a", "name": "count", "input": {}}
    result = {"type": "tool_result", "tool_use_id": "a", "content": "1"}
    history = [
        QUESTION,
        {"role": "assistant", "content": [call, {**call, "id": "b"}]},
        {"role": "user", "content": [{**result, "tool_use_id": "b"}], "trace": "first"},
        {"role": "user", "content": [result], "trace": "second"},
    ]
    written = convert(history, to="anthropic", repair=True)
    kept = repr((written.data, [notice.value for notice in written.notices]))
    assert "first" in kept
    assert "second" in kept


def test_a_call_that_geminis_sdk_ran_is_not_the_callers_to_run():
    types = pytest.importorskip("google.genai.types")
    call = {"role": "model", "parts": [{"function_call": {"name": "count", "args": {}}}]}
    result = {"function_response": {"name": "count", "response": {"result": 9}}}
    history = [{"role": "user", "parts": [{"text": "Count."}]}, call]
    history.append({"role": "user", "parts": [result]})

    def chunk(id, content, **keys):
        return types.GenerateContentResponse(
            response_id=id,
            candidates=[{"content": content, "finish_reason": "STOP"}],
            sdk_http_response={"headers": {"server": "mock"}},
            **keys,
        )

    def reply(chunks, to="openai-chat"):
        return dragoman.read(list(dragoman.convert_stream(chunks, to=to))).messages

    answer = {"role": "model", "parts": [{"text": "Nine."}]}
    chunks = [chunk("1", call), chunk("2", answer, automatic_function_calling_history=history)]
    (turn,) = reply(chunks)
    assert (turn.text, list(turn.tool_calls), turn.finish_reason) == ("Nine.", [], "stop")
    assert [call.name for call in reply(chunks[:1])[0].tool_calls] == ["count"]
    for browser in ("vercel-ai", "ag-ui"):
        assert [m.role for m in reply(chunks, browser)] == ["assistant", "tool", "assistant"]
