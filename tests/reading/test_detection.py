import itertools

import pytest
from tests.support.command import chat

import dragoman
from dragoman import Conversation, HumanMessage, Match


class Says(dragoman.Adapter):
    shapes = ("messages",)

    def __init__(self, name, confidence, text="same", generality=0):
        self.name, self.confidence, self.text, self.generality = name, confidence, text, generality

    def detect(self, sample):
        return Match(self.confidence + 0, f"{self.name} says so")

    def read(self, data, context):
        yield Conversation([HumanMessage(self.text)])

    def write(self, conversation, context):
        return []


def registries(*adapters):
    for order in itertools.permutations(adapters):
        registry = dragoman.Registry(entry_points=False)
        for adapter in order:
            registry.register(adapter)
        yield registry


def test_the_strongest_answer_wins_in_any_order():
    for registry in registries(Says("a", 0.5), Says("b", 0.8), Says("c", 0.5, generality=9)):
        found = registry.detect({"x": 1})
        assert (found.format, [c.format for c in found.candidates]) == ("b", ["b", "c", "a"])


def test_a_tie_goes_to_the_target_and_else_to_the_most_general():
    for registry in registries(Says("a", 0.5), Says("b", 0.5, generality=1), Says("c", 0.2)):
        assert registry.convert({"x": 1}, to="a").source == "a"
        assert registry.convert({"x": 1}, to="c").source == "b"


def test_a_tie_that_would_read_differently_is_refused():
    for registry in registries(Says("a", 0.5, "one"), Says("b", 0.5, "other")):
        with pytest.raises(dragoman.DetectionError, match=r"a and b .* message 0") as caught:
            registry.convert({"x": 1}, to="a")
        assert len(caught.value.candidates) == 2
        assert registry.read({"x": 1}, source="b").messages[0].text == "other"


@pytest.mark.parametrize("confidence", ["raises", 7])
def test_a_faulty_detector_is_skipped_and_shown(confidence):
    for registry in registries(Says("bad", confidence), Says("good", 0.2)):
        found = registry.detect({"x": 1})
        assert found.format == "good"
        assert "TypeError" in found.candidates[-1].reason


def test_plain_chat_is_the_most_general_format():
    assert dragoman.detect([{"role": "user", "content": "Hi."}]).format == "openai-chat"


def test_results_and_arguments_do_not_count():
    run = chat()
    run[2]["content"] = [{"type": "text", "text": '[{"type": "human", "data": {}}]'}]
    run[1]["tool_calls"][0]["function"]["arguments"] = '{"sender": "a", "parts": [{"text": "b"}]}'
    assert dragoman.detect(run).format == "openai-chat"


def test_null_keys_do_not_count():
    keys = "sender tool_name parts blocks additional_kwargs type function_call toolCalls".split()
    assert dragoman.detect([dict.fromkeys(keys) | m for m in chat()]).format == "openai-chat"


@pytest.mark.parametrize(
    "stray",
    [
        {
            "role": "assistant",
            "content": [{"type": "tool_use", "id": "c", "name": "f", "input": {}}],
        },
        {"role": "assistant", "content": [{"toolUse": {"toolUseId": "c", "name": "f"}}]},
        {"role": "model", "parts": [{"text": "Hi."}]},
    ],
    ids=range(3),
)
def test_a_mixed_history_is_refused_with_the_position(stray):
    with pytest.raises(dragoman.InvalidInputError) as caught:
        dragoman.read([*chat(), stray], source="openai-chat")
    assert caught.value.path.startswith("[4]")
    with pytest.raises(dragoman.InvalidInputError, match=r"^\[\d\]"):
        dragoman.read([*chat(), stray])


def test_another_format_s_turn_with_calls_is_no_unknown_block():
    items = [
        {"type": "function_call", "call_id": "r", "name": "f", "arguments": "{}"},
        {"type": "ai", "content": "", "tool_calls": [{"name": "g", "args": {}, "id": "l"}]},
    ]
    with pytest.raises(dragoman.InvalidInputError, match=r"^\[1\]"):
        dragoman.read(items, source="openai-responses")
