"""Amazon Bedrock's Converse API.

Adapters whose messages embed its blocks build on the names in `__all__`.
"""

from collections.abc import Iterator
from typing import Any

import dragoman
from dragoman import (
    Conversation,
    Match,
    Message,
    Part,
    ReadContext,
    Sample,
    ToolMessage,
    WriteContext,
)
from dragoman.toolkit import Fields, extras_for, hints_of, steps

from .._turns.adapter import Block, TurnsAdapter
from ..common import only_known, refuse_history
from ..common.block_turns import rules as shared
from . import cache_points, rules
from .blocks import BLOCK_KEYS, UNNAMED, is_block, read_block, takes_reasoning, write_block
from .media import takes_media
from .objects import FREE_FORM, with_bytes
from .request import SETTINGS, has_stored_prompt, read_request, write_request
from .response import read_response
from .results import is_result, read_result, write_result
from .stream import ERRORS, EVENTS, read_stream
from .usual import read_usual, write_usual

__all__ = [
    "Bedrock",
    "is_block",
    "is_result",
    "read_block",
    "read_result",
    "write_block",
    "write_result",
]

_STREAM_KEYS = EVENTS | ERRORS
_OWN_BLOCKS = BLOCK_KEYS - {"text", "image", "document", "video", "audio"}


class Bedrock(TurnsAdapter):
    name = "bedrock"
    description = "Amazon Bedrock's Converse API"
    shapes: tuple[str, ...] = ("request", "messages")
    holds: frozenset[str] = frozenset(
        {"system", "tool-calls", "call-ids", "tool-errors", "tools", "signatures", "reasoning"}
        | {"images", "documents", "video", "audio", "filenames"}
    )
    codes = rules.CODES
    packages: tuple[str, ...] = ("botocore",)
    generality = 40
    _alternates = True
    steps: tuple[Any, ...] = (
        shared.known_roles,
        shared.place_system,
        steps.pair_results(),
        steps.move_result_media(),
        shared.drop_refused,
        shared.no_blanks,
        rules.errors_say_something,
        rules.roles_alternate,
        rules.user_opens,
        rules.media_limits,
        rules.document_names,
        rules.needs_tools,
        steps.call_ids("a-zA-Z0-9_.:-", max_length=64, unique=True),
        steps.tool_names("a-zA-Z0-9_-", max_length=64),
    )

    def detect(self, sample: Sample) -> Match | None:
        if not _STREAM_KEYS.isdisjoint(sample.history("stream").keys):
            return Match(Match.MARKED, "the events of ConverseStream")
        if "output" in sample.top and "content" in sample.inner("output").inner("message").keys:
            if not sample.top.isdisjoint(("stopReason", "metrics", "ResponseMetadata")):
                return Match(Match.MARKED, "output.message beside stopReason")
            if "messages" not in sample.top:
                return None
        if "modelId" in sample.top and has_stored_prompt(sample.data):
            return Match(Match.MARKED, "the ARN of a stored prompt")
        history = sample.history("messages")
        if "role" not in history.keys or "meta" in history.keys:  # Haystack's text is spelt alike.
            return None
        if "messages" in sample.top and _has_own_settings(sample):
            return Match(Match.MARKED, "its system blocks or tool definitions")
        blocks = history.inner("content")
        is_untyped = "type" not in blocks.keys and not blocks.keys.isdisjoint(BLOCK_KEYS)
        if not is_untyped and blocks.keys.isdisjoint(_OWN_BLOCKS):
            return None
        if not sample.top.isdisjoint(SETTINGS):
            return Match(Match.MARKED, "its blocks and settings")
        return Match(Match.LIKELY, "blocks whose one key is their type")

    def is_fragment(self, record: dict[str, Any]) -> bool:
        if list(record) == ["metadata"]:
            return type(record["metadata"]) is dict and "usage" in record["metadata"]
        return any(record[key] is not None for key in _STREAM_KEYS.intersection(record))

    def unpack(self, value: Any) -> Any:
        return list(value) if type(value).__name__ == "EventStream" else NotImplemented

    def read(self, data: Any, context: ReadContext) -> Iterator[Conversation]:
        items = context.each(data)
        top = items[0] if type(data) is dict else Fields({}, context)
        if top.data.get("messages") is not None and top.data.get("role") is None:
            yield read_request(top, self)
        elif top.data.get("output") is not None:
            yield Conversation([read_response(top)], extras=top.extras(derived=True))
        elif type(top.data.get("stream")) is list:
            refuse_history(top)
            turns = read_stream(top.each("stream"), context)
            yield Conversation(turns, extras=top.extras(top.rest(), derived=True))
        elif any(not _STREAM_KEYS.isdisjoint(item.data) for item in items[:3]):
            turns = read_stream(items, context)
            yield Conversation(turns, extras=extras_for(context.format, hints={"derived": True}))
        elif type(data) is dict and data.get("role") is None:
            yield read_request(top, self)
        else:
            messages = self._read_history(items, UNNAMED)
            yield Conversation(messages, extras=extras_for(context.format, hints={"bare": True}))

    def write(self, conversation: Conversation, context: WriteContext) -> Any:
        system, turns = self._write_history(conversation.messages, context)
        if context.shape == "messages":
            return turns
        if context.checking and context.hints(conversation).get("bare"):
            rules.with_stand_in_tools(conversation, context)  # Now that it is a request, report.
        return write_request(conversation, self._write_system(system, context), turns, context)

    def build(self, data: Any, context: WriteContext) -> Any:
        if type(data) is list:
            return with_bytes(data, context)
        keywords = only_known(data, SETTINGS | {"system", "messages"}, context)
        return {
            key: value if key in FREE_FORM else with_bytes(value, context)
            for key, value in keywords.items()
        }

    def issuer(self, conversation: Conversation) -> str | None:
        return str(hints_of(conversation, self.name).get("issuer", UNNAMED))

    def accepts(self, part: Part, message: Message, context: WriteContext) -> bool:
        if isinstance(part, dragoman.Text | dragoman.Refusal):
            return True
        if isinstance(part, dragoman.Unknown):
            return (
                part.format == self.name and type(part.data) is dict and not part.data.get("type")
            )
        if isinstance(part, dragoman.Media):
            is_placed = message.role == "user" or (message.role == "tool" and part.kind != "audio")
            is_guarded = context.hints(part).get("guarded", False)
            return (is_placed or is_guarded) and takes_media(part, context)
        if message.role != "assistant":
            return False
        if isinstance(part, dragoman.Reasoning):
            return takes_reasoning(part, context)
        return isinstance(part, dragoman.ToolCall) or context.hints(part).get("served", False)

    # A subclass may spell any block in its own way, so the short ways are for this class alone.
    def _read_usual(self, turn: dict[str, Any], before: Message | None) -> Message | None:
        return read_usual(turn, before) if type(self) is Bedrock else None

    def _write_usual(self, message: Message, context: WriteContext) -> Block | None:
        return write_usual(message, context) if type(self) is Bedrock else None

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

    def _blocks_of(self, owner: Fields, key: str) -> list[Fields]:
        return cache_points.fold(owner.each(key))

    def _content_of(self, blocks: list[Block], first: Message, context: WriteContext) -> Any:
        return cache_points.unfold(blocks)


def _has_own_settings(request: Sample) -> bool:
    """Whether a request tells by what stands beside its turns, however odd those are."""
    if "toolSpec" in request.inner("toolConfig").inner("tools").keys:
        return True
    return not request.top.isdisjoint(SETTINGS) and request.inner("system").keys == {"text"}


@dragoman.hookimpl
def dragoman_get_adapters() -> list[dragoman.Adapter]:
    return [Bedrock()]
