"""Reads the events of a streamed run. Its items repeat what its raw events have spelt."""

from collections.abc import Iterable, Iterator
from typing import Any

import attrs

from dragoman import Conversation, Message, ReadContext
from dragoman.toolkit import Decoder, Event, Fields, TurnEnd, WholeMessage, derived_extras

from ..openai_responses import EventDecoder, is_result
from .detect import EVENT_TYPES
from .documents import agent_of, read_generated, set_aside

_NOT_THE_MODELS = ("tool_call_output_item", "handoff_output_item", "input_item")
_WITH_ITEMS = ("response.output_item.added", "response.output_item.done", "response.completed")


class RunDecoder(Decoder):
    runs_tools = True

    def __init__(self, context: ReadContext) -> None:
        super().__init__(context)
        self._responses = EventDecoder(context)
        self._aside: dict[str, Any] = {}
        self._agent: str | None = None
        self._end: TurnEnd | None = None  # It waits for the items, which name the turn's agent.
        self._has_raw = self._has_raw_items = False

    def decode(self, event: Fields) -> Iterator[Event]:
        kind = event.need("type", str)
        if kind == "raw_response_event":
            raw = event.one("data")
            yield from self._held(self._responses.decode(raw))
            is_first = raw.data["type"] == "response.created"
            self._has_raw_items &= not is_first
            self._has_raw_items |= raw.data["type"] in _WITH_ITEMS
            self._has_raw = True
        elif kind == "run_item_stream_event":
            yield from self._item(event.one("item"))
        elif kind in EVENT_TYPES:  # A run opens by naming its agent.
            yield from self.close()
            self._agent = event.child("new_agent").take("name", str)
        else:
            event.fail(f"expected an event of a streamed run, found {kind!r}", "type")

    def close(self) -> Iterator[Event]:
        return self._end_turn(is_cut=self._has_raw)

    def conversation(self, messages: list[Message]) -> Conversation:
        read = self._responses.conversation(messages)
        return attrs.evolve(read, extras=derived_extras(self.context, self._aside))

    def _item(self, item: Fields) -> Iterator[Event]:
        kind, raw = item.data.get("type"), item.one("raw_item")
        if kind == "tool_approval_item":  # It only repeats its call.
            return
        is_hosted = self._has_raw_items and self._responses.has_item(raw.data)
        if (kind in _NOT_THE_MODELS or is_result(raw.data)) and not is_hosted:
            yield from self._end_turn(is_cut=False)
            yield from map(WholeMessage, read_generated([item], self._aside))
            return
        if not self._has_raw and agent_of(item) != self._agent:
            yield from self._end_turn(is_cut=False)
        self._agent = agent_of(item) or self._agent
        set_aside(item, self._aside)
        if not self._has_raw_items:
            yield from self._held(self._responses.whole_item(raw))

    def _end_turn(self, is_cut: bool) -> Iterator[Event]:
        yield from self._held(self._responses.end_response(is_cut))
        yield from self._released()
        self._has_raw = self._has_raw_items = False

    def _held(self, events: Iterable[Event]) -> Iterator[Event]:
        for event in events:
            yield from self._released()
            if isinstance(event, TurnEnd):
                self._end = event
            else:
                yield event

    def _released(self) -> Iterator[Event]:
        end, self._end = self._end, None
        if end:
            yield TurnEnd(attrs.evolve(end.turn, name=self._agent), end.is_cut)
