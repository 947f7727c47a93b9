"""AutoGen's live objects, to data and back."""

from typing import Any

from dragoman import WriteContext
from dragoman.toolkit import attributes, require


def unpack(value: Any) -> Any:
    if callable(getattr(value, "to_base64", None)):
        return {"data": value.to_base64()}
    # A model context gives its messages only to a coroutine.
    if hasattr(value, "get_messages") and isinstance(getattr(value, "_messages", None), list):
        return {"messages": value._messages}
    if hasattr(value, "format_string") and hasattr(value, "source"):
        return {**attributes(value), "type": value.type}  # A structured message computes it.
    return NotImplemented


def build(data: Any, context: WriteContext) -> Any:
    if context.shape == "state":
        return data
    if context.shape == "chat":
        factory = require("autogen_agentchat.messages", "autogen-agentchat").MessageFactory()
        return [factory.create(item) for item in data]
    contexts = require("autogen_core.model_context", "autogen-agentchat")
    return contexts.ChatCompletionContextState(messages=data).messages
