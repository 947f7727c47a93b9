"""A stream's events, both ways."""

from collections.abc import Iterator
from typing import Any

import attrs

from dragoman import AIMessage, ReadContext, Reasoning, Refusal, Text, ToolCall, WriteContext
from dragoman.toolkit import (
    Decoder,
    Delta,
    Encoder,
    Event,
    Fields,
    PartEnd,
    PartStart,
    StreamError,
    TurnEnd,
    TurnStart,
    extras_for,
    without_nulls,
)

from .messages import Object, plan_of, read_citation, write_citations
from .response import outcome_of, with_outcome


class EventDecoder(Decoder):
    """Text stays open until the turn ends, since its citations may follow `content-end`."""

    def __init__(self, context: ReadContext) -> None:
        super().__init__(context)
        self._plan = plan_of("", context.format)
        self._text = 0  # The index of the latest text.
        self._unread: list[Object] = []

    def decode(self, event: Fields) -> Iterator[Event]:
        kind, index = event.need("type", str), event.take("index", int) or 0
        delta = event.child("delta")
        message = delta.child("message")
        if kind == "message-start":
            yield TurnStart(AIMessage(id=event.take("id", str) or None))
        elif kind in ("content-start", "content-delta"):
            content = message.child("content")
            content.ignore("type")
            if thinking := content.take("thinking", str):
                yield Delta(index, thinking, Reasoning())
            if text := content.take("text", str):
                self._text = index
                yield Delta(index, text, Text(""))
        elif kind == "tool-plan-delta":
            yield Delta("plan", message.take("tool_plan", str) or "", self._plan)
        elif kind in ("tool-call-start", "tool-call-delta"):
            call = message.child("tool_calls")
            call.ignore("type")
            function = call.child("function")
            if kind == "tool-call-start":
                name, id = function.need("name", str), call.take("id", str)
                yield PartStart(("call", index), ToolCall(name, id=id))
            yield Delta(("call", index), function.take("arguments", str) or "")
        elif kind == "tool-call-end":
            yield PartEnd(("call", index))
        elif kind == "citation-start":
            yield from self._citation(message.one("citations"))
        elif kind == "message-end":
            yield from self._end(delta, event)
        elif kind not in ("content-end", "citation-end"):
            self._unread.append(event.data)
            return
        message.ignore("role")
        if left := _said(event.rest()):
            self._unread.append(left)

    def _citation(self, cited: Fields) -> Iterator[Event]:
        kind, index = cited.data.get("type"), cited.data.get("content_index")
        if kind == "THINKING_CONTENT":
            self._unread.append(cited.data)
        elif kind == "PLAN":
            yield Delta("plan", "", self._plan, citations=(read_citation(cited),))
        else:
            index = index if type(index) is int else self._text
            yield Delta(index, "", Text(""), citations=(read_citation(cited),))

    def _end(self, outcome: Fields, event: Fields) -> Iterator[Event]:
        event.ignore("id")
        error, word = outcome.take("error", str), outcome.data.get("finish_reason")
        turn = with_outcome(AIMessage(), outcome)
        unread, self._unread = [*self._unread, *filter(None, [event.rest()])], []
        if unread:
            extras = extras_for(self.context.format, turn.extras, aside={"events": unread})
            turn = attrs.evolve(turn, extras=extras)
        if error or turn.finish_reason == "error":
            yield StreamError(error or str(word), error or word)
        yield TurnEnd(turn)


def _said(left: Object) -> Object:
    """Without the empty values with which `message-start` lists what may follow."""
    inner = {key: _said(value) if type(value) is dict else value for key, value in left.items()}
    return {key: value for key, value in inner.items() if value}


class EventEncoder(Encoder):
    """Text leaves before any call is known, so only a plan that was read as one is a plan."""

    one_part = True
    names_events = True
    last_frame = "data: [DONE]\n\n"

    def __init__(self, context: WriteContext) -> None:
        super().__init__(context)
        self._counts = {"content": -1, "tool-call": -1, "citation": -1}
        self._key = ""  # Where the open part's text goes.
        self._has_text = False

    def turn_start(self, event: TurnStart) -> Iterator[Object]:
        message = {"message": {"role": "assistant"}}
        yield {"type": "message-start", "id": event.turn.id or "", "delta": message}

    def part_start(self, event: PartStart) -> Iterator[Object]:
        part, self._key, self._has_text = event.part, "", False
        if isinstance(part, ToolCall):
            self._key, function = "arguments", {"name": part.name, "arguments": ""}
            call = {"id": part.id, "type": "function", "function": function}
            yield self._event("tool-call", "start", tool_calls=call)
        elif isinstance(part, Text | Refusal):
            self._key = "tool_plan" if "plan" in self.context.hints(part) else "text"
        elif isinstance(part, Reasoning):
            self._key = "thinking"

    def delta(self, event: Delta) -> Iterator[Object]:
        key, text = self._key, event.text
        if not text:
            return
        if key == "arguments":
            yield self._event("tool-call", "delta", tool_calls={"function": {key: text}})
        elif key == "tool_plan":
            yield {"type": "tool-plan-delta", "delta": {"message": {key: text}}}
        else:
            if not self._has_text:
                yield self._event("content", "start", content={"type": key, key: ""})
            yield self._event("content", "delta", content={key: text})
        self._has_text = True

    def part_end(self, event: PartEnd) -> Iterator[Object]:
        part = event.part
        if self._key == "arguments" and not self._has_text:
            yield from self.delta(Delta(event.index, "{}"))
        if not self._has_text:
            return
        self.context.take(part)
        for cited in write_citations(part, self.context) if isinstance(part, Text) else ():
            yield self._event("citation", "start", citations=cited)
            yield self._event("citation", "end")
        if self._key != "tool_plan":
            yield self._event("tool-call" if self._key == "arguments" else "content", "end")

    def turn_end(self, event: TurnEnd) -> Iterator[Object]:
        yield {"type": "message-end", "delta": outcome_of(event.turn, self.context)}

    def error(self, event: StreamError) -> Iterator[Object]:
        yield {"type": "message-end", "delta": {"finish_reason": "ERROR", "error": event.message}}

    def _event(self, kind: str, stage: str, **message: Any) -> Object:
        self._counts[kind] += stage == "start"
        delta = {"message": message} if message else None
        return without_nulls(
            {"type": f"{kind}-{stage}", "index": self._counts[kind], "delta": delta}
        )
