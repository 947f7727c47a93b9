"""Which model calls make one conversation."""

import json
import random

import pytest
from tests.support.spans import (
    calling,
    calls_for,
    codes,
    flattened,
    genai,
    otlp,
    outline,
    result,
    span,
    text,
)

import dragoman

ASK, DONE = text("user", "Bolts?"), text("assistant", "412.")
MORE, BYE = text("user", "Thanks."), text("assistant", "Bye.")
STEP = [calling("a", item="bolt"), result("a", "412 in bin A")]
RUN = [ASK, *STEP, DONE, MORE, BYE]
TURNS = ["Bolts?", ["count_stock"], "412 in bin A", "412.", "Thanks.", "Bye."]
FAILED = {"status": {"code": "ERROR", "message": "overloaded"}}


def agent(id, name, **more):
    return span(id, {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": name}, **more)


def tool(id, output, call_id=None, **more):
    attributes = {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": "count_stock",
        "gen_ai.tool.call.id": call_id,
        "gen_ai.tool.call.arguments": '{"item": "bolt"}',
        "gen_ai.tool.call.result": output,
    }
    return span(id, attributes, **more)


def in_one_trace(*attributes):
    return [span(id, each) for id, each in enumerate(attributes, 1)]


def in_own_traces(*attributes):
    return [span(id, each, trace=id) for id, each in enumerate(attributes, 1)]


def outlines(spans):
    return [outline(conversation) for conversation in dragoman.read_all(spans)]


def ids(spans):
    return [[int(id, 16) for id in c.metadata["span_ids"]] for c in dragoman.read_all(spans)]


@pytest.mark.parametrize("convention", [genai, flattened])
@pytest.mark.parametrize("layout", [in_one_trace, in_own_traces])
@pytest.mark.parametrize("seed", range(5))
def test_interleaved_runs_come_apart_in_any_order(convention, layout, seed):
    chance = random.Random(seed)
    waiting = {}
    for run in range(12):  # They differ in nothing but the ids of their calls.
        steps = [
            turn
            for n in range(run % 4 + 1)
            for turn in (calling(f"{run}.{n}"), result(f"{run}.{n}", "0"))
        ]
        waiting[run] = calls_for([ASK, *steps, DONE], convention)
    order = [run for run, calls in waiting.items() for _ in calls]
    chance.shuffle(order)
    spans = layout(*[waiting[run].pop(0) for run in order])
    chance.shuffle(spans)
    expected = [[id for id, of in enumerate(order, 1) if of == run] for run in dict.fromkeys(order)]
    assert ids(spans) == expected


def test_spans_without_times_or_ids():
    assert outlines(calls_for(RUN)[::-1]) == [TURNS]


def test_a_clock_that_runs_behind():
    spans = [span(id, each, at=9 - id) for id, each in enumerate(calls_for(RUN), 1)]
    assert outlines(spans) == [TURNS]


def test_a_batch_that_was_sent_twice():
    batch = otlp(in_one_trace(*calls_for(RUN)))
    assert outlines([batch, batch]) == [TURNS]


def test_a_span_that_was_sampled_away():
    first, _, last = calls_for(RUN)
    assert outlines(in_own_traces(first, last)) == [TURNS]


def test_runs_of_one_call_with_the_same_words():
    assert ids(in_one_trace(*[genai([ASK], DONE)] * 3)) == [[1], [2], [3]]


def test_an_abandoned_run_is_not_continued_by_a_later_one():
    first, *rest = calls_for(RUN)
    assert ids(in_own_traces(first, first, *rest)) == [[1], [2, 3, 4]]


def test_sessions_keep_runs_apart():
    first, second = calls_for([ASK, DONE, MORE, BYE])
    a, b = {"session.id": "a"}, {"session.id": "b"}
    spans = in_own_traces(first | a, first | b, second | a, second | b)
    assert ids(spans) == [[1, 3], [2, 4]]
    assert [c.metadata["session_id"] for c in dragoman.read_all(spans)] == ["a", "b"]


def test_a_sub_agent_given_its_parents_history_is_a_run_of_its_own():
    spans = [
        agent(1, "keeper"),
        span(2, genai([ASK], DONE), parent=1),
        agent(3, "critic", parent=1),
        span(4, genai([ASK, DONE, text("user", "Right?")], text("assistant", "Yes.")), parent=3),
        span(5, genai([ASK, DONE, MORE], BYE), parent=1),
    ]
    assert ids(spans) == [[2, 5], [4]]


def test_a_handoff_goes_on_under_the_last_instructions():
    spans = in_one_trace(
        genai([text("system", "Route."), ASK], STEP[0]),
        genai([text("system", "Count."), ASK, *STEP], DONE),
    )
    conversation = dragoman.read(spans)
    assert outline(conversation) == ["Count.", *TURNS[:4]]
    assert [(n.code, n.value) for n in conversation.notices] == [
        ("instructions-changed", ["Route."])
    ]


def test_reasoning_that_is_not_sent_back_is_kept():
    thinking = {**DONE, "parts": [{"type": "reasoning", "content": "Bin A."}, *DONE["parts"]]}
    conversation = dragoman.read(
        in_own_traces(genai([ASK], thinking), genai([ASK, DONE, MORE], BYE))
    )
    assert conversation.messages[1].parts[0] == dragoman.Reasoning("Bin A.")
    assert len(conversation.messages) == 4


@pytest.mark.parametrize("layout", [in_one_trace, in_own_traces])
def test_a_retry(layout):
    spans = layout(genai([ASK], STEP[0]), genai([ASK, *STEP]), genai([ASK, *STEP], DONE))
    spans[1] |= FAILED
    conversation = dragoman.read(spans)
    assert (outline(conversation), codes(conversation)) == (TURNS[:4], ["call-retried"])


def test_a_failed_opening_is_not_part_of_another_run():
    spans = in_own_traces(genai([ASK]), genai([ASK], DONE))
    spans[0] |= FAILED
    failed, other = dragoman.read_all(spans)
    assert (codes(failed), failed.notices[0].value["error"]) == (["stream-error"], "overloaded")
    assert outline(other) == ["Bolts?", "412."]


def test_a_sliding_window():
    spans = in_one_trace(genai([ASK], STEP[0]), genai(STEP, DONE), genai(RUN[2:5], BYE))
    conversation = dragoman.read(spans)
    assert (outline(conversation), codes(conversation)) == (TURNS, [])


def test_a_common_reply_alone_links_nothing():
    spans = in_one_trace(genai([ASK], DONE), genai([text("user", "Nuts?"), DONE, MORE], BYE))
    assert ids(spans) == [[1], [2]]


def test_a_summary_in_place_of_earlier_turns_is_reported():
    step = [calling("call_Zk3v9QwL", item="bolt"), result("call_Zk3v9QwL", "412 in bin A")]
    spans = in_own_traces(
        genai([ASK], step[0]), genai([text("user", "So far: bolts."), *step], DONE)
    )
    conversation = dragoman.read(spans)
    assert (outline(conversation), codes(conversation)) == (TURNS[:4], ["copy-dropped"])
    assert "So far: bolts." in str(conversation.notices[0].value)


def test_a_reply_that_the_application_reworded():
    spans = in_one_trace(genai([ASK], DONE), genai([ASK, text("assistant", "412!"), MORE], BYE))
    conversation = dragoman.read(spans)
    assert outline(conversation) == ["Bolts?", "412.", "Thanks.", "Bye."]
    assert "412!" in str(conversation.notices[0].value)


def test_a_history_that_is_kept_on_the_server():
    first = flattened([ASK], DONE) | {"output.value": '{"id":"resp_1"}'}
    settings = {"llm.invocation_parameters": '{"previous_response_id": "resp_1"}'}
    assert ids(in_own_traces(first, flattened([MORE], BYE) | settings)) == [[1, 2]]
    assert outlines(in_one_trace(genai([ASK], STEP[0]), genai(STEP[1:], DONE))) == [TURNS[:4]]


def test_one_call_that_two_instrumentations_recorded_side_by_side():
    outer = span(1, flattened([ASK], DONE), took=3, scope={"name": "framework"})
    inner = span(2, flattened([ASK], DONE), trace=2, scope={"name": "client"})
    assert ids([outer, inner]) == [[1]]
    assert ids([outer, inner | {"scope": {"name": "framework"}}]) == [[1], [2]]


@pytest.mark.parametrize(("call_id", "trace"), [("a", 1), (None, 1), ("a", 2), (None, 2)])
def test_a_tool_span_gives_the_result_that_ends_a_run(call_id, trace):
    spans = [span(1, genai([ASK], STEP[0])), tool(2, "412 in bin A", call_id, trace=trace)]
    conversation = dragoman.read(spans)
    assert (outline(conversation), conversation.messages[-1].tool_call_id) == (TURNS[:3], "a")


def test_a_failed_tool_span_marks_its_result():
    spans = [*in_one_trace(*calls_for(RUN)), tool(9, None, "a", at=1.5, **FAILED)]
    assert dragoman.read(spans).messages[2].is_error


def test_a_tool_that_no_message_calls_is_reported():
    conversation = dragoman.read([span(1, genai([ASK], DONE)), tool(2, "412 in bin A")])
    assert (outline(conversation), codes(conversation)) == (["Bolts?", "412."], ["calls-missing"])
    assert "412 in bin A" in str(conversation.notices[0].value)


def test_an_agent_of_which_only_the_tools_were_recorded():
    conversation = dragoman.read([agent(1, "keeper"), tool(2, "412 in bin A", parent=1)])
    assert (outline(conversation), codes(conversation)) == (TURNS[1:3], ["content-missing"])


def test_an_agents_own_messages_stand_in_for_calls_without_content():
    whole = genai([ASK], DONE) | {"gen_ai.operation.name": "invoke_agent"}
    spans = [span(1, whole), span(2, {"gen_ai.operation.name": "chat"}, parent=1)]
    assert outlines(spans) == [["Bolts?", "412."]]


def test_calls_without_any_content():
    conversation = dragoman.read(in_one_trace(*[{"gen_ai.operation.name": "chat"}] * 2))
    assert (conversation.messages, codes(conversation)) == ((), ["content-missing"])
    assert len(conversation.metadata["span_ids"]) == 2


def test_other_spans_are_named_in_a_notice():
    spans = [span(1, {"http.method": "POST"}, name="POST"), span(2, genai([ASK], DONE), parent=1)]
    (notice,) = dragoman.read(spans).notices
    assert (notice.code, notice.value[0]["name"]) == ("spans-skipped", "POST")
    with pytest.raises(dragoman.InvalidInputError, match="instrumented"):
        dragoman.read(spans[:1])


def test_parents_in_a_circle_and_a_very_deep_tree():
    circle = [span(1, genai([ASK], DONE), parent=2), span(2, {}, parent=1)]
    deep = [span(id, {}, parent=id + 1) for id in range(2, 3000)]
    assert outlines(circle) == outlines([circle[0], *deep]) == [["Bolts?", "412."]]


def test_equal_turns_share_nothing():
    request = [ASK, *STEP, *STEP]
    one, other = dragoman.read_all(in_own_traces(genai(request, DONE), genai(request, DONE)))
    calls = [m.tool_calls[0] for c in (one, other) for m in (c.messages[1], c.messages[3])]
    assert len({id(call.arguments) for call in calls}) == 4


def test_a_tool_span_whose_call_is_only_in_a_later_request():
    spans = [tool(1, None, "a", **FAILED), span(2, genai([ASK, *STEP], DONE))]
    conversation = dragoman.read(spans)
    assert (conversation.messages[2].is_error, codes(conversation)) == (True, [])


def test_parallel_calls_that_are_repeated_as_a_turn_each():
    nuts = [calling("b", item="nut"), result("b", "none")]
    both = {"role": "assistant", "parts": STEP[0]["parts"] + nuts[0]["parts"]}
    conversation = dragoman.read(
        in_own_traces(genai([ASK], both), genai([ASK, *STEP, *nuts], DONE))
    )
    assert outline(conversation) == ["Bolts?", ["count_stock"] * 2, "412 in bin A", "none", "412."]
    assert not conversation.notices


def unread(conversation):
    notices = dragoman.write(conversation, to="ragas").notices
    (value,) = [n.value for n in notices if n.code == "extras-dropped" and not n.path]
    return value


def test_each_run_reports_what_its_own_spans_hold_beside_messages():
    spans = []
    for trace, shelf in ((1, "east"), (2, "west")):
        first, second = calls_for([ASK, *STEP, DONE])
        ran = tool(3, "412 in bin A", "a", trace=trace, parent=1)
        ran["attributes"]["shop.shelf"] = shelf
        spans += [
            agent(1, f"clerk {shelf}", trace=trace, took=9),
            span(2, first, trace=trace, parent=1, links=[{"span_id": shelf}]),
            ran,
            span(4, second, trace=trace, parent=1),
        ]
    east, west = map(unread, dragoman.read_all(spans))
    boss, call, ran, _ = east["spans"]
    assert (boss, ran) == (spans[0], spans[2])
    assert call == {**spans[1], "attributes": {}}
    assert "east" not in str(west) and west["spans"][2]["attributes"]["shop.shelf"] == "west"


def test_resources_scopes_and_other_logs_are_reported():
    export = otlp([span(1, genai([ASK], DONE))])
    (batch,) = export["resourceSpans"]
    batch["resource"] = {"attributes": [{"key": "service.name", "value": {"stringValue": "till"}}]}
    log = {"traceId": f"{1:032x}", "spanId": f"{1:016x}", "body": {"stringValue": "slow disk"}}
    logs = {"resourceLogs": [{"scopeLogs": [{"logRecords": [log]}]}]}
    left = unread(dragoman.read([export, logs]))
    scope = {"scope": {"name": "shop"}}
    assert left["resources"] == [{"resource": batch["resource"], "scope_spans": scope}]
    assert left["spans"][0]["logs"] == [log]
    assert left["spans"][0]["endTimeUnixNano"] == "1500000000"


def citing(words):
    source = {"url": "https://stock.test/a", "title": "Bin A", "start_index": 0, "end_index": 3}
    notes = [{"type": "url_citation", "url_citation": source}]
    message = {"role": "assistant", "content": words, "annotations": notes}
    body = json.dumps({"object": "chat.completion", "choices": [{"message": message}]})
    return dragoman.read([span(1, flattened([ASK], DONE) | {"output.value": body})]), body


def test_citations_come_from_the_raw_response_which_is_reported():
    conversation, body = citing("412.")
    (citation,) = conversation.messages[-1].parts[0].citations
    assert (citation.url, codes(conversation)) == ("https://stock.test/a", [])
    assert unread(conversation)["spans"][0]["attributes"] == {"output.value": body}


def test_citations_of_another_wording_are_lost_content():
    (notice,) = citing("412 bolts.")[0].notices
    assert (notice.kind, notice.code) == ("content", "citations-dropped")
    assert notice.value[0]["url"] == "https://stock.test/a"


def test_of_a_raw_request_that_was_read_only_the_settings_are_reported():
    body = json.dumps({"messages": [{"role": "user", "content": "Bolts?"}], "seed": 7, "n": 1})
    conversation = dragoman.read([span(1, flattened([], DONE) | {"input.value": body})])
    assert outline(conversation) == ["Bolts?", "412."]
    assert unread(conversation)["spans"][0]["attributes"] == {"input.value": {"n": 1}}
    assert conversation.settings.seed == 7


@pytest.mark.parametrize("layout", [in_one_trace, in_own_traces])
def test_runs_that_differ_only_in_their_instructions(layout):
    a, b = (calls_for([text("system", name), ASK, DONE, MORE, BYE]) for name in "AB")
    spans = layout(a[0], b[0], a[1], b[1])
    assert ids(spans) == [[1, 3], [2, 4]]
    assert [codes(conversation) for conversation in dragoman.read_all(spans)] == [[], []]


def test_other_instructions_do_not_take_the_call_that_the_same_ones_need():
    a, b = (calls_for([text("system", name), ASK, DONE, MORE, BYE]) for name in "AB")
    assert ids(in_own_traces(a[0], b[1], a[1])) == [[1, 3], [2]]


@pytest.mark.parametrize("id", ["call_0", "0", "functions.count_stock:0", "count_stock"])
def test_a_numbered_call_does_not_join_two_users(id):
    step, other = [calling(id, item="bolt"), result(id, "412")], text("user", "Any bolts?")
    first, second = genai([ASK], step[0]), genai([other, *step], DONE)
    assert ids(in_own_traces(first, second)) == [[1], [2]]
    assert ids(in_own_traces(first, genai(step, DONE))) == [[1], [2]]
    session = {"session.id": "a"}
    assert ids(in_own_traces(first | session, second | session)) == [[1, 2]]
    trimmed = genai([MORE, BYE, ASK], step[0]), genai([ASK, *step], DONE)
    assert ids(in_own_traces(*trimmed)) == [[1, 2]]


def test_a_numbered_tool_span_goes_to_the_call_with_its_arguments():
    spans = in_own_traces(
        genai([MORE], calling("0", item="nut")), genai([ASK], calling("0", item="bolt"))
    )
    assert outlines([*spans, tool(3, "412", "0", trace=3)]) == [
        ["Thanks.", ["count_stock"]],
        ["Bolts?", ["count_stock"], "412"],
    ]


BARE = {"role": "assistant", "parts": [{"type": "tool_call", "id": "a", "name": "count_stock"}]}
UNSAID = {"role": "user", "parts": [{"type": "text"}]}


def as_events(asked):
    call = {"id": "a", "type": "function", "function": {"name": "count_stock"}}
    events = [
        {"name": "gen_ai.user.message", "attributes": asked},
        {"name": "gen_ai.choice", "attributes": {"message": {"tool_calls": [call]}}},
    ]
    return [span(1, {"gen_ai.operation.name": "chat"}, events=events)]


def without_arguments(attributes):
    return [span(1, {k: v for k, v in attributes.items() if not k.endswith("arguments")})]


def offering(**properties):
    tools = [{"name": "count_stock", "parameters": {"type": "object", "properties": properties}}]
    return genai([ASK], BARE) | {"gen_ai.tool.definitions": json.dumps(tools)}


@pytest.mark.parametrize(
    ("data", "arguments"),
    [
        ([span(1, genai([ASK], BARE))], None),
        ([span(1, genai([UNSAID], BARE))], None),
        (genai([ASK], BARE), None),
        ([ASK, BARE], None),
        (as_events({"content": "Bolts?"}), None),
        (as_events({}), None),
        (without_arguments(flattened([ASK], STEP[0])), None),
        (without_arguments(flattened([text("user", "__REDACTED__")], STEP[0])), None),
        (without_arguments(tool(1, None)["attributes"]), None),
        ([span(1, {"openinference.span.kind": "TOOL", "tool.name": "count_stock"})], None),
        (offering(), {}),
        ([span(1, offering())], {}),
        ([span(1, offering(item={"type": "string"}))], None),
        ([span(1, genai([ASK], BARE)), tool(2, "412", "a")], {"item": "bolt"}),
    ],
)
def test_absent_arguments_are_unknown_unless_the_export_shows_them(data, arguments):
    conversation = dragoman.read(data)
    (call,) = [c for message in conversation.messages for c in getattr(message, "tool_calls", ())]
    assert call.arguments == arguments
    assert ("content-missing" in codes(conversation)) == (arguments is None)


@pytest.mark.parametrize(("ask", "said"), [(ASK, "null"), (UNSAID, "")])
def test_absent_values_stay_absent_in_their_own_format(ask, said):
    none = {"type": "tool_call_response", "id": "a", "name": "count_stock"}
    messages = [ask, BARE, {"role": "user", "parts": [none]}]
    assert dragoman.read(messages).messages[2].text == said
    assert dragoman.convert(messages, to="otel-genai", shape="messages").data == messages


def test_arguments_in_a_providers_spelling():
    call = {**BARE["parts"][0], "input": {"item": "bolt"}}
    messages = [ASK, {"role": "assistant", "parts": [call]}]
    assert dragoman.read(messages).messages[1].tool_calls[0].arguments == {"item": "bolt"}
    assert dragoman.convert(messages, to="otel-genai", shape="messages").data == messages
