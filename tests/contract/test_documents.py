"""Detection, `is_fragment` and the choice of reader all follow from an adapter's documents."""

import pytest

import dragoman
from dragoman import Conversation, HumanMessage, Match, Sample
from dragoman.toolkit import Document


def says(word):
    return lambda data, context: Conversation([HumanMessage(word)])


def twice(data, context):
    return [says(word)(data, context) for word in ("one", "two")]


class Memos(dragoman.Adapter):
    name = "memos"
    documents = (
        Document("stream", says("stream"), keys=["delta"], lines=True, match=Match.CERTAIN),
        Document("log", twice, keys=["memo"], when=lambda sample: "v2" in sample.values("v")),
        Document("strings", says("strings"), match=lambda sample: None),
        Document(
            "list", says("list"), keys=["memo"], under="memos", lines=lambda line: "n" in line
        ),
    )


@pytest.mark.parametrize(
    ("data", "match", "read"),
    [
        ([{"delta": "a", "memo": "b"}], Match(Match.CERTAIN, "its stream"), ["stream"]),
        ({"memo": "a", "v": "v2"}, Match(Match.MARKED, "its log"), ["one", "two"]),
        ({"memo": "a", "delta": None}, Match(Match.MARKED, "its list"), ["list"]),
        ({"memos": [{"memo": "a"}]}, Match(Match.MARKED, "its list"), ["list"]),
        (["a"], None, ["strings"]),
        ({"notes": [{"memo": "a"}]}, None, ["list"]),
    ],
)
def test_the_first_that_fits_counts_and_the_last_is_the_default(data, match, read):
    registry = dragoman.Registry(entry_points=False)
    registry.register(Memos())
    assert Memos().detect(Sample(data, {})) == match
    assert [each.messages[0].text for each in registry.read_all(data, "memos")] == read


def test_lines_say_what_is_a_fragment():
    lines = [{"delta": "a"}, {"memo": "a", "n": 1}, {"memo": "a"}, {"other": 1}]
    assert list(map(Memos().is_fragment, lines)) == [True, True, False, False]


def test_a_string_is_no_collection_of_keys():
    with pytest.raises(TypeError, match=r"such as \['memo'\]"):
        Document("log", twice, keys="memo")
