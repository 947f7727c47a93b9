"""The adapter with the real `ollama` client. Only the server's answers are scripted."""

import json
from pathlib import Path

import httpx
import ollama
import pytest

import dragoman
from dragoman import (
    AIMessage,
    Conversation,
    HumanMessage,
    Media,
    Reasoning,
    Text,
    Tool,
    ToolCall,
    ToolMessage,
    Usage,
)

PNG = "iVBORw0KGgo="
CALL = {"id": "call_1", "function": {"index": 0, "name": "add", "arguments": {"a": 2}}}
END = {"done": True, "done_reason": "stop", "prompt_eval_count": 31, "eval_count": 12}


def chunk(**message):
    return {"model": "qwen3", "message": {"role": "assistant", **message}, "done": False}


def client(*lines, sent=None):
    def answer(request):
        if sent is not None:
            sent.append(json.loads(request.content))
        return httpx.Response(200, text="\n".join(map(json.dumps, lines)))

    return ollama.Client("http://127.0.0.1", transport=httpx.MockTransport(answer))


def codes(result):
    return [notice.code for notice in result.notices]


def test_the_client_sends_what_was_written():
    schema = {"type": "object", "properties": {"a": {"type": "integer"}}}
    calls = [ToolCall("add", id=f"c{a}", arguments={"a": a}) for a in (1, 2)]
    run = Conversation(
        [
            HumanMessage(["Add these.", Media("image", data=PNG)]),
            AIMessage([Reasoning("Two sums."), *calls]),
            ToolMessage("second", name="add", tool_call_id="c2"),
            ToolMessage("first", name="add", tool_call_id="c1"),
        ],
        tools=[Tool("add", description="Adds.", parameters=schema)],
    )
    written, sent = dragoman.write(run, "ollama", objects=True), []
    client(chunk(content="Done.") | END, sent=sent).chat("qwen3", **written.data)
    assert sent[0]["messages"] == [
        {"role": "user", "content": "Add these.", "images": [PNG]},
        {
            "role": "assistant",
            "thinking": "Two sums.",
            "tool_calls": [{"function": {"name": "add", "arguments": {"a": a}}} for a in (1, 2)],
        },
        {"role": "tool", "content": "first", "tool_name": "add"},
        {"role": "tool", "content": "second", "tool_name": "add"},
    ]
    assert dragoman.read(sent[0]).tools == run.tools
    assert [n.value for n in written.notices if n.code == "id-dropped"] == ["c1", "c2"]
    assert dragoman.convert(sent[0], "ollama").data == sent[0]


def test_a_live_stream_reads_like_the_response():
    whole = chunk(thinking="A sum.", content="Adding.", tool_calls=[CALL]) | END
    pieces = [chunk(thinking="A "), chunk(thinking="sum."), chunk(content="Add")]
    pieces += [chunk(content="ing.", tool_calls=[CALL]), chunk(content="") | END]
    turn = AIMessage(
        [Reasoning("A sum."), Text("Adding."), ToolCall("add", arguments={"a": 2})],
        model="qwen3",
        finish_reason="tool_calls",
        usage=Usage(31, output_tokens=12),
    )
    assert dragoman.read(client(whole).chat("qwen3")).messages == (turn,)
    assert dragoman.read(client(*pieces).chat("qwen3", stream=True)).messages == (turn,)


def test_a_history_of_dicts_and_objects():
    reply = client(chunk(content="Five.") | END).chat("qwen3").message
    conversation = dragoman.read([{"role": "user", "content": "2 + 3?"}, reply])
    assert conversation.source == "ollama"
    assert conversation.messages == (HumanMessage("2 + 3?"), AIMessage("Five."))


def test_a_developer_message_is_a_system_message():
    conversation = dragoman.read([{"role": "developer", "content": "Be brief."}], source="ollama")
    assert conversation.messages == (dragoman.SystemMessage("Be brief.", role="developer"),)


def test_an_image_path_is_not_opened(tmp_path):
    path = tmp_path / "photo.png"
    path.write_bytes(b"private")
    images = [ollama.Image(value=path), ollama.Image(value=b"\x89PNG\r\n\x1a\n")]
    (message,) = dragoman.read([ollama.Message(role="user", images=images)]).messages
    assert message.parts == (Media("image", url=str(path)), Media("image", data=PNG))


def test_another_format_cannot_make_the_client_open_a_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("data").write_bytes(b"private")
    run = Conversation([HumanMessage([Media("image", data="data"), Media("image", url="data")])])
    written, sent = dragoman.write(run, "ollama", objects=True), []
    client(chunk() | END, sent=sent).chat("qwen3", **written.data)
    assert sent[0]["messages"][0]["images"] == ["data"]
    assert codes(written) == ["media-dropped"]


def test_a_stream_that_fails_keeps_its_text():
    conversation = dragoman.read([chunk(content="Fi"), {"error": "out of memory"}])
    assert conversation.messages[0].text == "Fi"
    assert codes(conversation) == ["stream-error", "stream-cut-off"]


def test_responses_in_a_row_are_separate_conversations():
    lines = [chunk(content="A"), chunk(content="a") | END, chunk(content="B") | END]
    assert [each.messages[0].text for each in dragoman.read_all(lines)] == ["Aa", "B"]


def test_ids_beside_tool_name_are_not_taken_for_swarm():
    history = [
        {"role": "assistant", "content": "", "thinking": "A sum.", "tool_calls": [CALL]},
        {"role": "tool", "content": "2", "tool_name": "add", "tool_call_id": "call_1"},
    ]
    result = dragoman.convert(history, "ollama", shape="messages")
    assert (result.source, result.data) == ("ollama", history)
    assert dragoman.detect(history).format == "ollama"


SWARM_CALL = {"id": "c1", "type": "function", "function": {"name": "add", "arguments": "{}"}}
SWARM = [
    {"role": "assistant", "content": None, "sender": "Clerk", "tool_calls": [SWARM_CALL]},
    {"role": "tool", "content": "0", "tool_name": "add", "tool_call_id": "c1"},
]


@pytest.mark.parametrize("history", [SWARM, SWARM[1:], [{**SWARM[0], "sender": None}, SWARM[1]]])
def test_swarm_is_left_to_swarm(history):
    detection = dragoman.detect(history)
    assert detection.format == "swarm"
    assert "ollama" not in [candidate.format for candidate in detection.candidates]
