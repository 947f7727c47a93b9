"""The protocol's keys are in camelCase, and its Python classes dump them in snake_case."""

from collections.abc import Mapping
from typing import Any

from dragoman.toolkit import Fields

_SNAKE = {
    "activityType": "activity_type",
    "encryptedValue": "encrypted_value",
    "entityId": "entity_id",
    "messageId": "message_id",
    "mimeType": "mime_type",
    "parentMessageId": "parent_message_id",
    "parentRunId": "parent_run_id",
    "runId": "run_id",
    "subagentRunId": "subagent_run_id",
    "threadId": "thread_id",
    "toolCallId": "tool_call_id",
    "toolCallName": "tool_call_name",
    "toolCalls": "tool_calls",
}


def found(fields: Fields, key: str, hints: dict[str, Any] | None = None) -> str:
    """The spelling of `key` that `fields` has, which is noted in `hints` if it is the rarer."""
    if fields.data.get(key) is not None or fields.data.get(_SNAKE[key]) is None:
        return key
    if hints is not None:
        hints["snake_case"] = True
    return _SNAKE[key]


def spelt(key: str, hints: Mapping[str, Any]) -> str:
    return _SNAKE[key] if "snake_case" in hints else key
