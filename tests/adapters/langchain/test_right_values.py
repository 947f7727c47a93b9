"""Histories that say one thing in several places, or take it back."""

import attrs
import pytest
from langchain_core.messages import AIMessage, messages_from_dict
from langgraph.graph.message import add_messages

import dragoman
from dragoman import ServerToolCall, ServerToolResult

from .samples import call, chunk, piece, raw_call, saved


def read_and_return(document):
    conversation = dragoman.read(document)
    stored = dragoman.write(conversation, to="dragoman").data
    assert dragoman.convert(stored, to="langchain").data == document
    return conversation


def texts(conversation):
    return [message.text for message in conversation.messages]


def text(words, **more):
    return {"type": "text", "text": words, **more}


ASKED, SAID = saved("human", "Old?", id="1"), saved("ai", "Draft.", id="2")
NEXT = saved("human", "Next?", id="3")


@pytest.mark.parametrize(
    "later",
    [
        [saved("remove", id="1"), NEXT],
        [saved("remove", id="__remove_all__"), NEXT],
        [saved("human", "New?", id="1")],
        [saved("ai", "Second.", id="2"), saved("ai", "Final.", id="2"), NEXT],
        [saved("ai", "Second.", id="2"), saved("remove", id="2")],
        [NEXT, ASKED, SAID, NEXT],
    ],
)
def test_a_list_reads_as_add_messages_applies_it(later):
    state = []
    for message in messages_from_dict([ASKED, SAID, *later]):
        state = add_messages(state, [message])
    conversation = read_and_return([ASKED, SAID, *later])
    assert texts(conversation) == [message.content for message in state]
    assert {notice.code for notice in conversation.notices} == {"message-superseded"}


def test_an_old_version_does_not_return_when_its_revision_is_removed():
    conversation = dragoman.read([ASKED, SAID, saved("ai", "Final.", id="2")])
    edited = attrs.evolve(conversation, messages=conversation.messages[:1])
    assert dragoman.write(edited, to="langchain").data == [ASKED]


def test_an_answer_to_a_new_question_is_kept_whatever_its_id():
    conversation = read_and_return([ASKED, SAID, NEXT, saved("ai", "Yes.", id="2")])
    assert texts(conversation) == ["Old?", "Draft.", "Next?", "Yes."]
    assert [notice.code for notice in conversation.notices] == ["id-reused"]


def test_another_formats_repeated_id_loses_no_message_in_a_graph():
    turns = [dragoman.AIMessage("One.", id="m"), dragoman.AIMessage("Two.", id="m")]
    built = dragoman.convert(turns, to="langchain", objects=True).data
    assert [message.content for message in add_messages([], built)] == ["One.", "Two."]


def test_tokens_cannot_show_what_a_clearing_kept():
    events = [[m, {"langgraph_node": "a"}] for m in (SAID, saved("remove", id="__remove_all__"))]
    conversation = dragoman.read(events)
    assert texts(conversation) == ["Draft."]
    assert [notice.code for notice in conversation.notices] == ["removal-unclear"]


@pytest.mark.parametrize(
    "fields",
    [
        {"content": [{"type": "tool_call", "id": "fc_1", "name": "count", "args": {}}]},
        {"content": [{"type": "tool_use", "id": "t1", "name": "count", "input": {"bin": 1}}]},
        {"additional_kwargs": {"tool_calls": [raw_call("r1", '{"bin": 1}')]}},
    ],
)
def test_a_copy_with_another_id_is_no_second_call(fields):
    turn = saved("ai", tool_calls=[call("c1", bin=1)], **fields)
    conversation = read_and_return([turn, saved("tool", "7", tool_call_id="c1")])
    assert [(c.id, c.arguments) for c in conversation.messages[0].tool_calls] == [
        ("c1", {"bin": 1})
    ]
    assert conversation.notices == ()


def test_equal_calls_with_a_result_each_stay_two():
    turn = saved("ai", [call("c2", bin=1)], tool_calls=[call("c1", bin=1)])
    results = [saved("tool", "7", tool_call_id=id) for id in ("c1", "c2")]
    assert len(read_and_return([turn, *results]).messages[0].tool_calls) == 2


@pytest.mark.parametrize(
    "turn",
    [
        saved("ai", ["On the le", "ft."]),
        saved("ai", [text("On the le", extras={"signature": "c2ln"}, index=0), "ft."]),
        saved("ai", ["On the ", text("le", index=0), text("ft.", index=0)]),
        saved("AIMessageChunk", [text("On the le"), text("ft.")]),
    ],
)
def test_a_streams_pieces_are_one_text(turn):
    assert texts(read_and_return([turn])) == ["On the left."]


def test_chunks_without_an_index_are_one_text_and_a_users_blocks_are_two():
    chunks = [chunk([text("On the le")]), chunk([text("ft.")], chunk_position="last")]
    asked = saved("human", ["Bin 4", "Where"])
    assert texts(dragoman.read([asked, *chunks])) == ["Bin 4\nWhere", "On the left."]


def test_chunks_keep_every_value_of_an_unknown_key():
    chunks = [
        chunk("a", trace="T1", response_metadata={"region": "R1"}),
        chunk(tool_call_chunks=[piece(0, "{}", "c1", "count") | {"origin": "O1"}]),
        chunk("b", trace="T2", response_metadata={"region": "R2"}, chunk_position="last"),
    ]
    reported = str([n.value for n in dragoman.convert(chunks, to="ragas").notices])
    assert all(value in reported for value in ("T1", "T2", "R1", "R2", "O1"))


MCP = {"type": "mcp_call", "id": "m", "name": "count", "server_label": "s"}
STREAMED = {"id": "m", "input": {}, "partial_json": '{"bin":1}'}


@pytest.mark.parametrize("is_standard", [False, True])
@pytest.mark.parametrize(
    ("provider", "block"),
    [
        ("openai", {**MCP, "arguments": '{"bin": 1}', "output": "7"}),
        ("anthropic", {**STREAMED, "type": "mcp_tool_use", "name": "count", "server_name": "s"}),
        ("anthropic", {**STREAMED, "type": "server_tool_use", "name": "code_execution"}),
    ],
)
def test_a_providers_call_has_its_real_name_and_arguments(provider, block, is_standard):
    metadata = {"model_provider": provider}
    blocks = (
        AIMessage([block], response_metadata=metadata).content_blocks if is_standard else [block]
    )
    (turn,) = read_and_return([saved("ai", blocks, response_metadata=metadata)]).messages
    (made,) = [part for part in turn.parts if isinstance(part, ServerToolCall)]
    assert (made.name, made.arguments) == (block["name"], {"bin": 1})


def test_a_hosted_item_is_a_call_and_its_result():
    item = {**MCP, "arguments": '{"bin": 1}', "output": "7", "index": 0}
    for turn in (saved("ai", [item]), saved("ai", additional_kwargs={"tool_outputs": [item]})):
        made, result = read_and_return([turn]).messages[0].parts
        assert (made.arguments, result.output, result.tool_call_id) == ({"bin": 1}, "7", "m")


def test_a_failed_mcp_call_has_its_error_as_output():
    failed = {**MCP, "arguments": "{}", "error": "offline"}
    blocks = AIMessage([failed], response_metadata={"model_provider": "openai"}).content_blocks
    result = read_and_return([saved("ai", blocks)]).messages[0].parts[-1]
    assert result == ServerToolResult("offline", tool_call_id="m", is_error=True)


def test_a_bot_is_the_model():
    assert read_and_return([saved("chat", "Hello.", role="Bot")]).messages[0].role == "assistant"


@pytest.mark.parametrize(("total", "output"), [(123, 103), (23, 3)])
def test_reasoning_tokens_are_added_if_only_the_total_has_them(total, output):
    usage = {"input_tokens": 20, "output_tokens": 3, "total_tokens": total}
    usage["output_token_details"] = {"reasoning": 100}
    (turn,) = read_and_return([saved("ai", "7", usage_metadata=usage)]).messages
    assert (turn.usage.input_tokens, turn.usage.output_tokens) == (20, output)
