"""The protocol's keys are in camelCase, and its Python classes dump them in snake_case."""

from collections.abc import Mapping
from typing import Any

from dragoman.toolkit import Fields

_SNAKE = {
    "activityType": "activity_type",
    "cacheWriteInputTokens": "cache_write_input_tokens",
    "cachedInputTokens": "cached_input_tokens",
    "encryptedValue": "encrypted_value",
    "entityId": "entity_id",
    "inputTokens": "input_tokens",
    "messageId": "message_id",
    "mimeType": "mime_type",
    "outputTokens": "output_tokens",
    "parentMessageId": "parent_message_id",
    "parentRunId": "parent_run_id",
    "reasoningTokens": "reasoning_tokens",
    "runId": "run_id",
    "subagentRunId": "subagent_run_id",
    "threadId": "thread_id",
    "toolCallId": "tool_call_id",
    "toolCallName": "tool_call_name",
    "toolCalls": "tool_calls",
    "totalTokens": "total_tokens",
}


def found(fields: Fields, key: str, hints: dict[str, Any] | None = None) -> str:
    """The spelling of `key` that `fields` has, which is noted in `hints` if it is the rarer."""
    if fields.data.get(key) is not None or fields.data.get(_SNAKE[key]) is None:
        return key
    if hints is not None:
        hints["snake_case"] = True
    return _SNAKE[key]


def take(fields: Fields, key: str) -> str | None:
    return fields.take(found(fields, key), str)


def peek(data: dict[str, Any], key: str) -> str | None:
    value = data.get(key) or data.get(_SNAKE[key])
    return value if type(value) is str else None


def spelt(key: str, hints: Mapping[str, Any]) -> str:
    return _SNAKE[key] if "snake_case" in hints else key
