import io
import json
import struct
import sys
import zipfile
import zlib

import attrs
import pytest
from tests.support.run import ANSWER, CALLS, QUESTION, RUN, STOCK, SYSTEM, calls_of
from tests.support.scoring import ragas_score

import dragoman
from dragoman import (
    AIMessage,
    Conversation,
    HumanMessage,
    Media,
    Reasoning,
    Signature,
    Usage,
)
from dragoman.testing import AdapterTests

IMAGE = "data:image/png;base64," + "iVBORw0KGgoA" * 20
MESSAGES = [
    {"id": "m1", "role": "system", "content": SYSTEM, "source": "input"},
    {
        "role": "user",
        "content": [
            {"type": "text", "text": "What is in these?"},
            {"type": "image", "image": IMAGE, "detail": "low"},
            {"type": "audio", "audio": "notes/shift.mp3", "format": "mp3"},
            {"type": "video", "video": "data:video/quicktime;base64,AAAA", "format": "mov"},
            {
                "type": "document",
                "document": "https://example.com/bins.pdf",
                "filename": "bins.pdf",
                "mime_type": "application/pdf",
                "citations": False,
            },
        ],
    },
    {
        "role": "assistant",
        "model": "claude-sonnet-4-5",
        "content": [
            {"type": "reasoning", "reasoning": "c2lnbg==", "summary": "Count.", "redacted": True},
            {"type": "reasoning", "reasoning": "c2VjcmV0", "redacted": True},
            {"type": "reasoning", "reasoning": "Weigh too.", "signature": "rs_1"},
        ],
        "tool_calls": [
            {"id": "a", "function": "count", "arguments": {"bin": 1}, "type": "function"},
            {"id": "b", "function": "weigh", "arguments": {"bin": 2}, "parse_error": None},
        ],
    },
    {"role": "tool", "content": "7", "tool_call_id": "a", "function": "count", "error": None},
    {
        "role": "tool",
        "content": "",
        "tool_call_id": "b",
        "error": {"type": "timeout", "message": "The scale hung."},
    },
    {
        "role": "assistant",
        "content": [
            {
                "type": "tool_use",
                "tool_type": "web_search",
                "id": "s",
                "name": "search",
                "arguments": '{"query": "bolts"}',
                "result": "Bolts weigh 9 g.",
            },
            {
                "type": "text",
                "text": "Seven bolts.",
                "citations": [{"type": "url", "url": "https://example.com", "cited_text": [0, 5]}],
            },
            {"type": "text", "text": "I won't guess.", "refusal": True},
            {"type": "data", "data": {"compaction": 1}},
        ],
    },
]
SAMPLE = {"id": 1, "epoch": 1, "input": "Count.", "target": "7", "messages": MESSAGES}
HEADER = {"version": 2, "eval": {"task": "stock", "model": "mockllm/model"}}


class TestInspect(AdapterTests):
    format = "inspect"
    samples = [MESSAGES]
    readings = [
        SAMPLE,
        {**HEADER, "samples": [SAMPLE]},
        {"completion": "", "choices": [{"message": MESSAGES[2], "stop_reason": "tool_calls"}]},
    ]


def test_redacted_reasoning_is_a_signature_and_its_summary_the_words():
    assert dragoman.read(MESSAGES).messages[2].parts[:3] == (
        Reasoning("Count.", signature=Signature("anthropic", value="c2lnbg==")),
        Reasoning(redacted=True, signature=Signature("anthropic", value="c2VjcmV0")),
        Reasoning("Weigh too."),
    )


def test_no_signature_from_elsewhere_is_stored_since_inspect_would_send_it_to_any_model():
    thought = Reasoning("Hm.", signature=Signature("anthropic", value="c2lnbg=="))
    written = dragoman.write(Conversation([AIMessage(thought)]), to="inspect")
    assert written.data[0]["content"] == [
        {"type": "reasoning", "reasoning": "Hm.", "redacted": False}
    ]
    assert [notice.code for notice in written.notices] == ["signature-dropped"]


def test_a_failed_result_says_its_error_until_the_mark_is_taken_off():
    conversation = dragoman.read(MESSAGES[2:5])
    *before, failed = conversation.messages
    assert (failed.text, failed.is_error) == ("The scale hung.", True)
    mended = attrs.evolve(conversation, messages=[*before, attrs.evolve(failed, is_error=False)])
    back = dragoman.read(dragoman.write(mended, to="inspect").data).messages[-1]
    assert (back.text, back.is_error) == ("The scale hung.", False)


def test_another_formats_path_is_not_handed_to_inspect():
    chat = Conversation([HumanMessage(["See.", Media("image", url="notes/bin.png")])])
    written = dragoman.write(chat, to="inspect")
    assert (written.data[0]["content"], written.notices[0].code) == ("See.", "media-dropped")


def test_broken_arguments_are_recovered_from_the_error():
    from inspect_ai.model import ChatMessageAssistant
    from inspect_ai.model._call_tools import parse_tool_call

    turn = ChatMessageAssistant(content="", tool_calls=[parse_tool_call("a", "count", '{"bin": 1')])
    (call,) = dragoman.read([turn]).messages[0].tool_calls
    assert (call.arguments, call.raw_arguments) == (None, '{"bin": 1')
    assert dragoman.convert([turn], to="inspect", objects=True).data == [turn]


def test_every_block_as_objects_and_as_their_dump():
    objects = dragoman.convert(MESSAGES, to="inspect", objects=True).data
    dump = [message.model_dump(mode="json") for message in objects]
    assert dragoman.convert(dump, to="inspect").data == dump
    assert dragoman.read(objects).messages[:-1] == dragoman.read(dump).messages[:-1]
    assert [m.parts for m in dragoman.read(objects).messages] == [
        m.parts for m in dragoman.read(MESSAGES).messages
    ]


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """A real evaluation of two samples: its log, and the states that its scorer saw."""
    import inspect_ai
    from inspect_ai.dataset import Sample
    from inspect_ai.model import ContentImage, ModelOutput, ModelUsage, get_model
    from inspect_ai.scorer import Score, scorer
    from inspect_ai.solver import generate, system_message, use_tools
    from inspect_ai.tool import ToolCall, ToolDef

    async def count_stock(item: str):
        return STOCK[item]

    def answer(messages, *rest):
        output = ModelOutput.from_content("scripted", ANSWER if len(messages) > 2 else "")
        output.usage = ModelUsage(input_tokens=7, input_tokens_cache_read=3, output_tokens=5)
        if len(messages) == 2:
            output.message.tool_calls = [ToolCall(f"c{n}", *c) for n, c in enumerate(CALLS)]
            output.choices[0].stop_reason = "tool_calls"
        return output

    states = []

    @scorer(metrics=[])
    def seen():
        async def score(state, target):
            states.append(dragoman.read(state))
            return Score(value=1)

        return score

    content = [{"type": "text", "text": QUESTION}, ContentImage(image=IMAGE)]
    tool = ToolDef(count_stock, description="Count.", parameters={"item": "Its name."})
    task = inspect_ai.Task(
        dataset=[
            Sample(QUESTION, id=10, target="412", metadata={"shift": "night"}),
            Sample([inspect_ai.model.ChatMessageUser(content=content)], id=9),
        ],
        solver=[system_message(SYSTEM), use_tools(tool), generate()],
        scorer=seen(),
        name="stock",
    )
    folder = tmp_path_factory.mktemp("inspect")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_DATA_HOME", str(folder))
        model = get_model("mockllm/model", custom_outputs=answer)
        (log,) = inspect_ai.eval(task, model=model, log_dir=str(folder), display="none")
    assert log.status == "success"
    return log, states


def is_the_run(conversation):
    said = [message.text for message in conversation.messages]
    return (
        said == [SYSTEM, QUESTION, "", *STOCK.values(), ANSWER] and calls_of(conversation) == CALLS
    )


def test_a_real_log_live_as_json_and_as_an_archive(made, tmp_path):
    from inspect_ai.log import write_eval_log

    log, states = made
    write_eval_log(log, tmp_path / "log.json")
    live = list(dragoman.read_all(log))
    assert [is_the_run(each) for each in (*live, *states)] == [True] * 4
    assert list(dragoman.read_file(tmp_path / "log.json")) == live
    assert list(dragoman.read_file(log.location)) == live
    pictured, plain = live
    assert not plain.notices
    assert pictured.messages[1].parts[1].data == IMAGE.partition(",")[2]
    assert {**plain.metadata, "scores": plain.metadata["scores"]["seen"]["value"]} == {
        "task": "stock",
        "id": 10,
        "epoch": 1,
        "reference": "412",
        "shift": "night",
        "scores": 1,
    }
    turn = plain.messages[2]
    assert (turn.usage, turn.finish_reason) == (
        Usage(10, output_tokens=5, cached_tokens=3),
        "tool_calls",
    )
    assert [tool.parameters["required"] for tool in plain.tools] == [["item"]]
    assert ragas_score(plain) == 1


def test_a_real_sample_its_messages_and_its_output(made):
    sample = made[0].samples[1]
    for form in (sample, sample.model_dump_json(), sample.messages):
        assert is_the_run(dragoman.read(form))
    assert dragoman.convert(sample, to="inspect", objects=True).data == sample.messages
    assert dragoman.read(sample.output).messages == dragoman.read(sample).messages[-1:]


def test_inspect_loads_what_is_written(tmp_path):
    from inspect_ai.dataset import json_dataset
    from inspect_ai.log import read_eval_log

    conversation = attrs.evolve(RUN, metadata={"id": "a", "reference": "412", "shift": "night"})
    for shape in ("log", "sample"):
        written = dragoman.write(conversation, to="inspect", shape=shape).data
        (tmp_path / f"{shape}.json").write_text(
            json.dumps(written if shape == "log" else [written])
        )
    (sample,) = read_eval_log(tmp_path / "log.json").samples
    assert (sample.id, sample.target, sample.metadata) == ("a", "412", {"shift": "night"})
    assert is_the_run(dragoman.read(sample))
    assert sample.output.completion == ANSWER
    (task,) = json_dataset(str(tmp_path / "sample.json"))
    assert [message.text for message in dragoman.read(task).messages] == [SYSTEM, QUESTION]


def archive(members, method=zipfile.ZIP_DEFLATED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", method) as packed:
        for name, value in members.items():
            packed.writestr(name, value if type(value) is bytes else json.dumps(value))
    return file.getvalue()


def with_zstandard(data, declared=None):
    """A log whose one sample is `data`, in two frames, with a size that may be untrue."""
    import zstandard

    frames = zstandard.compress(data[:9]) + zstandard.compress(data[9:])
    members = {"header.json": HEADER, "samples/1_epoch_1.json": frames}
    packed = bytearray(archive(members, zipfile.ZIP_STORED))
    entry = packed.rindex(b"PK\x01\x02")
    struct.pack_into("<H", packed, entry + 10, 93)
    struct.pack_into(
        "<III", packed, entry + 16, zlib.crc32(data), len(frames), declared or len(data)
    )
    return bytes(packed)


def read_bytes(data, tmp_path, **settings):
    (tmp_path / "log.eval").write_bytes(data)
    return list(dragoman.read_file(tmp_path / "log.eval", **settings))


def test_older_and_unfinished_archives_and_several_frames(tmp_path):
    wanted = [dragoman.read({**HEADER, "samples": [SAMPLE]})]
    unfinished = archive({"_journal/start.json": HEADER, "samples/1_epoch_1.json": SAMPLE})
    assert read_bytes(unfinished, tmp_path) == wanted
    assert read_bytes(with_zstandard(json.dumps(SAMPLE).encode()), tmp_path) == wanted


@pytest.mark.parametrize("declared", [None, 10], ids=["true size", "untrue size"])
def test_a_sample_over_the_limit_is_refused(tmp_path, declared):
    data = with_zstandard(json.dumps(SAMPLE).encode() + b" " * 200_000, declared)
    with pytest.raises(dragoman.LimitError, match=r"samples/1_epoch_1\.json .* max_bytes"):
        read_bytes(data, tmp_path, max_bytes=100_000)


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (archive({"notes.txt": b"hello"}), "no Inspect log"),
        (archive({"header.json": HEADER})[:-30], "damaged or cut off"),
        (archive({"header.json": HEADER}), "no samples"),
        (archive({"header.json": []}), "header.json: eval: expected an object"),
        (archive({"header.json": HEADER, "samples/1_epoch_1.json": b"{"}), "1.json is not JSON"),
        (archive({"header.json": HEADER, "samples/1_epoch_1/sample.json": {}}), "chunked"),
    ],
    ids=lambda value: value if type(value) is str else "",
)
def test_a_bad_archive_is_named(tmp_path, data, words):
    with pytest.raises(dragoman.InvalidInputError, match=words) as caught:
        read_bytes(data, tmp_path)
    assert caught.value.location.file.endswith("log.eval")


def test_damage_inside_a_member_is_found(tmp_path):
    data = with_zstandard(b'{"input": "Count."}').replace(b"Count", b"Mount")
    with pytest.raises(dragoman.InvalidInputError, match="checksum"):
        read_bytes(data, tmp_path)


def test_the_missing_library_is_named(tmp_path, monkeypatch):
    data = with_zstandard(json.dumps(SAMPLE).encode())
    monkeypatch.setitem(sys.modules, "zstandard", None)
    with pytest.raises(dragoman.MissingDependencyError, match="zstandard"):
        read_bytes(data, tmp_path)


def test_attachments_are_put_in_wherever_a_sample_points_at_them():
    pointing = {"input": "attachment://a", "target": "tc://b", "store": {"note": "attachment://c"}}
    attachments = {"a": "How many?", "b": "Seven.", "c": "Counted twice."}
    sample = {"id": 1, "epoch": 1, "messages": [], **pointing, "attachments": attachments}
    conversation = dragoman.read(sample)
    assert conversation.messages == (HumanMessage("How many?"),)
    assert conversation.metadata["reference"] == "Seven."
    lost = [notice.value for notice in dragoman.write(conversation, to="ragas").notices]
    assert {"store": {"note": "Counted twice."}} in lost


def test_a_lone_refusal_is_detected():
    refused = (AIMessage(dragoman.Refusal("No.")),)
    written = dragoman.write(Conversation(refused), to="inspect").data
    assert dragoman.read(written).messages == refused


def test_a_sample_that_a_limit_stopped_says_so():
    from inspect_ai.log import EvalSampleLimit

    (notice,) = dragoman.read({**SAMPLE, "limit": EvalSampleLimit(type="message", limit=3)}).notices
    assert (notice.kind, notice.code) == ("problem", "stream-cut-off")
    assert notice.value == {"type": "message", "limit": 3}
    assert dragoman.read({**SAMPLE, "limit": None}).notices == ()


def test_a_document_without_a_type_comes_back_without_one():
    block = {"type": "document", "document": "https://example.com/stock.pdf"}
    document = [{"role": "user", "content": [block]}]
    assert dragoman.convert(document, to="inspect", source="inspect").data == document
