"""An open model's `<think>` block in a live stream."""

import json

import pytest

import dragoman
from dragoman import AIMessage, Citation, Reasoning, Text, convert_stream

TARGETS = [name for name in dragoman.formats() if dragoman.get_adapter(name).encoder]
SAID = "<think>\nIs 1 < 2?\n\nYes.\n</think>\n\nIt is. "


def chunks(*deltas, finish="stop"):
    deltas = [{"content": delta} if type(delta) is str else delta for delta in deltas]
    choices = [{"index": 0, "delta": delta} for delta in deltas]
    choices += [{"index": 0, "delta": {}, "finish_reason": finish}] if finish else []
    head = {"id": "r", "object": "chat.completion.chunk", "model": "m"}
    return [{**head, "choices": [choice]} for choice in choices]


def words(parts):
    return [(type(part), part.text) for part in parts]


def received(events):
    """The caller's parts, with no tag left that reading them would hide."""
    events = list(events)
    assert "think>" not in json.dumps(events)
    return dragoman.read(events).messages[0].parts


def loud(stream):
    return [notice.code for notice in stream.notices if notice.kind in ("content", "problem")]


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("source", TARGETS)
def test_it_is_reasoning_in_another_format_and_text_in_its_own(source, target):
    events = dragoman.convert([AIMessage(SAID, id="r", model="m")], to=source, shape="stream").data
    stream = convert_stream(events, to=target, source=source)
    if source == target:
        assert json.dumps(SAID) in json.dumps(list(stream))
    else:
        assert words(received(stream)) == [(Reasoning, "Is 1 < 2?\n\nYes."), (Text, "It is. ")]
    assert stream.conversation.messages == dragoman.read(events, source).messages
    assert loud(stream) == []


@pytest.mark.parametrize(
    ("text", "finish"),
    [
        (SAID, "stop"),
        (" \n<think>a </thin b</think>c", "stop"),
        ("<think>\n\n</think>\n\nHi", "stop"),
        ("<think>Only this.</think>\n", "stop"),
        ("<think>\nNever closed <", "stop"),
        ("<think>Too long ", "length"),
        ("<thin ice", "stop"),
        (" <thi", "stop"),
    ],
)
def test_any_cut_gives_what_the_recording_reads_as(text, finish):
    expected = words(dragoman.read(chunks(text, finish=finish)).messages[0].parts)
    for pieces in (text, *([text[:at], text[at:]] for at in range(len(text)))):
        stream = convert_stream(chunks(*pieces, finish=finish), to="anthropic")
        assert words(received(stream)) == expected
        assert loud(stream) == []


def test_only_what_could_be_a_tag_waits():
    def sent_after(*pieces):
        asked = []
        events = (asked.append(event) or event for event in chunks(*pieces))
        early = [e for e in convert_stream(events, to="vercel-ai") if len(asked) <= len(pieces)]
        return [(event["type"], event["delta"]) for event in early if "delta" in event]

    assert sent_after("<th") == []
    assert sent_after("<th", "e") == [("text-delta", "<the")]
    assert sent_after("<think>", "Hm </th") == [("reasoning-delta", "Hm")]
    assert sent_after("A ", "<think>") == [("text-delta", "A "), ("text-delta", "<think>")]


def test_a_call_follows_the_thought_with_no_empty_text():
    call = {"index": 0, "id": "c1", "function": {"name": "count", "arguments": "{}"}}
    events = chunks("<think>Hm</think>\n\n", {"tool_calls": [call]}, finish="tool_calls")
    thought, called = received(convert_stream(events, to="anthropic"))
    assert (type(thought), thought.text, called.name) == (Reasoning, "Hm", "count")


def test_a_stream_that_is_cut_in_the_block_loses_nothing():
    stream = convert_stream(chunks("<think>", "Hm", finish=None), to="anthropic")
    assert words(received(stream)) == [(Reasoning, "Hm")]
    assert loud(stream) == ["stream-cut-off"]


def test_an_answer_that_only_starts_with_the_tag_still_arrives_as_text():
    stream = convert_stream(chunks("<think>", " is a tag."), to="anthropic")
    assert dragoman.read(list(stream)).messages[0].text == "<think> is a tag."
    assert stream.conversation.messages[0].text == "<think> is a tag."


def test_a_citation_still_marks_its_words():
    cited = Citation("https://example.com", title="Bins", start=17, end=22)
    turn = AIMessage([Text("<think>Hm</think>Seven bins.", citations=[cited])])
    events = dragoman.convert([turn], to="openai-chat", shape="stream").data
    _, text = received(convert_stream(events, to="openai-responses"))
    assert [text.text[each.start : each.end] for each in text.citations] == ["Seven"]


def test_a_frameworks_chunks_are_split_too():
    from langchain_core.messages import AIMessageChunk

    stream = convert_stream(map(AIMessageChunk, ["<th", "ink>Hm</think>", "Hi"]), to="openai-chat")
    assert words(received(stream)) == [(Reasoning, "Hm"), (Text, "Hi")]
    assert loud(stream) == []


def test_text_that_is_rewritten_keeps_its_block_out_of_sight():
    from tests.adapters.test_agent_framework import text, update

    last = update(text("<think>Oh</think>Seven", merge_mode="replace"), finish_reason="stop")
    stream = convert_stream([update(text("<think>Hm</think>")), last], to="vercel-ai")
    assert words(received(stream)) == [(Reasoning, "Hm"), (Reasoning, "Oh"), (Text, "Seven")]
