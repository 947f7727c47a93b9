import asyncio
import json

import attrs
import pytest
from tests.adapters.gemini.samples import (
    REQUEST,
    RESPONSE,
    call,
    in_snake_case,
    model,
    result,
    user,
)
from tests.support.run import ANSWER, CALLS, QUESTION, RUN, STOCK, calls_of, count_stock, texts_of
from tests.support.scoring import ragas_score

import dragoman
from dragoman import AIMessage, HumanMessage, ServerToolCall, Usage
from dragoman.testing import AdapterTests


def event(author, content=None, invocation="i1", **fields):
    return {
        "author": author,
        "invocationId": invocation,
        **({"content": content} if content else {}),
        **fields,
    }


def with_id(part, id):
    ((key, body),) = part.items()
    return {key: {**body, "id": id}}


EVENTS = [
    event("user", REQUEST["contents"][0], id="e1", timestamp=1.5),
    event("keeper", actions={"stateDelta": {"shift": "night"}}),
    event(
        "keeper",
        REQUEST["contents"][1],
        id="e2",
        modelVersion="gemini-3-flash",
        finishReason="STOP",
        usageMetadata={**RESPONSE["usageMetadata"], "totalTokenCount": 35},
    ),
    event("keeper", REQUEST["contents"][2], id="e3", actions={"transferToAgent": "clerk"}),
    event("clerk", REQUEST["contents"][3], branch="keeper.clerk", finishReason="RECITATION"),
    event("user", user("And the weather?"), "i2"),
    event("clerk", invocation="i2", **RESPONSE["candidates"][0]),
]
SESSION = {"id": "s", "appName": "stock", "userId": "u", "state": {}, "events": EVENTS}
LISTED = {
    "eval_id": "count",
    "conversation": [
        {
            "user_content": user("Count."),
            "final_response": {"parts": [{"text": "Seven."}]},
            "intermediate_data": {
                "tool_uses": [{"name": "count", "args": {"bin": 1}}],
                "tool_responses": [{"name": "count", "response": {"result": 7}}],
                "intermediate_responses": [["clerk", [{"text": "I make it seven."}]]],
            },
        }
    ],
}
PIECES = [event("user", user("Hi")), *(event("a", model(t), partial=True) for t in ("Hel", "lo"))]


class TestGoogleADK(AdapterTests):
    format = "google-adk"
    samples = [EVENTS, in_snake_case(EVENTS)]
    readings = [SESSION, {"eval_set_id": "s", "eval_cases": [LISTED]}, PIECES]
    expected = [(PIECES, [HumanMessage("Hi"), AIMessage("Hello", name="a")])]


def test_an_events_speaker_usage_and_sources():
    messages = dragoman.read(SESSION).messages
    assert [m.name for m in messages if m.role == "assistant"] == ["keeper", "clerk", "clerk"]
    turn = messages[1]
    assert (turn.usage, turn.finish_reason) == (
        Usage(10, output_tokens=25, reasoning_tokens=20),
        "tool_calls",
    )
    assert messages[-1].parts[-1].citations[0].url == "https://example.com/rain"


def test_edits_of_usage_and_finish_reason_are_written():
    conversation = dragoman.read(EVENTS)
    messages = list(conversation.messages)
    messages[1] = attrs.evolve(messages[1], usage=Usage(1, output_tokens=22, reasoning_tokens=20))
    messages[4] = attrs.evolve(messages[4], finish_reason="length")
    events = dragoman.write(attrs.evolve(conversation, messages=messages), to="google-adk").data
    assert events[2]["usageMetadata"]["candidatesTokenCount"] == 2
    assert events[4]["finishReason"] == "MAX_TOKENS"


def test_a_session_becomes_a_request_without_its_envelope():
    contents = dragoman.convert(SESSION, to="gemini").data["contents"]
    assert contents[3] == REQUEST["contents"][3]
    assert all(content.keys() == {"role", "parts"} for content in contents)
    back = dragoman.read(dragoman.convert(REQUEST, to="google-adk").data)
    assert isinstance(back.messages[4].parts[0], ServerToolCall)


def test_pieces_count_only_until_their_whole_arrives():
    cut = dragoman.read(PIECES)
    assert (texts_of(cut, "assistant"), cut.notices[0].code) == (["Hello"], "stream-cut-off")
    whole = dragoman.read([*PIECES, event("a", model("Hello"))])
    assert (texts_of(whole, "assistant"), whole.notices) == (["Hello"], ())


def test_a_rewound_invocation_is_kept_but_is_no_part_of_the_conversation():
    events = [
        event("user", user("One")),
        event("user", user("Two"), "i2"),
        event("a", model("Oops"), "i2"),
        event("user", invocation="i3", actions={"rewindBeforeInvocationId": "i2"}),
        event("user", user("Three"), "i4"),
    ]
    conversation = dragoman.read(events)
    assert [message.text for message in conversation.messages] == ["One", "Three"]
    assert [(n.code, n.value) for n in conversation.notices] == [("events-superseded", events[1:3])]
    assert dragoman.write(conversation, to="google-adk").data == events


def test_a_confirmed_call_is_one_call_with_its_last_result():
    events = [
        event("user", user("Count.")),
        event("a", model(with_id(call(), "c1"))),
        event("a", model(with_id(call("adk_request_confirmation"), "c2"))),
        event("a", user(with_id(result(error="This needs confirmation"), "c1"))),
        event("user", user(with_id(result("adk_request_confirmation", confirmed=True), "c2"))),
        event("a", user(with_id(result(result="7"), "c1"))),
    ]
    conversation = dragoman.read(events)
    assert (calls_of(conversation), texts_of(conversation, "tool")) == ([("count", {})], ["7"])
    assert dragoman.write(conversation, to="google-adk").data == events


def test_errors_and_spoken_words():
    conversation = dragoman.read(
        [
            event("user", inputTranscription={"text": "Count.", "finished": True}),
            event("a", outputTranscription={"text": "Seven."}),
            event("a", errorCode="UNAVAILABLE", errorMessage="Overloaded"),
        ]
    )
    assert [(m.role, m.text) for m in conversation.messages] == [
        ("user", "Count."),
        ("assistant", "Seven."),
    ]
    assert [(n.code, n.value) for n in conversation.notices] == [("stream-error", "Overloaded")]


def test_the_older_lists_of_an_eval_case():
    conversation = dragoman.read(LISTED)
    assert [m.text for m in conversation.messages] == [
        "Count.",
        "",
        "7",
        "I make it seven.",
        "Seven.",
    ]
    assert calls_of(conversation) == [("count", {"bin": 1})]
    assert conversation.metadata == {"eval_id": "count"}


def run(history=(), question=QUESTION):
    """A real agent's session, its streamed events, and the requests that its model got."""
    from google.adk.agents import LlmAgent
    from google.adk.models import BaseLlm, LlmResponse
    from google.adk.runners import InMemoryRunner
    from google.genai import types

    requests = []

    class Scripted(BaseLlm):
        async def generate_content_async(self, llm_request, stream=False):
            requests.append(dragoman.read(llm_request.contents))
            if len(llm_request.contents) == 1:
                yield LlmResponse(content=model(*[call(name, **args) for name, args in CALLS]))
                return
            yield LlmResponse(content=model(ANSWER[:4]), partial=True)
            yield LlmResponse(content=model(ANSWER[4:]), partial=True)
            yield LlmResponse(content=model(ANSWER), finish_reason="STOP")

    async def main():
        agent = LlmAgent(name="keeper", model=Scripted(model="scripted"), tools=[count_stock])
        runner = InMemoryRunner(agent, app_name="stock")
        service, owner = runner.session_service, {"app_name": "stock", "user_id": "u"}
        session = await service.create_session(**owner)
        for earlier in history:
            await service.append_event(session, earlier)
        message = types.Content(**user(question))
        stream = runner.run_async(user_id="u", session_id=session.id, new_message=message)
        events = [item async for item in stream]
        return await service.get_session(**owner, session_id=session.id), events

    return *asyncio.run(main()), requests


@pytest.fixture(scope="module")
def made():
    return run()


def eval_set(session):
    from google.adk.evaluation.eval_set import EvalSet
    from google.adk.evaluation.evaluation_generator import EvaluationGenerator

    invocations = EvaluationGenerator.convert_events_to_eval_invocations(session.events)
    return EvalSet(eval_set_id="s", eval_cases=[{"eval_id": "c", "conversation": invocations}])


def eval_result(session):
    from google.adk.evaluation.eval_result import EvalCaseResult

    return EvalCaseResult(
        eval_id="c",
        final_eval_status=1,
        overall_eval_metric_results=[],
        eval_metric_result_per_invocation=[
            {"actual_invocation": invocation}
            for invocation in eval_set(session).eval_cases[0].conversation
        ],
        session_id=session.id,
    )


SAVES = {
    "session": lambda session: session,
    "events": lambda session: session.events,
    "dump": lambda session: session.model_dump(),
    "json": lambda session: session.model_dump_json(by_alias=True, exclude_none=True),
    "eval set": eval_set,
    "eval set json": lambda session: eval_set(session).model_dump_json(),
    "invocations": lambda session: eval_set(session).eval_cases[0].conversation,
    "eval result": eval_result,
}


@pytest.mark.parametrize("save", SAVES)
def test_a_real_run(made, save):
    conversation = dragoman.read(SAVES[save](made[0]))
    assert (conversation.source, conversation.notices) == ("google-adk", ())
    assert [m.text for m in conversation.messages] == [QUESTION, "", *STOCK.values(), ANSWER]
    assert (calls_of(conversation), conversation.messages[-1].name) == (CALLS, "keeper")


def test_the_streamed_events_are_the_session_without_the_question(made):
    session, events, _ = made
    assert dragoman.read(events).messages == dragoman.read(session).messages[1:]
    assert ragas_score(events) == 1


@pytest.mark.parametrize("dump", [{}, {"by_alias": True, "exclude_none": True}])
def test_real_events_come_back(made, dump, tmp_path):
    events = [item.model_dump(mode="json", **dump) for item in made[0].events]
    assert dragoman.convert(events, to="google-adk").data == events
    assert dragoman.convert(made[0], to="google-adk", objects=True).data == made[0].events
    (tmp_path / "events.jsonl").write_text("\n".join(map(json.dumps, events)))
    assert list(dragoman.read_file(tmp_path / "events.jsonl")) == [dragoman.read(events)]


def test_an_agent_goes_on_from_another_formats_history():
    written = dragoman.write(RUN, to="google-adk", objects=True, options={"agent": "keeper"})
    assert [n.code for n in written.notices if n.kind == "content"] == ["system-dropped"]
    (request,) = run(written.data, "Thanks.")[2]
    assert [m.text for m in request.messages] == [QUESTION, "", *STOCK.values(), ANSWER, "Thanks."]
    assert calls_of(request) == CALLS


def test_a_confirmed_call_beside_another_gets_its_real_result():
    from google.adk.agents import LlmAgent
    from google.adk.models import BaseLlm, LlmResponse
    from google.adk.runners import InMemoryRunner
    from google.adk.tools import FunctionTool
    from google.genai import types

    def ring() -> str:
        return "Rung."

    turns = [model(call("count_stock", item="bolt"), call("ring")), model(ANSWER)]

    class Scripted(BaseLlm):
        async def generate_content_async(self, llm_request, stream=False):
            yield LlmResponse(content=turns.pop(0))

    async def main():
        tools = [FunctionTool(count_stock, require_confirmation=True), ring]
        runner = InMemoryRunner(LlmAgent(name="a", model=Scripted(model="s"), tools=tools))
        owner = {"app_name": runner.app_name, "user_id": "u"}
        id = (await runner.session_service.create_session(**owner)).id

        async def say(part):
            message = types.Content(**user(part))
            stream = runner.run_async(user_id="u", session_id=id, new_message=message)
            return [made async for item in stream for made in item.get_function_calls()]

        request = (await say(QUESTION))[-1]
        await say(with_id(result(request.name, confirmed=True), request.id))
        return await runner.session_service.get_session(**owner, session_id=id)

    session = asyncio.run(main())
    events = [item.model_dump(mode="json") for item in session.events]
    for form in (session, events, dragoman.convert(session, to="google-adk").data):
        read = dragoman.read(form)
        results = {(m.name, m.text, m.is_error) for m in read.messages if m.role == "tool"}
        assert results == {("count_stock", STOCK["bolt"], False), ("ring", "Rung.", False)}
        assert calls_of(read) == [CALLS[0], ("ring", {})]
    (notice,) = dragoman.read(events).notices
    (placeholder,) = notice.value[0]["content"]["parts"]
    assert placeholder["function_response"]["name"] == "count_stock"
    assert dragoman.convert(events, to="google-adk").data == events


def test_a_reply_to_adk_beside_the_users_words_is_no_result():
    events = [event("user", user(result("adk_request_confirmation", confirmed=True), "Go on."))]
    assert [(m.role, m.text) for m in dragoman.read(events).messages] == [("user", "Go on.")]
    assert dragoman.convert(events, to="google-adk").data == events


@pytest.mark.parametrize("more", [[], [event("a", model(call()), partial=True)]])
def test_streamed_text_that_the_whole_event_lacks_is_kept(more):
    read = dragoman.read([*PIECES, *more, event("a", model(call()))])
    assert (texts_of(read, "assistant"), calls_of(read)) == (["Hello"], [("count", {})])
    assert [(n.code, n.path) for n in read.notices] == [("stream-cut-off", "messages[1]")]


def test_streamed_text_that_a_retry_replaces_is_in_a_notice():
    read = dragoman.read([*PIECES, event("a", model("Bye"))])
    assert texts_of(read, "assistant") == ["Bye"]
    assert [(n.code, n.value) for n in read.notices] == [("copy-dropped", "Hello")]


def test_a_models_turn_named_user_is_not_the_users():
    turns = [dragoman.HumanMessage("Hi"), dragoman.AIMessage("Hello", name="user")]
    written = dragoman.write(dragoman.Conversation(turns), to="google-adk")
    assert [item["author"] for item in written.data] == ["user", "agent"]
    assert [(n.code, n.value) for n in written.notices] == [("name-dropped", "user")]


@pytest.mark.parametrize("made", [{}, {"candidatesTokenCount": 0}, {"candidatesTokenCount": 2}])
def test_the_count_beside_that_of_thoughts_comes_back(made):
    content = {"role": "model", "parts": [{"text": "Hm.", "thought": True}]}
    counts = {"promptTokenCount": 4, "thoughtsTokenCount": 3, **made}
    events = [{"author": "keeper", "content": content, "usageMetadata": counts}]
    assert dragoman.convert(events, to="google-adk").data == events


def test_a_live_run_streams_its_text_once_and_keeps_its_calls_to_itself():
    call = {"functionCall": {"name": "count", "id": "c1", "args": {}}}
    result = {"functionResponse": {"name": "count", "id": "c1", "response": {"result": "7"}}}
    events = [event("a", model(call)), event("a", {"role": "user", "parts": [result]}), *PIECES]
    chunks = dragoman.convert_stream(iter([*events, event("a", model("Hello!"))]), "openai-chat")
    deltas = [chunk["choices"][0]["delta"] for chunk in chunks]
    assert [d["content"] for d in deltas if d.get("content")] == ["Hel", "lo", "!"]
    assert not any("tool_calls" in delta for delta in deltas)
    assert "error" in list(dragoman.convert_stream(iter(events), "openai-chat"))[-1]


def test_a_time_comes_back_exactly_unless_it_is_edited():
    events = [event("a", model("Hello")) | {"timestamp": 1700000000.1234567}]
    read = dragoman.read(events)
    assert dragoman.write(read, "google-adk").data == events
    turn = attrs.evolve(read.messages[0], time=read.messages[0].time.replace(microsecond=0))
    out = dragoman.write(attrs.evolve(read, messages=[turn]), "google-adk").data
    assert out[0]["timestamp"] == 1700000000
