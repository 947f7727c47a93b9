"""Runs that the real Langfuse, LangSmith and MLflow SDKs record, scored by the real ragas."""

import gzip
import json
import threading
import uuid
from contextlib import contextmanager
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import langfuse
import langsmith
import mlflow
import openai
import pytest
from langchain.agents import create_agent
from langchain_core.documents import Document
from langchain_core.retrievers import BaseRetriever
from langchain_openai import ChatOpenAI
from langsmith.wrappers import wrap_openai
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.sdk.trace import TracerProvider
from tests.support.run import ANSWER, QUESTION, RUN, SYSTEM, chat_model, count_stock
from tests.support.scoring import ragas_score
from tests.support.server import serve

import dragoman

PASSAGES = ["Bolts are in bin A.", "Gears are in bin C."]
TOOL = {"type": "function", "function": {"name": "count_stock", "parameters": {"type": "object"}}}


class Shelves(BaseRetriever):
    def _get_relevant_documents(self, query, *, run_manager):
        return [Document(text) for text in PASSAGES]


@pytest.fixture
def model():
    with serve(chat_model()) as server:
        yield {"base_url": server.url, "api_key": "test"}


def by_hand(client, tool, retrieve):
    """An agent's loop, as people write it on the OpenAI client."""

    def keeper(question):
        retrieve(question)
        messages = [{"role": "system", "content": SYSTEM}, {"role": "user", "content": question}]
        while True:
            reply = client.chat.completions.create(model="gpt-4o", messages=messages, tools=[TOOL])
            turn = reply.choices[0].message
            if not turn.tool_calls:
                return turn.content
            messages = [*messages, turn.model_dump(exclude_none=True)]
            for call in turn.tool_calls:
                result = tool(**json.loads(call.function.arguments))
                messages.append({"role": "tool", "tool_call_id": call.id, "content": result})

    return keeper


def search(question):
    return [{"page_content": text} for text in PASSAGES]


def by_langchain(model, callbacks=()):
    def keeper(question):
        config = {"callbacks": list(callbacks)}
        Shelves().invoke(question, config)
        chat = ChatOpenAI(model="gpt-4o", **model)
        agent = create_agent(chat, [count_stock], system_prompt=SYSTEM, name="keeper")
        return agent.invoke({"messages": [("user", question)]}, config)["messages"][-1].content

    return keeper


def check(export, source, agent="keeper"):
    run = dragoman.read(export)
    assert run.source == source
    assert [(m.role, m.text) for m in run.messages] == [(m.role, m.text) for m in RUN.messages]
    assert [notice for notice in run.notices if notice.kind != "detail"] == []
    assert [tool.name for tool in run.tools] == ["count_stock"]
    assert run.metadata["retrieved_contexts"] == PASSAGES
    assert run.metadata.get("agent") == agent
    answer = run.messages[-1]
    assert (answer.text, answer.model) == (ANSWER, "gpt-4o")
    assert (answer.usage.input_tokens, answer.usage.output_tokens) == (10, 5)
    assert abs(datetime.now(UTC) - answer.time).total_seconds() < 3600
    assert ragas_score(export) == 1.0
    assert ragas_score(export, [("count_stock", {"item": "nut"})] * 2) < 1.0


@pytest.mark.parametrize("style", ["openai", "langchain"])
def test_langsmith(model, style):
    with serve(lambda path, body: {}) as service:
        limits = {"size_limit": 100, "size_limit_bytes": None, "scale_up_nthreads_limit": 1}
        limits |= {"scale_up_qsize_trigger": 1000, "scale_down_nempty_trigger": 4}
        info = {"batch_ingest_config": {"use_multipart_endpoint": False, **limits}}
        client = langsmith.Client(api_url=service.url, api_key="test", info=info)
        with langsmith.tracing_context(enabled=True, client=client):
            if style == "openai":
                tool = langsmith.traceable(run_type="tool")(count_stock)
                retrieve = langsmith.traceable(run_type="retriever")(search)
                keeper = by_hand(wrap_openai(openai.OpenAI(**model)), tool, retrieve)
            else:
                keeper = by_langchain(model)
            langsmith.traceable(keeper)(QUESTION)
        client.flush()
    check(service.bodies, "langsmith", agent="keeper" if style == "langchain" else None)

    # What `list_runs` gives: the SDK's own objects, each a post with its patch.
    runs = {}
    for key in ("post", "patch"):
        for piece in [piece for body in service.bodies for piece in body.get(key, [])]:
            runs.setdefault(piece["id"], {}).update({k: v for k, v in piece.items() if v})
    listed = [langsmith.schemas.Run(**run, session_id=uuid.uuid4()) for run in runs.values()]
    assert dragoman.read(listed).messages == dragoman.read(service.bodies).messages


@contextmanager
def langfuse_service():
    """Takes the SDK's spans, and lists them as the API's observations."""
    rows = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            if self.headers["Content-Encoding"] == "gzip":
                body = gzip.decompress(body)
            for resource in ExportTraceServiceRequest.FromString(body).resource_spans:
                rows.extend(as_row(span) for scope in resource.scope_spans for span in scope.spans)
            self.reply(b"")

        def do_GET(self):
            self.reply(json.dumps({"data": rows, "meta": {}}).encode())

        def reply(self, body):
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def as_row(span):
    prefix = "langfuse.observation."
    own = {each.key.removeprefix(prefix): each.value.string_value for each in span.attributes}
    return {
        "id": span.span_id.hex(),
        "traceId": span.trace_id.hex(),
        "parentObservationId": span.parent_span_id.hex() or None,
        "projectId": "warehouse",
        "name": span.name,
        "type": own["type"].upper(),
        "startTime": datetime.fromtimestamp(span.start_time_unix_nano / 1e9, UTC).isoformat(),
        "endTime": datetime.fromtimestamp(span.end_time_unix_nano / 1e9, UTC).isoformat(),
        "input": own.get("input"),
        "output": own.get("output"),
        "model": own.get("model.name"),
        "metadata": {k[9:]: v for k, v in own.items() if k.startswith("metadata.")},
        "usageDetails": {
            key: value
            for key, value in json.loads(own.get("usage_details", "{}")).items()
            if type(value) is int
        },
    }


@pytest.fixture(scope="module")
def langfuse_client():
    with langfuse_service() as url:
        keys = {"public_key": "pk-test", "secret_key": "sk-test"}
        client = langfuse.Langfuse(**keys, base_url=url, tracer_provider=TracerProvider())
        yield client
        client.shutdown()


@pytest.mark.parametrize("style", ["openai", "langchain"])
def test_mlflow(model, style, tmp_path, monkeypatch):
    monkeypatch.setenv("MLFLOW_ALLOW_FILE_STORE", "true")
    mlflow.set_tracking_uri((tmp_path / "store").as_uri())
    mlflow.set_experiment("warehouse")
    flavor = getattr(mlflow, style)
    flavor.autolog()
    try:
        if style == "openai":
            tool = mlflow.trace(count_stock, span_type="TOOL")
            retrieve = mlflow.trace(search, span_type="RETRIEVER")
            keeper = by_hand(openai.OpenAI(**model), tool, retrieve)
        else:
            keeper = by_langchain(model)
        mlflow.trace(keeper, span_type="AGENT")(QUESTION)
    finally:
        flavor.autolog(disable=True)
    mlflow.flush_trace_async_logging()
    trace = mlflow.get_trace(mlflow.get_last_active_trace_id())
    check(trace.to_json(), "mlflow")
    assert dragoman.read(trace).messages == dragoman.read(trace.to_json()).messages


# Last, and in this order: importing `langfuse.openai` instruments the client for good.
@pytest.mark.parametrize("style", ["langchain", "openai"])
def test_langfuse(model, style, langfuse_client):
    if style == "openai":
        from langfuse.openai import OpenAI

        tool = langfuse.observe(as_type="tool")(count_stock)
        keeper = by_hand(OpenAI(**model), tool, langfuse.observe(as_type="retriever")(search))
    else:
        from langfuse.langchain import CallbackHandler

        keeper = by_langchain(model, [CallbackHandler()])
    trace = uuid.uuid4().hex
    langfuse.observe(as_type="agent")(keeper)(QUESTION, langfuse_trace_id=trace)
    langfuse_client.flush()
    page = langfuse_client.api.observations.get_many()
    rows = [row for row in page.data if row.trace_id == trace]
    check(rows, "langfuse")
    assert list(dragoman.read_all(page.json()))[-1].messages == dragoman.read(rows).messages
