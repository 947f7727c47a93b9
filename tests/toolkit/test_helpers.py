"""The toolkit's small helpers."""

import pytest

import dragoman
from dragoman import (
    Adapter,
    AIMessage,
    Conversation,
    HumanMessage,
    Media,
    Message,
    ReadContext,
    SystemMessage,
    Text,
    WriteContext,
)
from dragoman.toolkit import (
    Fields,
    extras_for,
    extras_without,
    hints_of,
    leftovers_of,
    media_text,
    media_url,
    message_class,
    with_messages,
)


class Toy(Adapter):
    name = "toy"


@pytest.fixture
def context():
    return WriteContext(Toy(), shape="", options={})


def kept():
    block = Fields(
        {"a": 1, "b": None, "meta": {"a": 2, "c": 3}},
        ReadContext(type("Toy", (dragoman.Adapter,), {"name": "toy"})(), None),
    )
    block.take("b", str)
    block.child("meta")
    return block.extras(a=True)


def test_added_extras_are_written_back_beside_the_old(context):
    base, inner = kept(), {"meta2": extras_for("toy", leftovers={"e": 5}), "none": {}}
    extras = extras_for(
        "toy", base, hints={"x": 1}, leftovers={"d": 4}, aside={"f": 6}, inner=inner
    )
    part = Text("", extras=extras)
    written = {"a": 1, "b": None, "d": 4, "meta": {"a": 2, "c": 3}, "meta2": {"e": 5}}
    assert context.restore(part, {}) == written
    assert hints_of(part, "toy") == context.hints(part) == {"a": True, "x": 1}
    assert leftovers_of(part, "toy", aside=True) == {"a": 1, "d": 4, "f": 6}
    assert base == kept()


def test_other_formats_extras_stay_and_nothing_makes_no_extras():
    part = Text("", extras=extras_for("other", kept(), hints={"x": 1}))
    assert (hints_of(part, "toy"), hints_of(part, "third")) == ({"a": True}, {})
    assert extras_for("toy", hints={}, inner={"meta": {}}) == {}


def test_leftovers_are_found_at_any_depth():
    part = Text("", extras=kept())
    assert leftovers_of(part, "toy") == {"a": 1}
    assert leftovers_of(part, "toy", "meta") == {"a": 2, "c": 3}
    assert leftovers_of(part, "toy", "meta", "deeper") == leftovers_of(part, "other") == {}


@pytest.mark.parametrize(
    ("keys", "inside", "written"),
    [
        (["a", "b"], (), {"meta": {"a": 2, "c": 3}}),
        (["meta"], (), {"a": 1, "b": None}),
        (["a"], ("meta",), {"a": 1, "b": None, "meta": {"c": 3}}),
        (["a"], ("absent",), {"a": 1, "b": None, "meta": {"a": 2, "c": 3}}),
    ],
)
def test_unwanted_keys_are_not_written_back(context, keys, inside, written):
    part = Text("", extras=extras_without("toy", kept(), keys.__contains__, *inside))
    assert context.restore(part, {}) == written
    assert hints_of(part, "toy") == {"a": True}


def test_media_url(context):
    assert media_url(Media("document", data=b"%PDF"), context).startswith("data:application/pdf;")
    assert (
        media_url(Media("image", data="_w"), context, "image/png") == "data:image/png;base64,/w=="
    )
    assert media_url(Media("image", url="https://a.test/b"), context) == "https://a.test/b"
    assert media_url(Media("image", file_id="f"), context) is None


@pytest.mark.parametrize(
    ("fields", "text"),
    [
        ({"media_type": "Text/Plain; charset=utf-8", "data": "é".encode()}, "é"),
        ({"filename": "a.json", "data": b"{}"}, "{}"),
        ({"media_type": "text/plain", "data": b"\xff"}, None),
        ({"media_type": "text/plain", "data": "no base64!"}, None),
        ({"media_type": "text/plain", "url": "https://a.test/b"}, None),
        ({"data": b"%PDF"}, None),
    ],
)
def test_media_text(fields, text):
    assert media_text(Media("document", **fields)) == text


def test_message_class():
    classes = [message_class(role) for role in ("developer", "assistant", "critic")]
    assert classes == [SystemMessage, AIMessage, Message]


def test_with_messages_copies_only_for_a_change(context):
    conversation = Conversation([HumanMessage("a"), AIMessage("b")])
    assert with_messages(conversation, list(conversation.messages), context) is conversation
    shorter = with_messages(conversation, conversation.messages[:1], context)
    assert shorter.messages == (HumanMessage("a"),)
