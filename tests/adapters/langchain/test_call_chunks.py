"""LangChain hands a server's quirks on in `tool_call_chunks`, which fold as any stream's do."""

import pytest
from langchain_core.messages import AIMessageChunk

import dragoman

# Each piece is (index, id, name, arguments).
PIECES = {
    "clean": [(0, "a", "count", '{"bin"'), (0, None, None, ": 12}")],
    "the id changes": [(0, "a", "count", '{"bin"'), (0, "b", None, ": 12}")],
    "the index drifts": [(0, "a", "count", '{"bin"'), (1, None, None, ": 12}")],
    "the arguments grow": [(0, "a", "count", '{"bin"'), (0, None, None, '{"bin": 12}')],
}


def chunks(pieces):
    calls = [dict(zip(("index", "id", "name", "args"), piece, strict=True)) for piece in pieces]
    said = [AIMessageChunk("", id="lc_run-1", tool_call_chunks=[call]) for call in calls]
    return [*said, AIMessageChunk("", id="lc_run-1", chunk_position="last")]


def calls_in(data):
    [turn] = dragoman.read(data).messages
    return [(call.name, call.id, call.arguments) for call in turn.tool_calls]


@pytest.mark.parametrize("pieces", PIECES.values(), ids=PIECES)
def test_stored_chunks_spell_one_call(pieces):
    assert calls_in(chunks(pieces)) == [("count", "a", {"bin": 12})]


@pytest.mark.parametrize("pieces", PIECES.values(), ids=PIECES)
def test_live_chunks_spell_the_same_call(pieces):
    events = list(dragoman.convert_stream(iter(chunks(pieces)), to="anthropic"))
    assert calls_in(events) == [("count", "a", {"bin": 12})]
