"""What ADK stores several times, or in several events, is read once and comes back as it was."""

import asyncio
import json

import attrs
import pydantic
import pytest
from tests.adapters.gemini.samples import call, model, result, user
from tests.adapters.test_google_adk import eval_set, event, with_id
from tests.support.run import count_stock

import dragoman


class Count(pydantic.BaseModel):
    n: int


def session_of(*turns):
    from google.adk.agents import LlmAgent
    from google.adk.models import BaseLlm, LlmResponse
    from google.adk.runners import InMemoryRunner
    from google.genai import types

    script = iter(turns)

    class Scripted(BaseLlm):
        async def generate_content_async(self, llm_request, stream=False):
            yield LlmResponse(content=next(script), usage_metadata={"prompt_token_count": 9})

    async def main():
        agent = LlmAgent(
            name="a", model=Scripted(model="s"), tools=[count_stock], output_schema=Count
        )
        runner = InMemoryRunner(agent)
        owner = {"app_name": runner.app_name, "user_id": "u"}
        id = (await runner.session_service.create_session(**owner)).id
        message = types.Content(**user("Count."))
        async for _ in runner.run_async(user_id="u", session_id=id, new_message=message):
            pass
        return await runner.session_service.get_session(**owner, session_id=id)

    return asyncio.run(main())


def said(data):
    return [(message.role, message.text) for message in dragoman.read(data).messages]


def comes_back(events):
    back = dragoman.convert(dragoman.convert(events, to="dragoman").data, to="google-adk")
    return back.data == events and not any(n.kind in ("content", "problem") for n in back.notices)


def with_answer(events, text):
    read = dragoman.read(events)
    edited = attrs.evolve(read, messages=[*read.messages[:-1], read.messages[-1].with_text(text)])
    return dragoman.write(edited, to="google-adk").data


ANSWER = call("set_model_response", n=70707070707)


@pytest.mark.parametrize(
    ("turns", "roles"),
    [
        ([model(ANSWER)], "assistant"),
        ([model({"text": "Easy.", "thought": True}, ANSWER)], "assistant"),
        ([model(call("count_stock", item="bolt"), ANSWER)], "assistant tool assistant"),
        ([model(call("set_model_response", n="many")), model(ANSWER)], "assistant user assistant"),
    ],
)
def test_structured_output_is_the_answer_and_no_call(turns, roles):
    session = session_of(*turns)
    events = [item.model_dump(mode="json") for item in session.events]
    for form in (session, events, eval_set(session)):
        _, *messages = [m for m in dragoman.read(form).messages if m.text or m.tool_calls]
        assert " ".join(message.role for message in messages) == roles
        assert json.loads(messages[-1].text) == {"n": 70707070707}
        assert "set_model_response" not in [
            getattr(p, "name", "") for m in messages for p in m.parts
        ]
    assert dragoman.read(events).messages[1].usage.input_tokens == 9
    assert comes_back(events)
    edited = with_answer(events, '{"n": 8}')
    assert said(edited) == [*said(events)[:-1], ("assistant", '{"n": 8}')]
    assert "70707070707" not in json.dumps(edited)


def test_structured_output_without_its_final_event():
    events = [event("user", user("Count.")), event("a", model(ANSWER))]
    assert json.loads(said(events)[-1][1]) == {"n": 70707070707}
    assert comes_back(events)


def test_chunks_in_events_of_their_own_are_one_answer():
    chunks = [event("a", model(text), id=text) for text in ("On the le", "ft", " wall.")]
    events = [event("user", user("Where?")), *chunks]
    assert said(events) == [("user", "Where?"), ("assistant", "On the left wall.")]
    assert comes_back(events)
    assert said(with_answer(events, "No.")) == [("user", "Where?"), ("assistant", "No.")]


@pytest.mark.parametrize(
    "first",
    [
        event("a", model("one"), finishReason="STOP"),
        event("b", model("one")),
        event("a", model("1.")),
    ],
)
def test_two_answers_stay_two(first):
    assert len(said([first, event("a", model("two"))])) == 2


def test_a_call_stored_twice_is_one():
    asked = event("a", model(with_id(call(bin=1), "c")))
    events = [event("user", user("Go.")), asked, asked, event("a", user(with_id(result(n=7), "c")))]
    assert [role for role, _ in said(events)] == ["user", "assistant", "tool"]
    assert comes_back(events)


def test_results_of_two_tools_with_one_id_both_count():
    events = [event("a", model(*[with_id(call(name), "c") for name in "fg"]))]
    events += [event("a", user(with_id(result(name, output=name), "c"))) for name in "fg"]
    assert said(events)[1:] == [("tool", "f"), ("tool", "g")]


def test_rewound_partial_events_stay_removed():
    rewind = event("user", invocation="i2", actions={"rewindBeforeInvocationId": "i1"})
    gone = [event("user", user("Gone.")), event("a", model("Also go"), partial=True)]
    assert said([*gone, rewind, event("user", user("Here."), "i3")]) == [("user", "Here.")]


def test_an_agents_words_under_the_role_user_are_the_agents():
    events = [event("user", user("Hi.")), event("a", user("Hello."))]
    assert said(events) == [("user", "Hi."), ("assistant", "Hello.")]
    assert comes_back(events)


def test_every_transcript_is_read():
    both = event("a", inputTranscription={"text": "Hi."}, outputTranscription={"text": "Hello."})
    pieces = [event("a", outputTranscription={"text": t}, partial=True) for t in ("Bin fo", "ur")]
    assert said([both, *pieces]) == [
        ("user", "Hi."),
        ("assistant", "Hello."),
        ("assistant", "Bin four"),
    ]
    assert [notice.code for notice in dragoman.read(pieces).notices] == ["stream-cut-off"]
    whole = event("a", outputTranscription={"text": "Bin four.", "finished": True})
    assert said([*pieces, whole]) == [("assistant", "Bin four.")]


def test_a_search_and_its_tokens_are_read_and_come_back():
    usage = {"promptTokenCount": 10, "toolUsePromptTokenCount": 500}
    grounding = {"webSearchQueries": ["bins"]}
    events = [event("a", model("Seven."), usageMetadata=usage, groundingMetadata=grounding)]
    (turn,) = dragoman.read(events).messages
    assert (turn.parts[0].arguments, turn.usage.input_tokens) == ({"queries": ["bins"]}, 510)
    assert comes_back(events)
