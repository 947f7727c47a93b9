"""Encodes a UI message stream. The whole run is one message, with a step for each turn."""

from collections.abc import Iterator
from typing import Any

from dragoman import (
    Media,
    Part,
    Reasoning,
    Refusal,
    ServerToolCall,
    ServerToolResult,
    Text,
    ToolCall,
    ToolMessage,
    Unknown,
    WriteContext,
)
from dragoman.toolkit import (
    Delta,
    Encoder,
    PartEnd,
    PartStart,
    StreamError,
    TurnEnd,
    TurnStart,
    WholeMessage,
    to_text,
)

from ..common import WaitingCalls
from .blocks import Block, sign, write_value
from .media import write_media
from .outcome import FINISH_REASONS

_REASONS = {ours: theirs for theirs, ours in FINISH_REASONS.items()}
_KINDS: dict[type, str] = {Text: "text", Refusal: "text", Reasoning: "reasoning"}


class ChunkEncoder(Encoder):
    one_turn = False
    last_frame = "data: [DONE]\n\n"

    def __init__(self, context: WriteContext) -> None:
        super().__init__(context)
        self._calls = WaitingCalls(context)
        self._parts: dict[Any, Part] = {}
        self._served: set[str | None] = set()
        self._sources: set[str] = set()
        self._steps = 0
        self._has_started = False
        self._last: Any = None

    def turn_start(self, event: TurnStart) -> Iterator[Block]:
        yield from self._start(event.turn.id)
        if self._steps:
            yield {"type": "finish-step"}
        self._steps += 1
        yield {"type": "start-step"}

    def part_start(self, event: PartStart) -> Iterator[Block]:
        part = self._parts[event.index] = event.part
        if isinstance(part, ToolCall):
            id = self._calls.start(event.index, part)
            yield {"type": "tool-input-start", "toolCallId": id, "toolName": part.name}
        elif type(part) in _KINDS:
            yield self._words(event.index, "start")

    def delta(self, event: Delta) -> Iterator[Block]:
        if not event.text:
            return
        if isinstance(self._parts[event.index], ToolCall):
            id = self._calls[event.index]
            yield {"type": "tool-input-delta", "toolCallId": id, "inputTextDelta": event.text}
        else:
            yield self._words(event.index, "delta") | {"delta": event.text}

    def part_end(self, event: PartEnd) -> Iterator[Block]:
        part, context = event.part, self.context
        if isinstance(part, ToolCall):
            yield self._call(part, self._calls.end(event.index, part))
        elif type(part) in _KINDS:
            context.take(part)
            yield sign(self._words(event.index, "end"), "providerMetadata", part, context)
            yield from self._cite(part) if isinstance(part, Text) else ()
        elif block := self._whole(part):
            context.take(part)
            yield block

    def turn_end(self, event: TurnEnd) -> Iterator[Block]:
        self._last = event.turn
        self.context.take(event.turn, *["id"] if self._steps == 1 else [])
        yield from ()

    def message(self, event: WholeMessage) -> Iterator[Block]:
        """The client refuses a result whose call it hasn't seen."""
        result, context = event.message, self.context
        if isinstance(result, ToolMessage) and (id := self._calls.answered_by(result)):
            value = context.text(result) if result.is_error else write_value(result, context)
            yield _output(id, value, result.is_error)

    def error(self, event: StreamError) -> Iterator[Block]:
        yield from self._start(None)
        yield {"type": "error", "errorText": event.message}

    def close(self) -> Iterator[Block]:
        yield from self._start(None)
        if self._steps:
            yield {"type": "finish-step"}
        if self._last is None or self._last.finish_reason is None:
            yield {"type": "finish"}
        else:
            self.context.take(self._last, "finish_reason")
            yield {"type": "finish", "finishReason": _REASONS[self._last.finish_reason]}

    def _start(self, id: str | None) -> Iterator[Block]:
        if not self._has_started:
            self._has_started = True
            yield {"type": "start", **({"messageId": id} if id else {})}

    def _words(self, index: Any, phase: str) -> Block:
        return {
            "type": f"{_KINDS[type(self._parts[index])]}-{phase}",
            "id": f"{self._steps}.{index}",
        }

    def _call(self, call: ToolCall, id: str) -> Block:
        chunk: Block = {"type": "tool-input-available", "toolCallId": id, "toolName": call.name}
        chunk["input"] = self.context.arguments(call)
        return sign(chunk, "providerMetadata", call, self.context)

    def _cite(self, text: Text) -> Iterator[Block]:
        """A source belongs to the whole message, so the citations still count as lost."""
        for citation in text.citations:
            if (url := citation.url) and url not in self._sources:
                self._sources.add(url)
                title = {"title": citation.title} if citation.title else {}
                yield {"type": "source-url", "sourceId": url, "url": url, **title}

    def _whole(self, part: Part) -> Block | None:
        context = self.context
        if isinstance(part, Media):
            return write_media(part, "assistant", context)
        if isinstance(part, Unknown):
            kind = part.data.get("type") if "ui" in context.hints(part) else None
            is_chunk = str(kind).startswith(("source-", "data-"))
            return dict(part.data) if is_chunk else None
        # A provider's package parses its own tools' results, and would refuse another format's.
        if context.format not in part.extras:
            return None
        if isinstance(part, ServerToolCall):
            self._served.add(part.id)
            call = {"toolCallId": part.id, "toolName": part.name, "input": part.arguments}
            return {"type": "tool-input-available", **call, "providerExecuted": True}
        if isinstance(part, ServerToolResult) and part.tool_call_id in self._served:
            output = _output(part.tool_call_id, part.output, part.is_error)
            return output | {"providerExecuted": True}
        return None


def _output(id: str | None, value: Any, is_error: bool) -> Block:
    if is_error:
        return {"type": "tool-output-error", "toolCallId": id, "errorText": to_text(value)}
    return {"type": "tool-output-available", "toolCallId": id, "output": value}
