"""What `read` takes, and what it says of the rest."""

import collections
import datetime
import enum
import gzip
import io
import json
import pickle
import tempfile
import uuid
from pathlib import Path

import pytest
from tests.support.command import chat

import dragoman

EXPECTED = dragoman.read(chat())


@pytest.mark.parametrize(
    "data",
    [
        tuple(chat()),
        {"messages": chat()},
        json.dumps(chat()),
        json.dumps(chat()).encode(),
        json.dumps(chat()).encode("utf-16"),
        "\n".join(map(json.dumps, chat())),
        [collections.OrderedDict(message) for message in chat()],
        collections.deque(chat()),
        list(EXPECTED.messages),
        EXPECTED,
    ],
    ids=range(10),
)
def test_forms_of_one_conversation(data):
    assert dragoman.read(data) == EXPECTED


def test_an_iterator_and_a_lone_message():
    assert dragoman.read(iter(chat())) == EXPECTED
    assert dragoman.read(chat()[0]).messages == EXPECTED.messages[:1]


def test_an_empty_list_is_an_empty_conversation():
    for name in (None, *dragoman.formats()):
        assert dragoman.read([], source=name).messages == ()


def test_a_result_gets_the_name_of_its_tool():
    assert EXPECTED.messages[2].name == "count"


def test_several_conversations_need_read_all():
    with pytest.raises(dragoman.InvalidInputError, match=r"2 conversations.*read_all"):
        dragoman.convert([chat(1), chat(2)], to="ragas")
    for source in (None, "openai-chat"):
        found = dragoman.read_all([chat(1), {"messages": chat(2)}], source)
        assert [each.messages[-1].text for each in found] == ["There are 1.", "There are 2."]


@pytest.mark.parametrize("source", [None, "openai-chat"])
@pytest.mark.parametrize("column", [chat(), json.dumps(chat()), {"messages": chat()}], ids=range(3))
def test_a_record_is_read_from_its_one_conversation(column, source):
    read = dragoman.read({"task": 7, "traj": column, "tags": ["a"], "steps": []}, source)
    assert read.messages == EXPECTED.messages
    assert read.metadata == {"task": 7, "tags": ["a"], "steps": []}


def test_several_columns_are_named_and_key_chooses():
    record = {"chosen_run": chat(1), "other_run": chat(2)}
    with pytest.raises(dragoman.DetectionError, match="'chosen_run', 'other_run'"):
        dragoman.read(record)
    assert dragoman.read(record, key="other_run").metadata == {"chosen_run": chat(1)}
    with pytest.raises(dragoman.InvalidInputError, match="has 'chosen_run', 'other_run'"):
        dragoman.read(record, key="nope")


def test_a_faulty_request_is_not_taken_for_a_record():
    with pytest.raises(dragoman.InvalidInputError, match=r"^tools: expected a list"):
        dragoman.read({"messages": chat()[:1], "tools": 7}, source="anthropic")


@pytest.mark.parametrize("mode", ["r", "rb"])
def test_an_open_file_is_read_as_its_text(mode, tmp_path):
    path = tmp_path / "run.json"
    path.write_text(json.dumps(chat(), indent=1))
    with path.open(mode) as file:
        assert dragoman.read(file) == EXPECTED
    with pytest.raises(dragoman.InvalidInputError, match="closed file"):
        dragoman.read(file)
    with path.open(mode) as file, pytest.raises(dragoman.InvalidInputError, match="use read_all"):
        dragoman.read_file(file)
    for operation in (dragoman.read, dragoman.detect, dragoman.check):
        with path.open(mode) as file, pytest.raises(dragoman.LimitError):
            operation(file, max_bytes=10)


@pytest.mark.parametrize("path", ["runs/a b.jsonl", "C:\\runs\\a.json", Path("runs")])
def test_a_path_is_pointed_to_read_file(path):
    with pytest.raises(dragoman.InvalidInputError, match="use read_file"):
        dragoman.read(path)


def test_files_in_wrappers_are_read_and_damaged_ones_are_bad_input():
    with tempfile.NamedTemporaryFile("w+") as file:
        json.dump(chat(), file)
        file.seek(0)
        assert dragoman.read(file) == EXPECTED
    with gzip.open(io.BytesIO(b"[]")) as file, pytest.raises(dragoman.InvalidInputError):
        dragoman.read(file)
    with pytest.raises(dragoman.InvalidInputError, match="read_file"):
        dragoman.read(io.BytesIO(gzip.compress(b"[]")))


@pytest.mark.parametrize(
    "call",
    [
        lambda: dragoman.read_file("runs", on_error="skip"),
        lambda: dragoman.read_file("runs", max_bytes=None),
        lambda: dragoman.read("[]", max_bytes="1 GB"),
        lambda: dragoman.Converter("ragas", max_bytes=None),
        lambda: dragoman.Converter("ragas", fail_on=True),
    ],
)
def test_a_wrong_argument_is_refused_at_the_call(call):
    with pytest.raises(dragoman.OptionError):
        call()


def test_an_object_that_is_no_conversation_is_named():
    with pytest.raises(dragoman.InvalidInputError, match="give its `data`"):
        dragoman.convert(dragoman.convert(chat(), "ragas"), "gemini")
    with pytest.raises(dragoman.DetectionError, match=r"no format knows a builtins\.object"):
        dragoman.read(object())


def test_an_error_has_the_whole_path():
    run = chat()
    run[1]["tool_calls"][0]["function"]["name"] = 7
    with pytest.raises(dragoman.InvalidInputError) as caught:
        list(dragoman.read_all([{"traj": chat()}, {"traj": run}]))
    assert str(caught.value) == (
        "[1].traj[1].tool_calls[0].function.name: expected a string, found a whole number"
    )
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


@pytest.mark.parametrize(
    ("data", "words"),
    [
        ("", "empty"),
        ("hello", "not JSON"),
        (repr(chat()), "Python repr"),
        ('[{"role": "user"', "cut off"),
        (b"[\xff]", "neither UTF-8"),
        (Path("runs.json"), "read_file"),
        (7, "no format fits"),
        ({"a": 1}, "keys 'a'"),
    ],
    ids=range(8),
)
def test_what_is_no_conversation_is_explained(data, words):
    with pytest.raises(dragoman.DragomanError, match=words):
        dragoman.read(data)


def nested(depth):
    value = []
    for _ in range(depth - 1):
        value = [value]
    return value


def test_depth_cycles_and_size_are_limited():
    message = {"role": "user", "content": "a"}
    assert dragoman.read({**message, "x": nested(199)}).messages[0].text == "a"
    cycle = [message]
    cycle += [cycle, cycle]
    for data in ({**message, "x": nested(200)}, cycle, "[" * 100_000, nested(100_000)):
        with pytest.raises(dragoman.LimitError):
            dragoman.read(data)
    with pytest.raises(dragoman.LimitError, match="max_bytes"):
        dragoman.read(json.dumps(chat()), max_bytes=10)


def test_live_values_become_json_and_the_rest_is_reported():
    class Colour(enum.StrEnum):
        RED = "red"

    column = [Colour.RED, datetime.date(2026, 1, 2), uuid.UUID(int=0), b"\x00", {2, 1}, object()]
    read = dragoman.read({"messages": chat(), "column": column})
    assert read.metadata["column"] == [
        *("red", "2026-01-02", str(uuid.UUID(int=0)), "AA==", [1, 2], "<builtins.object object>")
    ]
    assert [notice.code for notice in read.notices] == ["object-unreadable"]


def test_nothing_mutable_is_shared():
    request = {"messages": [{"role": "user", "content": "a", "x": {"k": []}}]}
    conversation = dragoman.read(request)
    request["messages"][0]["x"]["k"].append("in")
    dragoman.write(conversation, to="openai-chat").data["messages"][0]["x"]["k"].append("out")
    assert dragoman.write(conversation, to="openai-chat").data["messages"][0]["x"] == {"k": []}


def test_canonical_values_are_taken_from_any_iterable_but_not_among_other_data():
    assert dragoman.read(iter(EXPECTED.messages)) == EXPECTED
    assert list(dragoman.read_all([EXPECTED, EXPECTED])) == [EXPECTED, EXPECTED]
    for mixed in ([*chat(), *EXPECTED.messages], [*EXPECTED.messages, *chat()]):
        with pytest.raises(dragoman.InvalidInputError, match=r"canonical|messages\[4\]"):
            dragoman.read(mixed)


def test_a_repr_is_limited_by_its_values_before_it_is_parsed():
    message = {"role": "user", "content": '1, it\'s "2", ' * 50_000}
    assert dragoman.read({"chat": repr([message])}).messages[0].text == message["content"]
    with pytest.raises(dragoman.LimitError, match="too many values"):
        dragoman.read({"chat": repr([{**message, "counts": [0] * 100_000}])})
