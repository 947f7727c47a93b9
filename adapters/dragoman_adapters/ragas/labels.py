"""What ragas has no field for, under a message's `metadata`."""

from typing import Any

from dragoman import AIMessage, Message, ToolMessage, Usage, WriteContext
from dragoman.toolkit import Fields, to_time

_COUNTS = {"input_tokens": (int,), "output_tokens": (int,), "cost": (int, float)}


def read_time(metadata: Fields) -> Any:
    """Only a time in the writer's own spelling. Any other stays as the user gave it."""
    given = metadata.data.get("time")
    if (time := to_time(given)) is None or time.isoformat() != given:
        return None
    metadata.ignore("time")
    return time


def read_usage(metadata: Fields) -> Usage | None:
    data = metadata.data
    counts = {key: data[key] for key in _COUNTS if type(data.get(key)) in _COUNTS[key]}
    metadata.ignore(*counts)
    return Usage(**counts) if counts else None


def write_labels(message: Message, context: WriteContext) -> dict[str, Any]:
    metadata: dict[str, Any] = {"name": message.name, "id": message.id}
    metadata["time"] = message.time and message.time.isoformat()
    context.take(message, "name", "id", "time", "model", "usage", "tool_call_id", "is_error")
    if isinstance(message, ToolMessage):
        metadata |= {"tool_call_id": message.tool_call_id, "is_error": message.is_error}
    elif isinstance(message, AIMessage):
        metadata["model_name"] = message.model
        if all(call.id for call in message.tool_calls):
            metadata["tool_call_ids"] = [call.id for call in message.tool_calls]
            for call in message.tool_calls:
                context.take(call, "id")
    metadata = {key: value for key, value in metadata.items() if value}
    if isinstance(message, AIMessage) and (usage := message.usage):
        context.take(usage, "cost")
        metadata |= {key: n for key in _COUNTS if (n := getattr(usage, key)) is not None}
    return {"metadata": metadata} if metadata else {}
