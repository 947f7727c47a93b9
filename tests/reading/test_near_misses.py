"""Input that only resembles a format is read rightly, or refused with the cause."""

import json

import pytest

import dragoman

HISTORY = [{"role": "user", "content": "Count bin 1."}, {"role": "assistant", "content": "Seven."}]
PARTS = {"parts": [{"text": "Seven."}]}
COHERE = [{"role": "USER", "message": "Count bin 1."}, {"role": "CHATBOT", "message": "Seven."}]
OUTPUTS = {"status": "completed", "outputs": [{"type": "text", "text": "Seven."}]}


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ([{"serverContent": {"modelTurn": PARTS}}], "Live API"),
        ({"server_content": {"model_turn": {"role": "model", **PARTS}}}, "Live API"),
        ([{"setupComplete": {}}, {"serverContent": {"modelTurn": PARTS}}], "Live API"),
        ({"message": "And bin 2?", "chat_history": COHERE}, "version 1 of Cohere"),
        ({"text": "Seven.", "generation_id": "g", "chat_history": COHERE}, "version 1 of Cohere"),
        ({"object": "interaction", **OUTPUTS}, "earlier form"),
        ({"model": "gemini-2.5-flash", **OUTPUTS}, "earlier form"),
        (
            [
                {"event_type": "interaction.start", "interaction": {"id": "i"}},
                {"event_type": "content.delta", "index": 0, "delta": OUTPUTS["outputs"][0]},
            ],
            "earlier form",
        ),
        (
            [{"type": "conversation.item.created", "event_id": "e", "item": m} for m in HISTORY],
            "Realtime API",
        ),
        ([{"created_at": "2025-01-01", "message": HISTORY[1], "done": False}] * 2, "Ollama"),
        ({"content": PARTS, "finishReason": "STOP"}, "no format fits"),
        ({"name": "bins", "author": "A team", "content": "dist"}, "no format fits"),
        ([{"role": "Treasurer", "position": 1}], "no format fits"),
        ({"question": "Count bin 1.", "answer": "Seven."}, "no format fits"),
        ({"input": "src/", "output": "dist/"}, "no format fits"),
    ],
)
def test_is_refused_with_the_cause(data, cause, tmp_path):
    with pytest.raises(dragoman.DragomanError, match=cause):
        list(dragoman.read_all(data))
    path = tmp_path / "lines.jsonl"
    path.write_text("\n".join(map(json.dumps, data if type(data) is list else [data])))
    with pytest.raises(dragoman.DragomanError, match=cause):
        list(dragoman.read_file(path))


@pytest.mark.parametrize(
    ("columns", "added"),
    [
        ({"question": "And bin 2?"}, ["And bin 2?"]),
        ({"input": "And bin 2?", "output": "Two."}, ["And bin 2?", "Two."]),
        ({"question": "And bin 2?", "answer": "2"}, ["And bin 2?"]),
        ({"question": "And bin 2?", "answer": "Two.", "reference": "2"}, ["And bin 2?", "Two."]),
        ({"input": "Count bin 1.", "output": "Seven."}, []),
        ({"input": "Count bin 1.", "output": "Eight."}, ["Count bin 1.", "Eight."]),
    ],
)
def test_the_turns_beside_a_chat_history_follow_it(columns, added):
    messages = dragoman.read({"chat_history": HISTORY, **columns}).messages
    assert [message.text for message in messages] == ["Count bin 1.", "Seven.", *added]


@pytest.mark.parametrize(
    ("columns", "kind"),
    [
        ({"system_prompt": "Be brief."}, "content"),
        ({"reply": "Two."}, "content"),
        ({"generated_text": "Two."}, "content"),
        ({"question": "Count bin 1."}, "detail"),
        ({"category": "Stock and its counts"}, "detail"),
    ],
)
def test_a_lost_column_is_content_if_it_is_a_turn(columns, kind):
    notices = dragoman.convert({"messages": HISTORY, **columns}, to="anthropic").notices
    assert [notice.kind for notice in notices] == [kind]
