import pytest

import dragoman
from dragoman import (
    AIMessage,
    Citation,
    HumanMessage,
    Media,
    Reasoning,
    ServerToolCall,
    ServerToolResult,
    SystemMessage,
    Text,
)
from dragoman.testing import AdapterTests


def said(role, *parts, name=None, content=None, to="all", **metadata):
    return {
        "author": {"role": role, "name": name},
        "create_time": 1750000000.5,
        "content": content or {"content_type": "text", "parts": list(parts)},
        "recipient": to,
        "metadata": metadata,
    }


def chat(*messages):
    nodes = {"n0": {"message": None, "parent": None}}
    for at, message in enumerate(messages, 1):
        nodes[f"n{at}"] = {"message": {"id": f"n{at}", **message}, "parent": f"n{at - 1}"}
    mapping = dict(reversed(nodes.items()))
    return {"id": "c1", "title": "Bins", "mapping": mapping, "current_node": f"n{len(messages)}"}


MARKER = "\ue200cite\ue202turn0search0\ue201"
SOURCE = {"matched_text": MARKER, "items": [{"url": "https://example.com/bins", "title": "Bins"}]}
CHAT = chat(
    said("system", ""),
    said(
        "user", content={"content_type": "user_editable_context", "user_instructions": "Be brief."}
    ),
    said("user", "Count bin 1."),
    said("assistant", content={"content_type": "thoughts", "thoughts": [{"content": "Look."}]}),
    said("assistant", content={"content_type": "code", "text": "count(1)"}, to="python"),
    said("tool", name="python", content={"content_type": "execution_output", "text": "7"}),
    said("assistant", f"Seven.{MARKER} Done.", content_references=[SOURCE], model_slug="gpt-4o"),
)
CITED = Citation("https://example.com/bins", title="Bins", start=6, end=6)
MESSAGES = [
    SystemMessage("Be brief."),
    HumanMessage("Count bin 1."),
    AIMessage(
        [
            Reasoning("Look."),
            ServerToolCall("python", id="n5", arguments={"input": "count(1)"}),
            ServerToolResult("7", tool_call_id="n5", name="python"),
            Text("Seven. Done.", citations=[CITED]),
        ],
        id="n7",
        model="gpt-4o",
    ),
]


class TestChatGPT(AdapterTests):
    format = "chatgpt"
    expected = [(CHAT, MESSAGES)]
    readings = [[CHAT, chat(said("user", "Hello."))]]


def forked():
    data = chat(said("user", "Count."), said("assistant", "Six."))
    data["mapping"]["later"] = {"message": said("assistant", "Seven."), "parent": "n1"}
    return data


def test_the_current_branch_is_read_though_another_is_later():
    read = dragoman.read(forked())
    assert [message.text for message in read.messages] == ["Count.", "Six."]
    assert [(n.code, n.value[0]["content"]["parts"]) for n in read.notices] == [
        ("branch-dropped", ["Seven."])
    ]
    assert read.metadata == {"session_id": "c1", "title": "Bins"}


def test_a_branch_is_not_guessed():
    with pytest.raises(dragoman.InvalidInputError, match="current_node"):
        dragoman.read(forked() | {"current_node": None})


def test_a_circle_is_refused_and_a_gap_reported():
    data = chat(said("user", "Count."), said("assistant", "Six."))
    data["mapping"]["n1"]["parent"] = "gone"
    assert [notice.code for notice in dragoman.read(data).notices] == ["content-missing"]
    data["mapping"]["n1"]["parent"] = "n2"
    with pytest.raises(dragoman.InvalidInputError, match="its own ancestor"):
        dragoman.read(data)


def test_an_upload_is_read_once():
    image = {"content_type": "image_asset_pointer", "asset_pointer": "file-service://file-1"}
    files = [{"id": "file-1", "name": "bin.png"}, {"id": "file-2", "name": "bins.pdf"}]
    parts = dragoman.read(chat(said("user", image, "This?", attachments=files))).messages[0].parts
    assert [type(part) for part in parts] == [Media, Text, dragoman.Unknown]
    assert parts[2].data["name"] == "bins.pdf"


def test_older_markers_are_citations_and_lookalikes_stay():
    cited = {"start_ix": 6, "end_ix": 16, "metadata": {"url": CITED.url, "title": "Bins"}}
    data = chat(said("assistant", "Seven.【7†source】 【a†b】", citations=[cited]))
    assert dragoman.read(data).messages[0].parts == (Text("Seven. 【a†b】", citations=[CITED]),)
