"""Inspect's live objects, both ways."""

from typing import Any

from dragoman import WriteContext
from dragoman.toolkit import class_names, require, unpack_model

_CLASSES = {
    "system": "ChatMessageSystem",
    "user": "ChatMessageUser",
    "assistant": "ChatMessageAssistant",
    "tool": "ChatMessageTool",
}


def unpack(value: Any) -> Any:
    classes = class_names(value)
    if "TaskState" in classes:
        known = {name: getattr(value, name) for name in ("epoch", "input", "messages", "metadata")}
        return {**known, "id": value.sample_id, "target": value.target.target}
    if "AgentState" in classes:
        return {"messages": value.messages}
    return NotImplemented if hasattr(value, "root") else unpack_model(value)


def build(data: Any, context: WriteContext) -> Any:
    if context.shape == "messages":
        classes = require("inspect_ai.model", "inspect-ai")
        return [getattr(classes, _CLASSES[item["role"]])(**item) for item in data]
    logs = require("inspect_ai.log", "inspect-ai")
    return (logs.EvalSample if context.shape == "sample" else logs.EvalLog).model_validate(data)
