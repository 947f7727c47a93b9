"""The stored form: each class's keys, and what they hold. Version 2 only adds keys to version 1.

The reader, the writer and the JSON Schema all follow this table. It is spelt out, and not drawn
from the classes, so that a change to a class can't change the stored form by accident.
"""

from datetime import datetime
from typing import Any, NamedTuple

import dragoman as d

VERSION = 2


class Key(NamedTuple):
    """`holds` is a JSON type, `object` for any, `datetime`, the allowed words, or a class below.

    A `list` is of strings.
    """

    holds: Any
    required: bool = False
    many: bool = False


_TEXT, _NUMBER, _FLAG, _ANY = Key(str), Key(int), Key(bool), Key(object)
_REAL, _TEXTS = Key(float), Key(list)
_NEEDED = Key(str, required=True)
_SIGNED = {"signature": Key(d.Signature)}
_MESSAGE = {
    "role": _NEEDED,
    "name": _TEXT,
    "id": _TEXT,
    "time": Key(datetime),
    "parts": Key(d.Part, many=True),
}
_REASONS = ("stop", "length", "tool_calls", "content_filter", "error", "other")

LAYOUT: dict[type, dict[str, Key]] = {
    d.Conversation: {
        "source": _TEXT,
        "messages": Key(d.Message, required=True, many=True),
        "tools": Key(d.Tool, many=True),
        "metadata": Key(dict),
        "settings": Key(d.Settings),
        "notices": Key(d.Notice, many=True),
    },
    d.Message: _MESSAGE,
    d.SystemMessage: _MESSAGE,
    d.HumanMessage: _MESSAGE,
    d.AIMessage: {
        **_MESSAGE,
        "usage": Key(d.Usage),
        "model": _TEXT,
        "finish_reason": Key(_REASONS),
    },
    d.ToolMessage: {**_MESSAGE, "tool_call_id": _TEXT, "is_error": _FLAG},
    d.Text: {"text": _NEEDED, "citations": Key(d.Citation, many=True), **_SIGNED},
    d.Reasoning: {"text": _TEXT, "redacted": _FLAG, **_SIGNED},
    d.Refusal: {"text": _NEEDED, **_SIGNED},
    d.Media: {
        "kind": Key(("image", "audio", "video", "document"), required=True),
        "media_type": _TEXT,
        "filename": _TEXT,
        "data": _TEXT,
        "url": _TEXT,
        "file_id": _TEXT,
        **_SIGNED,
    },
    d.ToolCall: {
        "name": _NEEDED,
        "id": _TEXT,
        "arguments": Key(dict),
        "raw_arguments": _TEXT,
        **_SIGNED,
    },
    d.ServerToolCall: {"name": _NEEDED, "id": _TEXT, "arguments": _ANY, **_SIGNED},
    d.ServerToolResult: {
        "output": _ANY,
        "tool_call_id": _TEXT,
        "name": _TEXT,
        "is_error": _FLAG,
        **_SIGNED,
    },
    d.Unknown: {"format": _NEEDED, "data": _ANY, **_SIGNED},
    d.Signature: {"issuer": _NEEDED, "value": _NEEDED},
    d.Citation: {"url": _TEXT, "title": _TEXT, "text": _TEXT, "start": _NUMBER, "end": _NUMBER},
    d.Usage: {
        "input_tokens": _NUMBER,
        "output_tokens": _NUMBER,
        "cached_tokens": _NUMBER,
        "cache_write_tokens": _NUMBER,
        "reasoning_tokens": _NUMBER,
        "cost": _REAL,
    },
    d.Tool: {"name": _NEEDED, "description": _TEXT, "parameters": Key(dict), "strict": _FLAG},
    d.Settings: {
        "model": _TEXT,
        "max_tokens": _NUMBER,
        "temperature": _REAL,
        "top_p": _REAL,
        "top_k": _NUMBER,
        "stop": _TEXTS,
        "seed": _NUMBER,
        "tool_choice": Key(("auto", "none", "required")),
        "allowed_tools": _TEXTS,
        "parallel_calls": _FLAG,
        "output_schema": Key(dict),
        "output_name": _TEXT,
        "output_strict": _FLAG,
        "reasoning_effort": Key(("none", "minimal", "low", "medium", "high", "xhigh", "max")),
        "reasoning_budget": _NUMBER,
    },
    d.Notice: {
        "code": _NEEDED,
        "kind": Key(("content", "detail", "change", "problem"), required=True),
        "path": _TEXT,
        "message": _TEXT,
        "value": _ANY,
    },
}

ROLES: dict[str, type] = {
    "system": d.SystemMessage,
    "developer": d.SystemMessage,
    "user": d.HumanMessage,
    "assistant": d.AIMessage,
    "tool": d.ToolMessage,
}

PARTS: dict[str, type] = {
    "text": d.Text,
    "reasoning": d.Reasoning,
    "refusal": d.Refusal,
    "media": d.Media,
    "tool_call": d.ToolCall,
    "server_tool_call": d.ServerToolCall,
    "server_tool_result": d.ServerToolResult,
    "unknown": d.Unknown,
}

# The parts of one format's extras on a node. Each is an object; `inner` holds these again.
SHELVES = ("fields", "blank", "absent", "inner", "columns", "hints", "aside")
