"""Swarm is published only through git. Its messages are the OpenAI SDK's, with two more keys."""

import json

from tests.support.run import CALLS, RUN, calls_of

import dragoman


def as_swarm_stores(message):
    from openai.types.chat import ChatCompletionMessage

    if message["role"] == "assistant":
        return json.loads(ChatCompletionMessage(**message, sender="Stock Clerk").model_dump_json())
    return message


def test_a_response_is_read_with_its_speakers_and_comes_back():
    messages = [as_swarm_stores(message) for message in dragoman.write(RUN, to="swarm").data]
    read = dragoman.read({"messages": messages, "context_variables": {"site": "north"}})
    assert (read.source, calls_of(read)) == ("swarm", CALLS)
    assert [m.name for m in read.messages[2:]] == [
        "Stock Clerk",
        *["count_stock"] * 2,
        "Stock Clerk",
    ]
    result = dragoman.write(read, to="swarm")
    assert result.data == messages
    assert [notice.value for notice in result.notices] == [{"context_variables": {"site": "north"}}]


def test_senders_come_back_through_ragas_metadata():
    messages = [{"role": "assistant", "content": "Hi.", "sender": name} for name in ("A b", "C")]
    there = dragoman.convert(messages, to="ragas", options={"metadata": True}).data
    assert dragoman.convert(there, to="swarm").data == messages


def test_a_bots_sender_is_its_name():
    (turn,) = dragoman.read([{"role": "bot", "content": "Hi.", "sender": "Desk"}], "swarm").messages
    assert (turn.role, turn.name) == ("assistant", "Desk")
