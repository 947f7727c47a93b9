import asyncio
import json

import pytest
from tests.support.run import (
    ANSWER,
    CALLS,
    QUESTION,
    RUN,
    STOCK,
    calls_of,
    chat_model,
    count_stock,
    texts_of,
)
from tests.support.scoring import ragas_score
from tests.support.server import serve

import dragoman
from dragoman import (
    AIMessage,
    Conversation,
    HumanMessage,
    Reasoning,
    Signature,
    Text,
    ToolCall,
    ToolMessage,
)
from dragoman.testing import AdapterTests

PNG = {"type": "data", "value": "iVBORw0KGgo=", "mimeType": "image/png"}


def call(id, arguments, **fields):
    function = {"name": "locate", "arguments": arguments}
    return {"id": id, "type": "function", "function": function, **fields}


def event(kind, **fields):
    return {"type": kind, **fields}


MESSAGES = [
    {"id": "1", "role": "developer", "content": "Be brief."},
    {
        "id": "2",
        "role": "user",
        "name": "foreman",
        "content": [
            {"type": "text", "text": "Where are these?"},
            {"type": "image", "source": PNG, "metadata": {"camera": 2}},
            {"type": "video", "source": {"type": "url", "value": "https://example.com/a.mp4"}},
            {"type": "document", "source": {"type": "file", "value": "f1", "provider": "openai"}},
        ],
    },
    {"id": "3", "role": "reasoning", "content": "Three look-ups.", "encryptedValue": "c2ln"},
    {
        "id": "4",
        "role": "assistant",
        "toolCalls": [
            call("a", '{"crate":1}', encryptedValue="Z29v"),
            call("b", "{"),
            call("c", ""),
        ],
    },
    {"id": "5", "role": "activity", "activityType": "progress", "content": {"done": 1}},
    {"id": "6", "role": "tool", "toolCallId": "a", "content": [{"type": "image", "source": PNG}]},
    {"id": "7", "role": "tool", "toolCallId": "b", "content": "Bad JSON", "error": "Bad JSON"},
    {"id": "8", "role": "tool", "toolCallId": "c", "content": "Aisle", "error": "Timed out"},
    {"id": "9", "role": "assistant", "content": "Aisle 3.", "subagentRunId": "s1"},
    {"id": "10", "role": "reasoning", "content": "Was that all?"},
]
SNAKE = [
    {"id": "1", "role": "user", "content": "Where is it?"},
    {"id": "2", "role": "assistant", "tool_calls": [call("a", '{"crate":1}')]},
    {"id": "3", "role": "tool", "tool_call_id": "a", "content": "Lost", "error": "Lost"},
]
OLD = [
    {
        "id": "1",
        "role": "user",
        "content": [
            {"type": "binary", "mimeType": "image/png", "data": "AAAA", "filename": "a.png"}
        ],
    }
]
TOOL = {"name": "locate", "description": "Finds a crate.", "parameters": {"type": "object"}}
INPUT = {"threadId": "t", "runId": "r", "messages": MESSAGES, "tools": [TOOL], "state": {"n": 1}}
EVENTS = [
    event("RUN_STARTED", threadId="t", runId="r", input={**INPUT, "messages": SNAKE[:1]}),
    event("REASONING_MESSAGE_CHUNK", messageId="r1", delta="One "),
    event("REASONING_MESSAGE_CHUNK", delta="look-up."),
    event("REASONING_ENCRYPTED_VALUE", subtype="message", entityId="r1", encryptedValue="c2ln"),
    event("TEXT_MESSAGE_CHUNK", messageId="m1", delta="Looking."),
    event("TOOL_CALL_CHUNK", toolCallId="a", toolCallName="locate", delta='{"cr'),
    event("TOOL_CALL_CHUNK", delta='ate":1}'),
    event("STATE_SNAPSHOT", snapshot={"n": 2}),
    event("TOOL_CALL_RESULT", messageId="m2", toolCallId="a", content="Aisle 3"),
    event("TEXT_MESSAGE_START", messageId="m1", role="assistant"),
    event("TEXT_MESSAGE_CONTENT", messageId="m1", delta="Aisle 3."),
    event("TEXT_MESSAGE_END", messageId="m1"),
    event("RUN_FINISHED", threadId="t", runId="r"),
]


class TestAgUi(AdapterTests):
    format = "ag-ui"
    samples = [MESSAGES, SNAKE, OLD]
    readings = [INPUT, EVENTS, event("MESSAGES_SNAPSHOT", messages=MESSAGES)]
    thought = Reasoning("One look-up.", signature=Signature("ag-ui", value="c2ln"))
    locate = ToolCall("locate", id="a", arguments={"crate": 1})
    expected = [
        (
            EVENTS,
            [
                HumanMessage("Where is it?"),
                AIMessage([thought, "Looking.", locate]),
                ToolMessage("Aisle 3", tool_call_id="a"),
                AIMessage("Aisle 3."),
            ],
        )
    ]


def run_agent(request, calls=CALLS):
    """The events of a real agent behind the protocol, and the requests that its model got."""
    from pydantic_ai import Agent
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.openai import OpenAIProvider
    from pydantic_ai.ui.ag_ui import AGUIAdapter

    async def events(server):
        provider = OpenAIProvider(base_url=server.url, api_key="test")
        agent = Agent(OpenAIChatModel("gpt-4o", provider=provider), tools=[count_stock])
        return [event async for event in AGUIAdapter(agent, request).run_stream()]

    with serve(chat_model(calls)) as server:
        return asyncio.run(events(server)), server.bodies


def as_request(*messages):
    options = {"thread_id": "t", "run_id": "r"}
    conversation = Conversation(messages)
    return dragoman.write(
        conversation, to="ag-ui", shape="request", options=options, objects=True
    ).data


@pytest.fixture(scope="module")
def events():
    return run_agent(as_request(HumanMessage(QUESTION)))[0]


def encoded(events):
    from ag_ui.encoder import EventEncoder

    return "".join(map(EventEncoder().encode, events))


SAVES = {
    "objects": list,
    "server-sent events": encoded,
    "by alias": lambda events: [event.model_dump(by_alias=True) for event in events],
    "lines": lambda events: "\n".join(event.model_dump_json() for event in events),
}


@pytest.mark.parametrize("save", SAVES)
def test_a_real_stream_reads_from_every_save(events, save):
    conversation = dragoman.read(SAVES[save](events))
    assert [m.role for m in conversation.messages] == ["assistant", "tool", "tool", "assistant"]
    assert calls_of(conversation) == CALLS
    assert sorted(texts_of(conversation, "tool")) == sorted(STOCK.values())
    assert texts_of(conversation, "assistant") == [ANSWER]
    assert (conversation.source, conversation.notices) == ("ag-ui", ())


def test_ragas_tells_a_right_run_from_a_wrong_one(events):
    assert ragas_score(events) == 1
    wrong = [CALLS[0], ("count_stock", {"item": "nut"})]
    assert ragas_score(run_agent(as_request(HumanMessage(QUESTION)), wrong)[0]) < 1


def test_an_agent_goes_on_from_another_format_s_history():
    messages = [*RUN.messages[1:], HumanMessage("And nuts?")]
    _, bodies = run_agent(as_request(*messages))
    sent = dragoman.read(bodies[0])
    assert [m.text for m in sent.messages] == [m.text for m in messages]
    assert calls_of(sent) == CALLS


def test_objects_come_back_and_read_like_their_dumps():
    objects = dragoman.convert(MESSAGES, to="ag-ui", objects=True).data
    assert [message.model_dump(by_alias=True) for message in objects] == MESSAGES
    assert dragoman.convert(objects, to="ag-ui").data == MESSAGES
    snake = [message.model_dump() for message in objects]
    assert dragoman.convert(snake, to="ag-ui").data == snake
    assert [m.text for m in dragoman.read(snake).messages] == [
        m.text for m in dragoman.read(MESSAGES).messages
    ]


def test_a_run_s_input_comes_back():
    assert dragoman.convert(INPUT, to="ag-ui", shape="request").data == INPUT


def test_a_run_s_ids_are_never_invented():
    assert dragoman.convert(RUN, to="ag-ui", shape="request").data.keys() == {"messages"}
    with pytest.raises(dragoman.OptionError, match="thread_id"):
        dragoman.convert(RUN, to="ag-ui", shape="request", objects=True)


def test_every_message_gets_an_id_of_its_own():
    messages = [HumanMessage("a"), AIMessage("b", id="msg_1"), AIMessage("c", id="msg_1")]
    result = dragoman.convert(Conversation(messages), to="ag-ui")
    assert [message["id"] for message in result.data] == ["msg_1_", "msg_1", "msg_3"]
    assert [notice.code for notice in result.notices] == ["id-illegal", "id-missing"]


def test_a_partial_result_keeps_its_error():
    result = dragoman.read(MESSAGES).messages[5]
    assert (result.is_error, result.text) == (True, "Aisle\nTimed out")


def test_chunks_make_one_turn_and_text_after_a_result_the_next():
    conversation = dragoman.read(EVENTS)
    assert [m.text for m in conversation.messages] == [
        "Where is it?",
        "Looking.",
        "Aisle 3",
        "Aisle 3.",
    ]
    assert conversation.messages[1].parts == (
        Reasoning("One look-up.", signature=Signature("ag-ui", value="c2ln")),
        Text("Looking."),
        ToolCall.from_json("locate", '{"crate":1}', id="a"),
    )
    assert [tool.name for tool in conversation.tools] == ["locate"]


def test_a_later_run_s_input_repeats_nothing():
    history = dragoman.convert(EVENTS[:9], to="ag-ui").data
    again = event("RUN_STARTED", threadId="t", runId="r2", input={"messages": history})
    conversation = dragoman.read([*EVENTS[:9], EVENTS[-1], again, *EVENTS[9:]])
    assert conversation.messages == dragoman.read(EVENTS).messages


def test_each_thread_is_a_conversation():
    other = [{**EVENTS[0], "threadId": "u"}, *EVENTS[9:]]
    assert [len(c.messages) for c in dragoman.read_all(EVENTS + other)] == [4, 2]


def test_what_a_snapshot_leaves_out_is_in_a_notice():
    conversation = dragoman.read(
        [*EVENTS[:3], event("MESSAGES_SNAPSHOT", messages=SNAKE), EVENTS[-1]]
    )
    assert len(conversation.messages) == 3
    (notice,) = conversation.notices
    assert (notice.code, notice.value["content"]) == ("copy-dropped", "One look-up.")


@pytest.mark.parametrize(
    ("end", "code"),
    [([], "stream-cut-off"), ([event("RUN_ERROR", message="Boom")], "stream-error")],
)
def test_a_stream_that_fails_says_so(end, code):
    conversation = dragoman.read(EVENTS[:-2] + end)
    assert conversation.messages[-1].text == "Aisle 3."
    assert [notice.code for notice in conversation.notices] == [code]


def test_a_file_of_events_is_one_conversation(tmp_path):
    path = tmp_path / "run.jsonl"
    path.write_text("\n".join(map(json.dumps, EVENTS)))
    assert list(dragoman.read_file(path)) == [dragoman.read(EVENTS)]


def test_chat_completions_with_ids_is_not_claimed():
    assert dragoman.detect(SNAKE[:2]).format == "ag-ui"
    assert dragoman.detect([SNAKE[0], {**SNAKE[1], "content": None}]).format == "openai-chat"


def run(id, given, *events, thread="t", **fields):
    ids = {"threadId": thread, "runId": id}
    start = event("RUN_STARTED", **ids, input=given and {"messages": given}, **fields)
    return [start, *events, event("RUN_FINISHED", **ids)]


def says(id, text):
    return event("TEXT_MESSAGE_CHUNK", messageId=id, delta=text)


def user(id, text):
    return {"id": id, "role": "user", "content": text}


def model(id, text):
    return {"id": id, "role": "assistant", "content": text}


def said_and_dropped(events):
    conversation = dragoman.read(events)
    assert {notice.code for notice in conversation.notices} <= {"copy-dropped"}
    said = " ".join(message.text for message in conversation.messages)
    return said, " ".join(notice.value["content"] for notice in conversation.notices)


S = {"id": "s", "role": "system", "content": "S"}
Q1, A1, Q2 = user("u1", "Q1"), model("a1", "A1"), user("u2", "Q2")


@pytest.mark.parametrize(
    ("given", "said", "dropped"),
    [
        ([S, Q1, A1, Q2], "S Q1 A1 Q2 A2", ""),
        ([S, Q1, model("x", "A1"), Q2], "S Q1 A1 Q2 A2", ""),
        ([{**S, "id": "z"}, user("y", "Q1"), model("x", "A1"), Q2], "S Q1 A1 Q2 A2", ""),
        ([A1, Q2], "S Q1 A1 Q2 A2", ""),
        ([S, A1, Q2], "S Q1 A1 Q2 A2", ""),
        ([S, Q2], "S Q1 A1 Q2 A2", ""),
        ([user("u2", "Q1")], "S Q1 A1 Q1 A2", ""),
        ([S, Q1], "S Q1 A2", "A1"),
        ([S, user("u1", "Edited")], "S Edited A2", "Q1 A1"),
        ([S, Q1, model("a1", "Edited"), Q2], "S Q1 Edited Q2 A2", "A1"),
        ([{**S, "content": "Edited"}, Q1, A1, Q2], "Edited Q1 A1 Q2 A2", "S"),
    ],
)
def test_a_run_goes_on_from_the_history_that_it_was_given(given, said, dropped):
    events = run("1", [S, Q1], says("a1", "A1")) + run("2", given, says("a2", "A2"))
    assert said_and_dropped(events) == (said, dropped)


def test_a_later_input_supplies_the_first_question():
    events = run("1", None, says("a1", "A1")) + run("2", [Q1, A1, Q2], says("a2", "A2"))
    assert said_and_dropped(events) == ("Q1 A1 Q2 A2", "")


def test_reasoning_stays_though_the_client_leaves_it_out():
    history = [m for m in dragoman.convert(EVENTS, to="ag-ui").data if m["role"] != "reasoning"]
    conversation = dragoman.read(EVENTS + run("2", [*history, Q2]))
    assert conversation.messages[:-1] == dragoman.read(EVENTS).messages
    assert conversation.notices == ()


def test_a_resumed_run_keeps_what_came_before_the_interrupt():
    resumed = run("2", [Q1], says("a2", "A2"))
    resumed[0]["input"]["resume"] = [{"interruptId": "i", "status": "resolved"}]
    assert said_and_dropped(run("1", [Q1], says("a1", "A1")) + resumed) == ("Q1 A1 A2", "")


def test_a_branch_goes_on_from_its_parent():
    events = run("1", [Q1], says("a1", "A1")) + run("2", [Q2], says("a2", "A2"), parentRunId="1")
    events += run("3", [user("u3", "Q3")], says("a3", "A3"), parentRunId="1")
    assert said_and_dropped(events) == ("Q1 A1 Q3 A3", "Q2 A2")


def test_what_a_snapshot_rewrites_is_in_a_notice():
    snapshot = event("MESSAGES_SNAPSHOT", messages=[Q1, model("a1", "Edited")])
    assert said_and_dropped(run("1", [Q1], says("a1", "A1"), snapshot)) == ("Q1 Edited", "A1")


@pytest.mark.parametrize("thread", ["t", "u"])
def test_interleaved_runs_are_refused(thread):
    runs = run("1", None, says("a", "Yes")), run("2", None, says("b", "No"), thread=thread)
    with pytest.raises(dragoman.InvalidInputError, match=r"\[4\].*each run's events"):
        dragoman.read([event for pair in zip(*runs, strict=True) for event in pair])


def test_chunked_calls_that_share_an_id_stay_apart():
    events = []
    for crate in (1, 2):
        events += [{**EVENTS[5], "delta": json.dumps({"crate": crate})}, EVENTS[8]]
    assert calls_of(dragoman.read(events)) == [("locate", {"crate": 1}), ("locate", {"crate": 2})]


@pytest.mark.parametrize("again", [[], run("2", None)[:1]])
def test_a_retry_hides_no_cut_off(again):
    first = [*run("1", None)[:1], EVENTS[9], {**EVENTS[10], "delta": "Ais"}]
    conversation = dragoman.read([*first, *again, *EVENTS[9:]])
    assert texts_of(conversation, "assistant") == ["Ais", "Aisle 3."]
    assert [notice.code for notice in conversation.notices] == ["stream-cut-off"]


def test_a_call_that_is_streamed_again_after_an_approval_is_one():
    def run(id):
        return [
            event("RUN_STARTED", threadId="t", runId=id),
            event("TOOL_CALL_START", toolCallId="a", toolCallName="locate"),
            event("TOOL_CALL_END", toolCallId="a"),
            event("RUN_FINISHED", threadId="t", runId=id),
        ]

    given = event("TOOL_CALL_RESULT", messageId="m", toolCallId="a", content="Aisle 3")
    read = dragoman.read([*run("1"), *run("2"), given])
    assert [message.role for message in read.messages] == ["assistant", "tool"]


def test_a_bot_is_the_assistant():
    history = [{"id": "1", "role": "bot", "content": "Hi."}]
    read = dragoman.read(history, source="ag-ui")
    assert read.messages[0].role == "assistant"
