"""Writes ragas' messages and samples."""

from collections.abc import Callable
from typing import Any

from dragoman import AIMessage, Conversation, Message, ToolMessage, WriteContext

from .._expected import expected_calls


def write_message(message: Message, context: WriteContext) -> dict[str, Any]:
    hints = context.hints(message)
    out: dict[str, Any] = {"content": context.text(message), "type": "human"}
    if isinstance(message, ToolMessage):
        out["type"] = "tool"
    elif isinstance(message, AIMessage):
        out["type"] = "ai"
        calls = [
            context.restore(call, {"name": call.name, "args": context.arguments(call)})
            for call in message.tool_calls
        ]
        # No empty list: ragas would print a bare "Tools:" line into its judge's transcript.
        listed = {"tool_calls": calls} if calls else {}
        if hints.get("nested") and not context.objects and context.shape == "messages":
            out["content"] = {"text": out["content"], **listed}
        else:
            out |= listed
    if context.options.get("metadata") or hints.get("labelled"):
        out |= _metadata(message, context)
    return context.restore(message, out)


def _metadata(message: Message, context: WriteContext) -> dict[str, Any]:
    metadata: dict[str, Any] = {"name": message.name, "id": message.id}
    context.take(message, "name", "id", "model", "tool_call_id", "is_error")
    if isinstance(message, ToolMessage):
        metadata |= {"tool_call_id": message.tool_call_id, "is_error": message.is_error}
    elif isinstance(message, AIMessage):
        metadata["model_name"] = message.model
        if all(call.id for call in message.tool_calls):
            metadata["tool_call_ids"] = [call.id for call in message.tool_calls]
            for call in message.tool_calls:
                context.take(call, "id")
    metadata = {key: value for key, value in metadata.items() if value}
    return {"metadata": metadata} if metadata else {}


def write_sample(
    conversation: Conversation, messages: list[Any], context: WriteContext
) -> dict[str, Any]:
    """A column that ragas would refuse is left behind, and so reported."""
    sample: dict[str, Any] = {"user_input": messages}
    for key, fitted in _COLUMNS.items():
        if (value := fitted(conversation.metadata.get(key))) is not None:
            sample[key] = value
            context.take(conversation, f"metadata.{key}")
            if value != conversation.metadata[key]:
                message = f"the column {key!r} was rewritten in ragas' form"
                context.note("change", "reference-rewritten", message, conversation.metadata[key])
    return sample if context.objects else context.restore(conversation, sample)


def _reference_calls(value: Any) -> list[Any] | None:
    calls = expected_calls(value)
    if calls is None or any(call.arguments is None for call in calls):
        return None
    return [{"name": call.name, "args": call.arguments} for call in calls]


def _strings(container: type) -> Callable[[Any], Any]:
    def fitted(value: Any) -> Any:
        if type(value) is not container:
            return None
        items: Any = value.values() if type(value) is dict else value
        return value if all(type(item) is str for item in items) else None

    return fitted


_COLUMNS: dict[str, Callable[[Any], Any]] = {
    "reference": lambda value: value if type(value) is str else None,
    "reference_tool_calls": _reference_calls,
    "reference_topics": _strings(list),
    "rubrics": _strings(dict),
}
