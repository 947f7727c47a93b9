import asyncio
import base64
import json
import typing

import attrs
import pytest
from tests.support.evaluators import agentevals_score, deepeval_score, inspect_score
from tests.support.run import ANSWER, CALLS, QUESTION, RUN, STOCK, calls_of, count_stock, texts_of
from tests.support.scoring import ragas_score

import dragoman
from dragoman import AIMessage, Citation, Media, Reasoning, Refusal, Usage
from dragoman.testing import AdapterTests

PNG = base64.b64encode(b"\x89PNG\r\n\x1a\n" + bytes(24)).decode()


def item(type, **fields):
    return {"type": type, "additional_properties": {}, **fields}


def message(role, *contents, **fields):
    return item("message", role=role, contents=list(contents), **fields)


def text(words, **fields):
    return item("text", text=words, **fields)


def call(id, arguments, hosted=False):
    return item("function_call", call_id=id, name="count_stock", arguments=arguments, hosted=hosted)


def result(id, /, words, *more, **fields):
    return item("function_result", call_id=id, result=words, items=[text(words), *more], **fields)


def update(*contents, **fields):
    return {"type": "agent_response_update", "contents": list(contents), **fields}


IMAGE = item("data", uri=f"data:image/png;base64,{PNG}", media_type="image/png")
SPAN = {"type": "text_span", "start_index": 0, "end_index": 4}
SOURCE = {"type": "citation", "url": "https://stock.example", "annotated_regions": [SPAN]}
RICH = [
    message("developer", text("Be brief.")),
    message(
        "user",
        text("Count these."),
        IMAGE,
        item("uri", uri="https://example.com/a.pdf", media_type="application/pdf", name="a.pdf"),
        item("hosted_file", file_id="file-1"),
        author_name="ann",
        message_id="m1",
    ),
    message(
        "assistant",
        item("text_reasoning", text="Two.", protected_data="e", id="rs_1"),
        call("a", '{"item":"bolt"}') | {"id": "af-1"},
        call("b", {"item": "nut"}),
    ),
    message(
        "tool",
        result("a", "412", IMAGE, id="af-1"),
        result("b", "Error: failed.", exception="FunctionInvocationError"),
        author_name="stock",
    ),
    message("assistant", text("Only bolts.", annotations=[SOURCE])),
    message("assistant", text("No.", additional_properties={"model_output_kind": "refusal"})),
]
HOSTED = [
    message(
        "assistant",
        item("mcp_server_tool_call", call_id="m", tool_name="find", server_name="s", arguments={}),
        item("mcp_server_tool_result", call_id="m", output=[text("Found.")]),
        item("code_interpreter_tool_call", call_id="c", inputs=[text("1 + 1")]),
        item("code_interpreter_tool_result", call_id="c", outputs=[text("2")]),
        call("h", '{"item":"cog"}', hosted=True),
        result("h", "9"),
        item("computer_tool_call", id="i", call_id="k", actions=[{"type": "screenshot"}]),
    ),
    message("tool", item("computer_tool_result", call_id="k", screenshot=IMAGE)),
]
MIXED = [
    message("assistant", call("a", '{"item":"bolt"}'), result("a", "412"), text("Plenty.")),
    message("assistant", call("b", "{broken")),
    message("tool", item("function_result", call_id="b", result={"left": 0}, exception="Bad.")),
]
YES = [
    message("user", item("function_approval_response", function_call=call(id, {}), approved=True))
    for id in "ab"
]
APPROVED = [
    message("assistant", call("a", {}), call("b", {})),
    YES[0],
    message("tool", result("a", "1")),
    YES[1],
    message("tool", result("b", "2")),
]
UPDATES = [update(text("Sev"), role="assistant"), update(text("en."), finish_reason="stop")]


class TestAgentFramework(AdapterTests):
    format = "agent-framework"
    samples = [RICH, HOSTED, MIXED, APPROVED]
    readings = [
        {"type": "agent_response", "messages": RICH[2:], "usage_details": {"input_token_count": 3}},
        {"type": "session", "session_id": "s", "state": {"in_memory": {"messages": RICH}}},
        UPDATES,
    ]
    expected = [(UPDATES, [AIMessage("Seven.", finish_reason="stop")])]


def make_agent(calls=CALLS, function=count_stock, **settings):
    import agent_framework as af

    class Scripted(af.FunctionInvocationLayer, af.BaseChatClient):
        def _inner_get_response(self, *, messages, stream, options, **settings):
            self.given = list(messages)
            done = any(message.role == "tool" for message in messages)
            contents = [af.Content.from_text(piece) for piece in (ANSWER[:5], ANSWER[5:])]
            if not done:
                contents = [
                    af.Content.from_function_call(f"call_{n}", name, arguments=piece)
                    for n, (name, arguments) in enumerate(calls)
                    for piece in (json.dumps(arguments)[:4], json.dumps(arguments)[4:])
                ]
            updates = [af.ChatResponseUpdate(role="assistant", contents=[c]) for c in contents]
            updates.append(af.ChatResponseUpdate(finish_reason="stop" if done else "tool_calls"))

            async def pieces():
                for piece in updates:
                    yield piece

            async def whole():
                return af.ChatResponse.from_updates(updates)

            if stream:
                return af.ResponseStream(pieces(), finalizer=af.ChatResponse.from_updates)
            return whole()

    return af.Agent(
        Scripted(), name="stock", tools=[af.tool(function, name="count_stock", **settings)]
    )


def run_agent(*arguments, **settings):
    async def run():
        agent = make_agent(*arguments, **settings)
        session = agent.create_session()
        return await agent.run(QUESTION, session=session), session

    return asyncio.run(run())


def test_every_form_of_a_run_scores_full_marks():
    response, session = run_agent()
    history = session.state["in_memory"]["messages"]
    dumps = response.to_json(), session.to_dict(), [message.to_dict() for message in history]
    for form in (response, response.messages, session, history, *dumps):
        conversation = dragoman.read(form)
        assert conversation.source == "agent-framework"
        assert calls_of(conversation) == CALLS
        assert texts_of(conversation, "tool") == list(STOCK.values())
        assert (conversation.messages[-1].text, conversation.messages[-1].name) == (ANSWER, "stock")
    assert ragas_score(session) == ragas_score(response) == 1.0
    assert [tool.name for tool in dragoman.read(response).tools] == ["count_stock"]
    assert dragoman.convert(history, to="agent-framework").data == dumps[2]


@pytest.mark.parametrize("score", [ragas_score, deepeval_score, inspect_score, agentevals_score])
def test_each_evaluator_tells_a_right_run_from_a_wrong_one(score):
    assert score(run_agent()[1]) == 1.0
    assert score(run_agent([CALLS[0], ("count_stock", {"item": "nut"})])[1]) < 1.0


def test_a_failed_tool_is_marked_and_its_exception_stays_private():
    def broken(item: str) -> str:
        """Fails."""
        raise RuntimeError("a secret")

    stored = dragoman.convert(run_agent(function=broken)[0], to="dragoman").data
    assert [m.is_error for m in dragoman.read(stored).messages if m.role == "tool"] == [True, True]
    assert "a secret" not in json.dumps(stored)


def test_streamed_updates_join_as_the_framework_joins_them():
    from agent_framework import AgentResponse

    async def run():
        return [piece async for piece in make_agent().run(QUESTION, stream=True)]

    updates = asyncio.run(run())
    ours = dragoman.read(updates)
    first, *others = dragoman.read(AgentResponse.from_updates(updates)).messages
    # A response has only the last finish reason.
    assert ours.messages == (attrs.evolve(first, finish_reason="tool_calls"), *others)
    assert (calls_of(ours), ours.messages[-1].text, ours.notices) == (CALLS, ANSWER, ())


def test_updates_that_replace_count_and_break_off():
    counted = item("usage", usage_details={"input_token_count": 3, "output_token_count": 1})
    pieces = [update(text("Six")), update(text("Sev", merge_mode="replace"), counted, counted)]
    conversation = dragoman.read(pieces)
    assert conversation.messages == (AIMessage("Sev", usage=Usage(6, output_tokens=2)),)
    assert [notice.code for notice in conversation.notices] == ["stream-cut-off"]


def test_an_agent_goes_on_from_another_formats_run():
    history = dragoman.write(
        dragoman.Conversation(RUN.messages[:-1]), to="agent-framework", objects=True
    ).data
    assert [len(message.contents) for message in history] == [1, 1, 2, 2]
    agent = make_agent()

    async def run():
        return await agent.run(history)

    assert asyncio.run(run()).text == ANSWER
    given = dragoman.read(agent.client.given)
    assert calls_of(given) == CALLS
    assert given.messages[:2] + given.messages[3:] == RUN.messages[:2] + RUN.messages[3:-1]


@pytest.mark.parametrize("sample", [RICH, HOSTED], ids=["rich", "hosted"])
def test_the_samples_are_what_its_classes_hold(sample):
    built = dragoman.convert(sample, to="agent-framework", objects=True).data
    assert [message.to_dict() for message in built] == sample


def test_every_type_of_content_comes_back():
    from agent_framework._types import ContentType

    needed = {"text": "a", "uri": "https://a.example", "file_id": "f", "name": "f", "call_id": "c"}
    for kind in typing.get_args(ContentType):
        given = [message("assistant", item(kind, **needed, actions=[{"type": "wait"}]))]
        assert dragoman.convert(given, to="agent-framework").data == given, kind


def test_what_the_contents_read_as():
    _, asked, turn, listed, failed, cited, refused = dragoman.read(RICH).messages
    assert asked.parts[1:] == (
        Media("image", media_type="image/png", data=PNG),
        Media(
            "document",
            media_type="application/pdf",
            filename="a.pdf",
            url="https://example.com/a.pdf",
        ),
        Media("document", file_id="file-1"),
    )
    assert turn.parts[0] == Reasoning("Two.", signature=dragoman.Signature("openai", value="e"))
    assert (listed.text, listed.name, listed.parts[1].data) == ("412", "count_stock", PNG)
    assert failed.is_error
    assert cited.parts[0].citations == (Citation("https://stock.example", start=0, end=4),)
    assert refused.parts == (Refusal("No."),)


def test_tools_that_the_provider_ran_are_no_calls():
    conversation = dragoman.read(HOSTED)
    assert calls_of(conversation) == [("computer", {"actions": [{"type": "screenshot"}]})]
    kinds = [type(part).__name__ for part in conversation.messages[0].parts[:6]]
    assert kinds == ["ServerToolCall", "ServerToolResult"] * 3


def test_a_result_inside_the_models_message_is_a_result():
    written = dragoman.convert(MIXED[:1], to="openai-chat", shape="messages").data
    assert [(m["role"], m["content"]) for m in written] == [
        ("assistant", None),
        ("tool", "412"),
        ("assistant", "Plenty."),
    ]


def test_a_result_after_a_tool_message_without_contents():
    given = [MIXED[1], message("tool") | {"contents": None}]
    own = dragoman.read(given).messages
    added = dragoman.Conversation([*own, dragoman.ToolMessage("9", tool_call_id="c")])
    assert dragoman.write(added, to="agent-framework").data[1]["contents"] == [result("c", "9")]


def test_sessions_with_several_histories_or_none():
    session = {"type": "session", "session_id": "s"}
    state = {"in_memory": {"messages": RICH[:1]}, "audit": {"messages": RICH[:2]}}
    read = dragoman.read_all({**session, "state": state})
    assert [(c.metadata["source_id"], len(c.messages)) for c in read] == [
        ("in_memory", 1),
        ("audit", 2),
    ]
    with pytest.raises(dragoman.InvalidInputError, match="kept by the service"):
        dragoman.read({**session, "service_session_id": "conv_1", "state": {}})


def test_an_approved_call_counts_once():
    from agent_framework import Message

    async def run():
        agent = make_agent(approval_mode="always_require")
        session = agent.create_session()
        asked = await agent.run(QUESTION, session=session)
        yes = [request.to_function_approval_response(True) for request in asked.user_input_requests]
        await agent.run(Message("user", yes), session=session)
        return asked, session

    asked, session = asyncio.run(run())
    assert calls_of(dragoman.read(asked)) == CALLS
    for form in (session, session.to_dict()):
        assert calls_of(dragoman.read(form)) == CALLS
        assert texts_of(dragoman.read(form), "tool") == list(STOCK.values())
        assert ragas_score(form) == deepeval_score(form) == 1.0
        written = dragoman.convert(form, to="openai-chat", shape="messages").data
        assert [m["role"] for m in written] == ["user", "assistant", "tool", "tool", "assistant"]
    history = session.to_dict()["state"]["in_memory"]["messages"]
    assert dragoman.convert(history, to="agent-framework").data == history
    assert dragoman.convert(session, to="agent-framework").data == history


def test_the_updates_of_two_runs_are_not_fused():
    async def run():
        return [piece async for piece in make_agent().run(QUESTION, stream=True)]

    updates = asyncio.run(run())
    twice = dragoman.read(updates + updates)
    assert [m.text for m in twice.messages] == ["", *STOCK.values(), ANSWER] * 2
    assert (calls_of(twice), twice.notices) == (CALLS * 2, ())


def piece(id, words, finish_reason=None):
    return update(text(words), response_id=id, finish_reason=finish_reason)


@pytest.mark.parametrize(
    ("updates", "cut_off"),
    [
        ([piece("a", "Yes", "stop"), piece("b", "No", "stop")], []),
        ([piece(None, "Yes", "stop"), piece(None, "No", "stop")], []),
        ([piece("a", "Y", "stop"), piece("a", "es", "stop"), piece("b", "No", "stop")], []),
        ([piece("a", "Y"), piece("b", "N"), piece("a", "es", "stop"), piece("b", "o", "stop")], []),
        ([piece("a", "Yes"), piece("b", "No", "stop")], ["messages[0]"]),
        ([piece("a", "Yes", "stop"), piece("b", "No")], ["messages[1]"]),
    ],
)
def test_each_streamed_response_is_a_turn(updates, cut_off):
    read = dragoman.read(updates)
    assert [m.text for m in read.messages] == ["Yes", "No"]
    assert [(n.code, n.path) for n in read.notices] == [("stream-cut-off", at) for at in cut_off]


@pytest.mark.parametrize("stray", [{"role": "user", "content": "Hi"}, message("user", text("Hi"))])
def test_a_message_among_updates_is_refused(stray):
    with pytest.raises(dragoman.InvalidInputError, match=r"\[2\]\.type"):
        dragoman.read([*UPDATES, stray], source="agent-framework")


def test_a_streamed_call_may_open_with_null_arguments():
    pieces = [update(call("a", None)), update(call("a", '{"item":"bolt"}'), finish_reason="stop")]
    assert calls_of(dragoman.read(pieces)) == CALLS[:1]


def test_hosted_tools_have_their_own_arguments_and_output():
    parts = dragoman.read(HOSTED).messages[0].parts
    assert [part.output for part in parts[1:6:2]] == ["Found.", "2", "9"]
    assert parts[2].arguments == {"code": "1 + 1"}


def test_approvals_leave_no_blank_turns():
    asks = message("assistant", item("function_approval_request", function_call=call("a", {})))
    history = [YES[1], APPROVED[0], asks, *APPROVED[1:]]
    assert [m.role for m in dragoman.read(history).messages] == ["assistant", "tool", "tool"]
    assert dragoman.convert(history, to="agent-framework").data == history


def test_a_session_that_the_service_keeps_may_lack_turns():
    session = {"type": "session", "session_id": "s", "service_session_id": "conv_1"}
    read = dragoman.read(session | {"state": {"audit": {"messages": RICH[:2]}}})
    assert [notice.code for notice in read.notices] == ["content-missing"]


def test_tokens_that_were_counted_apart_are_added():
    counts = {"input": 2, "cache_read_input": 50, "output": 3, "reasoning_output": 9, "total": 64}
    usage = {f"{key}_token_count": count for key, count in counts.items()}
    read = dragoman.read({"type": "chat_response", "messages": RICH[-1:], "usage_details": usage})
    assert read.messages[0].usage == Usage(
        52, output_tokens=12, cached_tokens=50, reasoning_tokens=9
    )


def test_a_bot_is_the_assistant():
    history = [message("bot", text("Hi."))]
    read = dragoman.read(history, source="agent-framework")
    assert read.messages[0].role == "assistant"
