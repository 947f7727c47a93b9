"""Only the adapters whose keys are in the input are asked about it."""

import pytest

from dragoman import Adapter, Sample
from dragoman._plugins.index import Index
from dragoman.toolkit import Document


def adapter(name, *, members=(), **document):
    documents = (Document(name, print, **document),)
    return type(name, (Adapter,), {"name": name, "documents": documents, **dict(members)})()


INDEX = Index(
    [
        adapter("events", keys=["event"], lines=True),
        adapter("memos", keys=["memo"], under="memos"),
        adapter("strings"),
        adapter("detector", keys=["own"], members={"detect": lambda self, sample: None}),
        adapter("joiner", keys=["own"], members={"is_fragment": lambda self, record: False}),
    ]
)


@pytest.mark.parametrize(
    ("data", "asked"),
    [
        ([{"event": 1}, {"memo": 1}], ["events", "memos", "detector"]),
        ({"event": None, "memo": 1}, ["memos", "detector"]),
        ({"memos": [{"memo": 1}]}, ["memos", "detector"]),
        ({"memos": [{"other": 1}]}, ["detector"]),
        (["text"], ["strings", "detector"]),
    ],
)
def test_detectors(data, asked):
    for _ in ("worked out", "remembered"):
        assert [each.name for each, _ in INDEX.detectors(Sample(data, {}))] == asked


def test_joiners():
    assert [each.name for each in INDEX.joiners({"event": 1})] == ["events", "joiner"]
    assert [each.name for each in INDEX.joiners({"memo": 1})] == ["joiner"]


def test_a_detector_is_left_out_only_where_keys_and_roles_settle_its_answer():
    index = Index(
        [
            adapter("by-role", keys=["role"], when=lambda sample: "bot" in sample.values("role")),
            adapter("by-text", keys=["role"], when=lambda sample: sample.items[0]["text"] == "b"),
        ]
    )

    def asked(role, text):
        sample = Sample([{"role": role, "text": text}], {})
        return {each.name: bool(detect(sample)) for each, detect in index.detectors(sample)}

    assert asked("user", "a") == {"by-text": False}
    assert asked("user", "b") == {"by-text": True}
    assert asked("bot", "a") == {"by-role": True, "by-text": False}
