"""Lists of messages, and the outputs of agents and generators."""

from typing import Any

from dragoman import Conversation, ReadContext, WriteContext
from dragoman.toolkit import Fields

from .detect import is_envelope
from .messages import read_messages, write_messages

_OF_AGENTS = ("step_count", "token_usage", "tool_call_counts", "exit_reason")


def read_history(data: Any, context: ReadContext) -> Conversation:
    """Messages, or an agent's output that holds them."""
    if not is_envelope(data):
        return Conversation(read_messages(context.each(data)))
    output = Fields(data, context)
    output.need("messages", list)
    messages = read_messages(output.each("messages"))
    if output.data.get("last_message") in output.data["messages"][-1:]:
        output.ignore("last_message")
    metadata = output.columns((*_OF_AGENTS, "last_message"))
    aside = output.rest()
    return Conversation(messages, metadata=metadata, extras=output.extras(aside, derived=True))


def read_replies(data: Any, context: ReadContext) -> Conversation:
    output = Fields(data, context)
    replies = output.each("replies")
    messages = read_messages(replies[:1])
    if others := [reply.data for reply in replies[1:]]:
        text = "only the first reply was read"
        context.note("content", "choices-dropped", text, others, at=messages[0])
    return Conversation(messages, extras=output.extras(output.rest(), derived=True))


def write(conversation: Conversation, context: WriteContext) -> Any:
    return write_messages(conversation.messages, context)
