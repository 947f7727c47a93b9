import asyncio
import json

import attrs
import pytest
from tests.support.run import ANSWER, CALLS, QUESTION, RUN, STOCK, SYSTEM, calls_of, texts_of
from tests.support.scoring import ragas_score
from tests.support.server import serve

import dragoman
from dragoman import AIMessage, Conversation, HumanMessage, Media, Reasoning, ToolCall, Usage
from dragoman.testing import AdapterTests
from dragoman_adapters.erniebot import messages as drop_ins

FILE = "file-000000000000042"
CALL = {"name": "count_stock", "thoughts": "Count first.", "arguments": '{"item":"歯車"}'}
SOURCES = {"results": [{"index": 1, "url": "https://stock.example", "title": "Stock"}]}
FUNCTION = {
    "name": "count_stock",
    "description": "Counts.",
    "parameters": {"type": "object", "properties": {"item": {"type": "string"}}},
    "responses": {"type": "object", "properties": {"left": {"type": "integer"}}},
}
RESPONSE = {
    "id": "as-1",
    "object": "chat.completion",
    "created": 1700000000,
    "result": "Seven.",
    "is_truncated": False,
    "need_clear_history": False,
    "finish_reason": "normal",
    "usage": {"prompt_tokens": 6, "completion_tokens": 2, "total_tokens": 8},
}
STREAM = [
    {**RESPONSE, "result": "Sev", "sentence_id": 0, "is_end": False},
    {**RESPONSE, "result": "en.", "sentence_id": 1, "is_end": True},
]


def user(text):
    return {"role": "user", "content": text}


def assistant(text, **more):
    blank = {"function_call": None, "plugin_info": None, "search_info": None}
    return {"role": "assistant", "content": text, **blank, **more}


def result(text="7", name="count_stock"):
    return {"role": "function", "name": name, "content": text}


HISTORY = [
    {"role": "system", "content": SYSTEM},
    user(f"Count these.\n<file>{FILE}</file><url>https://files.example/a.png?x=1</url>"),
    assistant("", function_call=CALL),
    result('{"left": 7}'),
    assistant("Seven.", search_info=SOURCES, plugin_info={"names": ["eChart"]}),
]
REQUEST = {
    "model": "ernie-3.5",
    "penalty_score": 1.2,
    "functions": [FUNCTION],
    "messages": [
        user("How many?"),
        {"role": "assistant", "content": None, "function_call": CALL},
        result(),
    ],
}


class TestErnieBot(AdapterTests):
    format = "erniebot"
    samples = [
        HISTORY,
        REQUEST["messages"],
        [user(f"\n<file>{FILE}</file>"), assistant("Hm."), user(f"<file>{FILE}</file>")],
        [user("Go."), assistant("", function_call={"name": "f", "arguments": "{broken"})],
    ]
    readings = [REQUEST, RESPONSE, {**RESPONSE, "result": "", "function_call": CALL}, STREAM]
    count = ToolCall("count_stock", arguments={"item": "歯車"})
    expected = [
        (RESPONSE, [AIMessage("Seven.")]),
        (readings[2], [AIMessage([Reasoning("Count first."), count])]),
    ]
    streams = [(STREAM, RESPONSE)]


def codes(notices, *kinds):
    return [notice.code for notice in notices if notice.kind in kinds]


def run_agent(calls=CALLS):
    from erniebot_agent.agents import FunctionAgent
    from erniebot_agent.chat_models.erniebot import BaseERNIEBot
    from erniebot_agent.memory import AIMessage
    from erniebot_agent.tools.base import Tool
    from erniebot_agent.tools.schema import ToolParameterView

    class Item(ToolParameterView):
        item: str

    class CountStock(Tool):
        name = "count_stock"
        description = "Counts an item."
        input_type = Item

        async def __call__(self, item):
            return {"left": STOCK.get(item)}

    class Scripted(BaseERNIEBot):
        async def chat(self, messages, **settings):
            done = sum(message.role == "function" for message in messages)
            if done == len(calls):
                return AIMessage(ANSWER, token_usage={"prompt_tokens": 30, "completion_tokens": 9})
            name, arguments = calls[done]
            call = {"name": name, "thoughts": "Count it.", "arguments": json.dumps(arguments)}
            return AIMessage("", function_call=call)

    async def run():
        agent = FunctionAgent(llm=Scripted("ernie-3.5"), tools=[CountStock()], system=SYSTEM)
        return agent, await agent.run(QUESTION)

    return asyncio.run(run())


class TestRealAgent:
    def test_every_form_of_a_run_scores_full_marks(self):
        _, response = run_agent()
        history = response.chat_history
        for form in (response, history, [m.to_dict() for m in history], [vars(m) for m in history]):
            conversation = dragoman.read(form)
            assert conversation.source == "erniebot"
            assert calls_of(conversation) == CALLS
            assert texts_of(conversation, "assistant") == [ANSWER]
            assert conversation.messages[1].parts[0] == Reasoning("Count it.")
            assert ragas_score(form) == 1.0
        assert dragoman.read(history) == dragoman.read([vars(m) for m in history])

    def test_a_wrong_run_scores_less(self):
        assert ragas_score(run_agent([CALLS[0], ("count_stock", {"item": "nut"})])[1]) < 1.0

    def test_memory_is_known_to_lack_the_calls(self):
        conversation = dragoman.read(run_agent()[0].memory)
        assert [message.text for message in conversation.messages] == [SYSTEM, QUESTION, ANSWER]
        assert codes(conversation.notices, "problem") == ["calls-missing"]


@pytest.fixture(params=["real", "drop-ins"])
def classes(request):
    from erniebot_agent.memory import messages

    return messages if request.param == "real" else drop_ins


class TestObjects:
    @pytest.fixture
    def messages(self, classes):
        asked = classes.HumanMessage(f"Count.\n<file>{FILE}</file>")
        asked.token_count = 11
        usage = {"prompt_tokens": 20, "completion_tokens": 3}
        return [
            classes.SystemMessage(SYSTEM),
            asked,
            classes.AIMessage("", function_call=CALL, token_usage=usage),
            classes.FunctionMessage("count_stock", "7"),
            classes.AIMessage("七 left", None, None, {"names": ["a"]}, SOURCES, clarify=True),
            classes.Message("critic", "Fine.", 0),
        ]

    def test_they_come_back_whole_also_through_the_canonical_json(self, messages):
        stored = json.dumps(dragoman.convert(messages, to="dragoman").data)
        for given in (messages, stored):
            back = dragoman.convert(given, to="erniebot", objects=True)
            assert [(type(m), vars(m)) for m in back.data] == [(type(m), vars(m)) for m in messages]
            assert not codes(back.notices, "content", "detail")

    def test_as_data_they_are_their_dicts_and_counts_are_reported(self, messages):
        written = dragoman.convert(messages, to="erniebot")
        assert written.data == [message.to_dict() for message in messages]
        lost = [notice.value for notice in written.notices if notice.kind == "detail"]
        assert {"token_count": 11} in lost
        assert {"input_tokens": 20, "output_tokens": 3} in lost

    def test_an_estimate_is_no_usage(self, messages):
        read = dragoman.read(messages).messages
        assert (read[2].usage, read[4].usage) == (Usage(20, output_tokens=3), None)

    def test_chunks_are_one_turn(self, classes):
        chunks = [classes.AIMessageChunk(text) for text in ("Sev", "en.")]
        assert dragoman.read(chunks).messages == (AIMessage("Seven."),)

    def test_another_formats_run_becomes_either_family(self, classes):
        options = {"drop_in": classes is drop_ins}
        built = dragoman.write(RUN, to="erniebot", objects=True, options=options).data
        assert type(built[0]) is classes.SystemMessage
        assert calls_of(dragoman.read(built)) == CALLS


class TestFiles:
    def test_tags_are_media(self):
        text = f"Look.\n<file>{FILE}</file>\n<file>file-2</file><url>https://f.example/a.png</url>"
        assert dragoman.read([user(text)]).messages[0].parts == (
            dragoman.Text("Look."),
            Media("document", file_id=FILE),
            Media("image", url="https://f.example/a.png"),
        )

    @pytest.mark.parametrize("text", [f"Is <file>{FILE}</file> it?", "Fix\n<file>a.py</file>"])
    def test_other_tags_are_text(self, text):
        assert dragoman.read([user(text)], source="erniebot").messages == (HumanMessage(text),)

    def test_an_image_reaches_openai_and_its_id_is_reported(self):
        written = dragoman.convert(HISTORY[1:2], to="openai-chat")
        image = written.data["messages"][0]["content"][1]
        assert image["image_url"] == {"url": "https://files.example/a.png?x=1"}
        assert [notice.value for notice in written.notices] == [{"file_id": FILE}]

    def test_another_vendors_file_gets_no_tag(self):
        message = HumanMessage(["Look.", Media("document", file_id="file-abc")])
        written = dragoman.write(Conversation([message]), to="erniebot")
        assert written.data == [user("Look.")]
        assert codes(written.notices, "content") == ["media-dropped"]


class TestMessagesShape:
    def test_a_whole_run_keeps_its_system_message_and_parallel_calls(self):
        written = dragoman.write(RUN, to="erniebot")
        roles = "system user assistant function assistant function assistant".split()
        assert [message["role"] for message in written.data] == roles
        back = dragoman.read(written.data)
        assert (back.source, calls_of(back)) == ("erniebot", CALLS)
        assert texts_of(back, "tool") == list(STOCK.values())
        assert codes(written.notices, "change", "problem", "content") == ["parallel-calls"]

    def test_parallel_calls_added_to_its_own_history_are_split(self):
        own = dragoman.read(HISTORY)
        written = dragoman.write(
            attrs.evolve(own, messages=own.messages + RUN.messages[1:]), to="erniebot"
        )
        assert written.data[:5] == HISTORY
        assert calls_of(dragoman.read(written.data))[1:] == CALLS
        assert not codes(written.notices, "problem", "content")

    def test_reasoning_without_a_call_is_reported(self):
        turns = [HumanMessage("Hi."), AIMessage([Reasoning("Hm."), "Hello."])]
        written = dragoman.write(Conversation(turns), to="erniebot")
        assert written.data[1] == assistant("Hello.")
        assert codes(written.notices, "content") == ["reasoning-dropped"]


PLAIN = {"role": "assistant", "content": "Pear."}
CALLED = assistant("", function_call=CALL)
BLANK_NAME = assistant("", function_call={**CALL, "name": " "})
REFUSED = {
    "even": ({"messages": [user("a"), PLAIN]}, "last-turn-not-user"),
    "model first": ({"messages": [PLAIN, user("a")]}, "first-turn-not-user"),
    "two users": ({"messages": [user("a"), user("b"), user("c")]}, "turns-not-alternating"),
    "user after result": (
        {"messages": [user("a"), CALLED, result(), user("b")]},
        "reply-missing",
    ),
    "system role": ({"messages": [HISTORY[0], user("a")]}, "system-misplaced"),
    "late system": ({"messages": [user("a"), PLAIN, HISTORY[0], user("b")]}, "system-misplaced"),
    "system and functions": ({**REQUEST, "system": SYSTEM}, "system-misplaced"),
    "other name": ({"messages": [user("a"), CALLED, result(name="g")]}, "orphan-result"),
    "no name": (
        {"messages": [user("a"), CALLED, {"role": "function", "content": "7"}]},
        "name-illegal",
    ),
    "blank name": ({"messages": [user("a"), BLANK_NAME, result(name=" ")]}, "name-illegal"),
    "unanswered": ({"messages": [user("a"), CALLED, user("b")]}, "unanswered-call"),
    "empty": ({"messages": []}, "no-messages"),
}


def assert_sendable(request):
    turns = request["messages"]
    assert len(turns) % 2 == 1
    assert all(turn["role"] in ("user", "function") for turn in turns[::2])
    assert all(turn["role"] == "assistant" for turn in turns[1::2])
    for asked, answer in zip(turns[1::2], turns[2::2], strict=True):
        name = (asked.get("function_call") or {}).get("name")
        assert answer.get("name") == name and (name is None or name.strip())
    assert not (request.get("system") and request.get("functions"))


class TestRequests:
    def test_a_good_one_passes_and_comes_back(self):
        assert dragoman.check(REQUEST) == []
        assert dragoman.convert(REQUEST, to="erniebot", shape="request").data == REQUEST

    @pytest.mark.parametrize(("body", "code"), REFUSED.values(), ids=REFUSED)
    def test_a_bad_one_is_found_kept_and_repaired(self, body, code):
        assert code in [notice.code for notice in dragoman.check(body, source="erniebot")]
        settings = {"to": "erniebot", "source": "erniebot", "shape": "request"}
        assert dragoman.convert(body, **settings).data == body
        repaired = dragoman.convert(body, **settings, repair=True)
        assert_sendable(repaired.data)
        assert not codes(repaired.notices, "content", "problem")
        assert dragoman.check(repaired.data, source="erniebot") == []

    def test_a_finished_run_is_a_good_history_but_no_request(self):
        assert dragoman.convert(HISTORY, to="erniebot").notices == ()
        assert [notice.code for notice in dragoman.check(HISTORY)] == ["last-turn-not-user"]
        repaired = dragoman.convert(HISTORY, to="erniebot", repair=True).data
        assert (repaired[:-1], dragoman.check(repaired)) == (HISTORY, [])

    def test_unanswered_parallel_calls_both_arrive(self):
        turns = [HumanMessage("Go."), AIMessage([ToolCall("f"), ToolCall("g")])]
        written = dragoman.write(Conversation(turns), to="erniebot", shape="request")
        assert calls_of(dragoman.read(written.data)) == [("f", {}), ("g", {})]

    def test_the_real_sdk_sends_it_and_its_response_is_read(self):
        import erniebot

        tool = dragoman.Tool("count_stock")
        unfinished = Conversation(RUN.messages[:-1], tools=[tool])
        request = dragoman.write(
            unfinished, to="erniebot", shape="request", objects=True, repair=True
        ).data
        with serve(lambda path, body: RESPONSE) as server:
            config = {"api_type": "custom", "api_base_url": server.url, "access_token": "test"}
            response = erniebot.ChatCompletion.create(
                model="ernie-3.5", validate_functions=True, _config_=config, **request
            )
        assert {key: server.bodies[0][key] for key in request} == request
        assert_sendable(server.bodies[0])
        assert request["messages"][0]["content"] == f"{SYSTEM}\n{QUESTION}"
        assert dragoman.read(response) == dragoman.read(RESPONSE)


class TestResponses:
    def test_a_stream_is_its_response(self):
        turn = AIMessage("Seven.", id="as-1", usage=Usage(6, output_tokens=2), finish_reason="stop")
        assert dragoman.read(STREAM).messages == dragoman.read(RESPONSE).messages == (turn,)
        assert len(list(dragoman.read_all(STREAM + STREAM))) == 2

    def test_a_stream_that_ends_early(self):
        cut = dragoman.read(STREAM[:1])
        assert (cut.messages[0].text, codes(cut.notices, "problem")) == ("Sev", ["stream-cut-off"])
        failed = dragoman.read([STREAM[0], {"error_code": 336003, "error_msg": "bad"}])
        assert codes(failed.notices, "problem") == ["stream-error"]

    def test_it_becomes_the_message_that_the_agent_would_make(self):
        from erniebot.response import EBResponse
        from erniebot_agent.chat_models.erniebot import convert_response_to_output
        from erniebot_agent.memory import AIMessage

        for more in (
            {"result": "", "function_call": CALL},
            {"search_info": {"search_results": SOURCES["results"]}},
            {"plugin_info": [{"status": "1"}], "plugin_metas": [{"pluginNameForModel": "eChart"}]},
        ):
            response = EBResponse(200, {**RESPONSE, **more}, {})
            made = convert_response_to_output(response, AIMessage)
            assert dragoman.convert(response, to="erniebot").data == [made.to_dict()]


class TestDetection:
    @pytest.mark.parametrize(
        ("chat", "claimed"),
        [
            ([user("a"), PLAIN, user("b")], True),
            ([user("a"), PLAIN], False),
            ([user("a"), user("b"), user("c")], False),
            ([HISTORY[0], user("a"), PLAIN], False),
            ([user([{"type": "text", "text": "a"}])], False),
            ([user("")], False),
        ],
    )
    def test_plain_chat_is_claimed_only_as_ernie_would_take_it(self, chat, claimed):
        found = dragoman.detect(chat)
        assert found.format == "openai-chat"
        assert ("erniebot" in [candidate.format for candidate in found.candidates]) == claimed

    def test_openais_legacy_functions_are_not_claimed(self):
        call = {"role": "assistant", "function_call": {"name": "count_stock", "arguments": "{}"}}
        assert dragoman.detect([user("a"), call, result()]).format == "openai-chat"

    def test_a_mixed_history_is_refused_with_its_place(self):
        with pytest.raises(dragoman.InvalidInputError) as caught:
            dragoman.read([*HISTORY, {"role": "tool", "tool_call_id": "a", "content": "7"}])
        assert caught.value.path == "[5].role"
