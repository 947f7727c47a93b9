"""LangChain documents for the tests, and generators of real messages."""

import json

from hypothesis import strategies as st
from tests.support.strategies import PNG, objects, text

PDF = "JVBERi0xLjQKJSVFT0YK"


def saved(type, content="", **fields):
    """A message as `messages_to_dict` has it, without the fields that aren't given."""
    return {"type": type, "data": {"content": content, "type": type, **fields}}


def call(id, name="count", **arguments):
    return {"name": name, "args": arguments, "id": id, "type": "tool_call"}


def raw_call(id, text, name="count"):
    return {"id": id, "type": "function", "function": {"name": name, "arguments": text}}


def chunk(content="", id="lc_run--1", **fields):
    return {"type": "AIMessageChunk", "content": content, "id": id, **fields}


def piece(index, text, id=None, name=None):
    return {"name": name, "args": text, "id": id, "index": index, "type": "tool_call_chunk"}


STANDARD = [
    saved("system", "Be exact.", additional_kwargs={"__openai_role__": "developer"}),
    saved(
        "human",
        [
            {"type": "text", "text": "What is in these?"},
            "And in this?",
            {"type": "image", "base64": PNG, "mime_type": "image/png", "extras": {"detail": "low"}},
            {"type": "image", "source_type": "url", "url": "https://example.com/bin.png"},
            {"type": "file", "base64": PDF, "mime_type": "application/pdf", "filename": "a.pdf"},
            {"type": "file", "source_type": "id", "id": "file-7"},
            {
                "type": "text-plain",
                "text": "Bin 1: 歯車",
                "mime_type": "text/plain",
                "title": "List",
            },
            {"type": "audio", "data": "UklGRg==", "mimeType": "audio/wav"},
            {"type": "video", "url": "https://example.com/bin.mp4"},
            {"type": "hologram", "beam": 3},
        ],
        name="keeper",
        id="m1",
        additional_kwargs={},
        response_metadata={},
    ),
    saved(
        "ai",
        [
            {"type": "reasoning", "reasoning": "Count first.", "extras": {"signature": "c2ln"}},
            {"type": "server_tool_call", "id": "s1", "name": "web_search", "args": {"q": "bins"}},
            {"type": "server_tool_result", "tool_call_id": "s1", "status": "success", "output": []},
            {
                "type": "text",
                "text": "Bins hold parts.",
                "annotations": [{"type": "citation", "url": "https://example.com", "end_index": 4}],
            },
            call("c1", bin=1),
        ],
        id="m2",
        tool_calls=[call("c1", bin=1)],
        invalid_tool_calls=[
            {"type": "invalid_tool_call", "id": "c2", "name": "count", "args": '{"b', "error": "x"}
        ],
        response_metadata={
            "model_provider": "anthropic",
            "model_name": "claude-sonnet-4-5",
            "stop_reason": "tool_use",
            "output_version": "v1",
        },
        usage_metadata={
            "input_tokens": 9,
            "output_tokens": 4,
            "total_tokens": 13,
            "input_token_details": {"cache_read": 2},
        },
    ),
    saved("tool", "7", tool_call_id="c1", name="count", status="success", artifact={"rows": [7]}),
    saved("tool", [{"reason": "broken"}], tool_call_id="c2", status="error"),
    saved("ai", [{"type": "refusal", "refusal": "I won't guess."}]),
    saved("chat", "Try again.", role="critic"),
]

LEGACY = [
    saved("human", "Count bin 1.", example=False),
    saved(
        "ai",
        additional_kwargs={
            "tool_calls": [raw_call("c1", '{"bin":  1}')],
            "reasoning_content": "One bin.",
            "refusal": None,
        },
        tool_calls=[call("c1", bin=1)],
    ),
    saved("tool", "7", tool_call_id="c1"),
    saved("ai", additional_kwargs={"function_call": {"name": "weigh", "arguments": '{"bin": 1}'}}),
    saved("function", "3 kg", name="weigh"),
    saved("AIMessageChunk", "Seven, 3 kg.", id="run--1", tool_call_chunks=[]),
    saved("remove", id="m0"),
]

ANTHROPIC = [
    saved(
        "human",
        [
            {"type": "text", "text": "Count these.", "cache_control": {"type": "ephemeral"}},
            {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": PNG}},
        ],
    ),
    saved(
        "ai",
        [
            {"type": "thinking", "thinking": "Two bins.", "signature": "c2ln", "index": 0},
            {"type": "non_standard", "value": {"type": "redacted_thinking", "data": "c2VjcmV0"}},
            {"type": "tool_use", "id": "c1", "name": "count", "input": {"bin": 1}},
            {
                "type": "tool_use",
                "id": "c2",
                "name": "count",
                "input": {},
                "partial_json": '{"bin": 2}',
                "index": 2,
            },
        ],
        tool_calls=[call("c1", bin=1), call("c2", bin=2)],
    ),
    saved(
        "human",
        [
            {"type": "tool_result", "tool_use_id": "c1", "content": "7"},
            {"type": "tool_result", "tool_use_id": "c2", "content": "Locked.", "is_error": True},
            {"type": "text", "text": "Go on."},
        ],
        id="m3",
    ),
]

RESPONSES = [
    saved("human", [{"type": "image_url", "image_url": {"url": "https://example.com/a.png"}}]),
    saved(
        "ai",
        [
            {
                "type": "reasoning",
                "id": "rs_1",
                "summary": [{"type": "summary_text", "text": "Look it up."}],
                "encrypted_content": "Z0FB",
            },
            {"type": "web_search_call", "id": "ws_1", "action": {"type": "search", "query": "bin"}},
            {
                "type": "function_call",
                "id": "fc_1",
                "call_id": "c1",
                "name": "count",
                "arguments": '{"bin":1}',
            },
            {"type": "custom_tool_call", "call_id": "c2", "name": "sql", "input": "select 1"},
        ],
        tool_calls=[call("c1", bin=1), call("c2", "sql", __arg1="select 1")],
        response_metadata={"model_provider": "openai", "finish_reason": "completed"},
    ),
    saved("tool", "7", tool_call_id="c1"),
    saved("tool", [{"type": "custom_tool_call_output", "output": "1"}], tool_call_id="c2"),
]

GOOGLE = [
    saved("human", [{"type": "media", "mime_type": "image/png", "data": PNG}]),
    saved(
        "ai",
        [
            {"type": "thinking", "thinking": "Run code.", "signature": "Z2Vt"},
            {"type": "executable_code", "executable_code": "print(7)", "language": "PYTHON"},
            {"type": "code_execution_result", "code_execution_result": "7", "outcome": 1},
        ],
        tool_calls=[call("c1", bin=1)],
        additional_kwargs={
            "function_call": {"name": "count", "arguments": '{"bin": 1}'},
            "__gemini_function_call_thought_signatures__": {"c1": "Y2FsbA=="},
        },
        response_metadata={"model_provider": "google_genai", "finish_reason": "STOP"},
    ),
    saved("tool", "7", tool_call_id="c1"),
]

BEDROCK = [
    saved(
        "human",
        [
            {"text": "Count these."},
            {"type": "image", "image": {"format": "png", "source": {"bytes": PNG}}},
            {"type": "guard_content", "guard_content": {"text": {"text": "Bin 1 only."}}},
        ],
    ),
    saved(
        "ai",
        [
            {
                "type": "reasoning_content",
                "reasoning_content": {"text": "Hm.", "signature": "YmVk"},
            },
            {"type": "tool_use", "id": "c1", "name": "count", "input": '{"bin": 1}', "index": 1},
        ],
        tool_calls=[call("c1", bin=1)],
        response_metadata={"model_name": "us.anthropic.claude-opus-4", "stopReason": "tool_use"},
    ),
    saved("tool", [{"type": "json", "json": {"count": 7}}, {"json": ""}], tool_call_id="c1"),
]

SAMPLES = [STANDARD, LEGACY, ANTHROPIC, RESPONSES, GOOGLE, BEDROCK]

names = st.sampled_from(["count", "weigh", "Front Desk", "数える"])
ids = st.sampled_from(["c1", "c2", "c3", "c4"])
media_blocks = st.sampled_from(
    [block for sample in SAMPLES for block in sample[sample is STANDARD]["data"]["content"]
     if type(block) is dict]
)  # fmt: skip
text_blocks = text | st.builds(lambda words: {"type": "text", "text": words}, text)
user_content = text | st.lists(text_blocks | media_blocks, max_size=4)
model_blocks = st.sampled_from(
    [
        block
        for sample in SAMPLES
        for message in sample
        if message["type"] == "ai"
        for block in message["data"]["content"]
    ]
)
calls = st.lists(st.fixed_dictionaries({"name": names, "args": objects, "id": ids}), max_size=3)


@st.composite
def ai_fields(draw, content):
    """An `AIMessage`'s arguments, with its calls repeated as integrations repeat them."""
    listed, kwargs = draw(calls), {}
    fields = {"content": draw(content), "tool_calls": listed, "additional_kwargs": kwargs}
    if listed and draw(st.booleans()):
        raw = [raw_call(c["id"], json.dumps(c["args"]), c["name"]) for c in listed]
        kwargs["tool_calls"] = draw(st.permutations(raw))
    if type(fields["content"]) is list and draw(st.booleans()):
        uses = [
            {"type": "tool_use", "id": c["id"], "name": c["name"], "input": c["args"]}
            for c in listed
        ]
        fields["content"] = draw(st.permutations([*fields["content"], *uses]))
    kwargs |= draw(st.dictionaries(st.sampled_from(["refusal", "reasoning_content", "x"]), text))
    return fields


@st.composite
def real_messages(draw):
    """Any of langchain-core's message objects."""
    from langchain_core import messages as lc

    common = {"name": draw(st.none() | names), "id": draw(st.none() | st.uuids().map(str))}
    kind = draw(st.sampled_from(["human", "system", "chat", "tool", "function", "ai", "ai"]))
    if kind == "ai":
        fields = draw(ai_fields(text | st.lists(text_blocks | model_blocks, max_size=4)))
        broken = st.fixed_dictionaries(
            {"name": st.none() | names, "args": st.none() | text, "id": st.none() | st.just("c9")}
        )
        counts = dict.fromkeys(["input_tokens", "output_tokens", "total_tokens"], st.integers(0, 3))
        words = st.sampled_from(["stop", "end_turn", "MAX_TOKENS", "gpt-4o", "odd", "", None])
        keys = st.sampled_from(["finish_reason", "stop_reason", "model", "model_name", "id"])
        return lc.AIMessage(
            **fields,
            **common,
            invalid_tool_calls=draw(st.lists(broken, max_size=2)),
            usage_metadata=draw(st.none() | st.fixed_dictionaries(counts)),
            response_metadata=draw(st.dictionaries(keys, words)),
        )
    content = draw(user_content)
    if kind == "tool":
        status, artifact = draw(st.sampled_from(["success", "error"])), draw(st.none() | objects)
        return lc.ToolMessage(
            content, tool_call_id=draw(ids), status=status, artifact=artifact, **common
        )
    if kind == "chat":
        role = draw(st.sampled_from(["user", "assistant", "ai", "system", "critic"]))
        return lc.ChatMessage(content, role=role, **common)
    if kind == "function":
        return lc.FunctionMessage(content, **{**common, "name": draw(names)})
    cls = lc.HumanMessage if kind == "human" else lc.SystemMessage
    return cls(content, additional_kwargs=draw(objects), **common)
