import dragoman


def test_only_a_replys_opening_block_becomes_reasoning():
    chat = [
        {"role": "user", "content": "<think>Mine.</think> Rain?"},
        {"role": "assistant", "content": "<think>\nIt is July.\n</think>\n\nNo."},
    ]
    result = dragoman.convert(chat, "ollama", source="ollama", filters=["think-tags"])
    reply = {"role": "assistant", "thinking": "It is July.", "content": "No."}
    assert result.data["messages"] == [chat[0], reply]
