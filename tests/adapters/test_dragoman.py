import json
from datetime import datetime, timedelta, timezone
from pathlib import Path

import attrs
import jsonschema
import pytest
from hypothesis import given, settings
from tests.support import strategies

import dragoman as d
from dragoman_adapters.dragoman import schema
from dragoman_adapters.dragoman.layout import LAYOUT, VERSION

ROOT = Path(__file__).parent.parent.parent
FROZEN = ROOT / "tests" / "frozen"

EVERYTHING = d.Conversation(
    [
        d.SystemMessage("Be brief.", role="developer"),
        d.Message("Too long.", role="critic", name="Judge", id="m0"),
        d.HumanMessage(
            [
                d.Media("image", media_type="image/png", filename="a.png", data="AA=="),
                d.Media("video", url="https://example.com/a.mp4"),
                d.Media("document", file_id="file-1"),
                d.Unknown("acme", data={"type": "hologram"}),
            ],
            extras={"acme": {"fields": {"k": 1}, "inner": {"meta": {"blank": {"a": None}}}}},
        ),
        d.AIMessage(
            [
                d.Reasoning("Hm.", signature=d.Signature("acme", value="c2ln")),
                d.Reasoning(redacted=True, signature=d.Signature("acme", value="ZW5j")),
                d.ServerToolCall("search", id="s", arguments={"q": "東京"}),
                d.ServerToolResult([1], tool_call_id="s", name="search", is_error=True),
                d.Text("So.", citations=[d.Citation("u", title="t", text="q", start=0, end=3)]),
                d.Refusal("No."),
                d.ToolCall.from_json("f", '{ "a":1 }', id="c1"),
                d.ToolCall.from_json("f", "{", id="c2"),
            ],
            usage=d.Usage(0, output_tokens=2),
            model="demo",
            finish_reason="tool_calls",
        ),
        d.ToolMessage("Broke.", name="f", tool_call_id="c1", is_error=True),
    ],
    tools=[d.Tool("f", description="Does.", parameters={"type": "object"})],
    metadata={"reward": 1},
    notices=[d.Notice("stream-cut-off", kind="problem", path="messages[3]", message="m", value=[])],
    source="acme",
)

TIME = datetime(2026, 1, 2, 3, 4, 5, 600000, tzinfo=timezone(timedelta(hours=9)))
USAGE = d.Usage(
    9, output_tokens=5, cached_tokens=4, cache_write_tokens=3, reasoning_tokens=2, cost=0.25
)
SETTINGS = d.Settings(
    "demo",
    max_tokens=9,
    temperature=0,
    top_p=0.5,
    top_k=3,
    stop=["END"],
    seed=7,
    tool_choice="required",
    allowed_tools=["g"],
    parallel_calls=False,
    output_schema={},
    output_name="answer",
    output_strict=False,
    reasoning_effort="low",
    reasoning_budget=-1,
)
# With all that version 2 added.
EVERYTHING_2 = attrs.evolve(
    EVERYTHING,
    messages=[*EVERYTHING.messages, d.AIMessage("Done.", time=TIME, usage=USAGE)],
    tools=[*EVERYTHING.tools, d.Tool("g", strict=False)],
    settings=SETTINGS,
)


def test_version_2_opens_whole():
    (read,) = d.read_file(FROZEN / "version-2.json")
    assert read == EVERYTHING_2
    assert (read.settings, read.messages[-1].time.isoformat()) == (SETTINGS, TIME.isoformat())


def test_version_1_opens_whole():
    (read,) = d.read_file(FROZEN / "version-1.json")
    assert read == EVERYTHING
    assert (read.source, read.notices) == ("acme", EVERYTHING.notices)
    assert [m.extras for m in read.messages] == [m.extras for m in EVERYTHING.messages]


@pytest.mark.parametrize("path", sorted(FROZEN.glob("version-*.jsonl")), ids=lambda path: path.stem)
def test_what_was_stored_from_each_format_still_goes_back_to_it(path):
    """Hints are part of what users stored, so a writer must go on understanding them."""
    for line in path.read_text("utf-8").split("\n")[:-1]:
        pair = json.loads(line)
        assert d.convert(pair["stored"], to=pair["stored"]["source"]).data == pair["original"]


def test_a_request_of_version_1_has_its_settings():
    lines = (FROZEN / "version-1.jsonl").read_text("utf-8").split("\n")[:-1]
    removed = {"temperature": None, "max_tokens": 7}
    found = 0
    for pair in map(json.loads, lines):
        stored, source = pair["stored"], pair["stored"]["source"]
        if source in ("anthropic", "bedrock", "gemini", "openai-chat", "openai-responses"):
            original = d.read(pair["original"], source=source)
            assert d.read(stored).settings == original.settings
            edited = d.convert(stored, to=source, settings=removed).data
            assert edited == d.write(original, to=source, settings=removed).data
            found += original.settings is not None
    assert found > 5


def test_every_format_that_is_written_has_a_frozen_sample():
    lines = (FROZEN / f"version-{VERSION}.jsonl").read_text("utf-8").splitlines()
    frozen = {json.loads(line)["stored"]["source"] for line in lines}
    assert frozen | {"dragoman"} == {info.name for info in d.describe() if info.shapes}


def test_the_current_version_is_written_as_it_was_frozen():
    frozen = json.loads((FROZEN / f"version-{VERSION}.json").read_text("utf-8"))
    assert d.write(EVERYTHING_2, to="dragoman").data == frozen
    jsonschema.validate(frozen, schema())


def test_every_field_of_every_class_is_stored():
    public = [getattr(d, name) for name in d.__all__]
    nodes = {cls for cls in public if attrs.has(cls) and "extras" in attrs.fields_dict(cls)}
    assert nodes - set(LAYOUT) == {d.Part}
    for cls, keys in LAYOUT.items():
        assert set(attrs.fields_dict(cls)) - {"extras", "location"} == set(keys)


def test_the_published_schema_is_current():
    published = json.loads((ROOT / "docs" / "formats" / "dragoman.schema.json").read_text())
    assert published == schema(), "run `make docs`"
    jsonschema.Draft202012Validator.check_schema(published)


@given(strategies.conversations())
@settings(max_examples=30)
def test_output_fits_the_schema(made):
    assert jsonschema.Draft202012Validator(schema()).is_valid(d.write(made[0], to="dragoman").data)


@pytest.mark.parametrize(
    ("change", "path"),
    [
        ({"dragoman": VERSION + 1}, "dragoman"),
        (
            {"messages": [{"role": "user", "parts": [{"type": "smell"}]}]},
            "messages[0].parts[0].type",
        ),
        ({"messages": [{"role": "user", "model": "m"}]}, "messages[0].model"),
        ({"extras": {"acme": {"fields": 7}}}, "extras.acme.fields"),
    ],
    ids=range(4),
)
def test_the_reader_refuses_what_the_schema_does(change, path):
    document = {"dragoman": VERSION, "messages": [], **change}
    assert not jsonschema.Draft202012Validator(schema()).is_valid(document)
    with pytest.raises(d.InvalidInputError) as caught:
        d.read(document)
    assert caught.value.path == path
