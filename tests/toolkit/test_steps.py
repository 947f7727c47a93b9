import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tests.support import strategies

import dragoman
from dragoman import (
    AIMessage,
    Conversation,
    HumanMessage,
    Media,
    Message,
    SystemMessage,
    Tool,
    ToolCall,
    ToolMessage,
)
from dragoman._model.pairing import pair
from dragoman._model.survey import Survey
from dragoman.toolkit import answered_calls, steps


def stepped(step, *messages, repair=False, tools=()):
    """The conversation that a writer would get, and the steps' notices."""

    class Probe(dragoman.Adapter):
        name, shapes, steps = "probe", ("raw",), (step,)
        holds = frozenset({"system", "custom-roles", "names", "tool-calls", "call-ids", "tools"})

        def accepts(self, part, message, context):
            return message.role == "user"

        def write(self, conversation, context):
            return conversation

    registry = dragoman.Registry(entry_points=False)
    registry.register(Probe())
    result = registry.write(Conversation(messages, tools=tools), to="probe", repair=repair)
    return result.data, [
        f"{n.kind} {n.code}" for n in result.notices if n.kind in ("change", "problem")
    ]


def calls(*ids, name="f"):
    return AIMessage([ToolCall(name, id=id, arguments={"n": n}) for n, id in enumerate(ids)])


def result(id, text="r", name=None):
    return ToolMessage(text, tool_call_id=id, name=name)


def texts(conversation):
    return [message.text or message.role for message in conversation.messages]


def test_results_pair_with_the_nearest_call_of_their_id():
    messages = [
        calls("a", name="old"),
        HumanMessage("x"),
        calls("a", name="new"),
        *[result("a")] * 3,
    ]
    assert {i: c.name for i, c in answered_calls(messages).items()} == {3: "new", 4: "old"}


def test_results_without_ids_pair_by_name_and_order():
    turn = AIMessage([ToolCall(name, arguments={"n": n}) for n, name in enumerate("fgf")])
    found = answered_calls([turn, *(result(None, name=name) for name in "gffh")])
    assert {i: call.arguments["n"] for i, call in found.items()} == {1: 1, 2: 0, 3: 2}


def test_a_wrong_id_is_not_paired_by_name():
    assert answered_calls([calls("a"), result("b", name="f")]) == {}


def test_results_move_to_their_calls():
    messages = calls("a", "b"), HumanMessage("u"), result("b", "B"), result("a", "A")
    assert texts(stepped(steps.pair_results(), *messages)[0]) == ["assistant", "B", "A", "u"]
    ordered, notices = stepped(steps.pair_results(in_call_order=True), *messages)
    assert texts(ordered) == ["assistant", "A", "B", "u"]
    assert set(notices) == {"change result-misplaced"}


def test_only_repair_invents_a_result_or_rewords_one():
    messages = result("x", "lost"), calls("a"), HumanMessage("u")
    same, notices = stepped(steps.pair_results(), *messages)
    assert (same.messages, notices) == (
        messages,
        ["problem orphan-result", "problem unanswered-call"],
    )
    mended, notices = stepped(steps.pair_results(), *messages, repair=True)
    assert [m.role for m in mended.messages] == ["user", "assistant", "tool", "user"]
    assert "lost" in mended.messages[0].text
    assert mended.messages[2].is_error
    assert notices == ["change orphan-result", "change unanswered-call"]


def test_a_gap_is_a_problem_only_where_it_shifts_results():
    step = steps.pair_results(in_call_order=True, unanswered="keep")
    assert stepped(step, calls("a", "b"), result("a"))[1] == []
    assert stepped(step, calls("a", "b"), result("b"))[1] == ["problem unanswered-call"]


@pytest.mark.parametrize(
    ("step", "pattern"),
    [
        (steps.call_ids("a-zA-Z0-9_-", unique=True), r"[a-zA-Z0-9_-]+"),
        (steps.call_ids("a-zA-Z0-9", min_length=9, max_length=9, unique=True), r"[a-zA-Z0-9]{9}"),
        (steps.call_ids(max_length=12, unique=True), r"(?s).{1,12}"),
    ],
    ids=range(3),
)
@given(
    st.lists(
        st.sampled_from([None, "a|1", "a.1", "a_1", "a_1_2", "call_1"]) | st.text(), max_size=8
    )
)
def test_ids_end_legal_distinct_and_still_paired(step, pattern, ids):
    messages = [m for n, id in enumerate(ids) for m in (calls(id), result(id, str(n)))]
    done = stepped(step, *messages)[0].messages
    new = [message.tool_calls[0].id for message in done[::2]]
    assert all(re.fullmatch(pattern, id) for id in new)
    assert len(set(new)) == len(new)
    assert [message.tool_call_id for message in done[1::2]] == new


def test_a_tool_is_renamed_everywhere_without_collisions():
    messages = calls("a", name="a.b"), result("a", name="a.b"), calls("b", name="a_b")
    done, notices = stepped(steps.tool_names("a-z0-9_"), *messages, tools=[Tool("a.b")])
    new = done.tools[0].name
    assert re.fullmatch("[a-z0-9_]+", new) and new != "a_b"
    assert [done.messages[0].tool_calls[0].name, done.messages[1].name] == [new, new]
    assert (done.messages[2].tool_calls[0].name, notices) == ("a_b", ["change name-illegal"])


def test_names_in_other_scripts_stay_apart():
    speakers = [AIMessage("x", name=name) for name in ("東京", "大阪", "東京")]
    names = [m.name for m in stepped(steps.speaker_names("a-z0-9_"), *speakers)[0].messages]
    assert names[0] == names[2] != names[1]


def test_turns_are_hoisted_joined_and_recast():
    user, system = HumanMessage("u"), SystemMessage("s")
    assert texts(stepped(steps.hoist_system(), user, system)[0]) == ["s", "u"]
    assert texts(stepped(steps.alternate(), user, user, AIMessage("a"))[0]) == ["u\nu", "a"]
    assert stepped(steps.known_roles(), Message("u", role="critic"))[0].messages == (user,)


def test_parallel_calls_are_split_with_their_results():
    done, _ = stepped(steps.one_call_a_turn(), calls("a", "b"), result("b", "B"), result("a", "A"))
    assert texts(done) == ["assistant", "A", "assistant", "B"]


def test_blank_text_goes_but_an_empty_result_stays():
    done, notices = stepped(steps.drop_blank(), HumanMessage(" "), calls("a"), result("a", ""))
    assert [message.role for message in done.messages] == ["assistant", "tool"]
    assert notices == ["change blank-text", "change empty-message"]


def test_media_moves_past_all_results():
    image = Media("image", url="u")
    messages = calls("a", "b"), ToolMessage(image, tool_call_id="a"), result("b")
    done, _ = stepped(steps.move_result_media(), *messages)
    assert done.messages[1].text
    assert done.messages[2:] == (result("b"), HumanMessage(image))


@pytest.mark.parametrize(
    ("step", "roles"),
    [(steps.user_first(), ["user", "assistant"]), (steps.user_last(), ["assistant", "user"])],
    ids=["first", "last"],
)
def test_a_stand_in_turn_needs_repair(step, roles):
    assert stepped(step, AIMessage("a"))[0].messages == (AIMessage("a"),)
    assert [m.role for m in stepped(step, AIMessage("a"), repair=True)[0].messages] == roles


@given(strategies.conversations())
@settings(max_examples=500)
def test_the_survey_s_short_way_pairs_as_the_long_one(made):
    messages = made[0].messages
    assert Survey(messages).pairs == pair(messages)


def test_a_result_without_an_id_leaves_a_named_call_to_its_own_result():
    found = answered_calls([calls("a", "b"), result(None), result("a")])
    assert {index: call.id for index, call in found.items()} == {1: "b", 2: "a"}


def test_names_tell_apart_calls_that_share_an_id():
    turn = AIMessage([ToolCall("g", id="0"), ToolCall("f", id="0")])
    found = answered_calls([turn, result("0", name="f"), result("0", name="g")])
    assert {index: call.name for index, call in found.items()} == {1: "f", 2: "g"}


def test_without_ids_the_nearest_turns_are_answered_first():
    tries = [AIMessage(ToolCall("f", arguments={"try": n})) for n in (1, 2)]
    for results, expected in ((1, [2]), (2, [1, 2])):
        found = answered_calls([*tries, *[result(None)] * results])
        assert [call.arguments["try"] for call in found.values()] == expected


def test_a_stand_in_never_takes_a_real_result_s_call():
    step = steps.pair_results(adjacent=False)
    done, _ = stepped(step, calls("b", "b"), result("b", "real"), repair=True)
    answered = answered_calls(done.messages)
    assert [call.arguments for i, call in answered.items() if done.messages[i].text == "real"] == [
        {"n": 0}
    ]
