import json
from importlib.metadata import distribution

import attrs
import pytest
from tests.support.run import ANSWER, CALLS, RUN, STOCK, calls_of, count_stock

import dragoman
from dragoman import AIMessage, HumanMessage, Reasoning, Text, ToolCall, ToolMessage
from dragoman.testing import AdapterTests


def said(role, content, **more):
    return {"role": role, "content": content, **more}


ASK, GOOD, BAD = said("user", "Bolts?"), said("assistant", "412."), said("assistant", "Some.")
CALL = {"name": "count_stock", "arguments": {"item": "bolt"}}
TOOLS = [{"type": "function", "function": {"name": "count_stock", "parameters": {}}}]
CALLING = {"role": "assistant", "tool_calls": [{"type": "function", "function": CALL}]}
RECORD = {"messages": [ASK, CALLING, said("tool", "412", name="count_stock"), GOOD], "tools": TOOLS}
SWIFT = {
    "tools": json.dumps(TOOLS),
    "messages": [
        ASK,
        said("assistant", "<think>Count.</think>"),
        said("tool_call", json.dumps(CALL)),
        said("tool_call", json.dumps(CALL)),
        said("tool_response", "412"),
        said("tool_response", "412"),
        GOOD,
    ],
}
VALUED = {
    "messages": [
        said("user", [{"type": "text", "value": "Bolts?"}], loss_weight=0.0),
        said(
            "assistant",
            [
                {"type": "reasoning", "value": "Count."},
                {"type": "tool_call", "value": json.dumps(CALL)},
            ],
            loss_weight=1.0,
        ),
    ]
}
PAIRS = [
    {"prompt": [ASK], "chosen": [GOOD], "rejected": [BAD], "id": 3},
    {"prompt": "Bolts?", "chosen": "412.", "rejected": "Some."},
    {"prompt": [ASK], "chosen": "412.", "rejected": "Some."},
    {"prompt": [ASK], "chosen": GOOD, "rejected": BAD},
    {"question": "Bolts?", "chosen": "412.", "rejected": "Some.", "system": ""},
    {"chosen": [ASK, GOOD], "rejected": [ASK, BAD]},
    {"history": [ASK], "chosen": "412.", "rejected": "Some."},
    {"chosen_messages": [ASK, GOOD], "rejected_messages": [ASK, BAD]},
    {"prompt": "Bolts?", "chosen": [ASK, GOOD], "rejected": [ASK, BAD], "messages": [ASK, GOOD]},
]
COMPLETIONS = [
    {"prompt": [ASK], "completion": [GOOD]},
    {"prompt": "Bolts?", "completion": " 412.", "label": False},
    {"prompt": [ASK], "completion": RECORD["messages"][1:], "tools": TOOLS, "label": True},
]


class TestHuggingFace(AdapterTests):
    format = "huggingface"
    samples = [RECORD, SWIFT, VALUED, PAIRS[0], PAIRS[1], PAIRS[5], *COMPLETIONS]
    call = ToolCall(CALL["name"], arguments=CALL["arguments"])
    result = ToolMessage("412", name="count_stock")
    expected = [
        (
            SWIFT,
            [
                HumanMessage("Bolts?"),
                AIMessage([Reasoning("Count."), call, call]),
                *(result, result),
                AIMessage("412."),
            ],
        ),
        (VALUED, [HumanMessage("Bolts?"), AIMessage([Reasoning("Count."), call])]),
    ]


@pytest.mark.parametrize("record", [RECORD, SWIFT, VALUED, *PAIRS, *COMPLETIONS])
def test_each_form_comes_back_with_no_format_named(record):
    result = dragoman.convert(record, to="huggingface")
    assert (result.data, result.notices) == (record, ())


@pytest.mark.parametrize("pair", PAIRS)
def test_each_form_of_a_pair_crosses(pair):
    out = dragoman.convert(pair, to="sharegpt", shape="preference").data
    assert out["conversations"] == [{"from": "human", "value": "Bolts?"}]
    assert [out[key]["value"] for key in ("chosen", "rejected")] == ["412.", "Some."]
    back = dragoman.convert(out, to="huggingface", shape="preference").data
    assert [back[key] for key in ("prompt", "chosen", "rejected")] == [[ASK], [GOOD], [BAD]]


def test_an_edit_of_a_shared_prompt_reaches_both_answers():
    read = dragoman.read(PAIRS[5])
    edited = attrs.evolve(read, messages=[read.messages[0].with_text("Nuts?"), read.messages[1]])
    out = dragoman.write(edited, to="huggingface").data
    assert out["chosen"][0] == out["rejected"][0] == said("user", "Nuts?")


def test_what_a_rejected_answer_loses_is_reported():
    image = {"type": "file", "file": {"file_id": "file-1"}}
    record = {"messages": [ASK, GOOD], "rejected": [said("assistant", [image])]}
    result = dragoman.convert(record, to="huggingface", shape="preference")
    assert [notice.code for notice in result.notices] == ["media-dropped"]


def test_a_run_without_a_rejected_answer_is_no_pair():
    with pytest.raises(dragoman.InvalidInputError, match="no column 'rejected'"):
        dragoman.write(RUN, to="huggingface", shape="preference")


def test_a_completion_is_the_models_last_turn():
    result = dragoman.convert([ASK, GOOD, ASK], to="huggingface", shape="prompt-completion")
    assert result.data == COMPLETIONS[0]
    assert [notice.code for notice in result.notices] == ["message-dropped"]


def test_lists_of_messages_stay_with_chat_completions():
    assert dragoman.detect(RECORD).format == "openai-chat"


def test_repair_mends_what_templates_would_trip_over():
    calls = [{"type": "function", "function": {**CALL, "arguments": '{"item": "bolt"}'}}]
    record = {"prompt": [ASK], "completion": [said("assistant", None, tool_calls=calls)]}
    assert [n.code for n in dragoman.check(record)] == ["field-illegal", "arguments-illegal"]
    (turn,) = dragoman.convert(record, to="huggingface", repair=True).data["completion"]
    assert (turn["content"], turn["tool_calls"][0]["function"]) == ("", CALL)


@pytest.mark.parametrize(
    ("name", "record"),
    [
        ("BFCL", {"id": "a", "question": [[ASK], [ASK]], "initial_config": {}}),
        ("BFCL", {"id": "a", "question": [[ASK]], "function": [{"name": "f"}]}),
        ("xLAM", {"query": "Bolts?", "answers": json.dumps([CALL]), "tools": "[]"}),
        ("OpenAssistant", {"message_tree_id": "t", "prompt": {"role": "prompter", "text": "?"}}),
        ("OpenAssistant", {"message_tree_id": "t", "role": "assistant", "text": "412."}),
        ("HH-RLHF", {"chosen": "\n\nHuman: ?\n\nAssistant: a", "rejected": "\n\nHuman: ?"}),
        ("AgentDojo", {"suite_name": "bank", "user_task_id": "u", "messages": [ASK, GOOD]}),
    ],
)
def test_other_data_sets_are_refused_with_the_cause(name, record, tmp_path):
    (tmp_path / "set.jsonl").write_text(f"{json.dumps(record)}\n" * 2)
    for read in (
        lambda: dragoman.read_all(record),
        lambda: dragoman.read_all([record, record]),
        lambda: dragoman.read_file(tmp_path / "set.jsonl"),
    ):
        with pytest.raises(dragoman.InvalidInputError, match=name):
            list(read())


def test_a_record_with_such_keys_and_turns_of_its_own_is_read():
    assert len(dragoman.read({"message_tree_id": "t", "messages": [ASK, GOOD]}).messages) == 2


def chat_request(run):
    """The run as an OpenAI client logs it: arguments as text, and null content."""
    from transformers.utils import get_json_schema

    return dragoman.write(run, to="openai-chat").data | {"tools": [get_json_schema(count_stock)]}


def one_call_a_turn():
    first, second = RUN.messages[2].parts
    turns = [AIMessage(first), RUN.messages[3], AIMessage(second), *RUN.messages[4:]]
    return attrs.evolve(RUN, messages=[*RUN.messages[:2], *turns])


PARALLEL = "qwen2_5 qwen3 qwen3_coder glm4moe gemma4 nemotron_3_nano mistral_medium_3_5".split()


@pytest.mark.parametrize(
    ("family", "run"),
    [(family, RUN) for family in PARALLEL]
    + [(family, one_call_a_turn()) for family in (*PARALLEL, "llama3_1", "gptoss")],
)
def test_real_chat_templates_render_each_argument_once(family, run):
    from transformers.utils.chat_template_utils import render_jinja_template

    template = distribution("trl").locate_file(f"trl/chat_templates/{family}.jinja")
    record = dragoman.convert(chat_request(run), to="huggingface").data
    (text,), _ = render_jinja_template(
        [record["messages"]],
        tools=record["tools"],
        chat_template=template.read_text("utf-8"),
        bos_token="",
        eos_token="",
    )
    calls = text.split(RUN.messages[1].text)[1].split(ANSWER)[0]
    assert ANSWER in text
    assert [calls.count(word) for word in (*STOCK, *STOCK.values())] == [1] * 4
    assert not any(fault in calls for fault in ('\\"', '"{', "None"))


@pytest.mark.parametrize("shape", ["record", "prompt-completion"])
def test_what_datasets_loads_reads_as_the_same_conversations(shape, tmp_path):
    import datasets

    call = ToolCall("now", id="n", arguments={"zone": 2})
    other = [HumanMessage("Time?"), AIMessage([Reasoning("Ask."), Text("Wait."), call])]
    runs = [
        attrs.evolve(RUN, tools=dragoman.read(chat_request(RUN)).tools),
        dragoman.Conversation(other),
    ]
    records = [dragoman.write(run, to="huggingface", shape=shape).data for run in runs]
    path = tmp_path / "train.jsonl"
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    rows = datasets.load_dataset("json", data_files=str(path), cache_dir=str(tmp_path))["train"]
    back = [dragoman.read(row) for row in rows]
    assert [(each.messages, each.tools) for each in back] == [(r.messages, r.tools) for r in runs]
    assert calls_of(back[0]) == CALLS


PICTURE = "https://example.com/bin.png"


def shown(**source):
    return said("user", [{"type": "image", **source}, {"type": "text", "text": "Bolts?"}])


@pytest.mark.parametrize(
    "record",
    [
        {"messages": [shown(), GOOD], "images": [PICTURE]},
        {"messages": [shown(), GOOD], "images": [{"path": PICTURE}]},
        {"messages": [shown(url=PICTURE), GOOD]},
        {"prompt": [shown()], "completion": [GOOD], "image": PICTURE},
        {"prompt": [shown(image=PICTURE)], "completion": [GOOD]},
    ],
)
def test_image_blocks_are_media_and_come_back(record):
    read = dragoman.read(record)
    assert (read.messages[0].parts[0].url, read.metadata) == (PICTURE, {})
    back = dragoman.write(read, to="huggingface")
    assert (back.data, list(back.notices)) == (record, [])
    crossed = dragoman.write(read, to="openai-chat", shape="messages").data
    assert crossed[0]["content"][0] == {"type": "image_url", "image_url": {"url": PICTURE}}
    assert PICTURE in str(dragoman.write(read, to="huggingface", shape="messages").data)


def test_images_that_dont_match_their_blocks_are_not_guessed():
    record = {"messages": [shown(), shown(), GOOD], "images": [PICTURE]}
    assert dragoman.convert(record, to="huggingface").data == record
    assert "unknown-dropped" in [n.code for n in dragoman.convert(record, to="anthropic").notices]
