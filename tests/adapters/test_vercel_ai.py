"""What needs no Node.js. tests/vercel holds the same samples to the real SDK."""

import json

import attrs
import pytest
from tests.support.run import RUN, SYSTEM, calls_of, texts_of

import dragoman
from dragoman import (
    AIMessage,
    Conversation,
    HumanMessage,
    Media,
    Reasoning,
    Signature,
    Text,
    ToolCall,
    ToolMessage,
)
from dragoman.testing import AdapterTests

PNG = "iVBORw0KGgo="
SIGNED = {"anthropic": {"signature": "c2ln"}}


def part(kind, **fields):
    return {"type": kind, **fields}


def call(id, value, **fields):
    return part("tool-call", toolCallId=id, toolName="locate", input=value, **fields)


def result(id, kind, **output):
    return part("tool-result", toolCallId=id, toolName="locate", output=part(kind, **output))


def tool(id, state, **fields):
    return part("tool-locate", toolCallId=id, state=state, **fields)


MODEL = [
    {"role": "system", "content": "Be brief.", "providerOptions": {"anthropic": {"cache": 1}}},
    {
        "role": "user",
        "content": [
            part("text", text="Where are these?"),
            part("image", image=PNG),
            part("image", image=f"data:image/png;base64,{PNG}"),
            part("image", image="https://example.com/a.png", mediaType="image/*"),
            part("file", data="JVBERi0=", mediaType="application/pdf", filename="a.pdf"),
        ],
    },
    {
        "role": "assistant",
        "content": [
            part("reasoning", text="Five look-ups.", providerOptions=SIGNED),
            part("reasoning", text="", providerOptions={"openai": {"itemId": "rs_1"}}),
            call("s", {"near": "dock"}, providerExecuted=True),
            result("s", "json", value=[{"dock": 1}]),
            call("a", {"crate": 1}, providerOptions={"google": {"thoughtSignature": "Z29v"}}),
            call("b", '{"crate": '),
            *[call(id, {}) for id in "cde"],
            part("tool-approval-request", approvalId="p1", toolCallId="e"),
        ],
    },
    {"role": "tool", "content": [part("tool-approval-response", approvalId="p1", approved=False)]},
    {
        "role": "tool",
        "content": [
            result("a", "json", value={"aisle": 3}),
            result("b", "error-text", value="Bad JSON"),
            result("c", "content", value=[part("image-data", data=PNG, mediaType="image/png")]),
        ],
    },
    {
        "role": "tool",
        "content": [result("d", "text", value=""), result("e", "execution-denied", reason="No.")],
    },
    {"role": "assistant", "content": "Aisle 3."},
]
MODEL_4 = [
    {"role": "user", "content": [part("image", image=PNG, mimeType="image/png")]},
    {
        "role": "assistant",
        "id": "msg-1",
        "content": [
            part("reasoning", text="One look-up.", signature="c2ln"),
            part("redacted-reasoning", data="aGlk"),
            part("tool-call", toolCallId="a", toolName="locate", args={"crate": 1}),
        ],
    },
    {
        "role": "tool",
        "content": [part("tool-result", toolCallId="a", toolName="locate", result={"aisle": 3})],
    },
]
MODEL_7 = [
    {
        "role": "user",
        "content": [
            part("file", data=part("data", data=PNG), mediaType="image"),
            part("file", data=part("reference", reference={"openai": "f1"}), mediaType="image"),
        ],
    }
]
UI = [
    {
        "id": "u1",
        "role": "user",
        "parts": [
            part("text", text="Where are these?"),
            part(
                "file", url=f"data:image/png;base64,{PNG}", mediaType="image/png", filename="a.png"
            ),
        ],
    },
    {
        "id": "a1",
        "role": "assistant",
        "metadata": {"tokens": 9},
        "parts": [
            part("data-status", data={"busy": True}),
            part("step-start"),
            part("reasoning", text="Four look-ups.", state="done", providerMetadata=SIGNED),
            tool("s", "output-available", input={}, output=[1], providerExecuted=True),
            tool("a", "output-available", input={"crate": 1}, output={"aisle": 3}),
            tool("b", "output-error", rawInput='{"crate": ', errorText="Bad JSON"),
            {**tool("c", "output-available", input={}, output="Aisle 4"), "type": "dynamic-tool"}
            | {"toolName": "search"},
            tool(
                "d",
                "output-denied",
                input={},
                approval={"id": "p", "approved": False, "reason": "No."},
            ),
            part("step-start"),
            part("text", text="Aisle 3.", state="done"),
            part("source-url", sourceId="s1", url="https://example.com"),
            part("step-start"),
        ],
    },
]
UI_4 = [
    {
        "id": "u1",
        "role": "user",
        "content": "Where is this?",
        "experimental_attachments": [{"url": "https://example.com/a", "contentType": "image/png"}],
    },
    {
        "id": "a1",
        "role": "assistant",
        "content": "Aisle 3.",
        "toolInvocations": [
            invocation := {
                "state": "result",
                "step": 0,
                "toolCallId": "a",
                "toolName": "locate",
                "args": {"crate": 1},
                "result": "Aisle 3",
            }
        ],
        "parts": [
            part(
                "reasoning", reasoning="One.", details=[part("text", text="One.", signature="c2ln")]
            ),
            part("tool-invocation", toolInvocation=invocation),
            part("text", text="Aisle 3."),
        ],
    },
]
CHUNKS = [
    part("start", messageId="a1"),
    part("start-step"),
    part("tool-input-start", toolCallId="a", toolName="locate"),
    part("tool-input-delta", toolCallId="a", inputTextDelta='{"crate":1}'),
    part("tool-input-available", toolCallId="a", toolName="locate", input={"crate": 1}),
    part("tool-output-available", toolCallId="a", output="Aisle 3"),
    part("finish-step"),
    part("start-step"),
    part("text-start", id="0"),
    part("text-delta", id="0", delta="Aisle "),
    part("text-delta", id="0", delta="3."),
    part("text-end", id="0"),
    part("finish-step"),
    part("finish", finishReason="stop"),
]
STEPS = {
    "steps": [
        {
            "content": [
                call("a", {"crate": 1}),
                {**call("a", {"crate": 1}), "type": "tool-result", "output": "Aisle 3"},
            ],
            "finishReason": "tool-calls",
        },
        {"content": [part("text", text="Aisle 3.")], "finishReason": "stop"},
    ]
}
REQUEST = {"system": "Be brief.", "messages": MODEL[1:], "temperature": 0}


class TestVercelAI(AdapterTests):
    format = "vercel-ai"
    samples = [MODEL, MODEL_4, MODEL_7]
    readings = [UI, UI_4, CHUNKS, STEPS, REQUEST, {"id": "chat", "messages": UI}]
    locate = AIMessage(ToolCall("locate", id="a", arguments={"crate": 1}))
    expected = [(CHUNKS, [locate, ToolMessage("Aisle 3", tool_call_id="a"), AIMessage("Aisle 3.")])]


@pytest.mark.parametrize("data", [UI_4[1:], CHUNKS, STEPS], ids=["version 4", "stream", "result"])
def test_each_step_is_a_turn_with_its_results(data):
    conversation = dragoman.read(data)
    assert [(m.role, m.text) for m in conversation.messages] == [
        ("assistant", ""),
        ("tool", "Aisle 3"),
        ("assistant", "Aisle 3."),
    ]
    assert calls_of(conversation) == [("locate", {"crate": 1})]
    assert conversation.notices == ()


def test_a_ui_message_s_tools_are_calls_and_results():
    conversation = dragoman.read(UI)
    assert [m.role for m in conversation.messages] == [
        *("user", "assistant"),
        *["tool"] * 4,
        "assistant",
    ]
    assert calls_of(conversation) == [
        ("locate", {"crate": 1}),
        ("locate", None),
        ("search", {}),
        ("locate", {}),
    ]
    assert [(m.text, m.is_error) for m in conversation.messages[2:6]] == [
        ('{"aisle": 3}', False),
        ("Bad JSON", True),
        ("Aisle 4", False),
        ("No.", True),
    ]


STEERED = [
    {
        "id": "a1",
        "role": "assistant",
        "parts": [
            part("text", text="Aisle 3."),
            part("steering-message", id="u2", parts=[part("text", text="And the other?")]),
            part("step-start"),
            tool("a", "approval-requested", input={}, approval={"id": "p"}),
            tool("b", "input-streaming"),
        ],
    }
]


@pytest.mark.parametrize("messages", [UI, STEERED])
def test_ui_messages_come_back(messages):
    assert dragoman.convert(messages, to="vercel-ai", shape="ui").data == messages
    stored = json.dumps(dragoman.convert(messages, to="dragoman").data)
    assert dragoman.convert(stored, to="vercel-ai", shape="ui").data == messages


def test_steering_is_the_user_s_turn():
    assert texts_of(dragoman.read(STEERED), "user") == ["And the other?"]


def test_an_edited_result_goes_into_its_call_s_part():
    conversation = dragoman.read(UI)
    messages = list(conversation.messages)
    messages[2] = attrs.evolve(messages[2].with_text("Lost."), is_error=True)
    edited = attrs.evolve(conversation, messages=messages)
    written = dragoman.write(edited, to="vercel-ai", shape="ui").data
    assert written[1]["parts"][4] == tool(
        "a", "output-error", input={"crate": 1}, errorText="Lost."
    )


def test_ui_fields_stay_out_of_model_messages_and_signatures_cross():
    converted = dragoman.convert(UI, to="vercel-ai")
    assert converted.data[1]["content"][0] == part(
        "reasoning", text="Four look-ups.", providerOptions=SIGNED
    )
    assert not any(word in json.dumps(converted.data) for word in ("state", "busy", "tokens"))
    reported = json.dumps([notice.value for notice in converted.notices])
    assert "busy" in reported and "tokens" in reported


def test_a_run_is_one_ui_message():
    converted = dragoman.convert(RUN, to="vercel-ai", shape="ui")
    assert [(m["id"], m["role"]) for m in converted.data] == [
        ("msg_1", "system"),
        ("msg_2", "user"),
        ("msg_3", "assistant"),
    ]
    assert [notice.code for notice in converted.notices] == ["id-missing"]
    back = dragoman.read(converted.data).messages
    assert [attrs.evolve(message, id=None) for message in back] == list(RUN.messages)


def test_a_request_has_its_system_text_beside_the_messages():
    request = dragoman.convert(RUN, to="vercel-ai", shape="request").data
    assert (request["system"], request["messages"][0]["role"]) == (SYSTEM, "user")
    assert dragoman.convert(REQUEST, to="vercel-ai", shape="request").data == REQUEST


def test_signatures_are_read_under_their_issuers():
    parts = dragoman.read(MODEL).messages[2].parts
    assert parts[0] == Reasoning("Five look-ups.", signature=Signature("anthropic", value="c2ln"))
    signature = Signature("google", value="Z29v")
    assert parts[4] == ToolCall("locate", id="a", arguments={"crate": 1}, signature=signature)


@pytest.mark.parametrize(
    ("key", "block"), [("signature", "thinking"), ("redactedData", "redacted_thinking")]
)
def test_reasoning_without_text_is_redacted_only_if_it_says_so(key, block):
    thought = part("reasoning", text="", providerOptions={"anthropic": {key: "c2ln"}})
    turn = {"role": "assistant", "content": [thought, part("text", text="Hello")]}
    sent = dragoman.convert([{"role": "user", "content": "Hi"}, turn], to="anthropic").data
    assert sent["messages"][1]["content"][0]["type"] == block
    assert dragoman.convert(sent, to="vercel-ai").data[1] == turn


def test_every_spelling_of_an_image():
    assert dragoman.read(MODEL).messages[1].parts[:4] == (
        Text("Where are these?"),
        Media("image", data=PNG),
        Media("image", data=PNG, media_type="image/png"),
        Media("image", url="https://example.com/a.png"),
    )
    assert dragoman.read(MODEL_7).messages[0].parts[0] == Media("image", data=PNG)


def test_a_relative_url_is_no_base64():
    message = {"role": "user", "parts": [part("file", url="/files/a", mediaType="image/png")]}
    (media,) = dragoman.read([message]).messages[0].parts
    assert media == Media("image", url="/files/a", media_type="image/png")


def test_a_file_id_has_no_place():
    conversation = Conversation([HumanMessage(["Read it.", Media("document", file_id="file-1")])])
    converted = dragoman.convert(conversation, to="vercel-ai")
    assert [notice.code for notice in converted.notices] == ["media-dropped"]


@pytest.mark.parametrize(
    ("end", "codes"),
    [
        ([], ["stream-cut-off"]),
        ([part("error", errorText="Boom")], ["stream-error"]),
    ],
)
def test_a_stream_that_fails_says_so(end, codes):
    text = "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in CHUNKS[:4] + end)
    conversation = dragoman.read(text)
    assert calls_of(conversation) == [("locate", {"crate": 1})]
    assert [notice.code for notice in conversation.notices] == codes


def test_a_step_that_is_tried_again_is_read_once():
    conversation = dragoman.read([*CHUNKS[:10], part("reset-step"), *CHUNKS[8:]])
    assert texts_of(conversation, "assistant") == ["Aisle 3."]


def test_a_file_of_chunks_is_one_conversation(tmp_path):
    path = tmp_path / "run.jsonl"
    path.write_text("\n".join(map(json.dumps, CHUNKS)))
    assert list(dragoman.read_file(path)) == [dragoman.read(CHUNKS)]


def reply(*parts):
    return [{"id": "a1", "role": "assistant", "parts": [part("step-start"), *parts]}]


LOADING = tool("a", "output-available", input={"crate": 1}, output="Loading", preliminary=True)


@pytest.mark.parametrize(
    ("unfinished", "calls"),
    [
        (LOADING, [("locate", {"crate": 1})]),
        ({**LOADING, "providerExecuted": True}, []),
        (tool("a", "input-streaming"), []),
        (tool("a", "input-streaming", input={"crate": 1}), [("locate", {"crate": 1})]),
        (part("text", text="Ais", state="streaming"), []),
        (part("reasoning", text="One", state="streaming"), []),
    ],
)
def test_an_unfinished_part_is_not_taken_for_a_finished_one(unfinished, calls):
    conversation = dragoman.read(reply(unfinished))
    (turn,) = conversation.messages
    assert (len(turn.parts), calls_of(conversation)) == (1, calls)
    assert [(n.code, n.value) for n in conversation.notices] == [("stream-cut-off", [unfinished])]
    assert dragoman.write(conversation, to="vercel-ai", shape="ui").data == reply(unfinished)


def test_only_a_stream_s_final_output_is_the_result():
    loading = {**CHUNKS[5], "output": "Loading", "preliminary": True}
    whole = dragoman.read([*CHUNKS[:5], loading, *CHUNKS[5:]])
    assert (texts_of(whole, "tool"), whole.notices) == (["Aisle 3"], ())
    cut = dragoman.read([*CHUNKS[:5], loading])
    assert (texts_of(cut, "tool"), [n.code for n in cut.notices]) == ([], ["stream-cut-off"])


@pytest.mark.parametrize(
    ("chunks", "texts"),
    [
        ([CHUNKS[0], *CHUNKS[8:10], CHUNKS[0], *CHUNKS[8:]], ["Aisle ", "Aisle 3."]),
        ([CHUNKS[0], *CHUNKS[8:10], CHUNKS[0], *CHUNKS[9:]], ["Aisle ", "Aisle 3."]),
        ([CHUNKS[0], *CHUNKS[7:10], *CHUNKS[7:]], ["Aisle ", "Aisle 3."]),
        ([CHUNKS[0], *CHUNKS[8:12], part("abort"), CHUNKS[-1]], ["Aisle 3."]),
    ],
)
def test_a_message_that_broke_off_says_so_whatever_follows(chunks, texts):
    conversation = dragoman.read(chunks)
    assert texts_of(conversation, "assistant") == texts
    assert [notice.code for notice in conversation.notices] == ["stream-cut-off"]


@pytest.mark.parametrize("again", [0, 1])
def test_a_call_that_is_sent_again_is_not_fused_with_its_first_try(again):
    conversation = dragoman.read(
        [*CHUNKS[:3], {**CHUNKS[3], "inputTextDelta": "{"}, *CHUNKS[again:]]
    )
    assert calls_of(conversation) == [("locate", None), ("locate", {"crate": 1})]
    assert [notice.code for notice in conversation.notices] == ["stream-cut-off"]


def test_a_second_start_before_anything_is_said_is_no_fault():
    assert dragoman.read([CHUNKS[0], *CHUNKS]).notices == ()


def test_pydantic_ai_s_ui_objects_read_like_their_dumps():
    from pydantic_ai.ui.vercel_ai import VercelAIAdapter, response_types

    history = dragoman.write(RUN, to="pydantic-ai", objects=True).data
    objects = VercelAIAdapter.dump_messages(history)
    dumps = [message.model_dump(by_alias=True, exclude_none=True) for message in objects]
    assert dragoman.read(objects) == dragoman.read(dumps)
    assert calls_of(dragoman.read(objects)) == calls_of(RUN)
    chunk = response_types.ToolInputAvailableChunk(tool_call_id="a", tool_name="locate", input={})
    assert calls_of(dragoman.read([chunk])) == [("locate", {})]


@pytest.mark.parametrize(("key", "shape"), [("content", "messages"), ("parts", "ui")])
def test_cut_text_is_one_text(key, shape):
    pieces = [part("text", text="The le"), part("text", text="ft.", x=1)]
    history = [{"id": role, "role": role, key: pieces} for role in ("user", "assistant")]
    read = dragoman.read(history, source="vercel-ai")
    assert [message.text for message in read.messages] == ["The le\nft.", "The left."]
    assert dragoman.write(read, to="vercel-ai", shape=shape).data == history


def test_a_step_start_s_own_keys_come_back_or_are_reported():
    parts = [part("step-start", x="T1"), part("text", text="A.")] * 2
    history = [{"id": "m", "role": "assistant", "parts": parts}]
    back = dragoman.convert(history, to="vercel-ai", shape="ui")
    assert (back.data, back.notices) == (history, ())
    assert "T1" in repr([n.value for n in dragoman.convert(history, to="ragas").notices])


def test_a_history_left_on_the_server_is_missing_elsewhere():
    request = {"prompt": "And?", "providerOptions": {"openai": {"previousResponseId": "r"}}}
    result = dragoman.convert(request, source="vercel-ai", to="anthropic")
    assert "content-missing" in [notice.code for notice in result.notices]


def test_a_source_in_mid_sentence_leaves_the_text_whole():
    source = part("source-url", sourceId="s", url="https://stock.example")
    parts = [part("text", text="The le"), source, part("text", text="ft"), source]
    history = [{"id": "m", "role": "assistant", "parts": [*parts, part("text", text=".")]}]
    assert dragoman.read(history).messages[0].text == "The left."
    assert dragoman.convert(history, to="vercel-ai", shape="ui").data == history


def test_a_bot_is_the_assistant():
    history = [{"role": "bot", "content": "Hi."}]
    read = dragoman.read(history, source="vercel-ai")
    assert read.messages[0].role == "assistant"
