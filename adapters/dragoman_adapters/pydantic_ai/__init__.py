"""Pydantic AI's message histories, run results and event streams."""

import json
from collections.abc import Iterator
from typing import Any

import dragoman
from dragoman import Conversation, Match, Message, Part, ReadContext, Sample, WriteContext
from dragoman.toolkit import Fields, require, steps

from .read import KINDS, read_messages
from .stream import read_stream
from .write import write_messages

__all__ = ["PydanticAI"]

# What a saved run result or `Conversation` holds beside its messages. Other keys are a dataset's.
_RUN_KEYS = frozenset(
    """compactions conversation_id conversation_merged_tail conversation_messages
    conversation_revision conversation_run_start conversation_saved conversation_unchecked
    conversation_unsaved deferred_tool_requests metadata new_message_index output output_tool_name
    revision run_id traceparent usage""".split()
)
_EVENTS = frozenset({"part_start", "part_delta", "function_tool_result", "agent_run_result"})


class PydanticAI(dragoman.Adapter):
    name = "pydantic-ai"
    description = "Pydantic AI's message histories, run results and event streams"
    shapes: tuple[str, ...] = ("messages",)
    holds: frozenset[str] = frozenset(
        {"system", "tool-calls", "call-ids", "tool-errors", "server-tools", "reasoning"}
        | {"signatures", "citations", "images", "audio", "video", "documents"}
        | {"usage", "model", "finish-reason"}
    )
    packages: tuple[str, ...] = ("pydantic_ai",)
    steps: tuple[Any, ...] = (steps.known_roles(), steps.pair_results(), steps.call_ids())

    def detect(self, sample: Sample) -> Match | None:
        if sample.values("event_kind") & _EVENTS:
            return Match(Match.MARKED, "events with an event_kind")
        history = sample.history("messages")
        if "parts" in history.keys and history.values("kind") & KINDS:
            return Match(Match.MARKED, "requests and responses with parts")
        return None

    def is_fragment(self, record: dict[str, Any]) -> bool:
        is_message = record.get("kind") in ("request", "response") and "parts" in record
        return is_message or type(record.get("event_kind")) is str

    def unpack(self, value: Any) -> Any:
        if callable(getattr(value, "all_messages", None)):
            return {"messages": value.all_messages()}
        if getattr(value, "kind", None) not in ("request", "response"):
            return NotImplemented
        try:
            return _type_adapter().dump_python([value], mode="json", warnings=False)[0]
        except ValueError:  # A tool returned something that Pydantic AI itself can't save.
            return NotImplemented

    def read(self, data: Any, context: ReadContext) -> Iterator[Conversation]:
        items = context.each(data)
        if items[0].data.get("event_kind") is not None:
            yield from read_stream(items, context)
        elif type(data) is dict and data.get("messages") is not None:
            yield _read_run(items[0])
        else:
            yield Conversation(read_messages(items))

    def write(self, conversation: Conversation, context: WriteContext) -> Any:
        return write_messages(conversation.messages, context)

    def build(self, data: Any, context: WriteContext) -> Any:
        # Only from JSON text is base64 decoded to bytes.
        return _type_adapter().validate_json(json.dumps(data))

    def accepts(self, part: Part, message: Message, context: WriteContext) -> bool:
        if isinstance(part, dragoman.Media):
            if message.role == "assistant":
                return part.data is not None
            is_held = part.data is not None or part.url is not None or self.name in part.extras
            return is_held and not isinstance(message, dragoman.SystemMessage)
        if isinstance(part, dragoman.Text | dragoman.Refusal | dragoman.Unknown):
            return super().accepts(part, message, context)
        return message.role == "assistant"

    def issuer(self, conversation: Conversation) -> str | None:
        return None  # Each part has a `provider_name`.


def _read_run(run: Fields) -> Conversation:
    messages = read_messages(run.each("messages"))
    metadata = run.columns(_RUN_KEYS)
    return Conversation(messages, metadata=metadata, extras=run.extras(run.rest(), derived=True))


def _type_adapter() -> Any:
    return require("pydantic_ai.messages", "pydantic-ai-slim").ModelMessagesTypeAdapter


@dragoman.hookimpl
def dragoman_get_adapters() -> list[dragoman.Adapter]:
    return [PydanticAI()]
