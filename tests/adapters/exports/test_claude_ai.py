import pytest

import dragoman
from dragoman import (
    AIMessage,
    HumanMessage,
    Media,
    Reasoning,
    ServerToolCall,
    ServerToolResult,
)
from dragoman.testing import AdapterTests

ROOT = "00000000-0000-4000-8000-000000000000"


def said(id, sender, minute, text, **more):
    time = f"2025-01-01T10:{minute:02}:00Z"
    return {"uuid": id, "sender": sender, "created_at": time, "text": text, **more}


def chat(*messages, **more):
    return {"uuid": "c1", "name": "Bins", "chat_messages": list(messages), **more}


BLOCKS = [
    {"type": "thinking", "thinking": "Look."},
    {"type": "tool_use", "name": "repl", "input": {"code": "count(2)"}},
    {"type": "tool_result", "name": "repl", "content": [{"type": "text", "text": "3"}]},
    {"type": "text", "text": "Three."},
]
FILE = {"file_name": "bins.txt", "extracted_content": "Bin 1: 7."}
CHAT = chat(
    said("m4", "assistant", 2, "Three.", content=BLOCKS),
    said("m2", "assistant", 1, " Well.\n\n<antThinking>Read it.</antThinking>\n\nSeven."),
    said("m3", "human", 2, "And bin 2?"),
    said("m1", "human", 1, "Count.", attachments=[FILE], files=[{"file_name": "bins.txt"}]),
)
DOCUMENT = Media("document", media_type="text/plain", filename="bins.txt", data=b"Bin 1: 7.")
MESSAGES = [
    HumanMessage(["Count.", DOCUMENT]),
    AIMessage(["Well.", Reasoning("Read it."), "Seven."], id="m2"),
    HumanMessage("And bin 2?"),
    AIMessage(
        [
            Reasoning("Look."),
            ServerToolCall("repl", arguments={"code": "count(2)"}),
            ServerToolResult("3", name="repl"),
            "Three.",
        ],
        id="m4",
    ),
]


class TestClaudeAI(AdapterTests):
    format = "claude-ai"
    expected = [(CHAT, MESSAGES)]


@pytest.mark.parametrize(("leaf", "texts"), [(None, ["Count!", "Seven."]), ("b", ["Cont.", "Eh?"])])
def test_the_branch_that_was_last_seen_is_read(leaf, texts):
    data = chat(
        said("a", "human", 1, "Cont.", parent_message_uuid=ROOT),
        said("b", "assistant", 1, "Eh?", parent_message_uuid="a"),
        said("c", "human", 2, "Count!", parent_message_uuid=ROOT),
        said("d", "assistant", 2, "Seven.", parent_message_uuid="c"),
        current_leaf_message_uuid=leaf,
    )
    read = dragoman.read(data)
    assert [message.text for message in read.messages] == texts
    assert [(notice.code, len(notice.value)) for notice in read.notices] == [("branch-dropped", 2)]


def test_an_empty_chat_does_not_stop_an_export():
    assert [len(each.messages) for each in dragoman.read_all([chat(), CHAT])] == [0, 4]


def test_a_tag_that_is_only_quoted_stays_text():
    text = "Write `<antThinking>this</antThinking>`."
    assert dragoman.read(chat(said("a", "assistant", 1, text))).messages[0].text == text
