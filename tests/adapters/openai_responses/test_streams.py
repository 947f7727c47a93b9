"""Recorded streams, against the SDK's own accumulator."""

import pytest
from tests.adapters.openai_responses.samples import RESPONSE
from tests.support.responses import call, events_of, response, said
from tests.support.server import event_stream, serve

import dragoman
from dragoman import AIMessage, ServerToolCall, ServerToolResult, ToolCall

EVENTS = events_of(RESPONSE)


def codes(conversation):
    return [notice.code for notice in conversation.notices]


def test_a_stream_is_what_the_sdk_makes_of_it():
    import openai

    with serve(lambda path, body: event_stream(EVENTS)) as server:
        client = openai.OpenAI(base_url=server.url, api_key="none")
        with client.responses.stream(model="gpt-5", input="?") as stream:
            seen = list(stream)
            expected = dragoman.read(stream.get_final_response())
        live = dragoman.read(client.responses.create(model="gpt-5", input="?", stream=True))
    assert expected == dragoman.read(RESPONSE)
    for conversation in (live, *map(dragoman.read, (seen, EVENTS, event_stream(EVENTS)[1]))):
        assert conversation == expected
        assert conversation.notices == ()


def test_every_cut_gives_the_text_and_arguments_of_the_sdks_snapshot():
    from openai import omit
    from openai._models import construct_type
    from openai.lib.streaming.responses import ResponseStreamState
    from openai.types.responses import ResponseStreamEvent

    whole = response([said("Bolts are counted in 箱."), call("call_1", id="fc_1")])
    events = events_of(whole)
    state = ResponseStreamState(input_tools=omit, text_format=omit)
    for count, event in enumerate(events[:-1], 1):
        state.handle_event(construct_type(type_=ResponseStreamEvent, value=event))
        snapshot = state._ResponseStreamState__current_snapshot
        conversation = dragoman.read(events[:count])
        (turn,) = conversation.messages
        arguments = [item.arguments for item in snapshot.output if item.type == "function_call"]
        assert turn.text == snapshot.output_text
        assert [made.raw_arguments or "" for made in turn.tool_calls] == arguments
        assert (turn.finish_reason, codes(conversation)) == (None, ["stream-cut-off"])


def test_the_pieces_alone_spell_the_whole():
    pieces = [event for event in EVENTS[:-1] if not event["type"].endswith(".done")]
    assert dragoman.read(pieces).messages[0].parts == dragoman.read(RESPONSE).messages[0].parts


def test_a_last_event_without_the_output():
    last = {**EVENTS[-1], "response": {**RESPONSE, "output": []}}
    assert dragoman.read([*EVENTS[:-1], last]) == dragoman.read(RESPONSE)


def test_event_text_that_stops_in_a_line():
    text = event_stream(events_of(response([said("Bolts: 412.")])))[1].decode()
    conversation = dragoman.read(text[: text.index('"delta": " 41')])
    assert (conversation.messages[0].text, codes(conversation)) == ("Bolts:", ["stream-cut-off"])


def test_an_error_event():
    error = {"type": "error", "code": "server_error", "message": "Oops."}
    conversation = dragoman.read([*events_of(response([said("Bolts.")]))[:4], error])
    assert (conversation.messages[0].text, conversation.messages[0].finish_reason) == (
        "Bol",
        "error",
    )
    assert [(n.code, n.value["message"]) for n in conversation.notices] == [
        ("stream-error", "Oops.")
    ]


def test_a_recording_that_starts_late():
    late = [{"type": "response.output_text.delta", "output_index": 10**9, "delta": "412."}]
    assert dragoman.read(late).messages == (AIMessage("412."),)


def test_a_connection_with_two_responses_gives_two_turns():
    events = events_of(response([said("One.")])) + events_of(response([said("Two.")], id="resp_2"))
    assert [turn.text for turn in dragoman.read(events).messages] == ["One.", "Two."]


def growing(item, *events):
    added = {"type": "response.output_item.added", "item": item}
    return [added, *({**more, "type": f"response.{kind}"} for kind, more in events)]


@pytest.mark.parametrize(
    ("events", "part"),
    [
        (
            growing(
                {"type": "shell_call", "call_id": "c", "action": {"commands": []}},
                ("shell_call_command.added", {"command": ""}),
                ("shell_call_command.delta", {"delta": "ls"}),
                ("shell_call_command.delta", {"delta": " -l"}),
            ),
            ToolCall("shell", id="c", arguments={"commands": ["ls -l"]}),
        ),
        (
            growing(
                {"type": "apply_patch_call", "call_id": "c", "operation": {"path": "a"}},
                ("apply_patch_call_operation_diff.delta", {"delta": "+x"}),
            ),
            ToolCall("apply_patch", id="c", arguments={"path": "a", "diff": "+x"}),
        ),
        (
            growing(
                {"type": "custom_tool_call", "call_id": "c", "name": "sql", "input": ""},
                ("custom_tool_call_input.delta", {"delta": "SELECT"}),
            ),
            ToolCall.from_json("sql", "SELECT", id="c"),
        ),
        (
            growing(
                {"type": "code_interpreter_call", "id": "ci_1"},
                ("code_interpreter_call_code.delta", {"delta": "1 +"}),
            ),
            ServerToolCall("code_interpreter", id="ci_1", arguments={"code": "1 +"}),
        ),
        (
            growing(
                {"type": "shell_call_output", "call_id": "c", "execution": "server", "output": []},
                ("shell_call_output_content.delta", {"delta": {"stdout": "a"}}),
            ),
            ServerToolResult([{"stdout": "a", "stderr": ""}], tool_call_id="c", name="shell"),
        ),
    ],
)
def test_other_tools_are_cut_off_with_what_arrived(events, part):
    assert dragoman.read(events).messages[0].parts == (part,)


def test_deltas_of_an_unknown_kind_are_reported():
    unknown = {"type": "response.audio.transcript.delta", "delta": "Spoken."}
    result = dragoman.convert([EVENTS[0], unknown, *EVENTS[1:]], to="openai-chat")
    assert "Spoken." in str([notice.value for notice in result.notices])
