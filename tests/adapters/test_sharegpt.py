import json

import attrs
import pytest
from tests.support.run import CALLS, RUN, calls_of
from tests.support.scoring import ragas_score

import dragoman
from dragoman import (
    AIMessage,
    Conversation,
    HumanMessage,
    Media,
    Reasoning,
    SystemMessage,
    Text,
    ToolCall,
    ToolMessage,
)
from dragoman.testing import AdapterTests


def record(*turns, **columns):
    return {"conversations": [{"from": tag, "value": value} for tag, value in turns], **columns}


ASK, DONE = ("human", "Bolts?"), ("gpt", "412.")
CALL = '{"name": "count_stock", "arguments": {"item": "歯車"}}'
TOOLS = record(
    ASK,
    ("function_call", f"<think>\nCount.\n</think>\n\nOne moment.<tool_call>\n{CALL}\n</tool_call>"),
    ("observation", "7"),
    ("function_call", '[{"arguments":"{}","name":"a"},{"name":"b","arguments":{"c":"\\u6b6f"}}]'),
    ("observation", "1\n</tool_response>\n<tool_response>\n2"),
    ("gpt", "<think></think>412."),
    system="Keep stock.",
    tools='[{"name": "count_stock", "description": "Counts.", "parameters": {"type": "object"}}]',
    id="r1",
)
MEDIA = {
    "messages": [
        {"role": "user", "content": "<video><audio>Is <image> this <image>?"},
        {"role": "assistant", "content": "Yes.", "weight": 0},
    ],
    "images": ["a.jpg", {"bytes": "iVBORw0K", "path": "b.png"}],
    "videos": [["1.jpg", "2.jpg"]],
    "audios": ["a.mp3"],
}
PAIR = record(
    ("system", "Keep stock."),
    ASK,
    chosen={"from": "gpt", "value": "412."},
    rejected={"from": "gpt", "value": "Some."},
)
HERMES = record(
    ASK,
    ("gpt", f"<tool_call>\n{CALL}\n</tool_call>\n<tool_call>\n{CALL}\n</tool_call>\n"),
    ("tool", "<tool_response>\n7\n</tool_response>\n<tool_response>\n8\n</tool_response>\n"),
    DONE,
)


class TestShareGPT(AdapterTests):
    format = "sharegpt"
    samples = [
        TOOLS,
        MEDIA,
        PAIR,
        HERMES,
        record(ASK, chosen="412.", rejected="Some.", tools="[]"),
        record(("user", "<image>\nBolts?"), ("chatgpt", "412."), image="a.jpg"),
        record(ASK, DONE, tools=[{"type": "function", "function": {"name": "count_stock"}}]),
    ]
    readings = [TOOLS["conversations"]]


def codes(result):
    return [notice.code for notice in result.notices if notice.kind != "detail"]


def tags(result):
    return [turn["from"] for turn in result.data["conversations"]]


def test_tool_turns():
    conversation = dragoman.read(TOOLS)
    system, _, first, _, _, one, two, last = conversation.messages
    call = ToolCall("count_stock", arguments={"item": "歯車"})
    assert first.parts == (Reasoning("Count."), Text("One moment."), call)
    assert [(m.name, m.text) for m in (one, two)] == [("a", "1"), ("b", "2")]
    assert (system.text, last.parts) == ("Keep stock.", (Text("412."),))
    assert (conversation.tools[0].name, conversation.metadata) == ("count_stock", {"id": "r1"})


def test_media_stands_where_its_placeholder_did():
    assert dragoman.read(MEDIA).messages[0].parts[1:] == (
        Media("audio", url="a.mp3"),
        Text("Is "),
        Media("image", url="a.jpg"),
        Text(" this "),
        Media("image", data="iVBORw0K", filename="b.png"),
        Text("?"),
    )


@pytest.mark.parametrize("said", ["Bolts?", "<image><image>Bolts?"])
def test_media_and_placeholders_that_differ_in_number(said):
    given = record(("human", said), DONE, images=["a.jpg"])
    assert dragoman.read(given).messages[0].parts[0] == Media("image", url="a.jpg")
    result = dragoman.convert(given, to="sharegpt")
    assert (result.data, codes(result)) == (given, ["media-mismatch"])


def test_a_preference_pair_ends_with_the_chosen_reply():
    conversation = dragoman.read(PAIR)
    assert conversation.messages[-1] == AIMessage("412.")
    assert conversation.metadata == {"rejected": PAIR["rejected"]}
    assert "Some." in str([notice.value for notice in dragoman.convert(PAIR, to="ragas").notices])


def test_parallel_calls_keep_the_turns_alternating_and_score():
    result = dragoman.write(RUN, to="sharegpt")
    assert tags(result) == ["system", "human", "function_call", "observation", "gpt"]
    calls = json.loads(result.data["conversations"][2]["value"])
    assert [(call["name"], call["arguments"]) for call in calls] == CALLS
    assert codes(result) == []
    assert ragas_score(result.data) == 1.0


def test_several_system_messages_become_one():
    messages = [SystemMessage("A."), HumanMessage("Bolts?"), SystemMessage("B."), AIMessage("412.")]
    data = dragoman.write(Conversation(messages), to="sharegpt").data
    assert data == record(("system", "A.\nB."), ASK, DONE)


def test_a_record_that_a_trainer_would_skip():
    messages = [*RUN.messages[:-1], HumanMessage("Well?"), AIMessage("412."), HumanMessage("Bye.")]
    conversation = Conversation(messages)
    assert codes(dragoman.write(conversation, to="sharegpt")) == ["reply-missing"] * 2
    repaired = dragoman.write(conversation, to="sharegpt", repair=True)
    assert tags(repaired)[3:] == ["observation", "gpt", "human", "gpt"]
    assert "Bye." in str([notice.value for notice in repaired.notices if notice.kind == "content"])
    assert dragoman.check(repaired.data, source="sharegpt") == []


@pytest.mark.parametrize(
    "messages",
    [
        [HumanMessage(["An <image> tag", Media("image", url="a.jpg")]), AIMessage("Yes.")],
        [HumanMessage("Bolts?"), AIMessage("<think>Hm.</think>412.")],
        [HumanMessage("Bolts?"), AIMessage(["Use <tool_call>.", ToolCall("f")])],
        [
            HumanMessage("Bolts?"),
            AIMessage(ToolCall("f")),
            ToolMessage("a\n</tool_response>\n<tool_response>\nb"),
            AIMessage("x"),
        ],
        [HumanMessage("Bolts?"), AIMessage('<tool_call>{"name": "f"}</tool_call>')],
    ],
)
def test_text_that_holds_the_formats_markup_is_reported(messages):
    assert codes(dragoman.write(Conversation(messages), to="sharegpt")) == ["markup-in-text"]


@pytest.mark.parametrize(
    "turns",
    [
        [("function_call", "count_stock(bolt)")],
        [("gpt", "<tool_call>count_stock(bolt)</tool_call>"), ("tool", "7"), DONE],
    ],
)
def test_calls_as_text_are_reported_and_not_guessed(turns):
    given = record(ASK, *turns)
    conversation = dragoman.read(given)
    assert (calls_of(conversation), codes(conversation)) == ([], ["calls-missing"])
    assert dragoman.write(conversation, to="sharegpt").data == given


def test_a_column_with_one_of_the_formats_names_is_left_behind():
    result = dragoman.write(attrs.evolve(RUN, metadata={"images": ["x"], "id": 1}), to="sharegpt")
    assert result.data.keys() == {"conversations", "id"}
    assert {"images": ["x"]} in [notice.value for notice in result.notices]


def test_plain_chat_records_are_left_to_other_formats():
    assert dragoman.detect({"messages": MEDIA["messages"], "images": None}).format == "openai-chat"


def test_decoded_images_are_read_without_any_other_adapter():
    from PIL import Image

    registry = dragoman.Registry(entry_points=False)
    registry.register(dragoman.get_adapter("sharegpt"))
    turns = [{"from": "human", "value": "<image>"}, {"from": "gpt", "value": "Black."}]
    record = {"conversations": turns, "images": [Image.new("RGB", (2, 2))]}
    (image,) = registry.read(record).messages[0].parts
    assert (image.kind, image.media_type, image.data[:8]) == ("image", "image/png", "iVBORw0K")


@pytest.mark.parametrize("beside", [{}, {"arguments": None}, {"arguments": {}}])
@pytest.mark.parametrize("key", ["parameters", "args", "input"])
def test_arguments_in_another_spelling(key, beside):
    given = record(ASK, ("function_call", json.dumps({"name": "f", **beside, key: {"a": 1}})))
    assert calls_of(dragoman.read(given)) == [("f", {"a": 1})]
    assert dragoman.convert(given, to="sharegpt").data == given


def test_a_call_whose_arguments_cannot_be_found_is_not_one_without_any():
    conversation = dragoman.read(record(ASK, ("function_call", '{"name": "f", "item": "bolt"}')))
    assert (calls_of(conversation), [n.code for n in conversation.notices]) == (
        [],
        ["calls-missing"],
    )
    assert calls_of(dragoman.read(record(ASK, ("function_call", '{"name": "f"}')))) == [("f", {})]


def test_calls_and_results_in_tags():
    result = dragoman.convert(HERMES, to="sharegpt")
    assert (result.data, result.notices) == (HERMES, ())
    assert [m.text for m in dragoman.read(HERMES).messages if m.role == "tool"] == ["7", "8"]
