"""Reads a stream's events. An item's closing event is read as any other item is."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import attrs

from dragoman import (
    AIMessage,
    Conversation,
    Message,
    Part,
    ReadContext,
    Reasoning,
    Refusal,
    ServerToolCall,
    Text,
    ToolCall,
)
from dragoman.toolkit import (
    Decoder,
    Delta,
    Event,
    Fields,
    PartEnd,
    PartStart,
    StreamError,
    TurnEnd,
    TurnStart,
    WholeMessage,
    to_text,
    to_time,
)

from ..common import AMONG_EVENTS, issuer_of, refuse_messages
from ..common.growing_text import with_pieces_joined
from .blocks import READABLE_CALLS
from .builtin import approvals_without_call
from .builtin_deltas import GROWING, grow
from .content import CONTENT, read_citation
from .interleaved import id_of, side_by_side
from .kinds import CALL_TYPES, PLACEHOLDER_ID, Item, is_block, is_result
from .reasoning import GAP
from .response import with_outcome
from .turns import read_items

_ENDS = ("response.completed", "response.incomplete", "response.failed")
# For each kind of delta: its item's type, the part that it opens, and the key of the whole text.
_DELTAS: dict[str, tuple[str, Part, str]] = {
    "response.output_text": ("message", Text(""), "text"),
    "response.refusal": ("message", Refusal(""), "refusal"),
    "response.reasoning_text": ("reasoning", Reasoning(), "text"),
    "response.reasoning_summary_text": ("reasoning", Reasoning(), "text"),
    "response.function_call_arguments": ("function_call", ToolCall(""), "arguments"),
    "response.custom_tool_call_input": ("custom_tool_call", ToolCall(""), "input"),
}
_PASSED_ON = ("message", "reasoning", *CALL_TYPES)


@attrs.define(eq=False)
class _Output:
    """One item of the output. Its parts are told apart by this object and their number."""

    item: Item
    is_done: bool = False
    texts: dict[Any, bool] = attrs.Factory(dict)  # Whether each of its texts has had a delta.


class EventDecoder(Decoder):
    """Gives a turn for each response, as a connection may carry several."""

    varying = ("sequence_number", "obfuscation")

    def __init__(self, context: ReadContext) -> None:
        super().__init__(context)
        self._unfinished: set[str] = set()
        self._hosted: list[tuple[Item, Part]] = []  # Hosted tools' items, which later ones name.
        self._reset()

    @classmethod
    def read(cls, data: Any, context: ReadContext) -> Iterator[Conversation]:
        events = [event.data for event in context.each(data)]
        for recording in side_by_side(events) or [data]:
            yield from super().read(recording, context)

    def _reset(self) -> None:
        self._head: Item = {}
        self._outputs: list[_Output] = []
        self._by_index: dict[int, _Output] = {}
        self._unread: list[Item] = []
        self._number: Any = None
        self._has_started = self._has_ended = self._has_failed = self._has_calls = False

    def decode(self, event: Fields) -> Iterator[Event]:
        data = event.data
        if type(data.get("type")) is not str or not data["type"].startswith("response."):
            yield from self._other(event)
            return
        kind = event.need("type", str)
        id = id_of(data.get("response"))
        if id in self._unfinished and kind != "response.created":
            event.fail("the events of several responses are interleaved; record each apart")
        if self._is_next(kind, data):
            if not self._has_ended and id_of(self._head):
                self._unfinished.add(id_of(self._head))
            self._unfinished.discard(id)
            yield from self.end_response(is_cut=True)
        if self._has_ended:
            return
        self._number = data.get("sequence_number")
        if kind.count(".") == 1 and data.get("response") is not None:
            self._head = event.need("response", dict)
        if not self._has_started:
            self._has_started = True
            head = Fields(self._head, event, "response")
            id, model = head.take("id", str) or "", head.take("model", str)
            time = to_time(self._head.get("created_at") or None)
            yield TurnStart(AIMessage(id=id or None, model=model or None, time=time))
        if kind in _ENDS:
            yield from self._end(Fields(self._head, event, "response"), is_cut=False)
        else:
            yield from self._progress(kind, event)

    def close(self) -> Iterator[Event]:
        return self.end_response(is_cut=True)

    def end_response(self, is_cut: bool) -> Iterator[Event]:
        """End the turn if its last event hasn't, and expect another response."""
        if not self._has_ended and (self._has_started or self._outputs):
            yield from self._end(Fields(self._head, self.context), is_cut)
        self._reset()

    def whole_item(self, item: Fields, index: int | None = None) -> Iterator[Event]:
        """The events for a finished item, unless they have been given."""
        if (output := self._output_for(item.data, index)) is None:
            output = self._add(item.data, index)
        if not output.is_done:
            yield from self._finish(output, item)

    def has_item(self, item: Item) -> bool:
        """Whether the current response has given this item."""
        return self._output_for(item, None) is not None

    def conversation(self, messages: list[Message]) -> Conversation:
        """A request for approval is no call, once the call itself has come."""
        waiting = approvals_without_call([item for item, _ in self._hosted])
        granted = {
            getattr(part, "id", None): Fields(item, self.context).unknown(item=True)
            for place, (item, part) in enumerate(self._hosted)
            if item["type"] == "mcp_approval_request" and item.get("id") and place not in waiting
        }
        for place, message in enumerate(messages if granted else ()):
            if any(getattr(part, "id", "") in granted for part in message.parts):
                parts = [granted.get(getattr(part, "id", ""), part) for part in message.parts]
                messages = [*messages]
                messages[place] = attrs.evolve(message, parts=parts)
        return super().conversation(messages)

    def _other(self, event: Fields) -> Iterator[Event]:
        refuse_messages([event])
        if is_block(event.data) or is_result(event.data):
            event.fail(AMONG_EVENTS)
        if event.need("type", str) == "error":
            event.ignore("sequence_number")
            yield from self._fail(event.take("error", object) or event.rest() or "error")
        elif event.data.get("delta"):
            self._unread.append(event.data)

    def _fail(self, error: Any) -> Iterator[Event]:
        if not self._has_failed:
            self._has_failed = True
            message = error.get("message") if type(error) is dict else None
            yield StreamError(message if type(message) is str else to_text(error), error)

    def _progress(self, kind: str, event: Fields) -> Iterator[Event]:
        stem, _, stage = kind.rpartition(".")
        if stem in _DELTAS and stage in ("delta", "done"):
            item_type, opens, key = _DELTAS[stem]
            text = event.take("delta" if stage == "delta" else key, str)
            yield from self._text(self._output(event, item_type), event, opens, text, stage)
        elif stem == "response.output_item" and event.data.get("item"):
            item, index = event.one("item"), event.take("output_index", int)
            yield from (
                self._start(item, index) if stage == "added" else self.whole_item(item, index)
            )
        elif stem in ("response.content_part", "response.reasoning_summary_part"):
            yield from self._block(event.one("part"), event, stage)
        elif kind == "response.output_text.annotation.added":
            if not (output := self._output(event, "message")).is_done:
                place = output, event.take("content_index", int) or 0
                yield Delta(place, "", Text(""), None, (read_citation(event.one("annotation")),))
        elif stem in GROWING:
            if not (output := self._output(event, GROWING[stem])).is_done:
                output.item = grow(output.item, event)
        elif event.data.get("delta"):  # Any other event only tells of progress.
            self._unread.append(event.data)

    def _start(self, item: Fields, index: int | None) -> Iterator[Event]:
        before = self._outputs[-1] if self._outputs else None
        output = self._add(item.data, index)
        if item.data.get("type") in _PASSED_ON:
            if before and not before.is_done and before.item.get("type") in READABLE_CALLS:
                call = self._read(Fields(with_pieces_joined(before.item), item))[0].parts[0]
                if isinstance(call, ServerToolCall):  # It keeps its place while it runs.
                    yield PartStart((before, 0), call)
            for number, part in enumerate(self._read(item)[0].parts):
                if isinstance(part, Reasoning):  # Its text may yet come.
                    part = attrs.evolve(part, redacted=False)
                yield PartStart((output, number), part)
                output.texts[None, number] = bool(getattr(part, "text", ""))
            if item.data["type"] == "reasoning":
                output.texts.clear()

    def _block(self, block: Fields, event: Fields, stage: str) -> Iterator[Event]:
        if block.data.get("type") in ("summary_text", "reasoning_text"):
            text = block.take("text", str) if stage == "done" else ""
            yield from self._text(self._output(event, "reasoning"), event, Reasoning(), text, stage)
            return
        output, number = self._output(event, "message"), event.take("content_index", int) or 0
        if output.is_done or output.item.get("type") != "message" or (None, number) in output.texts:
            return
        part = CONTENT.read(block)
        if not number:  # The first part keeps the item's own fields.
            item = Fields({**output.item, "content": [block.data]}, event)
            part = next(iter(self._read(item)[0].parts), part)
        output.texts[None, number] = bool(getattr(part, "text", ""))
        yield PartStart((output, number), part)

    def _text(
        self, output: _Output, event: Fields, opens: Part, text: str | None, stage: str
    ) -> Iterator[Event]:
        """A delta, or the whole of a text that had none. All of a reasoning item is one part."""
        if output.is_done:
            return
        number = event.take("content_index", int) or 0
        key = event.take("summary_index", int), number
        if isinstance(opens, Reasoning):
            number = 0
            if output.texts and key not in output.texts:
                yield Delta((output, 0), GAP, opens)
        has_text = output.texts.setdefault(key, False)
        if text and (stage == "delta" or not has_text):
            output.texts[key] = True
            if stage == "delta":
                self.expect_more(event, "delta", partial(self._more, (output, number), opens))
            yield Delta((output, number), text, opens)

    def _more(self, place: Any, opens: Part, text: str) -> Delta:
        if type(self._number) is int:
            self._number += 1
        return Delta(place, text, opens)

    def _finish(self, output: _Output, item: Fields) -> Iterator[Event]:
        output.item, output.is_done = item.data, True
        for message in self._read(item):
            if not isinstance(message, AIMessage):
                yield WholeMessage(message)
                continue
            self._has_calls = self._has_calls or bool(message.tool_calls)
            for number, part in enumerate(message.parts):
                yield PartEnd((output, number), part)
            if message.parts and item.data.get("type") not in (None, *_PASSED_ON):
                self._hosted.append((item.data, message.parts[0]))

    def _read(self, item: Fields) -> list[Message]:
        issuer = issuer_of(self._head.get("model"), "openai")
        if item.data.get("type") != "shell_call_output":
            return read_items([item], issuer, one_turn=True)
        # Only its call says where it ran.
        id = item.data.get("call_id")
        calls = [Fields(data, item) for data, _ in self._hosted if data.get("call_id") == id]
        last = read_items([*calls[:1], item], issuer, one_turn=True)[-1]
        return [attrs.evolve(last, parts=last.parts[-1:]) if isinstance(last, AIMessage) else last]

    def _end(self, response: Fields, is_cut: bool) -> Iterator[Event]:
        self._has_ended = True
        for index, item in enumerate(response.each("output")):
            yield from self.whole_item(item, index)
        for output in self._outputs:
            if not output.is_done and output.item.get("type") not in _PASSED_ON:
                yield from self._finish(output, Fields(with_pieces_joined(output.item), response))
        if error := response.take("error", object):
            yield from self._fail(error)
        elif response.data.get("status") == "failed":
            yield from self._fail("the response failed")
        if any(output.item.get("type") == "message" for output in self._outputs):
            response.ignore("output_text")
        if self._unread:
            response.leave("events", self._unread)
        yield TurnEnd(with_outcome(AIMessage(), response, self._has_calls), is_cut)

    def _add(self, item: Item, index: int | None) -> _Output:
        self._outputs.append(output := _Output(item))
        if index is not None:
            self._by_index[index] = output
        return output

    def _output(self, event: Fields, item_type: str) -> _Output:
        """Some vendors don't number their items: then an event is about the latest."""
        index = event.take("output_index", int)
        latest = self._outputs[-1] if self._outputs else None
        if output := latest if index is None else self._by_index.get(index):
            return output
        item = {"type": item_type, "id": event.data.get("item_id")}
        return self._add(item | {"role": "assistant"} if item_type == "message" else item, index)

    def _output_for(self, item: Item, index: int | None) -> _Output | None:
        """By its id or else by its place, since some gateways give each event new ids."""
        alike = [each for each in self._outputs if each.item.get("type") == item.get("type")]
        placed = None if index is None else self._by_index.get(index)
        for key in ("call_id", "id"):
            if (id := item.get(key)) and id != PLACEHOLDER_ID:
                if named := [each for each in alike if each.item.get(key) == id]:
                    return placed if placed in named else named[-1]
                if key == "call_id":
                    alike = [each for each in alike if not (each.is_done and each.item.get(key))]
        if placed in alike:
            return placed
        return next((each for each in alike if not each.is_done or each.item == item), None)

    def _is_next(self, kind: str, event: Item) -> bool:
        """Whether an event is the next response's, of which a log may not have kept the first."""
        head, id = event.get("response"), id_of(self._head)
        if kind == "response.created":  # A resumed stream announces its response again.
            return self._has_ended or (self._has_started and not (id and id == id_of(head)))
        if self._has_ended:
            return not self._repeats(kind, event)
        if type(self._number) is int and event.get("sequence_number") == self._number + 1:
            return False  # Some gateways give each event new ids.
        if head is not None:
            return bool(id) and id_of(head) not in ("", id)
        index, item_id = event.get("output_index"), event.get("item_id")
        output = self._by_index.get(index) if type(index) is int else None
        ids = (output.item.get("id"), output.item.get("call_id")) if output else ()
        return bool(item_id) and any(ids[:1]) and item_id not in ids

    def _repeats(self, kind: str, event: Item) -> bool:
        """Whether an event that comes after the end says nothing new."""
        head, item = event.get("response"), event.get("item")
        if type(head) is dict:
            is_same = all(head.get(key) == self._head.get(key) for key in ("id", "output"))
            return is_same and kind in _ENDS
        if type(item) is dict:
            return kind.endswith(".done") and any(item == each.item for each in self._outputs)
        if kind.endswith(".done") and event.get("item_id"):
            return any(event["item_id"] == each.item.get("id") for each in self._outputs)
        return all(event.get(key) is None for key in ("delta", "text", "part", "output_index"))
