"""Documents in Anthropic's and Bedrock's formats that use all they have, for several tests."""

import base64

import attrs

PNG = b"\x89PNG\r\n\x1a\n\xfb\xff\xfe pixels"
PDF = b"%PDF-1.7\n\xe2\xe3 pages"
SCHEMA = {"type": "object", "properties": {"item": {"type": "string"}}}


def b64(data):
    return base64.b64encode(data).decode()


def text(words, **more):
    return {"type": "text", "text": words, **more}


def turn(role, *blocks, **more):
    return {"role": role, "content": list(blocks), **more}


IMAGE = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": b64(PNG)}}
CACHED = {"cache_control": {"type": "ephemeral"}}

ANTHROPIC = {
    "model": "claude-sonnet-4-5",
    "max_tokens": 2000,
    "thinking": {"type": "enabled", "budget_tokens": 1024},
    "system": [text("You keep the stock.", **CACHED), text("Be brief.")],
    "tools": [
        {"type": "web_fetch_20250910", "name": "web_fetch"},
        {"name": "count_stock", "description": "Counts.", "input_schema": SCHEMA, **CACHED},
    ],
    "messages": [
        turn(
            "user",
            text("What is on this shelf?"),
            IMAGE,
            {"type": "image", "source": {"type": "url", "url": "https://example.com/shelf"}},
            {"type": "image", "source": {"type": "file", "file_id": "file_01"}},
            {
                "type": "document",
                "title": "Plan",
                "source": {"type": "base64", "media_type": "application/pdf", "data": b64(PDF)},
            },
            {
                "type": "document",
                "source": {"type": "text", "media_type": "text/plain", "data": "歯車 go in bin C."},
                "citations": {"enabled": True},
            },
            {"type": "document", "source": {"type": "content", "content": [text("A"), text("B")]}},
            {"type": "container_upload", "file_id": "file_02"},
        ),
        turn(
            "assistant",
            {"type": "thinking", "thinking": "Look it up.", "signature": "c2lnbmVk"},
            {"type": "thinking", "thinking": "", "signature": "b21pdHRlZA=="},
            {"type": "redacted_thinking", "data": "aGlkZGVu"},
            {
                "type": "server_tool_use",
                "id": "srvtoolu_1",
                "name": "web_fetch",
                "input": {"q": 1},
            },
            {
                "type": "web_fetch_tool_result",
                "tool_use_id": "srvtoolu_1",
                "content": {"type": "web_fetch_tool_result_error", "error_code": "unavailable"},
            },
            text(
                "Gears are in bin C.",
                citations=[
                    {
                        "type": "char_location",
                        "cited_text": "歯車 go in bin C.",
                        "document_index": 1,
                        "document_title": None,
                        "start_char_index": 0,
                        "end_char_index": 15,
                    }
                ],
            ),
            {"type": "tool_use", "id": "toolu_1", "name": "count_stock", "input": {"item": "bolt"}},
            {"type": "tool_use", "id": "toolu_2", "name": "count_stock", "input": {}},
            {"type": "tool_use", "id": "toolu_3", "name": "count_stock", "input": {"item": "nut"}},
        ),
        turn(
            "user",
            {
                "type": "tool_result",
                "tool_use_id": "toolu_1",
                "is_error": False,
                "content": [text("412"), IMAGE],
            },
            {
                "type": "tool_result",
                "tool_use_id": "toolu_2",
                "is_error": True,
                "content": "Which?",
            },
            {
                "type": "tool_result",
                "tool_use_id": "toolu_3",
                "content": [
                    {
                        "type": "search_result",
                        "source": "https://example.com/nuts",
                        "title": "Nuts",
                        "content": [text("Nuts are out."), text("More on Monday.")],
                    }
                ],
            },
            text("And hurry."),
        ),
        {"role": "assistant", "content": "412 bolts."},
    ],
}

CONVERSE_IMAGE = {"image": {"format": "png", "source": {"bytes": b64(PNG)}}}
CACHE_POINT = {"cachePoint": {"type": "default"}}


def use(id, **arguments):
    return {"toolUse": {"toolUseId": id, "name": "count_stock", "input": arguments}}


def result(id, *content, **more):
    return {"toolResult": {"toolUseId": id, "content": list(content), **more}}


BEDROCK = {
    "modelId": "us.anthropic.claude-sonnet-4-5-20250929-v1:0",
    "inferenceConfig": {"maxTokens": 2000},
    "system": [{"text": "You keep the stock."}, CACHE_POINT],
    "toolConfig": {
        "tools": [
            {"systemTool": {"name": "nova_code_interpreter"}},
            {"toolSpec": {"name": "count_stock", "inputSchema": {"json": SCHEMA}, "strict": True}},
            CACHE_POINT,
        ],
        "toolChoice": {"auto": {}},
    },
    "messages": [
        turn(
            "user",
            {"text": "What is on this shelf?"},
            CONVERSE_IMAGE,
            CACHE_POINT,
            {"document": {"format": "pdf", "name": "Plan", "source": {"bytes": b64(PDF)}}},
            {"document": {"name": "Note", "source": {"text": "歯車 go in bin C."}}},
            {"document": {"name": "Rows", "source": {"content": [{"text": "A"}, {"text": "B"}]}}},
            {"video": {"format": "mpg", "source": {"s3Location": {"uri": "s3://films/a.mpg"}}}},
            {"audio": {"format": "wav", "source": {"bytes": b64(b"RIFF....WAVE")}}},
            {"guardContent": {"text": {"text": "Is it safe?", "qualifiers": ["query"]}}},
            {"guardContent": CONVERSE_IMAGE},
        ),
        turn(
            "assistant",
            {"reasoningContent": {"reasoningText": {"text": "Count.", "signature": "c2lnbmVk"}}},
            {"reasoningContent": {"reasoningText": {"text": "", "signature": "b21pdHRlZA=="}}},
            {"reasoningContent": {"redactedContent": "aGlkZGVu"}},
            {"toolUse": {**use("run_1", code="1+1")["toolUse"], "type": "server_tool_use"}},
            result("run_1", {"json": {"out": 2}}, status="success"),
            {
                "citationsContent": {
                    "content": [{"text": "Gears are "}, {"text": "in bin C."}],
                    "citations": [
                        {
                            "title": "Note",
                            "sourceContent": [{"text": "歯車 go in bin C."}],
                            "location": {
                                "documentChar": {"documentIndex": 1, "start": 0, "end": 9}
                            },
                        },
                        {"location": {"web": {"url": "https://example.com", "domain": "example"}}},
                    ],
                }
            },
            use("call.1", item="bolt"),
            use("call:2"),
            use("call_3", item="nut"),
        ),
        turn(
            "user",
            result(
                "call.1", {"json": {"bytes": "AAAA", "n": 412}}, CONVERSE_IMAGE, status="success"
            ),
            result("call:2", {"text": "Which?"}, status="error"),
            result(
                "call_3",
                {
                    "searchResult": {
                        "source": "wiki",
                        "title": "Nuts",
                        "content": [{"text": "Out."}],
                    }
                },
            ),
            CACHE_POINT,
            {"text": "And hurry."},
        ),
        turn("assistant", {"text": "412 bolts."}),
    ],
}


def codes(notices, kind=None):
    return [notice.code for notice in notices if kind in (None, notice.kind)]


def without_raw(conversation):
    """Its one turn, without the text in which a stream spelt the calls' arguments."""
    (turn,) = conversation.messages
    parts = [
        attrs.evolve(part, raw_arguments=None) if hasattr(part, "raw_arguments") else part
        for part in turn.parts
    ]
    return attrs.evolve(turn, parts=parts)
