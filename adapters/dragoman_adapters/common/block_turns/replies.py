"""What both formats' replies and streams share: stop reasons, counts, and blocks in a row."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from dragoman import (
    AIMessage,
    Part,
    ReadContext,
    Reasoning,
    Refusal,
    Text,
    ToolCall,
    Usage,
    WriteContext,
)
from dragoman.toolkit import (
    Decoder,
    Delta,
    Encoder,
    Event,
    PartEnd,
    PartStart,
    StreamError,
    TurnEnd,
    leftovers_of,
    to_text,
)

from .history import Block

__all__ = [
    "BlockDecoder",
    "BlockEncoder",
    "input_counts",
    "is_empty",
    "stop_reason",
    "stream_error",
]


def stop_reason(
    turn: AIMessage, key: str, reasons: Mapping[str | None, Any], context: WriteContext
) -> str | None:
    """The first of a format's `reasons` that says why the turn ended, or the one it came with."""
    given, reason = leftovers_of(turn, context.format, aside=True).get(key), turn.finish_reason
    if type(given) is str and reasons.get(given, "other") == reason:
        context.take(turn, "finish_reason", f"{context.format}.{key}")
        return given
    if reason != "other":
        context.take(turn, "finish_reason")
    if reason not in ("length", "content_filter", "error"):
        reason = "tool_calls" if turn.tool_calls else "stop"
    return next(word for word, meaning in reasons.items() if meaning == reason)


def input_counts(usage: Usage, keys: tuple[str, str, str], context: WriteContext) -> Block:
    """The input that wasn't cached, the cache's reads and its writes, under `keys`."""
    context.take(usage, "cached_tokens", "cache_write_tokens")
    read, written = usage.cached_tokens, usage.cache_write_tokens
    fresh = max((usage.input_tokens or 0) - (read or 0) - (written or 0), 0)
    return {key: n for key, n in zip(keys, (fresh, read, written), strict=True) if n is not None}


def stream_error(report: Any, data: Any) -> StreamError:
    message = report.get("message") if type(report) is dict else None
    return StreamError(message if type(message) is str else to_text(report), data)


class BlockDecoder(Decoder):
    """A turn ends when the next one starts, since counts and errors may follow its last event.

    A recording may hold all the streams of a tool loop.
    """

    def __init__(self, context: ReadContext) -> None:
        super().__init__(context)
        self.head: Block | None = None
        self.unknown: list[Any] = []
        self.is_stopped = False

    def end_blocks(self) -> Iterable[Event]:
        """End the blocks that are still open."""
        raise NotImplementedError

    def read_head(self, head: Block) -> AIMessage:
        """The turn for all that the stream said beside its blocks."""
        raise NotImplementedError

    def close(self) -> Iterator[Event]:
        if self.head is None:
            return
        yield from self.end_blocks()
        turn = self.read_head(self.head)
        if self.unknown:
            message = "these events are of an unknown kind or belong to no block, and weren't read"
            self.context.note("content", "unknown-dropped", message, self.unknown, at=turn)
        yield TurnEnd(turn, is_cut=not self.is_stopped)
        self.head, self.unknown, self.is_stopped = None, [], False


class BlockEncoder(Encoder):
    """Blocks are numbered without gaps, so one starts only when it has something to say."""

    one_part = True

    def __init__(self, context: WriteContext) -> None:
        super().__init__(context)
        self.index = -1
        self._parts: list[Part] = []  # The account knows a part by its id, so each stays alive.
        self._is_open = self._is_held = self._has_pieces = False

    def block(self, part: Part) -> Block | None:
        """Take a part, and give its block in a reply."""
        raise NotImplementedError

    def start_block(self, part: Part) -> Iterable[Block]:
        """The events that open text, reasoning or a call."""
        raise NotImplementedError

    def add(self, part: Part, text: str) -> Block:
        """The event for a piece of text or of arguments."""
        raise NotImplementedError

    def end_block(self, block: Block, is_open: bool) -> Iterable[Block]:
        """The events for what the deltas haven't said of a block, and for its end."""
        raise NotImplementedError

    def part_start(self, event: PartStart) -> Iterator[Block]:
        self._parts.append(part := event.part)
        self._is_held = isinstance(part, Reasoning) and part.redacted and bool(part.signature)
        self._is_open = self._has_pieces = False
        if isinstance(part, ToolCall):
            yield from self._open(part)

    def delta(self, event: Delta) -> Iterator[Block]:
        part, text = self._parts[-1], event.text
        if isinstance(part, ToolCall) and not (self._has_pieces or self._is_held):
            text = text.lstrip()
            self._is_held = text[:1] not in "{"  # No client could parse it as an object.
        if not text or self._is_held:
            return
        if not self._is_open:
            yield from self._open(part)
        self._has_pieces = True
        yield self.add(part, text)

    def part_end(self, event: PartEnd) -> Iterator[Block]:
        self._parts.append(part := event.part)
        if isinstance(part, ToolCall):
            self.context.restore(part, {})
            if not self._has_pieces:
                yield self.add(part, to_text(self.context.arguments(part)))
            yield from self.end_block({}, is_open=True)
        elif (block := self.block(part)) is not None or self._is_open:
            self.index += not self._is_open
            yield from self.end_block(block or {}, self._is_open)

    def _open(self, part: Part) -> Iterable[Block]:
        self.index += 1
        self._is_open = True
        return self.start_block(part)


def is_empty(part: Part) -> bool:
    """Whether a part of a reply says nothing. The next request couldn't hold it."""
    return isinstance(part, Text | Refusal | Reasoning) and not (part.text or part.signature)
