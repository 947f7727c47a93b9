"""Token details, cost, time and settings in the formats of evaluators and traces."""

import json
from datetime import UTC, datetime

import attrs
import pytest
from tests.support.spans import flattened, genai, span, text

import dragoman
from dragoman import AIMessage, Conversation, HumanMessage, Settings, Tool, Usage

NOON = datetime(2026, 3, 1, 12, tzinfo=UTC)
USAGE = Usage(
    1030, output_tokens=9, cached_tokens=1000, cache_write_tokens=20, reasoning_tokens=4, cost=0.25
)
SETTINGS = Settings(max_tokens=50, temperature=0.5, stop=["END"], seed=7)
CHAT = Conversation(
    [HumanMessage("Bolts?", time=NOON), AIMessage("412.", usage=USAGE)], settings=SETTINGS
)
SAID = [text("user", "Bolts?")], text("assistant", "412.")


def test_inspect_counts_the_cache_apart_from_the_input():
    log = dragoman.write(CHAT, to="inspect", shape="log", objects=True).data
    usage = log.samples[0].output.usage
    assert (usage.input_tokens, usage.input_tokens_cache_read) == (10, 1000)
    assert (usage.total_tokens, usage.total_cost) == (1039, 0.25)
    assert log.eval.model_generate_config.stop_seqs == ["END"]
    read = dragoman.read(log)
    assert (read.messages[-1].usage, read.settings) == (USAGE, SETTINGS)


def test_an_inspect_event_gives_its_settings_and_time():
    from inspect_ai.event import ModelEvent
    from inspect_ai.log import EvalSample
    from inspect_ai.model import GenerateConfig, ModelOutput

    output = ModelOutput.from_content("m", "412.")
    config = GenerateConfig(max_tokens=50, reasoning_effort="low")
    given = {"model": "m", "input": [], "tools": [], "tool_choice": "any", "timestamp": NOON}
    event = ModelEvent(**given, config=config, output=output)
    sample = {"id": 1, "epoch": 1, "input": "Bolts?", "target": ""}
    read = dragoman.read(EvalSample(**sample, messages=[output.message], events=[event]))
    assert read.settings == Settings(max_tokens=50, reasoning_effort="low", tool_choice="required")
    assert read.messages[0].time == NOON


def test_atif_holds_every_count_and_the_time():
    read = dragoman.read(dragoman.write(CHAT, to="atif", objects=True).data)
    assert (read.messages[0].time, read.messages[1].usage) == (NOON, USAGE)


def test_an_atif_timestamp_keeps_its_spelling_until_it_is_edited():
    data = dragoman.write(CHAT, to="atif").data
    data["steps"][0]["timestamp"] = "2026-03-01T12:00:00Z"
    read = dragoman.read(data)
    assert dragoman.write(read, to="atif").data == data
    later = attrs.evolve(read.messages[0], time=NOON.replace(hour=13))
    steps = dragoman.write(attrs.evolve(read, messages=[later]), to="atif").data["steps"]
    assert steps[0]["timestamp"] == "2026-03-01T13:00:00+00:00"


def test_genai_attributes_hold_counts_settings_and_strict_tools():
    chat = attrs.evolve(CHAT, tools=[Tool("count", strict=True)])
    data = dragoman.write(chat, to="otel-genai").data
    assert data["gen_ai.usage.cache_read.input_tokens"] == 1000
    assert data["gen_ai.request.stop_sequences"] == ["END"]
    read = dragoman.read(data)
    assert read.messages[-1].usage == attrs.evolve(USAGE, cost=None)
    assert (read.settings, read.tools[0].strict) == (SETTINGS, True)
    assert dragoman.write(read, to="otel-genai").data == data


@pytest.mark.parametrize(
    "attributes",
    [
        genai(*SAID)
        | {
            "gen_ai.request.max_tokens": 50,
            "gen_ai.usage.input_tokens": 10,
            "gen_ai.usage.cache_read.input_tokens": 1000,
            "gen_ai.usage.cost": 0.25,
        },
        flattened(*SAID)
        | {
            "llm.invocation_parameters": json.dumps({"max_completion_tokens": 50}),
            "llm.token_count.prompt": 1010,
            "llm.token_count.prompt_details.cache_read": 1000,
            "llm.cost.total": 0.25,
        },
    ],
)
def test_a_span_gives_its_counts_cost_time_and_settings(attributes):
    read = dragoman.read([span(1, attributes, at=NOON.timestamp() - 2, took=2)])
    reply = read.messages[-1]
    assert (reply.usage, reply.time) == (Usage(1010, cached_tokens=1000, cost=0.25), NOON)
    assert read.settings == Settings(max_tokens=50)


def test_the_ai_sdk_s_settings_cross_and_come_back():
    request = {
        "messages": [{"role": "user", "content": "Bolts?"}],
        "maxTokens": 50,
        "toolChoice": {"type": "tool", "toolName": "count"},
    }
    read = dragoman.read(request, source="vercel-ai")
    assert read.settings == Settings(max_tokens=50, tool_choice="required", allowed_tools=["count"])
    assert dragoman.write(read, to="vercel-ai", shape="request").data == request
    assert dragoman.write(CHAT, to="vercel-ai", shape="request").data["maxOutputTokens"] == 50


def test_a_sharegpt_tool_is_strict_and_comes_back():
    tools = json.dumps([{"name": "count", "strict": True}])
    record = {"conversations": [{"from": "human", "value": "Bolts?"}], "tools": tools}
    assert dragoman.read(record).tools[0].strict is True
    assert dragoman.convert(record, to="sharegpt").data == record


def test_an_earlier_call_s_other_settings_are_reported():
    (question,), answer = SAID
    first = span(1, genai([question], answer) | {"gen_ai.request.seed": 1})
    later = genai([question, answer, text("user", "Nuts?")], text("assistant", "9."))
    read = dragoman.read([first, span(2, later | {"gen_ai.request.seed": 2})])
    left = dragoman.toolkit.leftovers_of(read, "otel-genai", aside=True)
    assert (read.settings.seed, left["earlier_settings"]) == (2, [{"seed": 1}])


def test_a_count_that_was_kept_as_a_float_crosses():
    config = {"top_k": 40.0, "max_output_tokens": 8.0}
    request = {"contents": [{"parts": [{"text": "Hi."}]}], "generation_config": config}
    sent = dragoman.convert(request, to="anthropic").data
    assert repr((sent["top_k"], sent["max_tokens"])) == "(40, 8)"
    assert repr(dragoman.convert(request, to="gemini").data["generation_config"]["top_k"]) == "40.0"
    assert dragoman.convert(request, to="openai-responses").data["max_output_tokens"] == 16
