"""ERNIE Bot's messages, requests and responses. `.messages` has drop-ins for its classes."""

from collections.abc import Iterator
from typing import Any

import dragoman
from dragoman import Conversation, Match, Message, Part, ReadContext, Sample, WriteContext
from dragoman.toolkit import Fields

from ..common import only_known
from . import objects
from .files import ends_in_tag, has_tag
from .read import SETTINGS, read_agent_response, read_memory, read_message, read_request
from .response import read_response
from .rules import STEPS
from .write import write_message, write_request

__all__ = ["ErnieBot"]

_PLAIN_KEYS = frozenset({"role", "content"})
_KEYS = _PLAIN_KEYS | {"name", "function_call", "plugin_info", "search_info"}
_OWN_SETTINGS = frozenset({"penalty_score", "disable_search", "enable_citation", "_config_"})
_OF_RESPONSES = frozenset({"is_truncated", "need_clear_history", "rcode", "sentence_id"})


class ErnieBot(dragoman.Adapter):
    name = "erniebot"
    description = "ERNIE Bot's messages, requests and responses"
    shapes: tuple[str, ...] = ("messages", "request")
    holds: frozenset[str] = frozenset({"system", "tool-calls"})
    options: dict[str, Any] = {"drop_in": False}
    packages: tuple[str, ...] = ("erniebot_agent", "dragoman_adapters")
    steps: tuple[Any, ...] = STEPS

    def detect(self, sample: Sample) -> Match | None:
        keys = sample.keys
        if "_to_dict_keys" in keys or "_memory" in sample.top:
            return Match(Match.CERTAIN, "its classes")
        if "result" in keys and not keys.isdisjoint(_OF_RESPONSES):
            if sample.top or "sentence_id" in keys:
                return Match(Match.MARKED, "a response with a result")
            return None
        if {"chat_history", "status", "text"} <= sample.top:
            history = sample.inner("chat_history")
            if "_to_dict_keys" in history.keys or _marker(history):
                return Match(Match.CERTAIN, "an agent's response")
        history = sample.history("messages")
        if "role" not in history.keys:
            return None
        if marker := _marker(history):
            return Match(Match.MARKED, marker)
        if "messages" in sample.top and history.keys <= _KEYS:
            model = sample.data.get("model")
            # Newer ERNIE models are served in OpenAI's format, which has no `system`.
            is_ernie = "system" in keys and type(model) is str and model.startswith("ernie")
            if is_ernie or not keys.isdisjoint(_OWN_SETTINGS):
                return Match(Match.MARKED, "its request settings")
        if sample.top <= {"messages", *_PLAIN_KEYS} and _is_sendable_chat(history):
            return Match(Match.PLAIN, "alternating turns of plain text")
        return None

    def is_fragment(self, record: dict[str, Any]) -> bool:
        return record.get("sentence_id") is not None or record.get("_to_dict_keys") is not None

    def unpack(self, value: Any) -> Any:
        return objects.unpack(value)

    def read(self, data: Any, context: ReadContext) -> Iterator[Conversation]:
        items = context.each(data)
        first = items[0].data
        if all(item.data.get("_chunk") for item in items):
            yield read_response(items, context)
        elif first.get("role") is not None or first.get("_role") is not None:
            yield Conversation([read_message(item) for item in items])
        elif first.get("sentence_id") is not None:
            yield from (read_response(pieces, context) for pieces in _streams(items))
        elif type(data) is list:
            yield Conversation([read_message(item) for item in items])
        elif first.get("_memory") is not None:
            yield read_memory(items[0])
        elif first.get("chat_history") is not None:
            yield read_agent_response(items[0])
        elif first.get("result") is not None or first.get("error_code"):
            yield read_response(items, context)
        else:
            yield read_request(items[0])

    def write(self, conversation: Conversation, context: WriteContext) -> Any:
        if context.shape == "request":
            return write_request(conversation, context)
        return [write_message(message, context) for message in conversation.messages]

    def build(self, data: Any, context: WriteContext) -> Any:
        if context.shape != "request":
            return objects.build(data)
        known = (SETTINGS - {"extra_data"}) | {"messages", "system", "functions"}
        return only_known(data, known, context)

    def accepts(self, part: Part, message: Message, context: WriteContext) -> bool:
        if isinstance(part, dragoman.Reasoning):
            return isinstance(message, dragoman.AIMessage) and bool(message.tool_calls)
        if isinstance(part, dragoman.Media):
            return message.role == "user" and has_tag(part, context)
        return super().accepts(part, message, context)


def _marker(history: Sample) -> str | None:
    keys = history.keys
    if "thoughts" in history.inner("function_call").keys:
        return "thoughts in a function_call"
    if "plugin_info" in keys or "search_info" in keys:
        return "plugin_info or search_info"
    if not keys <= _KEYS:
        return None
    found = None
    for item in history.items:
        content = item.get("content")
        if type(content) is list:
            return None
        if "plugin_info" in item and "search_info" in item:
            found = "the keys plugin_info and search_info"
        elif type(content) is str and item.get("role") == "user" and ends_in_tag(content):
            found = "file tags"
    return found


def _is_sendable_chat(history: Sample) -> bool:
    """A tie would keep the chat from being normalised, so it must need no change."""
    turns = history.items
    return (
        history.keys == _PLAIN_KEYS
        and len(turns) % 2 == 1
        and all(
            turn.get("role") == ("assistant" if index % 2 else "user")
            and type(turn.get("content")) is str
            and turn["content"]
            and len(turn) == 2
            for index, turn in enumerate(turns)
        )
    )


def _streams(pieces: list[Fields]) -> Iterator[list[Fields]]:
    """Each response of a recording numbers its pieces from 0."""
    starts = [i for i, piece in enumerate(pieces) if not i or piece.data.get("sentence_id") == 0]
    for start, end in zip(starts, [*starts[1:], len(pieces)], strict=True):
        yield pieces[start:end]


@dragoman.hookimpl
def dragoman_get_adapters() -> list[dragoman.Adapter]:
    return [ErnieBot()]
