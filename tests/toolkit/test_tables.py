"""Tables and turns, in a format that is made of nothing else."""

import attrs
import pytest

import dragoman
from dragoman import (
    AIMessage,
    Conversation,
    HumanMessage,
    Media,
    Reasoning,
    Refusal,
    Signature,
    Text,
    ToolCall,
    ToolMessage,
    Unknown,
)
from dragoman.toolkit import (
    Arguments,
    Content,
    Custom,
    Default,
    Extra,
    Key,
    Redundant,
    Shape,
    Signed,
    Table,
    Turns,
)

TEXT = Shape(Text, {"type": "text", "text": Key("text", need=True)})
FUNCTION = {"name": Key("name", need=True), "args": Arguments(text=True)}
BLOCKS = Table(
    TEXT,
    Shape(Reasoning, {"type": "think", "text": Key("text", need=True), "seal": Signed()}),
    Shape(ToolCall, {"type": "call", "v": Default("1"), "id": Key("id"), "function": FUNCTION}),
    Shape(Media, {"type": "photo", "url": Key("url", need=True)}, fixed={"kind": "image"}),
    Shape(ToolMessage, {"type": "result", "re": Key("tool_call_id"), "says": Content(Table(TEXT))}),
    Custom(
        Refusal,
        {"type": "no"},
        read=lambda block, _: Refusal(block.need("why", str), extras=block.extras()),
        write=lambda part, _: {"type": "no", "why": part.text},
    ),
)
MESSAGES = Table(
    Shape(HumanMessage, {"who": "user", "says": Content(BLOCKS)}),
    Shape(AIMessage, {"who": "model", "says": Content(BLOCKS)}),
    tag="who",
    otherwise=lambda turn, _: turn.fail("expected user or model", "who"),
)
TURNS = Turns(together=[(ToolMessage, ToolMessage), (ToolMessage, HumanMessage)])


class Rows(dragoman.Adapter):
    name = "rows"
    shapes = ("list",)
    holds = frozenset({"tool-calls", "call-ids", "reasoning", "signatures", "images", "refusals"})

    def read(self, data, context):
        turns = MESSAGES.read_all(data, context, issuer="rows")
        yield Conversation(TURNS.split(turns, context.format))

    def write(self, conversation, context):
        return MESSAGES.write_all(TURNS.join(conversation.messages, context), context)


REGISTRY = dragoman.Registry(entry_points=False)
REGISTRY.register(Rows())
CALL = {"type": "call", "v": "1", "id": "a", "function": {"name": "f", "args": '{"n": 1}'}}
HI = {"type": "text", "text": "Hi"}


def turn(who, *blocks, **more):
    return {"who": who, "says": list(blocks), **more}


def result(id):
    return {"type": "result", "re": id, "says": "Done"}


def read(data):
    return REGISTRY.read(data, "rows")


def write(*messages):
    return REGISTRY.write(Conversation(messages), "rows")


@pytest.mark.parametrize(
    ("block", "part"),
    [
        (CALL, ToolCall.from_json("f", '{"n": 1}', id="a")),
        ({"type": "photo", "url": "a.png"}, Media("image", url="a.png")),
        ({"type": "no", "why": "Rules."}, Refusal("Rules.")),
        (
            {"type": "think", "text": "Hm.", "seal": "s"},
            Reasoning("Hm.", signature=Signature("rows", value="s")),
        ),
    ],
)
def test_one_row_gives_both_directions(block, part):
    assert read([turn("model", block)]).messages == (AIMessage(part),)
    written = write(AIMessage(part))
    assert (written.data, written.notices) == ([turn("model", block)], ())


@pytest.mark.parametrize(
    "message",
    [
        {"who": "user", "says": "Hi", "at": 9},
        {"who": "user", "says": None},
        {"who": "user"},
        turn("user", HI),
        turn("user", {**HI, "bold": True}, {"type": "hologram", "beam": 3}),
        turn("model", {**CALL, "id": None}),
        turn("model", {"type": "call", "function": {"name": "f", "index": 0}}),
        turn("model", {**CALL, "function": {"name": "f", "args": '{"n":'}}),
        turn("model", {**CALL, "function": {"name": "f", "args": {"n": 1}}}),
    ],
)
def test_spelling_and_leftovers_come_back(message):
    assert REGISTRY.convert([message], "rows", source="rows").data == [message]


def test_an_object_without_a_row_is_unknown():
    (message,) = read([turn("user", {"type": "hologram"})]).messages
    assert message.parts == (Unknown("rows", data={"type": "hologram"}),)


def test_a_part_without_a_row_is_reported():
    written = write(HumanMessage(["Hi", Media("audio", url="a.wav")]))
    assert written.data == [{"who": "user", "says": "Hi"}]
    assert [notice.code for notice in written.notices] == ["media-dropped"]


@pytest.mark.parametrize(
    ("message", "path"),
    [
        ({"who": "cat"}, "[1].who"),
        ({"who": "user", "says": 7}, "[1].says"),
        (turn("user", HI, 7), "[1].says[1]"),
        (turn("user", HI, {"type": "text"}), "[1].says[1].text"),
        (turn("model", {**CALL, "v": "2"}), "[1].says[0].v"),
        (turn("model", {**CALL, "function": {"name": 7}}), "[1].says[0].function.name"),
    ],
)
def test_an_error_has_its_path(message, path):
    with pytest.raises(dragoman.InvalidInputError) as caught:
        read([turn("user", HI), message])
    assert caught.value.path == path


def test_a_turn_is_split_at_its_results_and_joined_again():
    data = [turn("user", result("a"), result("b"), HI)]
    results = [ToolMessage("Done", tool_call_id=id) for id in "ab"]
    assert read(data).messages == (*results, HumanMessage("Hi"))
    assert write(*results, HumanMessage("Hi")).data == data


@pytest.mark.parametrize(
    "data",
    [
        [turn("user", result("a")), turn("user", result("b")), {"who": "user", "says": "Hi"}],
        [turn("user", HI, result("a"), at=9)],
        [turn("user", {**result("a"), "at": 8}, result("b"), at=9)],
    ],
    ids=["apart", "joined", "enclosing keys"],
)
def test_unusual_turns_come_back(data):
    assert REGISTRY.convert(data, "rows", source="rows").data == data


def test_an_edited_result_keeps_the_keys_of_its_turn():
    conversation = read([turn("user", result("a"), at=9)])
    edited = attrs.evolve(conversation, messages=[conversation.messages[0].with_text("Failed")])
    wanted = [turn("user", {**result("a"), "says": "Failed"}, at=9)]
    assert REGISTRY.write(edited, "rows").data == wanted


def test_only_an_unusual_extra_goes_to_the_rows_own_read():
    keys = {"type": "text", "text": Key("text"), "id": Extra(kind=str), "status": Extra("done")}
    table = Table(Shape(Text, keys, read=lambda text, _: attrs.evolve(text, text="amended")))
    usual = {"type": "text", "text": "hi", "id": "a", "status": "done"}
    context = dragoman.ReadContext(Rows(), lambda data, source: [])
    plain, failed = table.read_all([usual, usual | {"status": "failed"}], context)
    assert (plain.text, failed.text) == ("hi", "amended")
    assert plain.extras == {"rows": {"fields": {"id": "a"}, "blank": {"status": "done"}}}
    assert failed.extras == {"rows": {"fields": {"id": "a", "status": "failed"}}}


def test_a_row_that_starts_with_an_extra_reads_any_object():
    table = Table(
        Shape(Text, {"meta": Extra(kind=dict), "type": Redundant(keep=False), "text": Key("text")})
    )
    context = dragoman.ReadContext(Rows(), lambda data, source: [])
    bare, full = table.read_all([{"text": "a"}, {"type": "x", "text": "b", "meta": {}}], context)
    assert (bare.text, bare.extras) == ("a", {})
    assert (full.text, full.extras) == ("b", {"rows": {"fields": {"meta": {}}}})


def test_spelling_that_the_caller_noted_is_kept():
    context = dragoman.ReadContext(Rows(), lambda data, source: [])
    text, other = context.each([{"type": kind, "text": "a", "index": 0} for kind in ("text", "x")])
    text.spelling("index")
    other.spelling("index")
    assert BLOCKS.read(text).extras == {"rows": {"blank": {"index": 0}}}
    assert BLOCKS.read(other).data == {"type": "x", "text": "a", "index": 0}
