"""Finds which of a message's lists, blocks and `additional_kwargs` repeat the same call."""

from collections.abc import Callable, Collection
from functools import cached_property
from typing import Any

from dragoman.toolkit import Fields

from .calls import (
    LEGACY,
    LISTS,
    OPENAI,
    OWN_BLOCKS,
    PROVIDERS_BLOCKS,
    STANDARD,
    Call,
    Layout,
    text_at,
)
from .keys import value_at

_ID_KEYS = {
    f"{wrapper}{layout.id}"
    for layout in (OWN_BLOCKS | PROVIDERS_BLOCKS).values()
    for wrapper in ("", "value.")
}


class Calls:
    """Collects one message's calls: the listed ones, then blocks one by one, then the rest."""

    def __init__(self, body: Fields, answered: Callable[[], Collection[str]]) -> None:
        self.body = body
        self._find_answered = answered
        self.unread: list[Any] = []
        """The copies that disagree with the listed calls."""
        self.all: list[Call] = []
        self._by_id: dict[str | None, list[Call]] = {}
        self._stale: list[int] = []
        self._uncopied: dict[str, list[Call]] = {}
        for place in ("tool_calls", "invalid_tool_calls"):
            for index, copy in enumerate(body.each(place)):
                layout = STANDARD if copy.data.get("function") is None else OPENAI
                if place == "tool_calls" and value_at(copy.data, layout.name) is None:
                    copy.fail("expected a string, found nothing", layout.name)
                self._new(copy, layout).add(place, copy, layout, index)

    @cached_property
    def _answered(self) -> Collection[str]:
        return self._find_answered()

    def _new(self, copy: Fields, layout: Layout) -> Call:
        self.all.append(call := Call(copy, layout))
        self._by_id.setdefault(call.id, []).append(call)
        return call

    def _add(self, call: Call, place: str, copy: Fields, layout: Layout, index: int = 0) -> None:
        if call.add(place, copy, layout, index):
            self.unread.append(copy.data)

    def _find(self, place: str, copy: Fields, layout: Layout) -> Call | None:
        """By id, or else by name and arguments."""
        id = text_at(copy, layout.id)
        for call in self._by_id.get(id, ()) if id else ():
            if place not in call.copies:
                return call
        if not (candidates := self._without_copy(place)):
            return None
        other = Call(copy, layout)
        if id and id in self._answered:  # With a result of its own, it is a call of its own.
            candidates = [call for call in candidates if call.id is None]
        named = [c for c in candidates if c.name == other.name and place not in c.copies]
        alike = [call for call in named if call.arguments == other.arguments]
        # A streamed block may never have got its arguments.
        return next(
            iter(alike or (named if place == "block" and other.arguments == {} else ())), None
        )

    def _without_copy(self, place: str) -> list[Call]:
        """The calls from other places whose ids no copy in this place has."""
        if place not in self._uncopied:
            items = value_at(self.body.data, LISTS.get(place, "content"))
            ids = {
                id
                for item in (items if type(items) is list and place != "function_call" else ())
                for key in (_ID_KEYS if type(item) is dict else ())
                if type(id := value_at(item, key)) is str
            }
            self._uncopied[place] = [call for call in self.all if call.id not in ids]
        return self._uncopied[place]

    def block(self, block: Fields) -> Call | None:
        """The call that a block holds or repeats. A provider's unlisted call is left to it."""
        data = block.data
        is_wrapped = data.get("type") == "non_standard" and type(data.get("value")) is dict
        data = data["value"] if is_wrapped else data
        kind = str(data.get("type") or next(filter(data.get, PROVIDERS_BLOCKS), ""))
        layout = OWN_BLOCKS.get(kind) or PROVIDERS_BLOCKS.get(kind)
        if layout is None:
            id = data.get("call_id")
            if type(id) is not str or id not in self._by_id or not kind.endswith("_call"):
                return None
            layout = Layout("call_id", "name", ())  # One of the Responses API's own tools.
        if kind == "function_call" and data.get("call_id") is None:
            layout = layout._replace(id="id")  # Google's, not OpenAI's.
        if is_wrapped:
            layout = layout.under("value")
        call = self._find("block", block, layout)
        if call is None:
            is_streamed = data.get("partial_json") or type(data.get("input")) is str
            if kind in PROVIDERS_BLOCKS and not is_streamed:
                return None
            call = self._new(block, layout)
        self._add(call, "block", block, layout)
        return call

    def finish(self, kwargs: Fields) -> None:
        """Adds the copies that are neither listed nor blocks."""
        if "tool_call_chunks" in self.body.data:
            for index, copy in enumerate(self.body.each("tool_call_chunks")):
                call = self._find("chunk", copy, STANDARD) or self._new(copy, STANDARD)
                self._add(call, "chunk", copy, STANDARD, index)
        if kwargs.data.get("tool_calls"):
            self._raw_copies(kwargs)
        if type(legacy := kwargs.data.get("function_call")) is dict and legacy.get("name"):
            copy = Fields(legacy, kwargs, "function_call")
            found = self._find("function_call", copy, LEGACY)
            if found or not self.all:
                kwargs.ignore("function_call")
                self._add(found or self._new(copy, LEGACY), "function_call", copy, LEGACY)
            else:
                self.unread.append(copy.data)

    def _raw_copies(self, kwargs: Fields) -> None:
        """A raw copy that isn't listed is what someone removed, unless a result answers it."""
        is_unset = self.body.data.get("tool_calls") is None
        stale = []
        for index, copy in enumerate(kwargs.each("tool_calls")):
            layout = OPENAI if copy.data.get("args") is None else STANDARD
            call = self._find("raw", copy, layout)
            is_unlisted = call is None and text_at(copy, layout.name)
            if is_unlisted and (is_unset or text_at(copy, layout.id) in self._answered):
                call = self._new(copy, layout)
            if call:
                self._add(call, "raw", copy, layout, index)
            else:
                self.unread.append(copy.data)
                stale.append(copy.data)
                self._stale.append(index)
        if stale:
            kwargs.leave("tool_calls", stale)

    def orders(self, items: list[Any]) -> dict[str, list[int]] | None:
        """For each list whose order isn't that of the parts, where each of its items stood."""
        if len(self.all) < 2 and not self._stale:
            return None
        in_order = [item for item in items if type(item) is Call]
        orders = {}
        for place in LISTS:
            order = [call.places[place] for call in in_order if place in call.places]
            order += self._stale if place == "raw" else ()
            if order != sorted(order):
                orders[place] = order
        return orders or None
