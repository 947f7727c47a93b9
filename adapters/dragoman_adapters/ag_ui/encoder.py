"""Encodes a run's events."""

import uuid
from collections.abc import Iterator
from typing import Any

from dragoman import (
    AIMessage,
    Media,
    Message,
    Part,
    Reasoning,
    Refusal,
    Text,
    ToolCall,
    ToolMessage,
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
    without_nulls,
)

from ..common import WaitingCalls
from .blocks import Block, write_content
from .usage import write_usage


class EventEncoder(Encoder):
    """A turn is one message with all its text and calls. Reasoning is a message of its own."""

    one_turn = False

    def __init__(self, context: WriteContext) -> None:
        super().__init__(context)
        self._run: Block = {}
        self._ids: set[str] = set()
        self._turns: list[AIMessage] = []
        self._calls = WaitingCalls(context)
        self._parts: dict[Any, Part] = {}
        self._thoughts: dict[Any, str] = {}
        self._unsent: set[Any] = set()  # The calls that have no arguments yet.
        self._turn = AIMessage()
        self._id: str | None = None  # The assistant's message, once it has begun.
        self._said: tuple[Any, str] | None = None  # Its last piece of text, with the part's index.

    def turn_start(self, event: TurnStart) -> Iterator[Block]:
        yield from self._start(event.turn.id)
        self._turn, self._id = event.turn, None

    def part_start(self, event: PartStart) -> Iterator[Block]:
        part = self._parts[event.index] = event.part
        if isinstance(part, ToolCall):
            self._unsent.add(event.index)
            call = {"toolCallId": self._calls.start(event.index, part), "toolCallName": part.name}
            start = {"type": "TOOL_CALL_START", **call, "parentMessageId": self._message_id()}
            yield start | _timestamp(self._turn)

    def delta(self, event: Delta) -> Iterator[Block]:
        part, text = self._parts[event.index], event.text
        if not text:
            return
        if isinstance(part, ToolCall):
            self._unsent.discard(event.index)
            yield {"type": "TOOL_CALL_ARGS", "toolCallId": self._calls[event.index], "delta": text}
        elif isinstance(part, Reasoning):
            yield from self._think(event.index)
            id = self._thoughts[event.index]
            yield {"type": "REASONING_MESSAGE_CONTENT", "messageId": id, "delta": text}
        else:
            if self._said is None:
                yield _text_start(self._message_id(), self._turn)
            elif self._said[0] != event.index:
                text = self._break_before(event) + text
            self._said = event.index, event.text
            yield {"type": "TEXT_MESSAGE_CONTENT", "messageId": self._id, "delta": text}

    def part_end(self, event: PartEnd) -> Iterator[Block]:
        part = self._parts[event.index] = event.part
        if isinstance(part, Text | Refusal | ToolCall):
            self.context.take(part)
        if isinstance(part, ToolCall):
            if event.index in self._unsent:
                yield from self.delta(Delta(event.index, "{}"))
            id = self._calls.end(event.index, part)
            yield from self._signature(part, "tool-call", id)
            yield {"type": "TOOL_CALL_END", "toolCallId": id}
        elif isinstance(part, Reasoning) and (part.text or part.signature):
            self.context.take(part)
            yield from self._think(event.index)
            id = self._thoughts.pop(event.index)
            yield {"type": "REASONING_MESSAGE_END", "messageId": id}
            yield from self._signature(part, "message", id)
            yield {"type": "REASONING_END", "messageId": id}

    def turn_end(self, event: TurnEnd) -> Iterator[Block]:
        turn, context = event.turn, self.context
        self._turns.append(turn)
        if self._id is None:
            yield _text_start(self._message_id(), self._turn)
            self._said = None, ""
        context.take(turn, *["time"] if turn.time == self._turn.time else [])
        if turn.id != self._id:
            context.omit(turn, "id")
        if self._said is None or turn.name != self._turn.name:
            context.omit(turn, "name")
        if self._said is not None:
            yield {"type": "TEXT_MESSAGE_END", "messageId": self._id}
        self._said = None

    def message(self, event: WholeMessage) -> Iterator[Block]:
        message, context = event.message, self.context
        yield from self._start(message.id)
        if isinstance(message, ToolMessage):
            yield from self._result(message)
        elif message.role in ("system", "developer", "user"):
            id = self._new_id(message.id)
            context.take(message, "time")
            yield _text_start(id, message)
            if text := context.text(message):
                yield {"type": "TEXT_MESSAGE_CONTENT", "messageId": id, "delta": text}
            yield {"type": "TEXT_MESSAGE_END", "messageId": id}

    def error(self, event: StreamError) -> Iterator[Block]:
        yield from self._start(None)
        yield {"type": "RUN_ERROR", "message": event.message}

    def close(self) -> Iterator[Block]:
        yield from self._start(None)
        usage = write_usage(self._turns, self.context)
        yield {"type": "RUN_FINISHED", **self._run, **({"usage": usage} if usage else {})}

    def _start(self, first_id: str | None) -> Iterator[Block]:
        """A client adds to any message whose id it knows, so no two runs may share their ids."""
        if self._run:
            return
        options = self.context.options
        run = options["run_id"] or f"run_{first_id or uuid.uuid4().hex}"
        self._run = {"threadId": options["thread_id"] or f"thread_{run}", "runId": run}
        if missing := [option for option in ("thread_id", "run_id") if not options[option]]:
            problem = f"a run needs ids, and got some; see the option {' and '.join(missing)}"
            self.context.note("change", "id-missing", problem, self._run)
        yield {"type": "RUN_STARTED", **self._run}

    def _think(self, index: Any) -> Iterator[Block]:
        if index not in self._thoughts:
            id = self._thoughts[index] = self._new_id(None)
            yield {"type": "REASONING_START", "messageId": id}
            yield {"type": "REASONING_MESSAGE_START", "messageId": id, "role": "reasoning"}

    def _new_id(self, given: str | None) -> str:
        id, number = given, len(self._ids)
        while not id or id in self._ids:
            number += 1
            id = f"{self._run['runId']}_msg_{number}"
        self._ids.add(id)
        return id

    def _message_id(self) -> str:
        self._id = self._id or self._new_id(self._turn.id)
        return self._id

    def _break_before(self, event: Delta) -> str:
        """What `Message.text` puts between two parts."""
        assert self._said is not None
        (index, last), part = self._said, self._parts[event.index]
        cited = [getattr(each, "citations", ()) for each in (self._parts[index], part)]
        parts = [Text(last, citations=cited[0]), Text(event.text, citations=cited[1])]
        is_joined = event.index == index + 1 and AIMessage(parts).text == last + event.text
        return "" if is_joined else "\n"

    def _signature(self, part: Part, subtype: str, id: str) -> Iterator[Block]:
        if value := self.context.signature(part):
            kind = "REASONING_ENCRYPTED_VALUE"
            yield {"type": kind, "subtype": subtype, "entityId": id, "encryptedValue": value}

    def _result(self, result: ToolMessage) -> Iterator[Block]:
        context = self.context
        if call_id := self._calls.answered_by(result) or result.tool_call_id:
            context.take(result, "time")
            context.omit(result, "is_error")
            parts: list[Part] = [p for p in result.parts if isinstance(p, Text | Refusal | Media)]
            ids = {"messageId": self._new_id(result.id), "toolCallId": call_id}
            content = write_content(parts, False, context)
            yield {"type": "TOOL_CALL_RESULT", **ids, "content": content, **_timestamp(result)}


def _text_start(id: str, message: Message) -> Block:
    start = {"messageId": id, "role": message.role, "name": message.name}
    return {"type": "TEXT_MESSAGE_START", **without_nulls(start), **_timestamp(message)}


def _timestamp(message: Message) -> Block:
    return {"timestamp": round(message.time.timestamp() * 1000)} if message.time else {}
