"""What the items of requests and responses mean, and that they come back."""

import json

import attrs
import pytest
from tests.adapters.openai_responses.samples import (
    FUNCTIONS,
    HOSTED,
    LOCAL,
    MEDIA,
    PNG,
    REQUESTS,
    RESPONSE,
)
from tests.support.responses import call, events_of, output, response, said, thought, user

import dragoman
from dragoman import (
    AIMessage,
    Citation,
    Media,
    Reasoning,
    ServerToolCall,
    ServerToolResult,
    Signature,
    Text,
    ToolCall,
    Usage,
)
from dragoman.testing import AdapterTests

FORMAT = "openai-responses"


class TestOpenAIResponses(AdapterTests):
    format = FORMAT
    samples = REQUESTS
    readings = [RESPONSE, events_of(response([said("Hi."), call("call_1")])), FUNCTIONS["input"]]
    reply = response([said("Hi."), call("call_1")])
    turn = AIMessage(["Hi.", ToolCall("count_stock", id="call_1", arguments={"item": "bolt"})])
    expected = [(reply, [turn])]
    streams = [(events_of(reply), reply)]


def roles(data):
    return [message.role for message in dragoman.read(data, source=FORMAT).messages]


def test_the_items_of_one_turn_are_one_message():
    messages = dragoman.read(FUNCTIONS).messages
    assert roles(FUNCTIONS)[:6] == ["system", "developer", "user", "assistant", "tool", "tool"]
    assert messages[3].parts == (
        Reasoning(
            "First the bin.\n\nThen the shelf.", signature=Signature("openai", value="sealed")
        ),
        Text("Counting."),
        ToolCall.from_json("count_stock", '{"item": "bolt"}', id="call_1"),
        ToolCall.from_json("sql", "SELECT 1", id="call_2"),
    )
    assert messages[6].parts[0].citations == (
        Citation("https://example.com/bolts", title="Bolts", start=0, end=5),
        Citation(title="stock.txt"),
    )


def test_plain_messages_in_a_row_stay_apart_unless_one_response_gave_them():
    items = [said("One."), said("Two.", id="msg_2")]
    assert roles(items) == ["assistant", "assistant"]
    assert roles(response(items)) == ["assistant"]
    assert roles([call("c"), *items, output("c")]) == ["assistant", "tool"]


def test_media():
    parts = dragoman.read(MEDIA).messages[0].parts
    assert parts[1:6] == (
        Media("image", media_type="image/png", data=PNG),
        Media("image", file_id="file-2"),
        Media("document", url="https://example.com/a.pdf"),
        Media("document", media_type="application/pdf", data="JVBERi0=", filename="a.pdf"),
        Media("audio", media_type="audio/wav", data="UklGRg=="),
    )


def test_hosted_tools_are_not_the_applications_calls():
    _, turn = dragoman.read(HOSTED).messages
    assert turn.tool_calls == ()
    assert turn.parts[2:8] == (
        ServerToolCall("code_interpreter", id="ci_1", arguments={"code": "print(412)"}),
        ServerToolResult(
            [{"type": "logs", "logs": "412"}], tool_call_id="ci_1", name="code_interpreter"
        ),
        ServerToolCall("lookup", id="mcp_1", arguments={"item": "bolt"}),
        ServerToolResult("412", tool_call_id="mcp_1", name="lookup"),
        ServerToolCall("image_generation", id="ig_1", arguments={}),
        Media("image", media_type="image/png", data=PNG),
    )


def test_built_in_tools_that_the_application_runs_are_calls():
    chat = dragoman.convert(LOCAL, to="openai-chat").data["messages"]
    calls = [c["function"] for message in chat for c in message.get("tool_calls", ())]
    names = ["shell", "apply_patch", "computer", "local_shell", "tool_search"]
    assert [c["name"] for c in calls] == names
    assert calls[0]["arguments"] == '{"commands": ["ls"]}'
    results = [m for m in dragoman.read(LOCAL).messages if m.role == "tool"]
    assert [(m.name, m.is_error) for m in results] == [(n, n == "apply_patch") for n in names]


@pytest.mark.parametrize(
    "items",
    [
        [{"role": "assistant", "content": ""}],
        [{"role": "assistant", "content": ""}, call("c")],
        [{"type": "message", "id": "msg_1", "role": "assistant", "content": []}],
        [{"role": "assistant", "content": None}, {"role": "assistant"}, {"role": "user"}],
        [{"role": "assistant", "content": [{"type": "future", "x": 1}], "id": "msg_1"}],
        [{"role": "assistant", "content": [{"type": "input_text", "text": "Hi."}]}],
        [{"role": "assistant", "content": [{"type": "output_text", "text": ""}]}],
        [call("c"), {"role": "assistant", "content": "a"}, {"role": "assistant", "content": "b"}],
        [{"role": "critic", "content": "Hm."}],
        [{"id": "msg_1"}, {"type": "item_reference", "id": "fc_1"}, {"type": "future_item"}],
        [call("c", arguments={"a": 1}), output("c", {"n": 1}), output("d", [1]), output("e", [])],
        [call("c", arguments=None), {"type": "function_call", "call_id": "", "name": "f"}],
        [{"type": "function_call_output", "name": "clock", "output": "noon"}],
        [thought("", "a\n\nb", content=[{"type": "reasoning_text", "text": "c", "index": 0}])],
        [{"type": "reasoning", "encrypted_content": "sealed", "content": None}],
        [user([{"type": "input_audio", "input_audio": {"data": "SUQz", "format": "mp3"}}])],
        [user([{"type": "input_file", "file_data": "JVBERi0="}, {"type": "input_image"}])],
        [{"type": "mcp_call", "id": "m", "name": "f", "arguments": '{ "a":1}', "error": "No."}],
        [{"type": "computer_call", "call_id": "c", "action": None, "actions": [{"type": "wait"}]}],
        [{"type": "mcp_approval_response", "approval_request_id": "mcpr_1", "approve": False}],
    ],
)
def test_rare_spellings_come_back(items):
    assert dragoman.convert(items, to=FORMAT, source=FORMAT, shape="messages").data == items


def edited(request, index, change):
    conversation = dragoman.read(request)
    messages = list(conversation.messages)
    messages[index] = change(messages[index])
    return dragoman.write(attrs.evolve(conversation, messages=messages), to=FORMAT)


def test_edited_reasoning_is_one_summary():
    def reword(turn):
        return attrs.evolve(turn, parts=(attrs.evolve(turn.parts[0], text="So."), *turn.parts[1:]))

    assert edited(FUNCTIONS, 3, reword).data["input"][2] == thought(
        "So.", encrypted_content="sealed"
    )


def test_an_edited_answer_keeps_its_item():
    result = edited(FUNCTIONS, 3, lambda turn: turn.with_text("Wait."))
    assert result.data["input"][3] == said("Wait.", phase="commentary")


def test_a_cleared_error_flag_stays_cleared():
    result = edited(LOCAL, 4, lambda message: attrs.evolve(message, is_error=False))
    assert result.data["input"][4]["status"] == "completed"


def test_an_outcome_whose_call_was_removed_is_reported():
    result = edited(HOSTED, 1, lambda turn: attrs.evolve(turn, parts=turn.parts[3:4]))
    assert [notice.code for notice in result.notices] == ["server-tool-dropped"]


def test_instructions_are_a_system_item_in_a_list():
    items = dragoman.convert(FUNCTIONS, to=FORMAT, shape="messages").data
    assert items == [{"role": "system", "content": "You keep the stock."}, *FUNCTIONS["input"]]


def test_a_response_is_a_turn_and_is_written_as_its_output():
    (turn,) = dragoman.read(RESPONSE).messages
    assert (turn.id, turn.model, turn.finish_reason) == ("resp_1", "gpt-5", "tool_calls")
    assert turn.usage == Usage(
        10, output_tokens=5, cached_tokens=0, cache_write_tokens=0, reasoning_tokens=0
    )
    assert turn.time.timestamp() == 1
    assert dragoman.convert(RESPONSE, to=FORMAT).data == {"input": RESPONSE["output"]}


def incomplete(reason):
    return {"status": "incomplete", "incomplete_details": {"reason": reason}}


@pytest.mark.parametrize(
    ("ending", "reason", "codes"),
    [
        ({}, "stop", []),
        (incomplete("max_output_tokens"), "length", []),
        (incomplete("content_filter"), "content_filter", []),
        ({"status": "cancelled"}, "other", []),
        ({"status": "failed", "error": {"code": "server_error"}}, "error", ["stream-error"]),
        ({"status": "queued"}, None, ["content-missing"]),
    ],
)
def test_how_a_response_ended(ending, reason, codes):
    conversation = dragoman.read(response([], **ending))
    assert conversation.messages[0].finish_reason == reason
    assert [notice.code for notice in conversation.notices] == codes


def test_a_log_with_input_and_output_is_read_whole():
    assert roles({"input": [user("Hi.")], "output": [said("Hello.")]}) == ["user", "assistant"]


def test_a_page_of_stored_items_says_that_there_are_more():
    conversation = dragoman.read({"object": "list", "data": [said("Hi.")], "has_more": True})
    assert conversation.messages == (AIMessage("Hi."),)
    assert [notice.code for notice in conversation.notices] == ["content-missing"]


def test_a_vendors_model_shows_who_sealed_the_reasoning():
    (turn,) = dragoman.read({**RESPONSE, "model": "grok-4"}).messages
    assert turn.parts[0].signature.issuer == "xai"


def test_a_datasets_input_column_is_no_request():
    record = {"input": [user("Hi.")], "ideal": "Hello."}
    assert dragoman.detect(record).format == "openai-chat"
    with pytest.raises(dragoman.DetectionError):
        dragoman.detect({"input": "2 + 2", "output": "4", "model": "gpt-5"})


@pytest.mark.parametrize(
    ("stray", "path"),
    [
        ({"role": "tool", "tool_call_id": "c", "content": "412"}, "[1].role"),
        ({"role": "assistant", "tool_calls": [{"id": "d", "function": {"name": "f"}}]}, "[1]"),
        (user([{"type": "tool_result", "tool_use_id": "c"}]), "[1].content[0]"),
    ],
)
def test_a_mixed_history_is_refused_at_its_place(stray, path):
    with pytest.raises(dragoman.InvalidInputError, match="another format") as caught:
        dragoman.read([call("c"), stray], source=FORMAT)
    assert caught.value.path == path


def test_a_file_with_an_item_a_line(tmp_path):
    path = tmp_path / "items.jsonl"
    path.write_text("".join(json.dumps(item) + "\n" for item in HOSTED["input"]))
    assert list(dragoman.read_file(path)) == [dragoman.read(HOSTED["input"])]
