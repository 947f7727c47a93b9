"""A framework's spans tell the same run as its own messages."""

import asyncio

import pytest
from pydantic import BaseModel
from tests.adapters.traces.test_real_runs import FORMS, tracing
from tests.support.run import calls_of, texts_of
from tests.support.spans import codes

import dragoman


class Count(BaseModel):
    n: int


def look(item: str):
    if item == "fire":
        raise ValueError("the bin is on fire")
    return None if item == "air" else f"7 {item}"


def agent(provider, *turns, tools=(look,), **settings):
    from pydantic_ai import Agent
    from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
    from pydantic_ai.models.function import FunctionModel
    from pydantic_ai.models.instrumented import InstrumentationSettings

    script = iter(turns)

    def reply(messages, info):
        parts = next(script)
        return ModelResponse([TextPart(p) if type(p) is str else ToolCallPart(*p) for p in parts])

    made = Agent(FunctionModel(reply), tools=tools, **settings)
    made.instrument = InstrumentationSettings(tracer_provider=provider)
    return made


def told(conversation):
    return [(m.role, m.text) for m in conversation.messages], calls_of(conversation)


def double(n: int) -> int:
    return 2 * n


@pytest.mark.parametrize("name", ["final_result", "report"])
@pytest.mark.parametrize("output", [Count, double])
def test_structured_output_and_a_tool_that_returns_none(name, output):
    from pydantic_ai import ToolOutput

    provider, finished = tracing()
    turns = [[("look", {"item": "air"})], *[[(name, {"n": n})] for n in ("x", 1, 2)]]
    keeper = agent(provider, *turns, output_type=ToolOutput(output, name=name))
    run = keeper.run_sync("More?", message_history=keeper.run_sync("Air?").all_messages())
    expected = dragoman.read(run.all_messages())
    assert (calls_of(expected), expected.messages[-1].text) == (
        [("look", {"item": "air"})],
        '{"n": 2}',
    )
    last = [span for span in finished() if span.name.startswith("chat")][-1]
    for data in (*[form(finished()) for form in FORMS.values()], finished()[-1], last.attributes):
        conversation = dragoman.read(data)
        assert told(conversation) == told(expected)
        assert set(codes(conversation)) <= {"spans-skipped"}


def test_a_tool_that_is_only_named_like_an_answer():
    def final_result(n: int):
        return "noted"

    provider, finished = tracing()
    agent(provider, [("final_result", {"n": 1})], ["Done."], tools=[final_result]).run_sync("Go.")
    assert calls_of(dragoman.read(finished())) == [("final_result", {"n": 1})]


def test_a_tool_that_raises():
    provider, finished = tracing()
    with pytest.raises(ValueError, match="on fire"):
        agent(provider, [("look", {"item": "fire"})]).run_sync("Well?")
    for form in FORMS.values():
        last = dragoman.read(form(finished())).messages[-1]
        assert (last.text, last.is_error) == ("ValueError: the bin is on fire", True)


def test_structured_output_of_strands(monkeypatch):
    import strands
    from strands.models.openai import OpenAIModel
    from strands.telemetry import tracer
    from tests.support.run import chat_model
    from tests.support.server import serve

    provider, finished = tracing()
    own = tracer.Tracer()
    own.tracer_provider, own.tracer = provider, provider.get_tracer("strands")
    monkeypatch.setattr(tracer, "_tracer_instance", own)
    with serve(chat_model([("Count", {"n": 1})])) as server:
        model = OpenAIModel(client_args={"base_url": server.url, "api_key": "test"}, model_id="m")
        strands.Agent(model, callback_handler=None)("Bolts?", structured_output_model=Count)
    conversation = dragoman.read(finished())
    assert (calls_of(conversation), conversation.messages[-1].text) == ([], '{"n": 1}')


@pytest.mark.parametrize(
    ("schema", "capture", "is_captured"),
    [("1", "true", True), ("1", "false", False), ("2", "", False)],
)
def test_parallel_calls_of_google_adk(monkeypatch, schema, capture, is_captured):
    from google.adk.agents import LlmAgent
    from google.adk.models.base_llm import BaseLlm
    from google.adk.models.llm_response import LlmResponse
    from google.adk.runners import InMemoryRunner
    from google.adk.telemetry.tracing import tracer
    from google.genai import types

    items = ["bolt", "nut"]
    turns = [
        [types.Part.from_function_call(name="look", args={"item": item}) for item in items],
        [types.Part(text="Done.")],
    ]

    class Scripted(BaseLlm):
        async def generate_content_async(self, request, stream=False):
            yield LlmResponse(content=types.Content(role="model", parts=turns.pop(0)))

    provider, finished = tracing()
    monkeypatch.setattr(tracer, "_real_tracer", provider.get_tracer("adk"))
    monkeypatch.setenv("ADK_TELEMETRY_SCHEMA_VERSION_OPT_IN", schema)
    monkeypatch.setenv("ADK_CAPTURE_MESSAGE_CONTENT_IN_SPANS", capture)
    runner = InMemoryRunner(LlmAgent(name="keeper", model=Scripted(model="m"), tools=[look]))
    asyncio.run(runner.run_debug("Bolts?", quiet=True))
    assert "execute_tool (merged)" in [span.name for span in finished()]
    tools = [span for span in finished() if span.name.startswith("execute_tool")]
    for spans in (finished(), tools):
        conversation = dragoman.read(spans)
        expected = [("look", {"item": item} if is_captured else None) for item in items]
        assert calls_of(conversation) == expected
        assert texts_of(conversation, "tool") == [f"7 {item}" for item in items if is_captured]
        assert "calls-missing" not in codes(conversation)
