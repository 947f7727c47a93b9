"""OpenAI's Swarm: Chat Completions messages with `sender` and `tool_name`."""

from collections.abc import Iterator
from typing import Any

import dragoman
from dragoman import Conversation, Match, Message, ReadContext, Sample, WriteContext
from dragoman.toolkit import Fields, attributes, steps, usual_role

from ..openai_chat import OpenAIChat, read_message, write_message
from .to_ragas import convert_to_ragas_messages

__all__ = ["Swarm", "convert_to_ragas_messages"]

_NAME_KEYS = {"assistant": "sender", "tool": "tool_name"}


class Swarm(OpenAIChat):
    name = "swarm"
    description = "OpenAI Swarm's messages and responses"
    shapes: tuple[str, ...] = ("messages",)
    holds: frozenset[str] = OpenAIChat.holds - {"tools"}
    packages: tuple[str, ...] = ("swarm",)
    generality = 0
    build = dragoman.Adapter.build  # Its objects are its dicts.
    # Swarm sends its history to Chat Completions, but an agent's name may be any text.
    steps: tuple[Any, ...] = (
        steps.known_roles(),
        steps.pair_results(),
        steps.move_result_media(),
        steps.call_ids(max_length=40, tolerated_length=64),
        steps.tool_names("a-zA-Z0-9_-", max_length=64),
    )

    def detect(self, sample: Sample) -> Match | None:
        history = sample.history("messages")
        if "role" not in history.keys:
            return None
        if "context_variables" in sample.top:
            return Match(Match.MARKED, "messages beside context_variables")
        if "sender" in history.keys and "assistant" in history.values("role"):
            return Match(Match.MARKED, "sender on its messages")
        # Ollama has `tool_name` too, mostly without ids. Its adapter outranks this on arguments.
        if "tool_name" in history.keys and "tool_call_id" in history.keys:
            return Match(Match.MARKED, "tool_name beside tool_call_id")
        return None

    def unpack(self, value: Any) -> Any:
        fields = attributes(value)
        if "functions" in fields:  # An agent, whose functions are code and not data.
            return {key: fields.get(key) for key in ("name", "model")}
        return fields

    def read(self, data: Any, context: ReadContext) -> Iterator[Conversation]:
        if type(data) is dict and data.get("role") is None:
            response = Fields(data, context)
            response.need("messages", list)
            messages = [self.read_message(item) for item in response.each("messages")]
            metadata = response.columns({"agent", "context_variables"})
            yield Conversation(messages, metadata=metadata, extras=response.extras())
        else:
            yield Conversation([self.read_message(item) for item in context.each(data)])

    def read_message(self, fields: Fields) -> Message:
        role = str(fields.data.get("role")).strip().lower()
        key = _NAME_KEYS.get(usual_role(role) or role, "name")
        return read_message(fields, name_key=key)

    def write_message(self, message: Message, context: WriteContext) -> dict[str, Any]:
        key = "name" if context.hints(message).get("legacy") else _NAME_KEYS.get(message.role)
        return write_message(message, context, name_key=key or "name")


@dragoman.hookimpl
def dragoman_get_adapters() -> list[dragoman.Adapter]:
    return [Swarm()]
