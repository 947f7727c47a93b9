"""Holds the adapter to the real AI SDK. Needs Node.js, and `npm install --prefix tests/vercel`."""

import json
import subprocess
from pathlib import Path

import pytest
from hypothesis import given, settings
from tests.adapters.test_vercel_ai import MODEL, MODEL_4, UI, UI_4
from tests.support import strategies
from tests.support.browsers import SOURCES, THOUGHT, said
from tests.support.run import ANSWER, CALLS, QUESTION, RUN, STOCK, calls_of, texts_of
from tests.support.scoring import ragas_score

import dragoman

HERE = Path(__file__).parent


class Refused(Exception):
    pass


@pytest.fixture(scope="module", params=["ai", "ai6"])
def sdk(request):
    assert (HERE / "node_modules").is_dir(), "run: npm install --prefix tests/vercel"
    command = ["node", str(HERE / "sdk.mjs"), request.param]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen(command, **pipes) as node:

        def ask(task, input):
            print(json.dumps({"task": task, "input": input}), file=node.stdin, flush=True)
            reply = json.loads(node.stdout.readline())
            if "error" in reply:
                raise Refused(reply["error"])
            return reply["output"]

        yield ask


def written(data, shape="messages", **options):
    return dragoman.convert(data, to="vercel-ai", shape=shape, **options).data


def outline(data):
    conversation = dragoman.read(data)
    return [(m.role, m.text) for m in conversation.messages], calls_of(conversation)


def run(sdk, calls=CALLS):
    return sdk("run", {"question": QUESTION, "calls": calls, "answer": ANSWER, "stock": STOCK})


def test_the_sdk_refuses_what_is_not_its_own(sdk):
    chat = dragoman.convert(RUN, to="openai-chat", shape="messages").data
    for task in ("model", "ui"):
        with pytest.raises(Refused):
            sdk(task, chat)


def test_a_real_run_reads_from_every_save(sdk):
    for name, save in run(sdk).items():
        conversation = dragoman.read(save)
        assert (conversation.source, conversation.notices) == ("vercel-ai", ()), name
        assert calls_of(conversation) == CALLS, name
        assert [m.text for m in conversation.messages] == ["", *STOCK.values(), ANSWER], name


def test_a_failed_tool_is_marked_in_every_save(sdk):
    for name, save in run(sdk, [CALLS[0], ("count_stock", {"item": "nut"})]).items():
        results = [m for m in dragoman.read(save).messages if m.role == "tool"]
        assert [m.is_error for m in results] == [False, True], name


def test_real_messages_come_back(sdk):
    saves = run(sdk)
    assert written(saves["response messages"]) == saves["response messages"]
    assert written(saves["ui message"], "ui") == saves["ui message"]


def test_ragas_tells_a_right_run_from_a_wrong_one(sdk):
    assert ragas_score(run(sdk)["result"]) == 1
    assert ragas_score(run(sdk, [CALLS[0], ("count_stock", {"item": "nut"})])["result"]) < 1


def test_a_model_is_sent_another_format_s_history(sdk):
    assert outline(sdk("send", written(RUN, "request"))) == outline(RUN)


def test_the_sdk_turns_our_ui_messages_into_the_same_run(sdk):
    assert outline(sdk("convert", written(RUN, "ui"))) == outline(RUN)


def test_ui_messages_are_read_as_the_sdk_reads_them(sdk):
    theirs, ours = dragoman.read(sdk("convert", UI)), dragoman.read(UI)
    assert calls_of(theirs) == calls_of(ours)
    for role in ("user", "assistant", "tool"):
        assert texts_of(theirs, role) == texts_of(ours, role)


@pytest.mark.parametrize("sample", [MODEL, MODEL_4, UI, UI_4], ids=["model", "4", "ui", "ui 4"])
def test_every_sample_is_written_in_both_current_forms(sdk, sample):
    assert sdk("model", written(sample, repair=True))
    assert sdk("ui", written(sample, "ui", repair=True))


@given(strategies.conversations())
@settings(max_examples=300)
def test_any_conversation_is_written_as_the_schemas_want(sdk, made):
    # Parsing drops the keys that a schema doesn't know, so equality shows that there are none.
    messages = written(made[0])
    assert sdk("model", messages) == messages
    if messages := written(made[0], "ui"):
        assert sdk("ui", messages) == messages


def body(events):
    return "".join(dragoman.convert_stream(events, to="vercel-ai", sse=True))


@pytest.mark.parametrize("name", SOURCES)
def test_a_browser_ends_with_the_same_text_and_calls(sdk, name):
    events, conversation = SOURCES[name]
    assert said(dragoman.read(sdk("show", body(events)))) == said(conversation)


def test_a_browser_shows_reasoning_and_a_cut_stream_as_an_error(sdk):
    chunks = SOURCES["a provider"][0]
    assert sdk("show", body(chunks))[0]["parts"][1]["text"] == THOUGHT
    with pytest.raises(Refused, match="ended before"):
        sdk("show", body(chunks[:5]))


def test_a_real_stream_crosses_live_with_its_failed_tool(sdk):
    saves = run(sdk, [CALLS[0], ("count_stock", {"item": "nut"})])
    shown = dragoman.read(sdk("show", body(saves["ui chunks"])))
    assert said(shown) == said(dragoman.read(saves["ui message"]))
    assert [m.is_error for m in shown.messages if m.role == "tool"] == [False, True]


@pytest.mark.parametrize("save", ["result", "full stream"])
def test_each_step_has_its_usage(sdk, save):
    turns = [m for m in dragoman.read(run(sdk)[save]).messages if m.role == "assistant"]
    assert [(t.usage.input_tokens, t.usage.output_tokens) for t in turns] == [(10, 5)] * 2
    assert [turn.finish_reason for turn in turns] == ["tool_calls", "stop"]


@given(strategies.conversations())
@settings(max_examples=100)
def test_the_sdk_reads_the_stream_of_any_conversation(sdk, made):
    text = "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in written(made[0], "stream"))
    shown = [part for message in sdk("show", text) for part in message["parts"]]
    calls = [part["type"] for part in shown if part["type"].startswith("tool-")]
    assert calls == [f"tool-{name}" for name, _ in calls_of(made[0])]
