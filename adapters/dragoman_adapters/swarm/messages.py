"""Reads and writes Swarm's messages, which differ in the key of the speaker's name."""

from typing import Any

from dragoman import Conversation, Message, ReadContext, WriteContext
from dragoman.toolkit import Fields, attributes, steps, usual_role

from .. import openai_chat

_NAME_KEYS = {"assistant": "sender", "tool": "tool_name", "user": "name", "system": "name"}

# Swarm sends its history to Chat Completions, but an agent's name may be any text.
STEPS = (
    steps.known_roles(),
    steps.pair_results(),
    steps.move_result_media(),
    steps.call_ids(max_length=40, tolerated_length=64),
    steps.tool_names("a-zA-Z0-9_-", max_length=64),
)


def read_history(data: Any, context: ReadContext) -> Conversation:
    """A list of messages, a lone one, or a response."""
    adapter: Any = context.adapter  # A subclass may override `read_message`.
    if type(data) is not dict or data.get("role") is not None:
        return Conversation(list(map(adapter.read_message, context.each(data))))
    response = Fields(data, context)
    response.need("messages", list)
    messages = list(map(adapter.read_message, response.each("messages")))
    metadata = response.columns({"agent", "context_variables"})
    return Conversation(messages, metadata=metadata, extras=response.extras())


def read_message(fields: Fields) -> Message:
    role = str(fields.data.get("role")).strip().lower()
    key = _NAME_KEYS.get(role) or _NAME_KEYS.get(usual_role(role) or role, "name")
    return openai_chat.read_message(fields, name_key=key)


def write_message(message: Message, context: WriteContext) -> dict[str, Any]:
    key = "name" if context.hints(message).get("legacy") else _NAME_KEYS.get(message.role)
    return openai_chat.write_message(message, context, name_key=key or "name")


def unpack(value: Any) -> Any:
    fields = attributes(value)
    if "functions" in fields:  # An agent, whose functions are code and not data.
        return {key: fields.get(key) for key in ("name", "model")}
    return fields
