"""Losses on narrow paths: empty output, built objects, keys at two levels, and odd edits."""

import json

import attrs
import pytest
from tests.support.command import chat

import dragoman
from dragoman import ToolCall

ASKED = {"role": "user", "content": "Count."}
SHAPES = [(info.name, shape) for info in dragoman.describe() for shape in info.shapes]


def reported(result):
    return json.dumps([notice.value for notice in result.notices])


def with_parts_changed(conversation, cls, **changes):
    def changed(message):
        parts = [attrs.evolve(p, **changes) if isinstance(p, cls) else p for p in message.parts]
        return attrs.evolve(message, parts=parts)

    return attrs.evolve(conversation, messages=map(changed, conversation.messages))


@pytest.mark.parametrize(("format", "shape"), SHAPES)
def test_lone_system_text_arrives_or_is_reported(format, shape):
    try:
        result = dragoman.convert([dragoman.SystemMessage("Be brief.")], to=format, shape=shape)
    except dragoman.InvalidInputError:
        assert shape != dragoman.get_adapter(format).shapes[0]  # It needs the model's turn.
        return
    assert "Be brief." in json.dumps(result.data) + reported(result)


@pytest.mark.parametrize("format", ["ragas", "pydantic-ai", "inspect", "llamaindex", "autogen"])
@pytest.mark.parametrize("value", ["T1", 7])
def test_a_key_that_the_framework_s_class_ignores_is_reported(format, value):
    saved = dragoman.convert(chat(), to=format).data
    assert dragoman.convert(saved, to=format, source=format, objects=True).notices == ()
    saved[0]["x_trace"] = value
    result = dragoman.convert(saved, to=format, source=format, objects=True)
    assert [notice.code for notice in result.notices] == ["extras-dropped"]
    assert json.dumps({"x_trace": value}) in reported(result)


def test_a_key_that_the_framework_s_class_keeps_is_not_reported():
    saved = [{"type": "human", "data": {"content": "Count.", "x_trace": "T1"}}]
    result = dragoman.convert(saved, to="langchain", objects=True)
    assert (result.data[0].x_trace, result.notices) == ("T1", ())


def test_mistral_reports_the_keys_beside_one_that_it_keeps():
    said = {"role": "assistant", "content": "a", "weight": 0, "audio": {"id": "A1"}, "rank": 0}
    result = dragoman.convert([ASKED, said, ASKED], to="mistral", shape="messages")
    assert result.data[1] == {"role": "assistant", "content": "a", "weight": 0}
    assert [notice.value for notice in result.notices] == [{"audio": {"id": "A1"}, "rank": 0}]


@pytest.mark.parametrize(
    "inner",
    [
        {"choices": [{"x": "inner", "message": {"role": "assistant", "content": "a"}}]},
        {"candidates": [{"x": "inner", "content": {"role": "model", "parts": [{"text": "a"}]}}]},
        {"output": {"message": {"x": "inner", "role": "assistant", "content": [{"text": "a"}]}}},
    ],
)
def test_a_key_at_two_levels_of_a_response_is_reported_twice(inner):
    result = dragoman.convert({"x": "outer", **inner}, to="ragas")
    assert '"outer"' in reported(result)
    assert '"inner"' in reported(result)


@pytest.mark.parametrize("format", ["ragas", "sharegpt", "deepeval"])
def test_a_result_without_an_id_follows_its_renamed_call(format):
    read = dragoman.read(dragoman.convert(chat(), to=format).data)
    result = dragoman.write(with_parts_changed(read, ToolCall, name="tally"), to=format)
    assert result.notices == ()
    (answer,) = [m for m in dragoman.read(result.data).messages if m.role == "tool"]
    assert (answer.name, answer.text) == ("tally", "0 bolts")


def test_a_result_whose_call_was_removed_does_not_take_another_s():
    calls = [{"name": name, "args": {}} for name in ("count", "weigh")]
    results = [{"type": "tool", "content": text} for text in ("7", "2 kg")]
    read = dragoman.read([{"type": "ai", "content": "", "tool_calls": calls}, *results])
    turn, *rest = read.messages
    edited = [attrs.evolve(turn, parts=turn.parts[1:]), *rest]
    (orphan,) = [n for n in dragoman.convert(edited, "anthropic").notices if n.kind == "problem"]
    assert (orphan.code, orphan.path) == ("orphan-result", "messages[1]")


def test_a_new_name_for_a_built_in_call_is_reported():
    call = {"type": "apply_patch_call", "call_id": "c1", "operation": {"path": "a"}}
    read = dragoman.read({"input": [ASKED, call]})
    result = dragoman.write(with_parts_changed(read, ToolCall, name="edit"), "openai-responses")
    assert ("name-dropped", "edit") in [(notice.code, notice.value) for notice in result.notices]


@pytest.mark.parametrize(
    "field",
    [
        {"reasoning_details": [{"type": "reasoning.encrypted", "data": "c2ln"}]},
        {"extra_content": {"google": {"thought_signature": "c2ln"}}},
    ],
)
def test_text_given_to_encrypted_reasoning_is_reported(field):
    read = dragoman.read([ASKED, {"role": "assistant", "content": "a", **field}], "openai-chat")
    result = dragoman.write(with_parts_changed(read, dragoman.Reasoning, text="Hm."), "openai-chat")
    assert [(n.code, n.value) for n in result.notices] == [("reasoning-dropped", "Hm.")]


def test_output_that_looks_a_little_like_anthropic_s_is_read_back():
    cited = dragoman.Text(
        "Seven.", citations=[dragoman.Citation("https://a.example", start=0, end=5)]
    )
    turns = [dragoman.HumanMessage("Count."), dragoman.AIMessage(cited)]
    assert dragoman.read(dragoman.convert(turns, to="inspect").data).messages[1].text == "Seven."
    schema = {"type": "object", "properties": {}}
    tools = [dragoman.Tool("count", description="Counts.", parameters=schema)]
    offered = dragoman.Conversation([dragoman.SystemMessage("Be brief."), turns[0]], tools=tools)
    assert dragoman.read(dragoman.write(offered, "erniebot", shape="request").data) == offered


@pytest.mark.parametrize(("format", "shape"), [each for each in SHAPES if each[1] == "messages"])
def test_a_result_that_repair_makes_user_text_is_written_as_any_user_text(format, shape):
    read = dragoman.read(dragoman.convert(chat(), to=format, shape=shape).data, format)
    for result in (message for message in read.messages if message.role == "tool"):
        written = [
            dragoman.write(attrs.evolve(read, messages=[each]), format, shape=shape, repair=True)
            for each in (result, attrs.evolve(result, extras={}))
        ]
        if ("change", "orphan-result") in [(n.kind, n.code) for n in written[0].notices]:
            assert written[0].data == written[1].data
