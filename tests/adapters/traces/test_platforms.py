"""Exports of Langfuse, LangSmith, MLflow and Braintrust. tests/platforms has their SDKs' runs."""

import json
from datetime import UTC, datetime

import pytest

import dragoman
from dragoman import AIMessage, HumanMessage, ToolCall, ToolMessage
from dragoman.testing import AdapterTests

ASK = {"role": "user", "content": "When is the ferry?"}
FUNCTION = {"name": "timetable", "arguments": '{"pier": 2}'}
CALL = {
    "role": "assistant",
    "tool_calls": [{"id": "call_Zx81Kq0p", "type": "function", "function": FUNCTION}],
}
RESULT = {"role": "tool", "tool_call_id": "call_Zx81Kq0p", "content": "09:00"}
ANSWER = {"role": "assistant", "content": "At nine."}
RUN = [
    HumanMessage("When is the ferry?"),
    AIMessage(ToolCall("timetable", id="call_Zx81Kq0p", arguments={"pier": 2})),
    ToolMessage("09:00", name="timetable", tool_call_id="call_Zx81Kq0p"),
    AIMessage("At nine."),
]
# Each step's kind, input and output. The first is the parent of the others.
STEPS = [
    ("agent", {"question": ASK["content"]}, "At nine."),
    ("model", {"messages": [ASK], "temperature": 0.5}, CALL),
    ("tool", {"pier": 2}, "09:00"),
    ("model", {"messages": [ASK, CALL, RESULT], "temperature": 0.5}, ANSWER),
]
START = 1_767_225_600


def iso(second):
    return datetime.fromtimestamp(START + second, UTC).isoformat()


def langfuse(steps=STEPS, trace="t1", user="ana"):
    return [
        {
            "id": f"{trace}-{n}",
            "traceId": trace,
            "parentObservationId": f"{trace}-0" if n else None,
            "type": {"model": "GENERATION", "other": "SPAN"}.get(kind, kind.upper()),
            "name": "timetable" if kind == "tool" else "clerk",
            "userId": user,
            "startTime": iso(n),
            "endTime": iso(n + 1),
            "input": json.dumps(given),
            "output": json.dumps(returned),
            "usageDetails": {"input": 6, "input_cached_tokens": 4, "output": 3, "total": 13},
            "costDetails": {"total": 0.25},
        }
        for n, (kind, given, returned) in enumerate(steps)
    ]


def langsmith(steps=STEPS, trace="t1", user="ana"):
    return [
        {
            "id": f"{trace}-{n}",
            "trace_id": f"{trace}-0",
            "parent_run_id": f"{trace}-0" if n else None,
            "dotted_order": f"{trace}.{n}",
            "session_id": "the-project",
            "run_type": {"model": "llm", "agent": "chain", "other": "chain"}.get(kind, kind),
            "name": "timetable" if kind == "tool" else "clerk",
            "start_time": iso(n),
            "end_time": iso(n + 1),
            "inputs": given,
            "outputs": returned if type(returned) is dict else {"output": returned},
            "extra": {"metadata": {"user_id": user, "lc_agent_name": "clerk"}},
            "prompt_tokens": 10,
            "completion_tokens": 3,
            "prompt_token_details": {"cache_read": 4},
            "total_cost": "0.25",
        }
        for n, (kind, given, returned) in enumerate(steps)
    ]


def mlflow(steps=STEPS, trace="t1", user="ana"):
    usage = {"input_tokens": 10, "output_tokens": 3, "cache_read_input_tokens": 4}
    spans = [
        {
            "span_id": f"AAAAAAAAA{n}A=",
            "parent_span_id": "AAAAAAAAA0A=" if n else None,
            "name": "timetable" if kind == "tool" else "clerk",
            "start_time_unix_nano": (START + n) * 10**9,
            "end_time_unix_nano": (START + n + 1) * 10**9,
            "attributes": {
                "mlflow.spanType": json.dumps("CHAT_MODEL" if kind == "model" else kind.upper()),
                "mlflow.spanInputs": json.dumps(given),
                "mlflow.spanOutputs": json.dumps(returned),
                "mlflow.chat.tokenUsage": json.dumps(usage),
                "mlflow.llm.cost": '{"total_cost": 0.25}',
            },
        }
        for n, (kind, given, returned) in enumerate(steps)
    ]
    info = {"trace_id": trace, "trace_metadata": {"mlflow.trace.user": user}}
    return [{"info": info, "data": {"spans": spans}}]


def braintrust(steps=STEPS, trace="t1", user="ana"):
    usage = {"prompt_tokens": 10, "completion_tokens": 3, "prompt_cached_tokens": 4}
    return [
        {
            "span_id": f"{trace}-{n}",
            "root_span_id": f"{trace}-0",
            "span_parents": [f"{trace}-0"] if n else None,
            "span_attributes": {
                "type": {"model": "llm", "agent": "task"}.get(kind, kind),
                "name": "timetable" if kind == "tool" else "clerk",
            },
            "input": given,
            "output": returned,
            "metadata": {"user_id": user, "agent_name": "clerk"},
            "metrics": {"start": START + n, "end": START + n + 1, "estimated_cost": 0.25, **usage},
        }
        for n, (kind, given, returned) in enumerate(steps)
    ]


def download(**fields):
    rows = langfuse(**fields)
    return {"trace": {"id": rows[0]["traceId"], "observations": rows}, "observations": rows}


def posts_and_patches():
    late = ("outputs", "end_time")
    posts = [{k: v for k, v in run.items() if k not in late} for run in langsmith()]
    patches = [{k: run[k] for k in ("id", "dotted_order", *late)} for run in langsmith()]
    return {"patch": patches, "post": posts}


def nested(**fields):
    root, *children = langsmith(**fields)
    return root | {"child_runs": children}


class TestLangfuse(AdapterTests):
    format = "langfuse"
    expected = [
        (export, RUN)
        for export in (
            download(),
            {"id": "t1", "htmlPath": "/t1", "observations": langfuse()[1:]},
            {"data": langfuse(), "meta": {"page": 1}},
            langfuse()[::-1],
        )
    ]


class TestLangSmith(AdapterTests):
    format = "langsmith"
    expected = [(export, RUN) for export in (langsmith(), posts_and_patches(), nested())]


class TestMLflow(AdapterTests):
    format = "mlflow"
    expected = [(mlflow()[0], RUN)]


class TestBraintrust(AdapterTests):
    format = "braintrust"
    expected = [(braintrust(), RUN), ({"events": braintrust()}, RUN)]


each_platform = pytest.mark.parametrize("export", [langfuse, langsmith, mlflow, braintrust])


def said(run):
    return [message.text for message in run.messages]


def saved(tmp_path, rows):
    path = tmp_path / "export.jsonl"
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


@each_platform
def test_time_cost_tokens_settings_and_names_arrive(export):
    run = dragoman.read(export())
    answer, usage = run.messages[-1], run.messages[-1].usage
    assert answer.time.isoformat() == iso(4)
    assert (usage.input_tokens, usage.cached_tokens, usage.output_tokens) == (10, 4, 3)
    assert (usage.cost, run.settings.temperature) == (0.25, 0.5)
    assert (run.metadata["agent"], run.metadata["user_id"]) == ("clerk", "ana")
    assert "session_id" not in run.metadata


@each_platform
def test_users_who_say_the_same_stay_apart(export, tmp_path):
    first = [("model", {"messages": [ASK]}, ANSWER)]
    longer = [("model", {"messages": [ASK, ANSWER, ASK]}, ANSWER)]
    rows = export(first, "t1", "ana") + export(longer, "t2", "ben")
    for runs in (dragoman.read_all(rows), dragoman.read_file(saved(tmp_path, rows))):
        assert [(r.metadata["user_id"], len(r.messages)) for r in runs] == [("ana", 2), ("ben", 4)]


@each_platform
@pytest.mark.parametrize(("user", "runs"), [("ana", 1), ("ben", 2)])
def test_a_trace_that_answers_the_same_users_call_continues_it(export, user, runs):
    found = list(dragoman.read_all(export([STEPS[1]]) + export([STEPS[3]], "t2", user)))
    assert (len(found), said(found[-1])) == (runs, [message.text for message in RUN])


@each_platform
def test_a_result_that_no_request_repeats_comes_from_the_tool(export):
    assert said(dragoman.read(export(STEPS[:3]))) == ["When is the ferry?", "", "09:00"]


@each_platform
def test_a_trace_without_calls_is_its_question_and_answer(export):
    assert said(dragoman.read(export(STEPS[:1]))) == ["When is the ferry?", "At nine."]


@each_platform
def test_a_structured_answer_is_text(export):
    answer = {"user_input": "Ferry?", "response": "Nine.", "role": "captain"}
    run = dragoman.read(export([("model", {"messages": [ASK]}, answer)]))
    assert [json.loads(text) for text in said(run)[1:]] == [answer]


@each_platform
def test_an_unreadable_request_is_a_problem_with_its_value(export):
    run = dragoman.read(export([("model", {"odd": "When?", "shape": 1}, ANSWER)]))
    [problem] = [notice for notice in run.notices if notice.kind == "problem"]
    assert problem.code == "content-missing"
    assert "When?" in str(problem.value)


@each_platform
def test_credentials_reach_no_output_or_notice(export):
    request = {
        "messages": [ASK],
        "api_key": "sk-hidden",
        "extra_headers": {"x-api-key": "sk-hidden"},
    }
    steps = [("agent", {"question": "Ferry?", "api_key": "sk-hidden"}, "At nine.")]
    for target in ("ragas", "openai-chat"):
        written = dragoman.convert(export([*steps, ("model", request, ANSWER)]), to=target)
        assert "sk-hidden" not in repr([written.data, [n.value for n in written.notices]])


@pytest.mark.parametrize("export", [langfuse, langsmith, mlflow])
def test_a_retrievers_passages_arrive(export):
    found = ("retriever", {"query": "ferry"}, [{"page_content": "It sails at nine."}])
    run = dragoman.read(export([STEPS[0], found, ("model", {"messages": [ASK]}, ANSWER)]))
    assert run.metadata["retrieved_contexts"] == ["It sails at nine."]


@pytest.mark.parametrize("export", [langfuse, mlflow])
def test_an_agent_of_several_runs_keeps_its_own_question_and_answer(export):
    steps = [
        ("model", {"prompt": ask}, say) for ask, say in [("Plan", "1."), ("Write", "At nine.")]
    ]
    assert [said(run) for run in dragoman.read_all(export([STEPS[0], *steps]))] == [
        ["When is the ferry?", "At nine."],
        ["Plan", "1."],
        ["Write", "At nine."],
    ]


@pytest.mark.parametrize("whole", [download, nested, lambda **fields: mlflow(**fields)[0]])
def test_whole_traces_are_read_a_line_at_a_time(whole, tmp_path):
    """Lines that were gathered would be one document, and over the limit."""
    path = saved(tmp_path, [whole(trace=f"t{n}") for n in range(20)])
    assert len(list(dragoman.read_file(path, max_bytes=path.stat().st_size // 10))) == 20


def test_a_judges_call_is_no_conversation():
    rows = braintrust([*STEPS, ("score", {}, {}), ("model", {"prompt": "Grade it."}, "A")])
    rows[-1]["span_parents"], rows[0]["expected"] = ["t1-4"], "Nine."
    run = dragoman.read(rows)
    assert (len(run.messages), run.metadata["reference"]) == (4, "Nine.")


def test_langfuse_gives_langchain_messages_roles():
    call = {"name": "timetable", "args": {"pier": 2}, "id": "call_Zx81Kq0p", "type": "tool_call"}
    turn = {"role": "assistant", "content": "", "tool_calls": [call]}
    tool = {"role": "tool", "content": {"type": "function", "function": {"name": "timetable"}}}
    steps = [("model", [ASK, tool], turn), ("model", [ASK, turn, RESULT, tool], ANSWER)]
    run = dragoman.read(langfuse(steps))
    assert run.messages[1].tool_calls == RUN[1].tool_calls
    assert (len(run.messages), [tool.name for tool in run.tools]) == (4, ["timetable"])


def test_a_failed_call_says_so():
    rows = langfuse([("model", [ASK], None)])
    rows[0] |= {"level": "ERROR", "statusMessage": "Overloaded", "output": None}
    [notice] = dragoman.read(rows).notices
    assert (notice.code, notice.value["error"]) == ("stream-error", "Overloaded")
