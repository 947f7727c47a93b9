"""Real instrumentations on the real SDK, with only the model scripted."""

import base64
import json
import random
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from tests.support.run import (
    ANSWER,
    CALLS,
    QUESTION,
    STOCK,
    SYSTEM,
    calls_of,
    chat_model,
    count_stock,
    texts_of,
)
from tests.support.scoring import ragas_score
from tests.support.server import serve
from tests.support.spans import codes

import dragoman


@pytest.fixture
def url():
    with serve(chat_model()) as server:
        yield server.url


def tracing(**limits):
    from opentelemetry.sdk.trace import SpanLimits, TracerProvider
    from opentelemetry.sdk.trace.export import SimpleSpanProcessor
    from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

    provider, exporter = TracerProvider(span_limits=SpanLimits(**limits)), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    return provider, exporter.get_finished_spans


@pytest.fixture
def instrument():
    from openinference.instrumentation.openai import OpenAIInstrumentor

    yield lambda provider, **more: OpenAIInstrumentor().instrument(tracer_provider=provider, **more)
    OpenAIInstrumentor().uninstrument()


def agent(url, provider, tools=(count_stock,), name="keeper", **settings):
    from pydantic_ai import Agent
    from pydantic_ai.models.instrumented import InstrumentationSettings
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.openai import OpenAIProvider

    model = OpenAIChatModel("gpt-4o", provider=OpenAIProvider(base_url=url, api_key="test"))
    made = Agent(model, instructions=SYSTEM, tools=tools, name=name)
    made.instrument = InstrumentationSettings(tracer_provider=provider, **settings)
    return made


def tool_loop(url, earlier=(), between=lambda: None):
    import openai

    client = openai.OpenAI(base_url=url, api_key="test")
    messages = [{"role": "system", "content": SYSTEM}, *earlier]
    messages.append({"role": "user", "content": QUESTION})
    reply = client.chat.completions.create(model="gpt-4o", messages=messages).choices[0].message
    messages.append(reply.model_dump(exclude_none=True))
    for call in reply.tool_calls:
        found = count_stock(**json.loads(call.function.arguments))
        messages.append({"role": "tool", "tool_call_id": call.id, "content": found})
    between()
    client.chat.completions.create(model="gpt-4o", messages=messages)


def protobuf(spans):
    from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans

    return encode_spans(spans)


def base64_ids(spans):
    from google.protobuf.json_format import MessageToDict

    return MessageToDict(protobuf(spans))


def hex_ids(spans):
    document = base64_ids(spans)
    for resource in document["resourceSpans"]:
        for span in (span for scope in resource["scopeSpans"] for span in scope["spans"]):
            for key in {"traceId", "spanId", "parentSpanId"} & span.keys():
                span[key] = base64.b64decode(span[key]).hex()
    return document


FORMS = {
    "live": lambda spans: spans,
    "protobuf": protobuf,
    "base64 ids": base64_ids,
    "hex ids": hex_ids,
    "to_json texts": lambda spans: [span.to_json() for span in spans],
    "console": lambda spans: "\n".join(span.to_json() for span in spans),
    "batches": lambda spans: [hex_ids([span]) for span in spans],
}


def assert_is_the_run(conversation):
    roles = [message.role for message in conversation.messages]
    assert roles == ["system", "user", "assistant", "tool", "tool", "assistant"]
    assert calls_of(conversation) == CALLS
    assert texts_of(conversation, "system") == [SYSTEM]
    assert texts_of(conversation, "user") == [QUESTION]
    assert sorted(texts_of(conversation, "tool")) == sorted(STOCK.values())
    assert conversation.messages[-1].text.strip() == ANSWER


def assert_reads_in_every_form(spans, source):
    for name, form in FORMS.items():
        conversation = dragoman.read(form(spans))
        assert conversation.source == source, name
        assert_is_the_run(conversation)
        assert conversation == dragoman.read(form(spans[::-1])) == dragoman.read(spans), name


def test_pydantic_ai(url):
    provider, finished = tracing()
    agent(url, provider).run_sync(QUESTION)
    assert_reads_in_every_form(finished(), "otel-genai")
    conversation = dragoman.read(finished())
    chats = [span.context for span in finished() if span.name.startswith("chat")]
    assert conversation.metadata["trace_ids"] == [f"{chats[0].trace_id:032x}"]
    assert conversation.metadata["span_ids"] == [f"{chat.span_id:016x}" for chat in chats]
    assert conversation.metadata["agent"] == "keeper"
    assert [tool.name for tool in conversation.tools] == ["count_stock"]
    first = conversation.messages[2]
    assert (first.model, first.finish_reason) == ("gpt-4o", "tool_calls")
    assert first.usage == dragoman.Usage(10, output_tokens=5, cost=first.usage.cost)
    assert first.usage.cost > 0
    assert not conversation.notices
    assert ragas_score(hex_ids(finished())) == 1.0


def test_the_agents_span_alone_holds_the_run(url):
    provider, finished = tracing()
    agent(url, provider).run_sync(QUESTION)
    assert_is_the_run(dragoman.read(finished()[-1]))
    assert_is_the_run(dragoman.read(finished()[-1].attributes))


def test_openinference_with_a_trace_a_call(url, instrument):
    provider, finished = tracing()
    instrument(provider)
    tool_loop(url)
    assert_reads_in_every_form(finished(), "openinference")
    assert len(dragoman.read(finished()).metadata["trace_ids"]) == 2
    assert_is_the_run(dragoman.read(finished()[-1].attributes))
    assert ragas_score(base64_ids(finished())) == 1.0


def test_two_interleaved_runs_with_the_same_words(url, instrument):
    provider, finished = tracing()
    instrument(provider)
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(tool_loop, [url] * 2, [()] * 2, [Barrier(2, timeout=60).wait] * 2))
    one, other = dragoman.read_all(finished())
    assert_is_the_run(one)
    assert_is_the_run(other)
    assert len({*one.metadata["span_ids"], *other.metadata["span_ids"]}) == 4


def test_a_sub_agent_that_opens_with_the_same_words(url):
    provider, finished = tracing()
    clerk = agent(url, provider, name="clerk")

    async def count_stock(item: str) -> str:
        await clerk.run(QUESTION)
        return STOCK[item]

    agent(url, provider, [count_stock]).run_sync(QUESTION)
    conversations = list(dragoman.read_all(finished()))
    assert [c.metadata["agent"] for c in conversations] == ["keeper", "clerk", "clerk"]
    for conversation in conversations:
        assert_is_the_run(conversation)


@pytest.mark.parametrize("source", [None, "otel-genai", "openinference"])
def test_an_export_with_both_conventions_loses_no_run(url, instrument, source):
    provider, finished = tracing()
    agent(url, provider).run_sync(QUESTION)
    instrument(provider)
    tool_loop(url)
    agent(url, provider).run_sync(QUESTION)  # Both instrumentations record this run.
    conversations = list(dragoman.read_all(hex_ids(finished()), source=source))
    assert len(conversations) == 3
    for conversation in conversations:
        assert_is_the_run(conversation)


EARLIER = [{"role": ("user", "assistant")[n % 2], "content": f"turn {n}"} for n in range(100)]


@pytest.mark.parametrize("kept", [40, 128])
def test_raw_bodies_stand_in_for_messages_past_the_attribute_limit(url, instrument, kept):
    provider, finished = tracing(max_span_attributes=1000)
    instrument(provider)
    tool_loop(url, EARLIER)
    spans = [json.loads(span.to_json()) for span in finished()]
    for span in spans:  # Some releases keep the first attributes, and the span's kind.
        *first, kind = span["attributes"].items()
        span["attributes"] = dict([*first[: kept - 1], kind])
    conversation = dragoman.read(spans)
    assert [m.text for m in conversation.messages[1:101]] == [m["content"] for m in EARLIER]
    assert (len(conversation.messages), calls_of(conversation)) == (106, CALLS)
    assert not conversation.notices


@pytest.mark.parametrize("limit", [41, 42])
def test_earlier_calls_stand_in_where_the_limit_takes_the_raw_bodies_too(instrument, limit):
    import openai

    provider, finished = tracing(max_span_attributes=limit)
    instrument(provider)
    with serve(chat_model([])) as server:
        client = openai.OpenAI(base_url=server.url, api_key="test")
        messages = [{"role": "system", "content": SYSTEM}, {"role": "tool", "content": "ready"}]
        for n in range(25):
            messages.append({"role": "user", "content": f"turn {n}"})
            reply = client.chat.completions.create(model="gpt-4o", messages=messages)
            messages.append({"role": "assistant", "content": reply.choices[0].message.content})
    assert "input.value" not in finished()[-1].attributes
    conversation = dragoman.read(finished())
    assert [m.text for m in conversation.messages] == [m["content"] for m in messages]
    assert not conversation.notices
    assert codes(dragoman.read(finished()[-1])) == ["content-missing"]


def test_the_length_limit_is_reported_and_tool_spans_fill_in(url):
    provider, finished = tracing(max_span_attribute_length=330)
    agent(url, provider).run_sync(QUESTION)
    conversation = dragoman.read(finished())
    assert_is_the_run(conversation)
    assert set(codes(conversation)) == {"content-missing"}


def test_content_that_was_not_captured(url):
    provider, finished = tracing()
    agent(url, provider, include_content=False).run_sync(QUESTION)
    conversation = dragoman.read(finished())
    assert calls_of(conversation) == [("count_stock", None)] * 2
    assert texts_of(conversation, "tool") == []
    assert codes(conversation) == ["content-missing"]
    with pytest.raises(dragoman.LossError, match="content capture"):
        dragoman.convert(finished(), to="ragas", fail_on=["problem"])


@pytest.mark.parametrize("hidden", [("inputs", "outputs"), ("input_text", "output_text")])
def test_content_that_was_hidden(url, instrument, hidden):
    from openinference.instrumentation import TraceConfig

    provider, finished = tracing()
    instrument(provider, config=TraceConfig(**{f"hide_{what}": True for what in hidden}))
    tool_loop(url)
    assert all("content-missing" in codes(c) for c in dragoman.read_all(finished()))


def test_the_frameworks_span_stands_in_for_a_hidden_one_inside_it(url, instrument):
    from openinference.instrumentation import TraceConfig

    provider, finished = tracing()
    instrument(provider, config=TraceConfig(hide_input_text=True))
    agent(url, provider).run_sync(QUESTION)
    assert_is_the_run(dragoman.read(finished()))


@pytest.mark.parametrize("opt_in", ["", "gen_ai_latest_experimental"])
def test_strands_events(url, monkeypatch, opt_in):
    import strands
    from strands.models.openai import OpenAIModel
    from strands.telemetry import tracer

    monkeypatch.setenv("OTEL_SEMCONV_STABILITY_OPT_IN", opt_in)
    provider, finished = tracing()
    own = tracer.Tracer()
    own.tracer_provider, own.tracer = provider, provider.get_tracer("strands")
    monkeypatch.setattr(tracer, "_tracer_instance", own)
    model = OpenAIModel(client_args={"base_url": url, "api_key": "test"}, model_id="gpt-4o")
    tools = [strands.tool(count_stock)]
    strands.Agent(model, system_prompt=SYSTEM, tools=tools, callback_handler=None)(QUESTION)
    conversation = dragoman.read(hex_ids(finished()))
    assert_is_the_run(conversation)
    assert codes(conversation) == ["spans-skipped"]


@pytest.mark.parametrize("line", [lambda s: json.dumps(hex_ids([s])), lambda s: s.to_json(None)])
def test_json_lines_in_any_order(url, tmp_path, line):
    provider, finished = tracing()
    for _ in range(2):
        agent(url, provider).run_sync(QUESTION)
    with provider.get_tracer("web").start_as_current_span("GET /health"):
        pass
    lines = [line(span) for span in finished()]
    random.Random(0).shuffle(lines)
    (tmp_path / "spans.jsonl").write_text("\n".join(lines))
    one, other = dragoman.read_file(tmp_path / "spans.jsonl")
    assert_is_the_run(one)
    assert_is_the_run(other)


def test_written_attributes_go_on_a_real_span():
    from tests.support.run import RUN

    provider, finished = tracing()
    attributes = dragoman.write(RUN, to="otel-genai").data
    provider.get_tracer("replay").start_span("chat", attributes=attributes).end()
    assert dragoman.read(hex_ids(finished())).messages == RUN.messages
