"""AutoGen's model contexts, chat messages, task results and saved states."""

from collections.abc import Iterator
from typing import Any

import dragoman
from dragoman import Conversation, Match, Message, Part, ReadContext, Sample, WriteContext
from dragoman.toolkit import attributes, require, steps

from .blocks import takes_media
from .envelopes import STATE_KEYS, read_document
from .model import MODEL_TYPES, write_context
from .read_chat import CHAT_TYPES
from .write_chat import write_chat

__all__ = ["AutoGen"]

_TYPES = frozenset(name.lower() for name in MODEL_TYPES | CHAT_TYPES)


class AutoGen(dragoman.Adapter):
    name = "autogen"
    description = "AutoGen's model contexts, chat messages, task results and states"
    shapes: tuple[str, ...] = ("messages", "state", "chat")
    holds: frozenset[str] = frozenset(
        {"system", "names", "tool-calls", "call-ids", "tool-errors", "reasoning", "images"}
    )
    codes = {"role-guessed": ("problem", "The save doesn't say whether a speaker is a person.")}
    packages: tuple[str, ...] = ("autogen_agentchat", "autogen_core")
    steps: tuple[Any, ...] = (
        steps.known_roles(),
        steps.pair_results(),
        steps.move_result_media(),
        steps.call_ids(),
        steps.speaker_names("a-zA-Z0-9_-", max_length=64),
    )

    def detect(self, sample: Sample) -> Match | None:
        if not STATE_KEYS.isdisjoint(sample.top) and "version" in sample.top:
            return Match(Match.CERTAIN, "an agent's or a team's state")
        if sample.top >= {"finish_reason", "content", "usage", "cached"}:
            return Match(Match.MARKED, "a model client's result")
        history = sample.history("chat_message" if "chat_message" in sample.top else "messages")
        if "type" not in history.keys or "role" in history.keys:
            return None
        types = history.values("type")
        if "source" in history.keys:
            if types & _TYPES or any(name.startswith("structuredmessage[") for name in types):
                return Match(Match.MARKED, "a class name in type, beside source")
        elif types <= _TYPES and types and history.keys <= {"type", "content"}:
            return Match(Match.LIKELY, "a class name in type")
        return None

    def is_fragment(self, record: dict[str, Any]) -> bool:
        kind = record.get("type")
        if type(kind) is not str or record.get("role") is not None:
            return False
        is_chat = kind in CHAT_TYPES or kind.startswith("StructuredMessage[")
        return kind in MODEL_TYPES or ("source" in record and (is_chat or "models_usage" in record))

    def unpack(self, value: Any) -> Any:
        if callable(getattr(value, "to_base64", None)):
            return {"data": value.to_base64()}
        # A model context gives its messages only to a coroutine.
        if hasattr(value, "get_messages") and isinstance(getattr(value, "_messages", None), list):
            return {"messages": value._messages}
        if hasattr(value, "format_string") and hasattr(value, "source"):
            return {**attributes(value), "type": value.type}  # A structured message computes it.
        return NotImplemented

    def read(self, data: Any, context: ReadContext) -> Iterator[Conversation]:
        return read_document(data, context)

    def write(self, conversation: Conversation, context: WriteContext) -> Any:
        if context.shape == "chat":
            return write_chat(conversation.messages, context)
        messages = write_context(conversation.messages, context)
        if context.shape == "messages":
            return messages
        state = {"messages": messages}
        return {"type": "AssistantAgentState", "version": "1.0.0", "llm_context": state}

    def build(self, data: Any, context: WriteContext) -> Any:
        if context.shape == "state":
            return data
        if context.shape == "chat":
            factory = require("autogen_agentchat.messages", "autogen-agentchat").MessageFactory()
            return [factory.create(item) for item in data]
        contexts = require("autogen_core.model_context", "autogen-agentchat")
        return contexts.ChatCompletionContextState(messages=data).messages

    def accepts(self, part: Part, message: Message, context: WriteContext) -> bool:
        if isinstance(part, dragoman.Media):
            is_agent = context.shape == "chat" and message.role == "assistant"
            speaks = is_agent or message.role == "user"
            return speaks and takes_media(part, context)
        if isinstance(part, dragoman.Reasoning):
            # Beside calls, `thought` is what the model said aloud.
            is_answer = isinstance(message, dragoman.AIMessage) and not message.tool_calls
            return is_answer and bool(part.text)
        return super().accepts(part, message, context)


@dragoman.hookimpl
def dragoman_get_adapters() -> list[dragoman.Adapter]:
    return [AutoGen()]
