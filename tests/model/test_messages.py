import pickle

import attrs
import pytest
from tests.support.run import RUN

import dragoman
from dragoman import (
    AIMessage,
    Citation,
    Conversation,
    HumanMessage,
    Media,
    Message,
    Reasoning,
    Refusal,
    Signature,
    Text,
    ToolCall,
)


def test_a_string_stands_for_text():
    assert HumanMessage("hi").parts == (Text("hi"),)
    assert HumanMessage(["a", Media("image", data=b"\x00")]).parts[1].data == "AA=="


def test_text_is_what_is_visible():
    assert AIMessage([Reasoning("hm"), "a", ToolCall("f"), Refusal("b")]).text == "a\nb"


def test_with_text_keeps_the_other_parts():
    call = ToolCall("f")
    cited = Text("a", citations=[Citation("u")], signature=Signature("x", value="v"))
    assert AIMessage([Reasoning("hm"), cited, call, "b"]).with_text("c").parts == (
        Reasoning("hm"),
        Text("c"),
        call,
    )
    assert AIMessage([call]).with_text("c").parts == (Text("c"), call)


def test_nodes_are_frozen_slotted_and_unhashable():
    for node in (RUN, *RUN.messages, *RUN.messages[2].parts, Text("a")):
        assert not hasattr(node, "__dict__")
        with pytest.raises(TypeError):
            hash(node)
        with pytest.raises(attrs.exceptions.FrozenInstanceError):
            node.extras = {}
    with pytest.raises(TypeError):
        Text("a").extras["x"] = {}


def test_nodes_pickle_and_match():
    assert pickle.loads(pickle.dumps(RUN)) == RUN
    match RUN.messages[2]:
        case AIMessage([ToolCall(name, arguments=arguments), _]):
            assert (name, arguments) == ("count_stock", {"item": "bolt"})
        case _:
            pytest.fail("no match")


def test_equality_ignores_where_a_conversation_came_from():
    marked = Conversation(
        [HumanMessage("a", extras={"x": {}})],
        source="x",
        notices=[dragoman.Notice("c", kind="detail")],
        location=dragoman.Location("f"),
    )
    assert marked == Conversation([HumanMessage("a")])
    assert marked != Conversation([HumanMessage("a", name="n")])


@pytest.mark.parametrize(
    ("text", "arguments"),
    [
        ('{ "a":1 }', {"a": 1}),
        ("", {}),
        (" \n", {}),
        ('""', {}),
        ("[1]", None),
        ("null", None),
        ('{"a": NaN}', None),
        ('{"a": "NaN"}', {"a": "NaN"}),
        ('{"a": 1', None),
        ('{"a": 1} and', None),
        pytest.param('{"a":' * 201 + "1" + "}" * 201, None, id="deep"),
        pytest.param('{"a":' * 100_000, None, id="deeper"),
    ],
)
def test_arguments_are_parsed_and_their_text_is_kept(text, arguments):
    call = ToolCall.from_json("f", text)
    assert (call.arguments, call.raw_arguments) == (arguments, text)


@pytest.mark.parametrize("new", [{"secret": 2}, {"secret": True}, {"secret": 1.0}, {}])
def test_an_edit_discards_the_old_text(new):
    call = ToolCall.from_json("f", '{"secret":1}')
    assert attrs.evolve(call, arguments=new).raw_arguments is None
    assert attrs.evolve(call, id="c").raw_arguments == '{"secret":1}'


@pytest.mark.parametrize("target", ["dragoman", "openai-chat"])
def test_so_does_an_edit_in_place(target):
    call = ToolCall.from_json("f", '{"key":"hunter2"}', id="c")
    call.arguments["key"] = "hidden"
    result = dragoman.write(Conversation([AIMessage(call)]), to=target)
    assert "hidden" in str(result.data)
    assert "hunter2" not in str(result)


def test_a_plain_message_with_a_known_role_is_that_role():
    result = dragoman.convert([Message("a", role="assistant")], to="ragas")
    assert result.data == [{"content": "a", "type": "ai"}]


@pytest.mark.parametrize(
    ("message", "path"),
    [
        (HumanMessage([Text(7)]), "messages[0].parts[0].text"),
        (HumanMessage([7]), "messages[0].parts[0]"),
        (HumanMessage("a", role="assistant"), "messages[0]"),
        (AIMessage(ToolCall("f", arguments="{}")), "messages[0].parts[0].arguments"),
        (AIMessage(ToolCall("f", arguments={"a": object()})), "messages[0].parts[0].arguments"),
        (AIMessage(finish_reason="tired"), "messages[0].finish_reason"),
        (HumanMessage(extras={"mine": 1}), "messages[0].extras.mine"),
        ({"role": "user"}, "messages[0]"),
    ],
)
def test_a_badly_built_conversation_is_refused_with_the_place(message, path):
    with pytest.raises(dragoman.InvalidInputError) as caught:
        dragoman.write(Conversation([message]), to="openai-chat")
    assert caught.value.path == path
