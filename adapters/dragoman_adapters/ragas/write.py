"""Writes ragas' messages and samples."""

from typing import Any

from dragoman import AIMessage, Conversation, Message, ToolMessage, WriteContext
from dragoman.toolkit import without_nulls

from ..common import SHARED_NAMES, References

_CONTEXTS = ("reference_contexts", "retrieved_contexts")
_LISTS = {"reference_topics": list, "rubrics": dict}
_FIELDS = frozenset({*SHARED_NAMES, *_LISTS})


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
    columns = dict(conversation.metadata)
    if conversation.source == context.format and not context.objects:
        # Its other columns go back under the names that they had.
        columns = {key: value for key, value in columns.items() if key in _FIELDS}
    references = References(conversation, columns, context)
    fields: dict[str, Any] = {
        "reference": references.text(),
        "reference_tool_calls": references.calls(
            lambda call: {"name": call.name, "args": call.arguments or {}}
        ),
    }
    if not context.objects:  # `MultiTurnSample` has no field for these.
        fields |= {name: references.contexts(name) for name in _CONTEXTS}
    for key, container in _LISTS.items():
        if _holds_strings(columns.get(key), container):
            fields[key] = columns[key]
            context.take(conversation, f"metadata.{key}")
    sample = {"user_input": messages, **without_nulls(fields)}
    return sample if context.objects else context.restore(conversation, sample)


def _holds_strings(value: Any, container: type) -> bool:
    items = value.values() if type(value) is dict else value
    return type(value) is container and all(type(item) is str for item in items)
