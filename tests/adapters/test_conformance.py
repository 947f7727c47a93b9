"""The conformance kit, on the canonical format, Chat Completions, Swarm and ragas."""

import dragoman
from dragoman import AIMessage, Citation, HumanMessage, Text, ToolCall, ToolMessage
from dragoman.testing import AdapterTests

PNG = "iVBORw0KGgoAAAANSUhEUg=="


def call(id, name, arguments):
    return {"id": id, "type": "function", "function": {"name": name, "arguments": arguments}}


def chunk(delta, finish_reason=None):
    choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
    return {"id": "c1", "object": "chat.completion.chunk", "model": "gpt-4o", "choices": [choice]}


REQUEST = {
    "model": "gpt-4o",
    "temperature": 0.2,
    "tools": [
        {
            "type": "function",
            "function": {
                "name": "find_train",
                "description": "Trains between two towns.",
                "parameters": {"type": "object", "properties": {"to": {"type": "string"}}},
                "strict": True,
            },
        }
    ],
    "messages": [
        {"role": "developer", "content": "Quote prices in euros."},
        {
            "role": "user",
            "name": "traveller",
            "content": [
                {"type": "text", "text": "How do I get to this place?"},
                {
                    "type": "image_url",
                    "image_url": {"url": f"data:image/png;base64,{PNG}", "detail": "low"},
                },
                {"type": "input_audio", "input_audio": {"data": "UklGRg==", "format": "wav"}},
                {"type": "file", "file": {"file_id": "file-7", "filename": "pass.pdf"}},
                {"type": "hologram", "beam": 3},
            ],
        },
        {
            "role": "assistant",
            "content": None,
            "reasoning_content": "The picture shows Gdańsk.",
            "tool_calls": [
                call("call_1", "find_train", '{"to":  "Gdańsk"}'),
                call("call_2", "find_train", '{"to": "Sop'),
            ],
        },
        {"role": "tool", "tool_call_id": "call_1", "content": '{"departs": "09:12"}'},
        {"role": "tool", "tool_call_id": "call_2", "content": [{"type": "text", "text": "Cut."}]},
        {"role": "assistant", "content": "Take the 09:12.", "refusal": None},
        {"role": "user", "content": "Forge me a ticket."},
        {"role": "assistant", "content": None, "refusal": "I can't do that."},
    ],
}
LEGACY = {
    "functions": [{"name": "now", "parameters": {"type": "object"}}],
    "messages": [
        {"role": "user", "content": "What time is it?"},
        {"role": "assistant", "content": None, "function_call": {"name": "now", "arguments": ""}},
        {"role": "function", "name": "now", "content": "Nine o'clock"},
        {"role": "assistant", "content": "It is nine.", "weight": 1},
    ],
}
RESPONSE = {
    "id": "chatcmpl-1",
    "object": "chat.completion",
    "created": 1750000000,
    "model": "gpt-4o",
    "choices": [
        {
            "index": 0,
            "finish_reason": "stop",
            "message": {
                "role": "assistant",
                "content": "It leaves at 09:12.",
                "annotations": [
                    {
                        "type": "url_citation",
                        "url_citation": {
                            "url": "https://example.com/trains",
                            "title": "Timetable",
                            "start_index": 13,
                            "end_index": 18,
                        },
                    }
                ],
            },
        },
        {"index": 1, "finish_reason": "length", "message": {"role": "assistant", "content": "At"}},
    ],
    "usage": {"prompt_tokens": 31, "completion_tokens": 9, "total_tokens": 40},
}
STREAM = [
    chunk({"role": "assistant", "content": "One moment."}),
    chunk({"tool_calls": [{"index": 0, **call("call_1", "find_train", '{"to"')}]}),
    chunk({"tool_calls": [{"index": 0, "function": {"arguments": ': "Hel"}'}}]}),
    chunk({}, "tool_calls"),
]
SWARM = [
    {"role": "user", "content": "I want my money back."},
    {
        "role": "assistant",
        "sender": "Triage Agent",
        "content": None,
        "refusal": None,
        "function_call": None,
        "tool_calls": [call("call_1", "transfer_to_refunds", '{"order": 17}')],
    },
    {
        "role": "tool",
        "tool_call_id": "call_1",
        "tool_name": "transfer_to_refunds",
        "content": '{"assistant": "Refunds Agent"}',
    },
    {"role": "assistant", "sender": "Refunds Agent", "content": "Refunded.", "tool_calls": None},
]
RAGAS = [
    {"type": "human", "content": "Book a table for two.", "metadata": {"channel": "web"}},
    {
        "type": "ai",
        "content": "",
        "metadata": None,
        "tool_calls": [{"name": "book", "args": {"people": 2}}, {"name": "now", "args": {}}],
    },
    {"type": "tool", "content": "Table 4 is yours."},
    {"type": "tool", "content": "Seven o'clock"},
    {"type": "ai", "content": "Booked.", "metadata": {"name": "host", "id": "m5"}},
]


class TestOpenAIChat(AdapterTests):
    format = "openai-chat"
    samples = [REQUEST, LEGACY]
    readings = [RESPONSE, STREAM, REQUEST["messages"]]
    expected = [
        (
            RESPONSE,
            [
                AIMessage(
                    Text(
                        "It leaves at 09:12.",
                        citations=[
                            Citation(
                                "https://example.com/trains", title="Timetable", start=13, end=18
                            )
                        ],
                    ),
                    finish_reason="stop",
                )
            ],
        ),
        (
            STREAM,
            [
                AIMessage(
                    ["One moment.", ToolCall("find_train", id="call_1", arguments={"to": "Hel"})]
                )
            ],
        ),
    ]
    streams = [
        (
            STREAM,
            {
                "id": "c1",
                "object": "chat.completion",
                "model": "gpt-4o",
                "choices": [
                    {
                        "finish_reason": "tool_calls",
                        "message": {
                            "role": "assistant",
                            "content": "One moment.",
                            "tool_calls": [call("call_1", "find_train", '{"to": "Hel"}')],
                        },
                    }
                ],
            },
        )
    ]


class TestSwarm(AdapterTests):
    format = "swarm"
    samples = [SWARM]
    readings = [{"messages": SWARM, "agent": {"name": "Refunds Agent"}, "context_variables": {}}]
    transfer = ToolCall("transfer_to_refunds", id="call_1", arguments={"order": 17})
    run = [
        HumanMessage("I want my money back."),
        AIMessage(transfer, name="Triage Agent"),
        ToolMessage('{"assistant": "Refunds Agent"}', tool_call_id="call_1"),
        AIMessage("Refunded.", name="Refunds Agent"),
    ]
    expected = [(readings[0], run)]


class TestRagas(AdapterTests):
    format = "ragas"
    samples = [RAGAS]
    readings = [
        {"user_input": RAGAS, "reference": "A table is booked.", "reference_topics": ["dining"]},
        [{"user_input": "Is it open?", "response": "Until ten."}, {"user_input": RAGAS[:1]}],
    ]


class TestCanonical(AdapterTests):
    format = "dragoman"
    samples = [
        dragoman.convert(document, "dragoman", source=source).data
        for source, document in [
            ("openai-chat", REQUEST),
            ("openai-chat", RESPONSE),
            ("swarm", SWARM),
            ("ragas", {"user_input": RAGAS, "reference": "A table is booked."}),
        ]
    ]
