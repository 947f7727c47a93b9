"""Any turn, cut into any deltas and any bytes, folds to the same turn through any pair."""

import itertools
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dragoman
from dragoman import AIMessage, Text, ToolCall, Usage

PROVIDERS = ("openai-chat", "openai-responses", "anthropic", "gemini", "bedrock")
TARGETS = (*PROVIDERS, "ag-ui", "vercel-ai")

words = st.text('ab {}":,\\\n\u2028東😀', min_size=1, max_size=12)
arguments = st.dictionaries(
    words, st.one_of(words, st.integers(0, 9), st.just({"a": {}})), max_size=3
)
calls = st.lists(st.tuples(st.sampled_from(["count", "look"]), arguments), max_size=3)
turns = st.tuples(st.one_of(st.just(""), words.filter(str.strip)), calls).filter(any)


def pieces(text, data):
    cuts = sorted(data.draw(st.sets(st.integers(0, len(text)), max_size=6)))
    return [text[start:end] for start, end in itertools.pairwise([0, *cuts, len(text)])]


def chunks(text, made, data):
    """Chat Completions lets calls come side by side, so their pieces are shuffled together."""
    queues = [[{"content": piece} for piece in pieces(text, data)]]
    deltas = [{"role": "assistant"}, *queues.pop()]
    for index, (name, values) in enumerate(made):
        start = {"index": index, "id": f"c{index}", "function": {"name": name, "arguments": ""}}
        deltas.append({"tool_calls": [start]})
        spelt = pieces(json.dumps(values, ensure_ascii=False), data)
        queues.append(
            [{"tool_calls": [{"index": index, "function": {"arguments": p}}]} for p in spelt]
        )
    while queues := [queue for queue in queues if queue]:
        deltas.append(queues[data.draw(st.integers(0, len(queues) - 1))].pop(0))
    head = {"id": "r", "object": "chat.completion.chunk", "model": "m"}
    last = {"index": 0, "delta": {}, "finish_reason": "tool_calls" if made else "stop"}
    usage = {"prompt_tokens": 9, "completion_tokens": 4, "total_tokens": 13}
    return [
        *[head | {"choices": [{"index": 0, "delta": delta}]} for delta in deltas],
        head | {"choices": [last], "usage": usage},
    ]


def said(conversation):
    assert [notice.code for notice in conversation.notices if notice.kind == "problem"] == []
    (turn,) = conversation.messages
    return turn.text, [(call.name, call.arguments) for call in turn.tool_calls]


@pytest.mark.parametrize("source", TARGETS)
@settings(max_examples=25)
@given(turn=turns, data=st.data())
def test_any_pair(source, turn, data):
    sent = "".join(dragoman.convert_stream(chunks(*turn, data), to=source, sse=True)).encode()
    for target in TARGETS:
        stream = dragoman.convert_stream(pieces(sent, data), to=target)
        arrived = dragoman.read(list(stream))
        assert said(stream.conversation) == said(arrived) == turn, target
        if source in PROVIDERS and target in PROVIDERS:
            usage = arrived.messages[0].usage
            assert (usage.input_tokens, usage.output_tokens) == (9, 4)


@pytest.mark.parametrize("shape", ["response", "stream"])
@pytest.mark.parametrize("target", PROVIDERS)
def test_a_whole_turn_and_its_counts(target, shape):
    usage = Usage(1010, output_tokens=50, cached_tokens=1000)
    turn = AIMessage([Text("Counting."), ToolCall("count", arguments={"bin": 1})], usage=usage)
    result = dragoman.convert([turn], to=target, shape=shape, fail_on=["content", "problem"])
    back = dragoman.read(result.data)
    assert (back.source, said(back)) == (target, ("Counting.", [("count", {"bin": 1})]))
    counts = back.messages[0].usage
    assert (counts.input_tokens, counts.output_tokens, counts.cached_tokens) == (1010, 50, 1000)
    assert back.messages[0].finish_reason == "tool_calls"
