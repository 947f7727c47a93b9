"""Anthropic's Messages API, also through Bedrock's InvokeModel and Vertex AI.

Adapters whose messages embed its blocks build on the names in `__all__`.
"""

from collections.abc import Iterator
from typing import Any

import attrs

import dragoman
from dragoman import (
    AIMessage,
    Conversation,
    Match,
    Message,
    Part,
    ReadContext,
    Sample,
    ToolMessage,
    WriteContext,
)
from dragoman.toolkit import Fields, attributes, extras_for, hints_of, steps

from .._issuers import issuer_of
from .._keywords import with_extra_body
from .._logs import split_off
from .._turns import rules as shared
from .._turns.adapter import Block, TurnsAdapter
from . import rules
from .blocks import ISSUER, is_block, read_block, server_type, takes_reasoning, write_block
from .detect import detect
from .media import takes_media
from .request import KEYWORDS, SETTINGS, read_request, write_request
from .response import is_exchange, is_response, read_response
from .results import content_of, is_result, read_result, write_result
from .stream import EVENTS, read_stream
from .usual import read_usual, write_usual

__all__ = [
    "Anthropic",
    "is_block",
    "is_result",
    "read_block",
    "read_result",
    "write_block",
    "write_result",
]

# OpenAI's blocks, which end up in Anthropic's requests by mistake. A block may also lack a type.
_FOREIGN_TYPES = (
    None,
    "image_url",
    "input_audio",
    "file",
    "input_text",
    "input_image",
    "output_text",
)
_SDK_EVENTS = ("ping", "text", "citation", "thinking", "signature", "input_json")
_ANSWER_KEYS = ("type", "role", "content", "usage", "stop_reason", "stop_sequence", "stop_details")


class Anthropic(TurnsAdapter):
    name = "anthropic"
    description = "Anthropic's Messages API"
    shapes: tuple[str, ...] = ("request", "messages")
    holds: frozenset[str] = frozenset(
        {"system", "tool-calls", "call-ids", "tool-errors", "tools", "signatures", "reasoning"}
        | {"images", "documents", "filenames"}
    )
    codes = rules.CODES
    packages: tuple[str, ...] = ("anthropic",)
    generality = 50
    _takes_strings = True
    _write_usual = staticmethod(write_usual)
    steps: tuple[Any, ...] = (
        shared.known_roles,
        shared.place_system,
        rules.results_follow_calls,
        shared.drop_refused,
        rules.server_tools,
        rules.no_blanks,
        rules.no_trailing_space,
        steps.user_first(always=False),
        steps.call_ids("a-zA-Z0-9_-", unique=True),
        steps.tool_names("a-zA-Z0-9_-", max_length=128),
    )

    def detect(self, sample: Sample) -> Match | None:
        return detect(sample)

    def is_fragment(self, record: dict[str, Any]) -> bool:
        kind = record.get("type")
        return type(kind) is str and (
            kind in EVENTS
            or (
                kind in _SDK_EVENTS and (len(record) == 1 or "snapshot" in record or kind in record)
            )
            or (kind == "error" and type(record.get("error")) is dict)
        )

    def unpack(self, value: Any) -> Any:
        if not hasattr(value, "model_fields_set"):
            return NotImplemented
        # The SDK sends only the fields that were set, and so do we.
        fields = attributes(value, only_set=True, by_alias=True)
        unsent = getattr(value, "__api_exclude__", ())
        return {key: item for key, item in fields.items() if key not in unsent}

    def read(self, data: Any, context: ReadContext) -> Iterator[Conversation]:
        items = context.each(data)
        if all(is_exchange(item.data) for item in items):
            yield from map(self._read_exchange, items)
        elif type(data) is dict and data.get("messages") is not None:
            yield read_request(items[0], self)
        elif any(str(item.data.get("type")) in (*EVENTS, "error") for item in items[:3]):
            yield _derived(read_stream(items, context), context)
        elif all(is_response(item.data) for item in items):
            for item in items:
                yield _derived([read_response(item)], context)
        elif any(is_response(item.data) for item in items):
            yield _derived(self._read_history(items, ISSUER), context)
        else:
            yield Conversation(self._read_history(items, ISSUER))

    def _read_exchange(self, record: Fields) -> Conversation:
        answer = split_off(record, _ANSWER_KEYS)
        answer.data["model"] = record.data.get("model")
        turn, asked = read_response(answer), read_request(record, self)
        extras = extras_for(record.context.format, asked.extras, hints={"derived": True})
        return attrs.evolve(asked, messages=(*asked.messages, turn), extras=extras)

    def _read_turn(self, turn: Fields, issuer: str, before: Message | None) -> list[Message]:
        if len(turn.data) > 2 and is_response(turn.data):
            return [read_response(turn)]
        return super()._read_turn(turn, issuer, before)

    def write(self, conversation: Conversation, context: WriteContext) -> Any:
        system, turns = self._write_history(conversation.messages, context)
        if context.shape == "messages":
            return turns
        return write_request(conversation, self._write_system(system, context), turns, context)

    def build(self, data: Any, context: WriteContext) -> Any:
        if context.shape != "request":
            return data
        return with_extra_body(data, KEYWORDS, context, SETTINGS)

    def issuer(self, conversation: Conversation) -> str:
        hints = hints_of(conversation, self.name)
        return str(hints.get("issuer", ISSUER))

    def accepts(self, part: Part, message: Message, context: WriteContext) -> bool:
        if isinstance(part, dragoman.ToolCall):
            return message.role == "assistant"
        if isinstance(part, dragoman.Text | dragoman.Refusal):
            return True
        if isinstance(part, dragoman.Unknown):
            is_typed = type(part.data) is dict and part.data.get("type") not in _FOREIGN_TYPES
            return part.format == self.name and is_typed
        if isinstance(part, dragoman.Media):
            return message.role in ("user", "tool") and takes_media(part, context)
        if message.role != "assistant":
            return False
        if isinstance(part, dragoman.Reasoning):
            return takes_reasoning(part, context)
        return server_type(part, context) is not None

    def _read_usual(self, turn: dict[str, Any], before: Message | None) -> Message | None:
        return read_usual(turn, before)

    def _is_result(self, block: Block) -> bool:
        return is_result(block)

    def _read_block(self, block: Fields, issuer: str) -> Part:
        return read_block(block, issuer)

    def _read_result(self, block: Fields, **hints: Any) -> ToolMessage:
        return read_result(block, **hints)

    def _write_block(self, part: Part, context: WriteContext) -> Block | None:
        return write_block(part, context)

    def _write_result(self, message: ToolMessage, context: WriteContext) -> Block:
        return write_result(message, context)

    def _content_of(self, blocks: list[Block], first: Message, context: WriteContext) -> Any:
        return content_of(blocks, first, context)


def _derived(messages: list[Message], context: ReadContext) -> Conversation:
    models = [message.model for message in messages if isinstance(message, AIMessage)]
    issuer = issuer_of(next(filter(None, reversed(models)), None), ISSUER)
    extras = Fields({}, context).extras(derived=True, issuer=issuer if issuer != ISSUER else None)
    return Conversation(messages, extras=extras)


@dragoman.hookimpl
def dragoman_get_adapters() -> list[dragoman.Adapter]:
    return [Anthropic()]
