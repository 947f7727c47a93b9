"""Turns, which in Strands also have an id and token counts."""

from collections.abc import Iterable
from itertools import pairwise
from typing import Any

import attrs

from dragoman import AIMessage, Message, ReadContext, ToolMessage, Usage, WriteContext
from dragoman.toolkit import Fields, extras_for

from .. import bedrock
from ..common.block_turns.replies import input_counts
from .answers import read_answers
from .blocks import BLOCKS, UNTAGGED, USER_BLOCKS, Block

_CACHED = ("cacheReadInputTokens", "cacheWriteInputTokens")


class _History(bedrock.History):
    """A turn's `tracking_id` is the id of its first message, which may be a result."""

    def read_turn(self, turn: Fields, issuer: str) -> Message:
        id = turn.take("tracking_id", str) if turn.data.get("tracking_id") else None
        has_metadata = turn.data.get("role") == "assistant" and turn.data.get("metadata")
        metadata = turn.one("metadata") if has_metadata else None
        message = super().read_turn(turn, issuer)
        if metadata:
            usage = _read_usage(metadata)
            inner = {"metadata": metadata.extras()}
            extras = extras_for(turn.context.format, message.extras, inner=inner)
            found: dict[str, Any] = {"id": id, "usage": usage, "extras": extras}
            return attrs.evolve(message, **found)
        if id and (result := _opening_result(message)):
            parts: list[Any] = [attrs.evolve(result, id=id), *message.parts[1:]]
            return attrs.evolve(message, parts=parts)
        return attrs.evolve(message, id=id) if id else message

    def join(self, messages: Iterable[Message], context: WriteContext) -> list[Message]:
        messages = list(messages)
        for before, message in pairwise(messages):
            if message.id and self.joins([before], message, context):
                context.omit(message, "id")
        return super().join(messages, context)

    def write_turns(self, turns: list[Message], context: WriteContext) -> list[Block]:
        written = super().write_turns(turns, context)
        for turn, out in zip(turns, written, strict=True):
            if id := (_opening_result(turn) or turn).id:
                out["tracking_id"] = id
            if isinstance(turn, AIMessage) and turn.usage:
                _write_usage(turn, turn.usage, out, context)
        return written


HISTORY = _History(BLOCKS, USER_BLOCKS)


def read_turns(turns: list[Fields], context: ReadContext) -> list[Message]:
    unsplit = [HISTORY.read_turn(turn, UNTAGGED) for turn in turns]
    return read_answers(HISTORY.split(unsplit, context.format))


def _opening_result(turn: Message) -> ToolMessage | None:
    first: Any = turn.parts[0] if turn.parts else None
    return first if type(first) is ToolMessage else None


def _read_usage(metadata: Fields) -> Usage | None:
    """Some of its providers count cached tokens apart from the input, as the total then shows."""
    counts = metadata.data.get("usage")
    if type(counts) is not dict:
        return None
    read, written = counts.get("inputTokens"), counts.get("outputTokens")
    if type(read) is not int or type(written) is not int:
        return None
    usage = metadata.child("usage")
    usage.ignore("inputTokens", "outputTokens")
    hits, stored = (usage.need(k, int) if type(counts.get(k)) is int else None for k in _CACHED)
    cached = (hits or 0) + (stored or 0)
    apart = cached if counts.get("totalTokens") == read + cached + written else 0
    is_summed = counts.get("totalTokens") == read + apart + written
    if is_summed:
        usage.ignore("totalTokens")
    hints = Fields({}, metadata).extras(cached_within=cached > apart, own_total=not is_summed)
    return Usage(
        read + apart,
        output_tokens=written,
        cached_tokens=hits,
        cache_write_tokens=stored,
        extras=hints,
    )


def _write_usage(
    message: AIMessage, usage: Usage, turn: dict[str, Any], context: WriteContext
) -> None:
    if usage.input_tokens is None or usage.output_tokens is None:
        context.omit(message, "usage")
        return
    hints = context.hints(usage)
    counts = input_counts(usage, ("inputTokens", *_CACHED), context)
    if hints.get("cached_within"):
        counts["inputTokens"] = usage.input_tokens
    counts["inputTokens"] -= hints.get("cached_apart", 0)  # Version 1 of the stored format.
    counts["outputTokens"] = usage.output_tokens
    context.omit(usage, "reasoning_tokens")
    if not hints.get("own_total"):
        counts["totalTokens"] = usage.input_tokens + usage.output_tokens
    metadata = turn.get("metadata") or {}
    turn["metadata"] = metadata | {"usage": (metadata.get("usage") or {}) | counts}
