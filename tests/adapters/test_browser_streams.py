"""Live streams to and from `ag-ui` and `vercel-ai`. tests/vercel has the AI SDK's own reader."""

import pytest
from hypothesis import given
from tests.adapters.test_ag_ui import EVENTS, Q1, as_request, event, model, run, run_agent
from tests.adapters.test_vercel_ai import CHUNKS, part
from tests.support import strategies
from tests.support.browsers import AGENT, SOURCES, USAGE, said, stream
from tests.support.run import ANSWER, QUESTION, calls_of

import dragoman
from dragoman import AIMessage, Conversation, HumanMessage, ToolCall, ToolMessage

BROWSERS = ["ag-ui", "vercel-ai"]
ERRORS = {"ag-ui": "RUN_ERROR", "vercel-ai": "error"}


def live(events, to, **options):
    return list(dragoman.convert_stream(iter(events), to=to, **options))


def assert_follows_the_protocol(events):
    from ag_ui.core import Event
    from pydantic import TypeAdapter

    objects = TypeAdapter(list[Event]).validate_python(events)
    assert not any(each.model_extra for each in objects)
    first, *between, last = events
    assert (first["type"], last["type"]) == ("RUN_STARTED", "RUN_FINISHED")
    assert (first["threadId"], first["runId"]) == (last["threadId"], last["runId"])
    open, used = set(), set()
    for each in between:
        subject, _, phase = each["type"].rpartition("_")
        key = subject, each.get("toolCallId") or each.get("messageId")
        if phase == "START":
            assert key not in used
            open.add(key)
            used.add(key)
        elif phase == "END":
            open.remove(key)
        elif phase in ("CONTENT", "ARGS"):
            assert key in open
            assert each["delta"]
        else:
            assert phase in ("RESULT", "VALUE")
            assert key not in open
    assert not open


@pytest.mark.parametrize("sse", [False, True])
@pytest.mark.parametrize("to", BROWSERS)
@pytest.mark.parametrize("name", SOURCES)
def test_a_stream_reads_back_the_same(name, to, sse):
    events, conversation = SOURCES[name]
    written = list(dragoman.convert_stream(events, to=to, sse=sse))
    read = dragoman.read("".join(written) if sse else written)
    assert (read.source, read.notices, said(read)) == (to, (), said(conversation))
    if to == "ag-ui" and not sse:
        assert_follows_the_protocol(written)


@given(strategies.conversations())
def test_any_conversation_follows_the_protocol(made):
    assert_follows_the_protocol(stream(made[0], "ag-ui"))


def test_usage_crosses_in_the_protocol_s_own_terms():
    events = live(SOURCES["a provider"][0], "ag-ui", options={"thread_id": "t", "run_id": "r"})
    counts = {"inputTokens": 30, "outputTokens": 9, "cachedInputTokens": 20, "reasoningTokens": 4}
    usage = [{"model": "m", **counts, "totalTokens": 39}]
    assert events[-1] == event("RUN_FINISHED", threadId="t", runId="r", usage=usage)
    assert dragoman.read(events).messages[0].usage == USAGE
    assert dragoman.read(live(events, "openai-chat")).messages[0].usage == USAGE


def test_replies_without_ids_share_no_message_id():
    first, second = (stream(Conversation([AIMessage("Hi.")]), "ag-ui")[1] for _ in range(2))
    assert first["messageId"] != second["messageId"]


@pytest.mark.parametrize("parts", [["One.", "Two."], ["One ", "word"]])
def test_a_turn_s_texts_are_joined_as_in_its_message(parts):
    turn = AIMessage(parts)
    assert dragoman.read(stream(Conversation([turn]), "ag-ui")).messages[0].text == turn.text


@pytest.mark.parametrize("to", BROWSERS)
def test_results_without_ids_find_their_calls(to):
    turn = AIMessage([ToolCall("a"), ToolCall("b")])
    results = [ToolMessage("B", name="b"), ToolMessage("A", name="a")]
    read = dragoman.read(stream(Conversation([turn, *results]), to))
    names = {call.id: call.name for call in read.messages[0].tool_calls}
    assert {names[m.tool_call_id]: m.text for m in read.messages[1:]} == {"a": "A", "b": "B"}


@pytest.mark.parametrize("to", [*BROWSERS, "openai-chat"])
@pytest.mark.parametrize("events", [EVENTS, CHUNKS], ids=BROWSERS)
def test_text_leaves_before_the_next_event_is_asked_for(events, to):
    given = []
    items = (given.append(each) or each for each in events)
    next(
        out
        for out in dragoman.convert_stream(items, to=to)
        if "'Aisle 3.'" in str(out) or "'Aisle '" in str(out)
    )
    assert given[-1]["delta"].startswith("Aisle")


@pytest.mark.parametrize("to", BROWSERS)
@pytest.mark.parametrize("source", BROWSERS)
def test_a_stream_that_is_cut_anywhere_ends_in_an_error(source, to):
    events = stream(AGENT, source)
    for length in range(2, len(events)):
        assert live(events[:length], to)[-1]["type"] == ERRORS[to], length


def test_a_real_agent_s_run_reaches_the_other_browser():
    events = run_agent(as_request(HumanMessage(QUESTION)))[0]
    assert said(dragoman.read(live(events, "vercel-ai"))) == said(AGENT)
    (reply,) = dragoman.read(live(events, "openai-chat")).messages
    assert (reply.text, reply.tool_calls) == (ANSWER, ())


def test_a_reply_that_only_a_snapshot_has_is_passed_on():
    events = run("1", [Q1], event("MESSAGES_SNAPSHOT", messages=[Q1, model("a1", "A1")]))
    assert [m.text for m in dragoman.read(live(events, "vercel-ai")).messages] == ["A1"]
    assert [m.text for m in dragoman.read(events).messages] == ["Q1", "A1"]


def test_a_result_waits_for_another_call_s_arguments():
    starts = [event("TOOL_CALL_START", toolCallId=id, toolCallName=id) for id in "ab"]
    ends = [event("TOOL_CALL_END", toolCallId=id) for id in "ab"]
    pieces = [event("TOOL_CALL_ARGS", toolCallId="b", delta=text) for text in ('{"n"', ":1}")]
    events = run("1", None, *starts, pieces[0], ends[0], EVENTS[8], pieces[1], ends[1])
    for data in (events, live(events, "vercel-ai")):
        assert calls_of(dragoman.read(data)) == [("a", {}), ("b", {"n": 1})]


def test_a_live_step_that_is_reset_is_not_said_twice():
    written = live([*CHUNKS[:10], part("reset-step"), *CHUNKS[8:]], "ag-ui")
    assert written[-1]["type"] == "RUN_ERROR"


def test_a_repaired_call_has_the_arguments_that_it_ran_with():
    chunks = [*CHUNKS[:4], {**CHUNKS[4], "input": {"crate": 2}}, *CHUNKS[5:]]
    assert calls_of(dragoman.read(chunks)) == [("locate", {"crate": 2})]


def test_a_stream_may_open_with_an_approved_call_s_result():
    read = dragoman.read([CHUNKS[0], CHUNKS[5], *CHUNKS[7:]])
    assert [message.text for message in read.messages] == ["Aisle 3", "Aisle 3."]
