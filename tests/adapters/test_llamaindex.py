import asyncio
import base64
import io
import json

import attrs
import pytest
from tests.support.evaluators import agentevals_score, deepeval_score, inspect_score
from tests.support.run import (
    ANSWER,
    CALLS,
    QUESTION,
    RUN,
    STOCK,
    SYSTEM,
    calls_of,
    count_stock,
    texts_of,
)
from tests.support.scoring import ragas_score

import dragoman
from dragoman import (
    AIMessage,
    Citation,
    Conversation,
    HumanMessage,
    Media,
    Reasoning,
    Signature,
    ToolCall,
    ToolMessage,
)
from dragoman.testing import AdapterTests

PNG_BYTES = b"\x89PNG\r\n\x1a\n" + bytes(24)
PNG = base64.b64encode(PNG_BYTES).decode()
ARGUMENTS = '{"item":"bolt"}'


def block(type, **fields):
    return {"block_type": type, **fields}


def text(words):
    return block("text", text=words)


def message(role, *blocks, **kwargs):
    return {"role": role, "additional_kwargs": kwargs, "blocks": list(blocks)}


def call(id, arguments):
    return block("tool_call", tool_call_id=id, tool_name="count_stock", tool_kwargs=arguments)


RICH = [
    message(
        "system", text(SYSTEM), block("cache", cache_control={"type": "ephemeral", "ttl": "5m"})
    ),
    message(
        "user",
        text("Count these."),
        block("image", image=PNG, path=None, url=None, image_mimetype="image/png", detail="low"),
        block("audio", audio=None, path=None, url="https://example.com/a.mp3", format="mp3"),
        block("document", url="https://example.com/a", title="a.pdf", document_mimetype=None),
    ),
    message(
        "assistant",
        block("thinking", content="Hm.", num_tokens=2, additional_information={"signature": "s"}),
        call("a", {"item": "bolt"}),
    ),
    message(
        "tool",
        block("citable", title="Stock", source="db", content=[text("412"), text("in bin A")]),
        tool_call_id="a",
    ),
    message(
        "chatbot",
        text("Plenty."),
        block(
            "citation",
            cited_content=text("412"),
            source="https://stock.example",
            title="Stock",
            additional_location_info={"start_block_index": 0},
        ),
    ),
]
FUNCTION = {"name": "count_stock", "arguments": ARGUMENTS}
COPIES = {
    "openai": {"index": 0, "id": "a", "type": "function", "function": FUNCTION},
    "anthropic": {"id": "a", "type": "tool_use", "name": "count_stock", "input": {"item": "bolt"}},
    "selection": {"tool_id": "a", "tool_name": "count_stock", "tool_kwargs": {"item": "bolt"}},
}
TWICE = [
    [message("assistant", *blocks, tool_calls=[copy]), message("tool", text("9"), tool_call_id="a")]
    for copy in COPIES.values()
    for blocks in ([], [call("a", {"item": "bolt"})], [text(""), call("a", ARGUMENTS)])
]
OLD = [
    {"role": "user", "content": "Bolts?", "additional_kwargs": {}},
    {"role": "assistant", "content": None, "additional_kwargs": {"function_call": FUNCTION}},
    {"role": "function", "content": "412", "additional_kwargs": {"name": "count_stock"}},
]
STORE = {"store": {"ann": RICH}, "class_name": "SimpleChatStore"}
SELECTION = COPIES["selection"]
EVENTS = [
    {"input": [message("user", text("Bolts?"))], "current_agent_name": "A"},
    {"response": RICH[2], "current_agent_name": "A", "tool_calls": [SELECTION]},
    {**SELECTION, "tool_output": {"blocks": [text("412")], "is_error": False}},
    {"delta": "Plen", "response": "Plen", "current_agent_name": "A", "tool_calls": []},
]


class TestLlamaIndex(AdapterTests):
    format = "llamaindex"
    samples = [RICH, OLD, *TWICE]
    readings = [
        STORE,
        {"chat_store": STORE, "chat_store_key": "ann", "token_limit": 3000},
        {"message": RICH[2], "raw": {"id": "r1"}, "additional_kwargs": {}},
        EVENTS,
    ]
    count = ToolCall("count_stock", id="a", arguments={"item": "bolt"})
    thought = Reasoning("Hm.", signature=Signature("anthropic", value="s"))
    expected = [
        (
            EVENTS,
            [
                HumanMessage("Bolts?"),
                AIMessage([thought, count]),
                ToolMessage("412", tool_call_id="a"),
                AIMessage("Plen"),
            ],
        )
    ]


def scripted(answer):
    from llama_index.core.llms import ChatMessage
    from llama_index.core.llms.mock import MockFunctionCallingLLM

    def respond(messages, **settings):
        return ChatMessage.model_validate(answer(messages))

    return MockFunctionCallingLLM(response_generator=respond, is_chat_model=True)


def calling(calls=CALLS):
    def answer(messages):
        if messages[-1].additional_kwargs.get("tool_call_id", "").startswith("call_"):
            return message("assistant", text(ANSWER))
        return message("assistant", *(call(f"call_{n}", c[1]) for n, c in enumerate(calls)))

    return scripted(answer)


def run(agent, **settings):
    from llama_index.core.workflow import Context

    async def main():
        context = Context(agent)
        handler = agent.run(QUESTION, ctx=context, **settings)
        events = [event async for event in handler.stream_events()]
        return await handler, events, context, await context.store.get("memory")

    return asyncio.run(main())


def function_agent(calls=CALLS, tool=count_stock, **settings):
    from llama_index.core.agent.workflow import FunctionAgent
    from llama_index.core.tools import FunctionTool

    tools = [FunctionTool.from_defaults(tool, name="count_stock")]
    return FunctionAgent(llm=calling(calls), tools=tools, system_prompt=SYSTEM, **settings)


def dumped(objects):
    return [item.model_dump(mode="json") for item in objects]


def test_every_form_of_a_run_scores_full_marks():
    _, events, context, memory = run(function_agent())
    messages = memory.get_all()
    live = messages, memory, memory.chat_store, context, events
    saved = dumped(messages), memory.to_string(), context.to_dict(), dumped(events)
    for form in (*live, *saved):
        conversation = dragoman.read(form)
        assert (conversation.source, conversation.notices) == ("llamaindex", ())
        assert calls_of(conversation) == CALLS
        assert texts_of(conversation, "user") == [QUESTION]
        assert sorted(texts_of(conversation, "tool")) == sorted(STOCK.values())
        assert texts_of(conversation, "assistant") == [ANSWER]
        assert ragas_score(form) == 1.0
    assert dragoman.convert(messages, to="llamaindex", objects=True).data == messages


@pytest.mark.parametrize("score", [ragas_score, deepeval_score, inspect_score, agentevals_score])
def test_each_evaluator_tells_a_right_run_from_a_wrong_one(score):
    assert score(run(function_agent())[3]) == 1.0
    assert score(run(function_agent([CALLS[0], ("count_stock", {"item": "nut"})]))[3]) < 1.0


def test_the_last_output_alone_has_the_calls():
    output = run(function_agent(CALLS[:1]))[0]
    live, saved = dragoman.read(output), dragoman.read(output.model_dump(mode="json"))
    assert calls_of(live) == calls_of(saved) == CALLS[:1]
    assert (texts_of(live, "tool"), live.notices) == ([STOCK["bolt"]], ())
    assert [notice.code for notice in saved.notices] == ["content-missing"]
    assert saved.messages[-1].text == ANSWER


def test_a_memory_in_a_database_is_read_live_and_refused_as_a_dump():
    from llama_index.core.memory import Memory

    memory = Memory.from_defaults(session_id="s", tokenizer_fn=str.split)
    context = run(function_agent(), memory=memory)[2]
    assert calls_of(dragoman.read(memory)) == CALLS

    async def inside_a_loop():
        return dragoman.read(memory)

    assert calls_of(asyncio.run(inside_a_loop())) == CALLS
    with pytest.raises(dragoman.InvalidInputError, match="get_all"):
        dragoman.read(context.to_dict())


def test_events_mark_a_failed_tool():
    def broken(item: str) -> str:
        raise RuntimeError("offline")

    read = dragoman.read(run(function_agent(tool=broken))[1])
    assert [(m.is_error, m.text) for m in read.messages if m.role == "tool"] == [
        (True, "offline")
    ] * 2


def test_a_react_agents_events_have_the_calls_that_its_memory_lacks():
    from llama_index.core.agent.workflow import ReActAgent

    steps = [f"Action: {name}\nAction Input: {json.dumps(given)}" for name, given in CALLS]
    replies = iter([*steps, f"Answer: {ANSWER}"])
    llm = scripted(lambda messages: message("assistant", text(f"Thought: On.\n{next(replies)}")))
    _, events, _, memory = run(ReActAgent(llm=llm, tools=[count_stock]))
    assert ragas_score(events) == ragas_score(dumped(events)) == 1.0
    assert dragoman.read(events).messages[-1].text == ANSWER
    assert calls_of(dragoman.read(memory)) == []
    assert [notice.code for notice in dragoman.read(memory).notices] == ["calls-missing"]


def test_a_hand_off_names_each_speaker():
    from llama_index.core.agent.workflow import AgentWorkflow, FunctionAgent

    passing = call("h", {"to_agent": "stock", "reason": "Theirs."}) | {"tool_name": "handoff"}
    llm = scripted(lambda messages: message("assistant", passing))
    desk = FunctionAgent(name="desk", description="Greets.", llm=llm, system_prompt="Greet.")
    stock = function_agent(name="stock", description="Counts.")
    output, events, *_ = run(AgentWorkflow([desk, stock], root_agent="desk"))
    names = [m.name for m in dragoman.read(output).messages if m.role == "assistant"]
    assert names == [None, "stock", "stock", "stock"]
    read = dragoman.read(events)
    assert [m.name for m in read.messages if m.role == "assistant"] == ["desk", "stock", "stock"]
    assert texts_of(read, "system") == ["Greet.", SYSTEM]
    assert [name for name, _ in calls_of(read)] == ["handoff", "count_stock", "count_stock"]


def test_an_agent_goes_on_from_another_formats_run():
    from llama_index.core.agent.workflow import FunctionAgent

    given = []
    llm = scripted(lambda messages: given.extend(messages) or message("assistant", text("Again.")))
    history = dragoman.write(RUN, to="llamaindex", objects=True).data
    run(FunctionAgent(llm=llm), chat_history=history)
    assert dragoman.read(given).messages == (*RUN.messages, HumanMessage(QUESTION))


@pytest.mark.parametrize("history", [*TWICE, OLD])
def test_a_call_is_one_call_wherever_it_is_kept(history):
    conversation = dragoman.read(history)
    assert (calls_of(conversation), conversation.notices) == (CALLS[:1], ())
    assert conversation.messages[-1].name == "count_stock"


def test_an_edit_reaches_both_copies():
    read = dragoman.read(TWICE[1])
    turn = read.messages[0]
    edited = attrs.evolve(turn, parts=attrs.evolve(turn.parts[0], arguments={"item": "cog"}))
    written = json.dumps(dragoman.write(attrs.evolve(read, messages=[edited]), "llamaindex").data)
    assert (written.count("cog"), written.count("bolt")) == (2, 0)


def test_a_copy_that_disagrees_is_reported_and_comes_back():
    history = [message("assistant", call("a", {"item": "cog"}), tool_calls=[COPIES["openai"]])]
    conversation = dragoman.read(history)
    assert calls_of(conversation) == [("count_stock", {"item": "cog"})]
    assert [notice.code for notice in conversation.notices] == ["copy-dropped"]
    assert dragoman.convert(history, to="llamaindex").data == history


@pytest.mark.parametrize(
    ("kind", "key", "content"),
    [
        ("image", "image", PNG_BYTES),
        ("audio", "audio", b"RIFF\0\0\0\0WAVEfmt "),
        ("video", "video", b"\0\0\0\x18ftypmp42\xff"),
        ("document", "data", b"%PDF-1.7\n\xe2\xe3"),
        ("document", "data", b"A plain note."),
        ("document", "data", b"Hi."),
    ],
)
def test_media_is_encoded_once_in_every_form(kind, key, content):
    from llama_index.core.llms import ChatMessage

    live = ChatMessage(blocks=[block(kind, **{key: content})])
    stream = io.BytesIO(content)
    streamed = ChatMessage(blocks=[block(kind, **{key: stream})])
    for form in (live, live.model_dump(), live.model_dump_json(), streamed):
        (media,) = dragoman.read(form).messages[0].parts
        assert (media.kind, base64.b64decode(media.data)) == (kind, content)
    assert stream.tell() == 0
    foreign = Conversation([HumanMessage(Media(kind, data=content))])
    (built,) = dragoman.write(foreign, to="llamaindex", objects=True).data[0].blocks
    assert base64.b64decode(getattr(built, key)) == content


def test_a_document_that_is_one_long_word_stays_as_it_is():
    data = base64.b64encode(b"unquestionability123").decode()
    assert dragoman.read([message("user", block("document", data=data))]).messages[0].parts == (
        Media("document", data=data),
    )


def test_a_path_is_kept_and_never_opened(tmp_path):
    (tmp_path / "a.png").write_bytes(PNG_BYTES)
    history = [message("user", text("This."), block("image", path=str(tmp_path / "a.png")))]
    written = dragoman.convert(history, to="openai-chat", shape="messages")
    assert written.data == [{"role": "user", "content": "This."}]
    assert [notice.code for notice in written.notices] == ["unknown-dropped"]
    assert dragoman.convert(history, to="llamaindex").data == history


def test_what_the_blocks_read_as():
    _, asked, turn, result, cited = dragoman.read(RICH).messages
    assert [(m.kind, m.media_type, m.filename) for m in asked.parts[1:]] == [
        ("image", "image/png", None),
        ("audio", "audio/mpeg", None),
        ("document", None, "a.pdf"),
    ]
    assert turn.parts[0] == Reasoning("Hm.", signature=Signature("anthropic", value="s"))
    assert result.text == "412\nin bin A"
    assert cited.role == "assistant"
    assert cited.parts[0].citations == (
        Citation("https://stock.example", title="Stock", text="412"),
    )
    built = dragoman.convert(RICH, to="llamaindex", objects=True).data
    assert dragoman.read(built).messages[2:] == (turn, result, cited)


def test_a_store_holds_a_conversation_a_key():
    store = {"store": {"ann": RICH, "bo": OLD}}
    read = [(c.metadata["chat_store_key"], len(c.messages)) for c in dragoman.read_all(store)]
    assert read == [("ann", 5), ("bo", 3)]


def test_events_that_break_off_give_what_arrived():
    conversation = dragoman.read(EVENTS)
    assert [m.text for m in conversation.messages] == ["Bolts?", "", "412", "Plen"]
    assert [(n.code, n.path) for n in conversation.notices] == [("stream-cut-off", "messages[3]")]


def test_separate_runs_are_separate_conversations_though_their_ids_recur():
    first, second = run(function_agent(CALLS[:1])), run(function_agent(CALLS[1:]))
    outputs, events = [first[0], second[0]], first[1] + second[1]
    stops = [first[1][-1], second[1][-1]]
    awaited = [*first[1], first[0], *second[1], second[0]]
    without_inputs = [event for event in events if not hasattr(event, "input")]
    for form in (outputs, dumped(outputs), stops, events, dumped(events), awaited, without_inputs):
        read = list(dragoman.read_all(form))
        assert [calls_of(one) for one in read] == [CALLS[:1], CALLS[1:]]
        assert [texts_of(one, "assistant") for one in read] == [[ANSWER]] * 2


@pytest.mark.parametrize("react", [False, True])
def test_runs_that_share_a_memory_are_one_conversation(react):
    from llama_index.core.agent.workflow import ReActAgent
    from llama_index.core.workflow import Context

    steps = [f"Action: {name}\nAction Input: {json.dumps(given)}" for name, given in CALLS]
    replies = iter([*steps, f"Answer: {ANSWER}"] * 2)
    llm = scripted(lambda messages: message("assistant", text(f"Thought: On.\n{next(replies)}")))
    agent = ReActAgent(llm=llm, tools=[count_stock]) if react else function_agent()

    async def main():
        context, events = Context(agent), []
        for question in (QUESTION, "Again."):
            handler = agent.run(question, ctx=context)
            events += [event async for event in handler.stream_events()]
            await handler
        return events

    read = dragoman.read(asyncio.run(main()))
    assert (texts_of(read, "user"), calls_of(read)) == ([QUESTION, "Again."], CALLS * 2)


def test_a_run_that_broke_off_does_not_swallow_the_next_question():
    asked = {"input": [message("user", text("Nuts?"))], "current_agent_name": "A"}
    for broken, codes in ((EVENTS[:3], []), (EVENTS, ["stream-cut-off"])):
        first, second = dragoman.read_all([*broken, asked])
        assert (texts_of(first, "user"), texts_of(second, "user")) == (["Bolts?"], ["Nuts?"])
        assert ([notice.code for notice in first.notices], second.notices) == (codes, ())


def test_a_direct_tools_output_says_why_it_has_no_results():
    from llama_index.core.agent.workflow import FunctionAgent
    from llama_index.core.tools import FunctionTool

    tool = FunctionTool.from_defaults(count_stock, return_direct=True)
    output, events, *_ = run(FunctionAgent(llm=calling(CALLS[:1]), tools=[tool]))
    (notice,) = dragoman.read(output).notices
    assert (notice.code, "return_direct" in notice.message) == ("content-missing", True)
    assert texts_of(dragoman.read(events), "tool") == [STOCK["bolt"]]


def test_each_stream_of_responses_is_read():
    pieces = [("Y", "Y"), ("Yes", "es"), ("Yes", ""), ("Yes", "Yes"), ("N", "N"), ("No", "o")]
    responses = [
        {"message": message("assistant", text(whole)), "delta": delta, "additional_kwargs": {}}
        for whole, delta in pieces
    ]
    assert [c.messages[0].text for c in dragoman.read_all(responses)] == ["Yes", "Yes", "No"]


def test_a_message_among_events_is_refused():
    with pytest.raises(dragoman.InvalidInputError, match=r"\[4\]\.role"):
        dragoman.read([*EVENTS, {"role": "user", "content": "Hi"}], source="llamaindex")


@pytest.mark.parametrize("content", [b"Seven bolts.", base64.b64encode(b"Seven bolts.")])
def test_a_text_document_is_decoded_once_in_every_form(content):
    foreign = Conversation([HumanMessage(Media("document", data=content, media_type="text/plain"))])
    (live,) = dragoman.write(foreign, to="llamaindex", objects=True).data
    for form in (live, live.model_dump(), live.model_dump(mode="json"), live.model_dump_json()):
        assert base64.b64decode(dragoman.read(form).messages[0].parts[0].data) == content


def test_a_cited_answer_gets_no_line_breaks():
    cited = dragoman.Text("green", citations=[Citation(title="t")])
    turn = dragoman.AIMessage([dragoman.Text("It is "), cited, dragoman.Text(".")])
    assert dragoman.convert([turn], to="llamaindex", objects=True).data[0].content == "It is green."


def test_reasoning_and_a_copy_with_another_id_in_additional_kwargs():
    copy = {"id": "fc_1", "name": "count_stock", "arguments": {"item": "bolts"}}
    history = [
        message("assistant", call("c1", {"item": "bolts"}), tool_calls=[copy], thinking="Hm.")
    ]
    read = dragoman.read(history)
    thought, made = read.messages[0].parts
    assert (thought, made.id, read.notices) == (Reasoning("Hm."), "c1", ())
    assert dragoman.write(read, to="llamaindex").data == history


def test_a_response_has_the_calls_that_openai_ran():
    hosted = {"type": "mcp_call", "id": "m", "name": "count", "arguments": "{}", "output": "7"}
    response = {"message": message("assistant", text("Seven."))}
    response["additional_kwargs"] = {"built_in_tool_calls": [hosted]}
    (turn,) = dragoman.read(response).messages
    assert (turn.parts[0].name, turn.text) == ("count", "Seven.")


def test_events_tie_results_to_calls_that_share_an_id_and_keep_unknown_keys():
    made = [call("count_stock", {"item": item}) for item in ("bolts", "nuts")]
    events = [{"current_agent_name": "a", "response": message("assistant", *made)}]
    for item in ("nuts", "bolts"):
        named = {"tool_name": "count_stock", "tool_id": "count_stock", "trace": f"T-{item}"}
        events.append(
            {**named, "tool_kwargs": {"item": item}, "tool_output": {"blocks": [text(item)]}}
        )
    written = dragoman.convert(events, to="openai-chat")
    turn, *results = written.data["messages"]
    told = {result["tool_call_id"]: result["content"] for result in results}
    assert [told[each["id"]] for each in turn["tool_calls"]] == ["bolts", "nuts"]
    assert "['T-nuts', 'T-bolts']" in str([notice.value for notice in written.notices])
