import base64
import json

import botocore.session
import pytest
from botocore.validate import ParamValidator
from ragas.integrations.amazon_bedrock import convert_to_ragas_messages, extract_kb_trace

import dragoman
from dragoman import (
    AIMessage,
    HumanMessage,
    Reasoning,
    ServerToolCall,
    ServerToolResult,
    SystemMessage,
    Usage,
)
from dragoman.testing import AdapterTests

ARN = "arn:aws:bedrock:us-east-1:123456789012:agent-alias/AGENT0000{}/ALIAS00000"


def step(name, body, run="a", session="s1", depth=1):
    body = {"traceId": f"{run * 36}-0", **body}
    chain = [{"agentAliasArn": ARN.format(level)} for level in range(depth)]
    trace = {"orchestrationTrace": {name: body}}
    return {"trace": {"sessionId": session, "callerChain": chain, "trace": trace}}


def prompt(*texts, **where):
    roles = ("user", "assistant")
    turns = [
        {"role": roles[at % 2], "content": f"[{{text={text}, type=text}}]"}
        for at, text in enumerate(texts)
    ]
    text = json.dumps({"system": "Keep stock.", "messages": turns})
    return step("modelInvocationInput", {"type": "ORCHESTRATION", "text": text}, **where)


def final(text, **where):
    return step("observation", {"finalResponse": {"text": text}}, **where)


def chunk(data):
    return {"chunk": {"bytes": base64.b64encode(data).decode()}}


def texts(conversation):
    return [message.text for message in conversation.messages if message.role != "system"]


ACTION = {"function": "count", "parameters": [{"name": "bin", "type": "integer", "value": "1"}]}
RUN = [
    prompt("Count bin 1."),
    step("modelInvocationOutput", {"metadata": {"usage": {"inputTokens": 9, "outputTokens": 4}}}),
    step("rationale", {"text": "Look."}),
    step("invocationInput", {"actionGroupInvocationInput": ACTION}),
    step("observation", {"actionGroupInvocationOutput": {"text": "7"}}),
    prompt("Count bin 1.", "Looking.", "7"),
    final("Seven."),
    chunk(b"Seven."),
]
LOOKUP = {"invocationType": "KNOWLEDGE_BASE", "knowledgeBaseLookupInput": {"text": "Bin 1?"}}
FOUND = {"knowledgeBaseLookupOutput": {"retrievedReferences": [{"content": {"text": "Bin 1: 7."}}]}}
RAG = [step("invocationInput", LOOKUP), step("observation", FOUND), final("Seven.")]
CONTROL = {
    "returnControl": {
        "invocationId": "i1",
        "invocationInputs": [{"functionInvocationInput": {"actionGroup": "stock", **ACTION}}],
    }
}
MESSAGES = [
    SystemMessage("Keep stock."),
    HumanMessage("Count bin 1."),
    AIMessage(
        [
            Reasoning("Look."),
            ServerToolCall("count", id="aaaaaaaa-1", arguments={"bin": 1}),
            ServerToolResult("7", tool_call_id="aaaaaaaa-1", name="count"),
        ],
        usage=Usage(9, output_tokens=4),
    ),
    AIMessage("Seven."),
]


class TestBedrockAgents(AdapterTests):
    format = "bedrock-agents"
    expected = [
        (RUN, MESSAGES),
        ({"completion": RUN, "sessionId": "s1"}, MESSAGES),
        ([event["trace"] for event in RUN[:-1]], MESSAGES),
    ]
    readings = [RAG]


def test_these_events_are_what_botocore_describes():
    service = botocore.session.get_session().get_service_model("bedrock-agent-runtime")
    shape = service.shape_for("ResponseStream")
    reports = [ParamValidator().validate(event, shape) for event in (*RUN, *RAG, CONTROL)]
    assert [report.generate_report() for report in reports if report.has_errors()] == []


def test_ragas_gets_what_its_own_converter_gives_and_the_calls():
    traces = [event["trace"] for event in RUN[:-1]]
    theirs = convert_to_ragas_messages(traces)
    ours = dragoman.convert(traces, to="ragas", objects=True).data
    assert theirs[0].content == f"[{{text={ours[0].content}, type=text}}]"
    assert ours[-1] == theirs[-1]
    assert [(call.name, call.args) for call in ours[1].tool_calls] == [("count", {"bin": 1})]


def test_a_knowledge_base_gives_what_ragas_extracts():
    (theirs,) = extract_kb_trace([event["trace"] for event in RAG])
    read = dragoman.read(RAG)
    assert theirs == {
        "user_input": read.messages[0].text,
        "retrieved_contexts": read.metadata["retrieved_contexts"],
        "response": read.messages[-1].text,
    }


def test_a_session_is_one_conversation_with_each_turn_once():
    later = [
        prompt("Count bin 1.", "<answer>Seven.</answer>", "Sure?", run="b"),
        final("Yes.", run="b"),
    ]
    other = [prompt("Hello.", run="c", session="s2"), final("Hi.", run="c", session="s2")]
    assert list(map(texts, dragoman.read_all([*RUN, *later, *other]))) == [
        ["Count bin 1.", "", "Seven.", "Sure?", "Yes."],
        ["Hello.", "Hi."],
    ]
    assert texts(dragoman.read(later)) == ["Count bin 1.", "Seven.", "Sure?", "Yes."]


def test_a_collaborator_is_a_conversation_of_its_own():
    who = {"agentCollaboratorName": "Counter", "agentCollaboratorAliasArn": ARN.format(1)}
    asked, told = {**who, "input": {"text": "Bin 1?"}}, {**who, "output": {"text": "7"}}
    main, inner = dragoman.read_all(
        [
            prompt("Count bin 1."),
            step("invocationInput", {"agentCollaboratorInvocationInput": asked}),
            prompt("Bin 1?", run="b", depth=2),
            final("7", run="b", depth=2),
            step("observation", {"agentCollaboratorInvocationOutput": told}),
            final("Seven."),
        ]
    )
    call, result = main.messages[2].parts
    assert (texts(inner), result.output, texts(main)[-1]) == (["Bin 1?", "7"], "7", "Seven.")
    assert (inner.metadata["agent"], inner.metadata["parent_call_id"]) == ("Counter", call.id)


@pytest.mark.parametrize("spell", [bytes, str, lambda data: base64.b64encode(data).decode()])
def test_the_chunks_are_the_answer(spell):
    data = "Siedem żab.".encode()
    chunks = [{"chunk": {"bytes": spell(piece)}} for piece in (data[:8], data[8:])]
    read = dragoman.read([*RUN[:-1], *chunks])
    assert read.messages[-1].text == "Siedem żab."
    assert [(notice.code, notice.value) for notice in read.notices] == [("copy-dropped", "Seven.")]


def test_a_call_that_returns_control_is_the_applications():
    result = "<function_results><result><stdout>7</stdout></result></function_results>"
    text = json.dumps({"messages": [{"role": "user", "content": result}]})
    resumed = step("modelInvocationInput", {"type": "ORCHESTRATION", "text": text}, run="b")
    read = dragoman.read([RUN[0], CONTROL, resumed, final("Seven.", run="b")])
    (call,), answer = read.messages[2].tool_calls, read.messages[3]
    assert (call.arguments, answer.tool_call_id, answer.text) == ({"bin": 1}, call.id, "7")


@pytest.mark.parametrize(
    ("ending", "code"),
    [([], "stream-cut-off"), ([{"throttlingException": {"message": "Slow."}}], "stream-error")],
)
def test_a_run_without_an_answer_says_why(ending, code):
    assert [notice.code for notice in dragoman.read([*RUN[:4], *ending]).notices] == [code]
