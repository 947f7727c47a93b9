"""Each call once, and each result with its own call."""

import json

import pytest
from tests.support.spans import calling, codes, flattened, genai, outline, result, span, text

import dragoman

ASK, DONE = text("user", "Bolts?"), text("assistant", "412.")
CHECK, YES = text("user", "Is it safe?"), text("assistant", "yes")
AGENT = {"gen_ai.operation.name": "invoke_agent"}
FAILED = {"status": {"code": "ERROR", "message": "jammed"}}


def tool(id, output, call_id=None, arguments='{"item": "bolt"}', **more):
    attributes = {
        "gen_ai.tool.name": "count_stock",
        "gen_ai.tool.call.id": call_id,
        "gen_ai.tool.call.arguments": arguments,
        "gen_ai.tool.call.result": output,
    }
    return span(id, attributes, **more)


def together(*turns):
    return {"role": "assistant", "parts": [part for turn in turns for part in turn["parts"]]}


def nested(outer, *inner):
    return [span(1, outer, took=9), *[span(id, each, parent=1) for id, each in enumerate(inner, 2)]]


def outlines(spans):
    return [outline(conversation) for conversation in dragoman.read_all(spans)]


@pytest.mark.parametrize(
    "outer", [genai([ASK], DONE), flattened([ASK], DONE), genai([ASK], DONE) | AGENT]
)
def test_a_span_with_another_call_inside_is_kept(outer):
    spans = nested(outer, genai([CHECK], YES))
    assert outlines(spans) == [["Bolts?", "412."], ["Is it safe?", "yes"]]


def test_a_guard_that_is_given_the_same_question_or_gives_the_same_word():
    guard = genai([text("system", "Safe?"), ASK], YES)
    assert len(outlines(nested(genai([ASK], DONE), guard))) == 2
    assert len(outlines(nested(genai([ASK], YES), genai([CHECK], YES)))) == 2


def test_an_agent_whose_only_recorded_call_is_a_sub_agents():
    own = {"openinference.span.kind": "AGENT", "input.value": "Bolts?", "output.value": "412."}
    spans = [*nested(own, AGENT), span(3, genai([CHECK], YES), parent=2)]
    assert outlines(spans) == [["Bolts?", "412."], ["Is it safe?", "yes"]]


def test_one_call_that_a_framework_and_its_client_recorded():
    outer = flattened([ASK], DONE) | {"llm.token_count.prompt": 7}
    conversation = dragoman.read(nested(outer, genai([text("user", "Question: Bolts?")], DONE)))
    assert outline(conversation) == ["Question: Bolts?", "412."]
    assert conversation.messages[-1].usage.input_tokens == 7


def test_one_call_whose_reply_the_framework_reworded():
    conversation = dragoman.read(nested(flattened([ASK], YES), genai([ASK], DONE)))
    assert (outline(conversation), codes(conversation)) == (["Bolts?", "412."], ["copy-dropped"])


def test_structured_output_that_only_the_frameworks_span_declares():
    answer = calling("a", "Count", n=412)
    declared = {"model_request_parameters": '{"output_tools": [{"name": "Count"}]}'}
    spans = nested(genai([ASK], answer) | declared, flattened([ASK], answer))
    assert outlines(spans) == [["Bolts?", '{"n": 412}']]


def test_a_span_around_a_whole_loop_repeats_it():
    step = [calling("a"), result("a", "412")]
    spans = nested(genai([ASK], DONE), genai([ASK], step[0]), genai([ASK, *step], DONE))
    assert outlines(spans) == [["Bolts?", ["count_stock"], "412", "412."]]


def test_a_tool_run_that_two_instrumentations_recorded():
    spans = [span(1, genai([ASK], calling("a"))), tool(2, "412", "a"), tool(3, "412", parent=2)]
    conversation = dragoman.read(spans)
    assert (outline(conversation), codes(conversation)) == (["Bolts?", ["count_stock"], "412"], [])


def results_of(conversation):
    answered = dragoman.toolkit.answered_calls(conversation.messages)
    return {call.arguments["item"]: conversation.messages[i].text for i, call in answered.items()}


BOTH = together(calling(None, item="bolt"), calling(None, item="nut"))


def test_tool_spans_with_defaults_filled_in_find_their_calls_in_any_order():
    runs = [
        tool(id, f"{item}s", arguments=json.dumps({"item": item, "bin": 1}))
        for id, item in ((2, "nut"), (3, "bolt"))
    ]
    call = span(1, genai([ASK], BOTH))
    assert results_of(dragoman.read([call, *runs])) == {"bolt": "bolts", "nut": "nuts"}
    assert results_of(dragoman.read([call, runs[0]])) == {"nut": "nuts"}


def test_tool_spans_that_fit_either_call_go_to_neither():
    runs = [tool(2, "9", arguments=None), tool(3, "412", arguments=None)]
    conversation = dragoman.read([span(1, genai([ASK], BOTH)), *runs])
    assert (results_of(conversation), codes(conversation)) == ({}, ["span-ambiguous"])


def test_a_repeated_call_whose_first_tool_span_is_missing():
    step = [calling("call_0", item="bolt"), result("call_0", "412")]
    calls = [span(1, genai([ASK], step[0])), span(2, genai([ASK, *step], step[0]))]
    messages = dragoman.read([*calls, tool(3, None, "call_0", **FAILED)]).messages
    assert [(m.text, m.is_error) for m in messages[2::2]] == [("412", False), ("jammed", True)]


def test_concurrent_runs_do_not_swap_results():
    made = calling("call_0", item="bolt")
    spans = [span(id, genai([ask], made), trace=id) for id, ask in ((1, ASK), (2, CHECK))]
    spans += [tool(id, f"{id} bolts", "call_0", trace=id) for id in (3, 4)]
    found = [(results_of(c), codes(c)) for c in dragoman.read_all(spans)]
    assert found == [({}, ["span-ambiguous"])] * 2


def test_a_join_across_traces_and_instructions_is_a_problem():
    first = genai([text("system", "A"), ASK], DONE)
    second = genai([text("system", "B"), ASK, DONE, CHECK], YES)
    assert "span-ambiguous" in codes(dragoman.read([span(1, first), span(2, second, trace=2)]))


def test_a_failed_opening_is_retried_within_its_session():
    session = {"session.id": "a"}
    spans = [
        span(1, genai([ASK]) | session, **FAILED),
        span(2, genai([ASK], DONE) | session, trace=2),
    ]
    assert codes(dragoman.read(spans)) == ["call-retried"]
