"""Decodes the events of `Agent.run_stream_events` and of an `event_stream_handler`."""

from collections.abc import Iterator
from typing import Any

import attrs

from dragoman import AIMessage, Conversation, Message, Part, ReadContext, Reasoning, Text, ToolCall
from dragoman.toolkit import (
    Decoder,
    Delta,
    Event,
    Fields,
    PartEnd,
    PartStart,
    TurnEnd,
    WholeMessage,
    derived_extras,
    to_text,
    total_usage,
    without_nulls,
)

from .answers import is_output, output_tools
from .blocks import Block, read_answer, read_parts
from .documents import read_messages
from .requests import Request

_RESULT = "agent_run_result"
# Events that only announce what the parts hold too.
_ECHOES = frozenset({"final_result", "function_tool_call", "output_tool_call"})
_UNENDED = ("file", "builtin-tool-return", "compaction")  # These get no `part_end`.
_LATE = ("tool-call", "thinking")  # Arguments and signatures may follow their `part_end`.


def read_stream(data: Any, context: ReadContext) -> Iterator[Conversation]:
    """A conversation for each run, unless the next one goes on from its history."""
    events, start = context.each(data), 0
    history: list[Message] | None = None
    for place, event in enumerate(events):
        if event.need("event_kind", str) != _RESULT:
            continue
        # The result has the whole history, with the user's turn.
        messages = read_messages(event.one("result").each("messages"))
        if history is not None and messages[: len(history)] != history:
            yield Conversation(history, extras=derived_extras(context))
        if lost := _not_in(messages, [each.data for each in events[start:place]], context):
            why = "the stream has parts that the run's result lacks, as from an attempt that failed"
            context.note("content", "copy-dropped", why, lost)
        history, start = messages, place + 1
    if history is not None:
        yield Conversation(history, extras=derived_extras(context))
        if start == len(events):
            return
        context.note("problem", "stream-cut-off", "the stream ends before its last run's result")
    yield from EventDecoder.read([event.data for event in events[start:]], context)


def _not_in(messages: list[Message], events: list[Block], context: ReadContext) -> list[str]:
    """The texts and calls that were streamed, and are in none of these messages."""
    unheard = ReadContext(context.adapter, context.read)  # The result makes up for a cut turn.
    (streamed,) = EventDecoder.read(events, unheard)
    held = "".join([said for message in messages for said in map(_said, message.parts)])
    turns = [message for message in streamed.messages if isinstance(message, AIMessage)]
    return [said for turn in turns for said in map(_said, turn.parts) if said not in held]


def _said(part: Part) -> str:
    if isinstance(part, ToolCall):
        arguments = part.raw_arguments if part.arguments is None else to_text(part.arguments)
        return f"{part.name}({arguments})"
    return part.text if isinstance(part, Text | Reasoning) else ""


class EventDecoder(Decoder):
    runs_tools = True

    def __init__(self, context: ReadContext) -> None:
        super().__init__(context)
        self._parts: dict[int, Block] = {}  # Each as its last start or end had it.
        self._sizes: dict[int, int] = {}  # Of the text that has been passed on, for open parts.
        self._unfinished: set[int] = set()
        self._call: int | None = None  # It waits for the next event, which may make it the answer.
        self._outputs: set[str] = set()
        self._others: list[Block] = []
        self._history: list[Message] | None = None
        self._turns = 0

    def decode(self, event: Fields) -> Iterator[Event]:
        kind = event.need("event_kind", str)
        if kind == "final_result" and (name := event.take("tool_name", str)):
            self._outputs.add(name)
        yield from self._open_call()
        if kind in ("part_start", "part_end"):
            yield from self._whole(event.need("index", int), event.one("part"), kind == "part_end")
        elif kind == "part_delta":
            yield from self._delta(event)
        elif kind in ("function_tool_result", "output_tool_result"):
            yield from self._end_turn(is_cut=False)
            parts = [event.need("result" if event.data.get("result") else "part", dict)]
            if content := event.take("content", object):
                parts.append({"part_kind": "user-prompt", "content": content})
            request = Request(Fields({"parts": parts}, event), None, self._outputs)
            yield from map(WholeMessage, () if request.is_silent else request.messages())
        elif kind == _RESULT:
            yield from self._result(event.one("result"))
        elif kind not in _ECHOES:
            self._others.append(event.data)

    def close(self) -> Iterator[Event]:
        yield from self._open_call()
        yield from self._end_turn(is_cut=bool(self._unfinished))

    def conversation(self, messages: list[Message]) -> Conversation:
        extras = derived_extras(self.context, {"events": self._others})
        return Conversation(self._history or messages, extras=extras)

    def _result(self, result: Fields) -> Iterator[Event]:
        """Only the result has the model and the usage, so the last turn gets all of the run's."""
        self._history = read_messages(result.each("messages"))
        turns = [message for message in self._history if isinstance(message, AIMessage)]
        if turns and self._turns:
            last, usage = turns[-1], total_usage(turns[-self._turns :])
            is_answer = last.finish_reason == "tool_calls" and not last.tool_calls
            reason = "stop" if is_answer else last.finish_reason
            ending = AIMessage(model=last.model, usage=usage, finish_reason=reason, time=last.time)
            yield from self._ends()
            yield TurnEnd(ending)
        self._parts, self._unfinished, self._turns = {}, set(), 0

    def _whole(self, index: int, part: Fields, is_end: bool) -> Iterator[Event]:
        kind = part.need("part_kind", str)
        if not is_end and index in self._parts and not self._updates(index, part.data):
            yield from self._end_turn(is_cut=bool(self._unfinished))
        is_new = index not in self._parts
        if not self._parts:
            self._turns, self._history = self._turns + 1, None
        self._parts[index] = dict(part.data)
        self._unfinished.add(index)
        if is_new and kind == "tool-call":
            self._call = index
        elif is_new and kind not in _UNENDED:
            yield self._start(index)
        elif index in self._sizes and type(text := part.data.get("content")) is str:
            self._sizes[index] = len(text)
            yield Delta(index, text, signature=self._read(index)[0].signature, replaces=True)
        if is_end or kind in _UNENDED:
            self._unfinished.discard(index)
            if kind not in _LATE and (is_new or index in self._sizes):
                yield from self._end(index)

    def _updates(self, index: int, part: Block) -> bool:
        """An index that starts again belongs to the next response, unless it goes on."""
        old = self._parts[index]
        if index not in self._unfinished or old.get("tool_call_id") != part.get("tool_call_id"):
            return False
        text, opening = str(part.get("content") or ""), str(old.get("content") or "")
        is_longer = text.startswith(opening) and len(text) >= self._sizes.get(index, 0)
        return bool(part.get("tool_call_id")) or is_longer

    def _open_call(self) -> Iterator[Event]:
        if (index := self._call) is not None:
            self._call = None
            self._outputs |= output_tools([Fields({"parts": [self._parts[index]]}, self.context)])
            yield self._start(index)

    def _start(self, index: int) -> PartStart:
        part = self._read(index)[0]
        if isinstance(part, Text) and not isinstance(self._parts[index].get("args", ""), str):
            part = attrs.evolve(part, text="")  # An answer's object may yet grow.
        self._sizes[index] = len(getattr(part, "text", ""))
        return PartStart(index, part)

    def _delta(self, event: Fields) -> Iterator[Event]:
        index, delta = event.need("index", int), event.one("delta")
        if index not in self._parts:
            event.fail("no part_start has opened this part", "index")
        if index not in self._sizes:  # Words that follow their part's end.
            self._parts[index]["content"] = ""
            yield self._start(index)
        self._unfinished.add(index)
        part = self._parts[index]
        for key in ("content", "transcript", "args"):
            if type(more := delta.data.get(f"{key}_delta")) is dict:
                delta.ignore(f"{key}_delta")
                part[key] = part[key] | more if type(part.get(key)) is dict else more
            elif text := delta.take(f"{key}_delta", str):
                self._sizes[index] += len(text)
                part[key] = part.get(key) if key == "content" else ""
                yield Delta(index, text)
        for key in ("signature", "tool_name"):
            if text := delta.take(f"{key}_delta", str):
                part[key] = f"{part.get(key) or ''}{text}"
        delta.ignore("part_delta_kind")
        for key, value in without_nulls(delta.rest()).items():
            old = part.get(key)
            if type(old) is dict and type(value) is dict:
                if replaced := {k: old[k] for k in value if old.get(k) not in (None, value[k])}:
                    self._others.append({"index": index, key: replaced})
                value = old | value
            elif old not in (None, value):
                self._others.append({"index": index, key: old})
            part[key] = value

    def _read(self, index: int) -> list[Part]:
        part = Fields(self._parts[index], self.context, "part")
        if part.data["part_kind"] == "tool-call" and is_output(part.data, self._outputs):
            return [read_answer(part, None)]
        return read_parts(part, None)

    def _end(self, index: int) -> Iterator[Event]:
        first, *others = self._read(index)
        size = self._sizes.pop(index, 0)
        if isinstance(first, Text | Reasoning) and len(first.text) < size:
            first = attrs.evolve(first, text="")  # Deltas have outgrown it.
        yield PartEnd(index, first)
        yield from (PartEnd(object(), part) for part in others)

    def _ends(self) -> Iterator[Event]:
        for index in list(self._sizes):
            yield from self._end(index)

    def _end_turn(self, is_cut: bool) -> Iterator[Event]:
        yield from self._ends()
        yield TurnEnd(is_cut=is_cut)
        self._parts, self._unfinished = {}, set()
