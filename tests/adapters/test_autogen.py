import asyncio
import json

import pytest
from tests.support.run import (
    ANSWER,
    CALLS,
    QUESTION,
    RUN,
    STOCK,
    SYSTEM,
    calls_of,
    chat_model,
    count_stock,
    texts_of,
)
from tests.support.scoring import ragas_score
from tests.support.server import serve

import dragoman
from dragoman import AIMessage, Conversation, HumanMessage, Media, Reasoning, Text, ToolCall
from dragoman.testing import AdapterTests

PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR4nGP4z8AAAAMBAQDJ/pLvAAAAAElFTkSuQmCC"
MADE = [
    {"id": "a", "arguments": '{"crate":1}', "name": "locate"},
    {"id": "b", "arguments": '{"crate": ', "name": "locate"},
]
GIVEN = [
    {"content": "Aisle 3", "name": "locate", "call_id": "a", "is_error": False},
    {"content": "Bad JSON", "name": "locate", "call_id": "b", "is_error": True},
]


def item(kind, content, source="clerk", **fields):
    return {"type": kind, "content": content, "source": source, **fields}


CONTEXT = [
    {"type": "SystemMessage", "content": "Be brief."},
    item("UserMessage", ["Where is this?", {"data": PNG}], "user"),
    item("AssistantMessage", MADE, thought="Looking."),
    {"type": "FunctionExecutionResultMessage", "content": GIVEN},
    item("AssistantMessage", "Aisle 3.", thought="One was found."),
    item("UserMessage", "Check again.", "auditor"),
    item("AssistantMessage", MADE[:1], "assistant", thought=None),
    {"type": "FunctionExecutionResultMessage", "content": [{"content": "", "call_id": "a"}]},
]
USAGE = {"prompt_tokens": 9, "completion_tokens": 4}
THREAD = [
    item("MultiModalMessage", ["Where is this?", {"data": PNG}], "user", id="m1", metadata={}),
    item("SelectSpeakerEvent", ["clerk"], "manager"),
    item("MemoryQueryEvent", [{"content": "Crates are blue.", "mime_type": "text/plain"}]),
    item("ThoughtEvent", "Looking."),
    item("ToolCallRequestEvent", MADE, models_usage=USAGE),
    item("ToolCallExecutionEvent", GIVEN),
    item("ToolCallSummaryMessage", "Aisle 3\nBad JSON", tool_calls=MADE, results=GIVEN),
    item("UserInputRequestedEvent", "", "foreman", request_id="r1"),
    item("TextMessage", "Count them.", "foreman"),
    item("CodeGenerationEvent", "print(2)", "coder", retry_attempt=0, code_blocks=[]),
    {
        "type": "CodeExecutionEvent",
        "source": "coder",
        "result": {"exit_code": 0, "output": "2"},
        "retry_attempt": 0,
    },
    item("ThoughtEvent", "Two, then."),
    item("ModelClientStreamingChunkEvent", '{"count"'),
    item("StructuredMessage[Count]", {"count": 2}),
    item("HandoffMessage", "Over to you.", target="user", context=[]),
    item("StopMessage", "Done.", "manager"),
]
STATE = {"type": "AssistantAgentState", "version": "1.0.0", "llm_context": {"messages": CONTEXT}}
TEAM = {
    "type": "TeamState",
    "version": "1.0.0",
    "agent_states": {
        "clerk": {"type": "ChatAgentContainerState", "agent_state": STATE, "message_buffer": []},
        "manager": {"type": "RoundRobinManagerState", "message_thread": THREAD},
    },
}


class TestAutoGen(AdapterTests):
    format = "autogen"
    samples = [CONTEXT]
    readings = [
        THREAD,
        STATE,
        TEAM,
        {"messages": THREAD[3:7], "stop_reason": "Enough."},
        {"chat_message": THREAD[6], "inner_messages": THREAD[3:6]},
        {"finish_reason": "function_calls", "content": MADE, "usage": USAGE, "cached": False},
    ]
    calls = [
        ToolCall("locate", id="a", arguments={"crate": 1}),
        ToolCall.from_json("locate", '{"crate": ', id="b"),
    ]
    expected = [(readings[-1], [AIMessage(calls, finish_reason="tool_calls")])]


def make_agent(server, name="clerk", **settings):
    from autogen_agentchat.agents import AssistantAgent
    from autogen_ext.models.openai import OpenAIChatCompletionClient

    client = OpenAIChatCompletionClient(model="gpt-4o", base_url=server.url, api_key="test")
    settings = {"tools": [count_stock], "reflect_on_tool_use": True, **settings}
    return AssistantAgent(name, client, system_message=SYSTEM, **settings)


def run_agent(calls=CALLS, **settings):
    with serve(chat_model(calls)) as server:
        return asyncio.run(make_agent(server, **settings).run(task=QUESTION))


pytestmark = pytest.mark.filterwarnings("ignore:Resolved model mismatch")


@pytest.fixture(scope="module")
def saves():
    from autogen_agentchat.teams import RoundRobinGroupChat

    async def make(server):
        agent = make_agent(server)
        result = await agent.run(task=QUESTION)
        team = RoundRobinGroupChat([make_agent(server)], max_turns=1)
        streaming = make_agent(server, model_client_stream=True)
        stream = [event async for event in streaming.run_stream(task=QUESTION)]
        return {
            "result": result,
            "result as JSON": result.model_dump_json(),
            "messages": result.messages,
            "dumps": [message.dump() for message in result.messages],
            "context": agent.model_context,
            "model messages": await agent.model_context.get_messages(),
            "agent state": await agent.save_state(),
            "team result": await team.run(task=QUESTION),
            "team state": await team.save_state(),
            "stream": stream,
            "stream without its result": stream[:-1],
        }

    with serve(chat_model()) as server:
        return asyncio.run(make(server))


def test_a_real_run_reads_from_every_save(saves):
    for name, save in saves.items():
        conversation = dragoman.read(save)
        assert [(m.role, m.text) for m in conversation.messages] == [
            (m.role, m.text) for m in RUN.messages[1:]
        ], name
        assert calls_of(conversation) == CALLS, name
        assert (conversation.source, conversation.messages[-1].name) == ("autogen", "clerk"), name
        assert conversation.notices == (), name


def test_ragas_tells_a_right_run_from_a_wrong_one(saves):
    assert ragas_score(saves["team state"]) == 1
    assert ragas_score(run_agent([CALLS[0], ("count_stock", {"item": "nut"})])) < 1


def test_a_summary_adds_no_call_and_no_result():
    result = run_agent(reflect_on_tool_use=False)
    for messages in (result.messages, [result.messages[0], result.messages[-1]]):
        conversation = dragoman.read(messages)
        assert calls_of(conversation) == CALLS
        assert [m.text for m in conversation.messages] == [QUESTION, "", *STOCK.values()]


def test_a_summary_in_the_application_s_words_is_the_answer():
    result = run_agent(reflect_on_tool_use=False, tool_call_summary_format="Left: {result}")
    conversation = dragoman.read(result)
    assert calls_of(conversation) == CALLS
    assert texts_of(conversation, "assistant") == ["Left: 412 in bin A\nLeft: 7 in bin C"]


def test_a_failed_tool_is_marked():
    results = [m for m in dragoman.read(run_agent([("weigh", {})])).messages if m.role == "tool"]
    assert [(m.name, m.is_error) for m in results] == [("weigh", True)]


def test_a_hand_off_keeps_its_speakers_and_repeats_no_call():
    from autogen_agentchat.teams import Swarm

    calls = [CALLS[0], ("transfer_to_auditor", {})]
    with serve(chat_model(calls)) as server:
        agents = [make_agent(server, handoffs=["auditor"]), make_agent(server, "auditor")]
        result = asyncio.run(Swarm(agents, max_turns=2).run(task=QUESTION))
    conversation = dragoman.read(result)
    assert calls_of(conversation) == calls
    turns = [(m.name, m.text) for m in conversation.messages if m.role == "assistant"]
    assert turns == [("clerk", ""), ("auditor", ANSWER)]


def test_an_agent_goes_on_from_another_format_s_history():
    async def go_on(agent):
        await agent.load_state(dragoman.convert(history, to="autogen", shape="state").data)
        await agent.run(task="And nuts?")

    history = Conversation(RUN.messages[1:])
    with serve(chat_model()) as server:
        asyncio.run(go_on(make_agent(server)))
    sent = dragoman.read(server.bodies[0])
    assert [m.text for m in sent.messages] == [*(m.text for m in RUN.messages), "And nuts?"]
    assert calls_of(sent) == CALLS


def test_real_messages_come_back_as_the_same_objects(saves):
    messages = saves["model messages"]
    assert dragoman.convert(messages, to="autogen", objects=True).data == messages
    messages = saves["messages"]
    assert dragoman.convert(messages, to="autogen", shape="chat", objects=True).data == messages


def test_another_format_s_run_becomes_chat_messages():
    result = dragoman.convert(RUN, to="autogen", shape="chat", objects=True)
    assert [(message.type, message.source) for message in result.data] == [
        ("TextMessage", "user"),
        ("ToolCallRequestEvent", "assistant"),
        ("ToolCallExecutionEvent", "assistant"),
        ("TextMessage", "assistant"),
    ]
    assert [notice.code for notice in result.notices] == ["system-dropped"]


def test_chat_fields_stay_out_of_model_messages(saves):
    result = dragoman.convert(saves["dumps"], to="autogen")
    assert "created_at" not in json.dumps(result.data)
    assert "created_at" in json.dumps([notice.value for notice in result.notices])


def test_live_images_and_structured_messages():
    from autogen_agentchat.messages import MultiModalMessage, StructuredMessage
    from autogen_core import Image
    from pydantic import BaseModel

    class Count(BaseModel):
        crates: int

    image = Image.from_base64(PNG)
    conversation = dragoman.read(
        [
            MultiModalMessage(content=["Count.", image], source="user"),
            StructuredMessage[Count](content=Count(crates=2), source="clerk"),
        ]
    )
    photo = Media("image", media_type="image/png", data=image.to_base64())
    assert [m.parts for m in conversation.messages] == [
        (Text("Count."), photo),
        (Text('{"crates": 2}'),),
    ]
    question, _ = dragoman.convert(conversation, to="autogen", objects=True).data
    assert question.content[1].to_base64() == image.to_base64()


def test_a_thread_s_speakers_and_thoughts():
    messages = dragoman.read(THREAD).messages
    assert [(m.role, m.name) for m in messages[:5]] == [
        ("user", None),
        ("assistant", "clerk"),
        *[("tool", "locate")] * 2,
        ("user", "foreman"),
    ]
    assert messages[1].text == "Looking."
    assert messages[7].parts == (Reasoning("Two, then."), Text('{"count": 2}'))


def test_a_thread_written_as_chat_messages_is_one_that_autogen_loads():
    thread = [m for m in THREAD if not m["type"].startswith("Structured")]
    result = dragoman.convert(thread, to="autogen", shape="chat", objects=True)
    said = [(m.role, m.text, len(m.parts)) for m in dragoman.read(thread).messages]
    assert [(m.role, m.text, len(m.parts)) for m in dragoman.read(result.data).messages] == said
    assert [notice for notice in result.notices if notice.kind == "content"] == []


def test_chunks_without_their_message_are_a_cut_off_stream():
    chunks = [item("ModelClientStreamingChunkEvent", piece) for piece in ("Ais", "le")]
    conversation = dragoman.read(chunks)
    assert conversation.messages[0].text == "Aisle"
    assert [notice.code for notice in conversation.notices] == ["stream-cut-off"]


def test_reasoning_beside_calls_never_becomes_what_the_model_said():
    turn = AIMessage([Reasoning("Private."), ToolCall("locate", id="a")])
    result = dragoman.convert(Conversation([HumanMessage("Go."), turn]), to="autogen")
    assert "Private." not in json.dumps(result.data)
    assert "reasoning-dropped" in [notice.code for notice in result.notices]


def told(conversation):
    return [(m.role, m.name, m.text) for m in conversation.messages], calls_of(conversation)


def codes(conversation):
    return [(notice.kind, notice.code) for notice in conversation.notices]


def result_and_state(runner):
    async def run():
        events = [event async for event in runner.run_stream(task=QUESTION)]
        return events[-1], await runner.save_state()

    return [dragoman.read(save) for save in asyncio.run(run())]


@pytest.mark.parametrize("nested", [False, True])
def test_a_person_in_a_team_s_state_is_a_user(nested):
    from autogen_agentchat.agents import UserProxyAgent
    from autogen_agentchat.teams import RoundRobinGroupChat

    with serve(chat_model()) as server:
        person = UserProxyAgent("foreman", input_func=lambda prompt: "Again.")
        team = RoundRobinGroupChat([make_agent(server), person], max_turns=2, name="floor")
        result, state = result_and_state(
            RoundRobinGroupChat([team], max_turns=1) if nested else team
        )
    assert texts_of(state, "user") == [QUESTION, "Again."]
    assert told(state) == told(result)
    # An outer team's thread keeps the request for input.
    assert (codes(result), codes(state)) == ([], [] if nested else [("problem", "role-guessed")])


def test_a_stateless_member_that_used_a_model_is_no_person():
    thread = [item("TextMessage", "Done.", models_usage=USAGE)]
    members = {"clerk": {"agent_state": {"type": "BaseState"}}, "boss": {"message_thread": thread}}
    read = dragoman.read({**TEAM, "agent_states": members})
    assert (texts_of(read, "assistant"), codes(read)) == (["Done."], [])


@pytest.mark.parametrize("is_team", [False, True])
def test_the_run_inside_a_tool_is_not_the_caller_s(is_team):
    from autogen_agentchat.teams import RoundRobinGroupChat
    from autogen_agentchat.tools import AgentTool, TeamTool

    calls = [("helper", {"task": "Count both."})]
    with serve(chat_model()) as inner, serve(chat_model(calls)) as outer:
        if is_team:
            team = RoundRobinGroupChat([make_agent(inner, "counter")], max_turns=1)
            tool = TeamTool(team, name="helper", description="Counts.")
        else:
            tool = AgentTool(make_agent(inner, "helper"))
        result, state = result_and_state(make_agent(outer, tools=[tool]))
    assert told(result) == told(state)
    assert (calls_of(result), texts_of(result, "user")) == (calls, [QUESTION])
    assert codes(result) == [("content", "message-dropped")]
    assert calls_of(dragoman.read(result.notices[0].value)) == CALLS


def test_an_agent_that_speaks_during_another_s_tool_is_kept():
    thread = [
        item("ToolCallRequestEvent", [{"id": "a", "name": "helper", "arguments": '{"task":"Go"}'}]),
        item("TextMessage", "Go", "user"),
        item("TextMessage", "Meanwhile.", "auditor"),
        item("TextMessage", "Aisle 3", "helper"),
        item("ToolCallExecutionEvent", GIVEN[:1]),
        item("TextMessage", "Later.", "helper"),
    ]
    read = dragoman.read(thread)
    assert texts_of(read, "assistant") == ["Meanwhile.", "Later."]
    assert read.notices[0].value == [thread[1], thread[3]]


@pytest.mark.parametrize("in_team", [False, True])
def test_a_state_that_has_lost_an_inner_team_s_run_says_so(in_team):
    from autogen_agentchat.agents import SocietyOfMindAgent
    from autogen_agentchat.teams import RoundRobinGroupChat
    from autogen_ext.models.replay import ReplayChatCompletionClient

    with serve(chat_model()) as server:
        inner = RoundRobinGroupChat([make_agent(server)], max_turns=1)
        mind = SocietyOfMindAgent("mind", inner, ReplayChatCompletionClient(["Plenty."]))
        runner = RoundRobinGroupChat([mind], max_turns=1) if in_team else mind
        result, state = result_and_state(runner)
    assert (calls_of(result), codes(result)) == (CALLS, [])
    assert (calls_of(state), codes(state)) == ([], [("problem", "calls-missing")])


def test_an_unfinished_run_in_a_log_is_a_conversation_of_its_own(saves):
    whole, cut = saves["stream"], saves["messages"][:3]
    for log, order in ((whole + cut, 1), (cut + whole, -1)):
        finished, unfinished = list(dragoman.read_all(log))[::order]
        assert (told(finished), codes(finished)) == (told(dragoman.read(whole)), [])
        assert told(unfinished) == told(dragoman.read(cut))
        assert codes(unfinished) == [("problem", "stream-cut-off")]


def test_a_response_that_leaves_out_its_stream_loses_nothing():
    log = [*THREAD[4:6], {"chat_message": item("TextMessage", "Found.")}]
    assert [m.text for m in dragoman.read(log).messages] == ["", "Aisle 3", "Bad JSON", "Found."]


@pytest.mark.parametrize("shape", ["messages", "chat"])
@pytest.mark.parametrize("source", [RUN, THREAD], ids=["run", "thread"])
def test_what_is_written_reads_back_from_a_line_each(source, shape, tmp_path):
    written = dragoman.convert(source, to="autogen", shape=shape).data
    file = tmp_path / "run.jsonl"
    file.write_text("".join(json.dumps(message) + "\n" for message in written))
    assert [told(each) for each in dragoman.read_file(file)] == [told(dragoman.read(written))]


@pytest.mark.parametrize("summary", ["Aisle 3\nBad JSON", "See aisle 3."])
def test_chat_messages_come_back_and_their_copies_follow_edits(summary):
    thread = [*THREAD[:6], THREAD[6] | {"content": summary}, *THREAD[7:11]]
    read = dragoman.read(thread)
    assert dragoman.write(read, to="autogen", shape="chat").data == thread
    edited = [m.with_text("Hidden") if m.role == "tool" else m for m in read.messages]
    assert "Aisle" not in repr(dragoman.write(edited, to="autogen", shape="chat").data)


def test_a_source_named_human_is_the_user():
    assert dragoman.read([item("TextMessage", "Hi.", "Human")]).messages[0].role == "user"
