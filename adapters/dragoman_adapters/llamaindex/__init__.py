"""LlamaIndex's chat messages, in its stores, memories, contexts and events."""

from collections.abc import Iterator
from typing import Any

import dragoman
from dragoman import Conversation, Match, Message, Part, ReadContext, Sample, WriteContext
from dragoman.toolkit import require, steps

from . import objects
from .envelopes import read_buffer, read_context, read_responses, read_store
from .media import takes_media
from .read import read_messages
from .stream import is_event, read_stream
from .write import write_message

__all__ = ["LlamaIndex"]

_KEYS = frozenset({"role", "content", "blocks", "additional_kwargs"})
_TELLING = frozenset(
    "blocks additional_kwargs store chat_store memory_blocks state message".split()
) | {"current_agent_name", "tool_kwargs", "result"}


class LlamaIndex(dragoman.Adapter):
    name = "llamaindex"
    description = "LlamaIndex's chat messages, memories, contexts and agent events"
    shapes: tuple[str, ...] = ("messages",)
    holds: frozenset[str] = frozenset(
        {"system", "developer", "names", "tool-calls", "call-ids", "reasoning"}
        | {"images", "audio", "video", "documents", "filenames"}
    )
    packages: tuple[str, ...] = ("llama_index", "workflows")
    steps: tuple[Any, ...] = (steps.known_roles(), steps.pair_results(), steps.call_ids())

    def detect(self, sample: Sample) -> Match | None:
        keys, top = sample.keys, sample.top
        if keys.isdisjoint(_TELLING):
            return None
        if "role" in keys:
            return _judge(sample)
        if {"chat_store", "chat_store_key"} <= top or {"memory_blocks", "token_limit"} <= top:
            return Match(Match.CERTAIN, "its memory")
        if "store" in top and _is_store(sample):
            return Match(Match.CERTAIN, "its chat store")
        if "state" in top and {"state_data", "state_type"} <= sample.inner("state").keys:
            return Match(Match.CERTAIN, "a workflow's context")
        if {"message", "additional_kwargs"} <= keys and _judge(sample.inner("message")):
            return Match(Match.CERTAIN, "its chat response")
        if any(map(is_event, sample.items)) and _has_event_fields(sample):
            return Match(Match.CERTAIN, "its agent events")
        return None

    def is_fragment(self, record: dict[str, Any]) -> bool:
        return is_event(record) and _has_event_fields(Sample(record, {}))

    def unpack(self, value: Any) -> Any:
        return objects.unpack(value)

    def read(self, data: Any, context: ReadContext) -> Iterator[Conversation]:
        items = context.each(data)
        first = items[0].data
        if first.get("role") is not None:
            yield Conversation(read_messages(items))
        elif any(is_event(item.data) for item in items):
            yield from read_stream(items, context)
        elif first.get("message") is not None:
            yield from read_responses(items)
        elif type(data) is list:
            yield Conversation(read_messages(items))
        elif first.get("store") is not None:
            yield from read_store(items[0])
        elif first.get("state") is not None:
            yield read_context(items[0])
        elif first.get("chat_store") is not None or first.get("memory_blocks") is not None:
            yield read_buffer(items[0])
        else:
            yield Conversation(read_messages(items))

    def write(self, conversation: Conversation, context: WriteContext) -> Any:
        return [write_message(message, context) for message in conversation.messages]

    def build(self, data: Any, context: WriteContext) -> Any:
        message = require("llama_index.core.base.llms.types", "llama-index-core").ChatMessage
        return [message.model_validate(item) for item in data]

    def accepts(self, part: Part, message: Message, context: WriteContext) -> bool:
        if isinstance(part, dragoman.Media):
            return takes_media(part, context)
        return super().accepts(part, message, context)


def _judge(history: Sample) -> Match | None:
    keys = history.keys
    if "role" not in keys:
        return None
    if "block_type" in history.inner("blocks").keys or {"blocks", "additional_kwargs"} <= keys:
        return Match(Match.MARKED, "messages with blocks")
    has_lists = any(type(item.get("content")) is list for item in history.items)
    if "additional_kwargs" in keys and keys <= _KEYS and not has_lists:
        return Match(Match.LIKELY, "additional_kwargs beside a role")
    return None


def _is_store(sample: Sample) -> bool:
    if sample.data.get("class_name") == "SimpleChatStore":
        return True
    store = sample.inner("store")
    return (
        bool(store.top)
        and all(_judge(store.inner(key)) for key in store.top if store.data[key])
        and any(store.data.values())
    )


def _has_event_fields(sample: Sample) -> bool:
    """`current_agent_name` alone is other frameworks' word too."""
    inner = sample.inner("result") if sample.keys == {"result"} else sample
    return (
        "tool_kwargs" in inner.keys
        or {"delta", "response"} <= inner.keys
        or any(_judge(inner.inner(key)) for key in ("input", "response"))
    )


@dragoman.hookimpl
def dragoman_get_adapters() -> list[dragoman.Adapter]:
    return [LlamaIndex()]
