"""Turns the Agent SDK's objects back into the `stream-json` records that they were made from."""

from typing import Any

from dragoman.toolkit import attributes, class_names, without_nulls

_TYPES = {
    "TextBlock": "text",
    "ThinkingBlock": "thinking",
    "ToolUseBlock": "tool_use",
    "ToolResultBlock": "tool_result",
    "ServerToolUseBlock": "server_tool_use",
    "ServerToolResultBlock": "advisor_tool_result",
    "ResultMessage": "result",
    "StreamEvent": "stream_event",
    "RateLimitEvent": "rate_limit_event",
    "ConversationResetMessage": "conversation_reset",
}
_IN_MESSAGE = ("content", "model", "usage", "stop_reason")


def unpack(value: Any) -> Any:
    names = class_names(value)
    if "SystemMessage" in names:
        return {**value.data, "type": "system", "subtype": value.subtype}
    if "UserMessage" in names or "AssistantMessage" in names:
        role = "user" if "UserMessage" in names else "assistant"
        record = {"parent_tool_use_id": None, **without_nulls(attributes(value))}
        message = {key: record.pop(key) for key in _IN_MESSAGE if key in record}
        message |= {"role": role, "id": record.pop("message_id", None)}
        return {"type": role, "message": message, **record}
    for name in names:
        if name in _TYPES:
            return {"type": _TYPES[name], **without_nulls(attributes(value))}
    return NotImplemented
