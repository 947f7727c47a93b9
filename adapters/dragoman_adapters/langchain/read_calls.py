"""Reads tool calls.

LangChain keeps a call in `tool_calls` or `invalid_tool_calls`, which have the last word, and may
repeat it in four more places. All copies become one `ToolCall`. Its hint `copies` says, for each
place, which key repeats which of its values, so that every copy follows an edit.
"""

from collections.abc import Callable, Collection
from functools import cache
from typing import Any, NamedTuple

from dragoman import Signature, ToolCall
from dragoman.toolkit import Fields, to_text

from .keys import holder, value_at

GOOGLE_SIGNATURES = "__gemini_function_call_thought_signatures__"


class Layout(NamedTuple):
    """The keys under which a copy has the call's values."""

    id: str
    name: str
    arguments: tuple[str, ...]
    free_text: bool = False

    def under(self, key: str) -> "Layout":
        arguments = tuple(f"{key}.{each}" for each in self.arguments)
        return Layout(f"{key}.{self.id}", f"{key}.{self.name}", arguments, self.free_text)


_STANDARD = Layout("id", "name", ("args",))
_OPENAI = Layout("id", "function.name", ("function.arguments",))
_LEGACY = Layout("id", "name", ("arguments",))

# Calls among the content blocks, by type, or by key for blocks without one.
OWN_BLOCKS = {
    "tool_call": _STANDARD,
    "invalid_tool_call": _STANDARD,
    "tool_call_chunk": _STANDARD,
    "function_call": Layout("call_id", "name", ("arguments", "args")),
    "custom_tool_call": Layout("call_id", "name", ("input",), free_text=True),
}
PROVIDERS_BLOCKS = {
    "tool_use": Layout("id", "name", ("partial_json", "input")),
    "toolUse": Layout("toolUse.toolUseId", "toolUse.name", ("toolUse.input",)),
    "functionCall": Layout("functionCall.id", "functionCall.name", ("functionCall.args",)),
}

_ID_KEYS = {
    f"{wrapper}{layout.id}"
    for layout in (OWN_BLOCKS | PROVIDERS_BLOCKS).values()
    for wrapper in ("", "value.")
}

# The places that are lists, each with its key in a message.
LISTS = {
    "tool_calls": "tool_calls",
    "invalid_tool_calls": "invalid_tool_calls",
    "chunk": "tool_call_chunks",
    "raw": "additional_kwargs.tool_calls",
}
FREE_TEXT = "__arg1"  # LangChain's name for the one argument of a tool that takes free text.


class Call:
    """A call while its copies are collected."""

    __slots__ = ("arguments", "copies", "id", "left", "name", "places", "signature", "text")

    def __init__(self, copy: Fields, layout: Layout) -> None:
        self.id = _text_at(copy, layout.id)
        self.name = _text_at(copy, layout.name) or ""
        given = [item for key in layout.arguments if (item := value_at(copy.data, key)) is not None]
        value: Any = max(given, key=bool, default={})
        self.text = None if layout.free_text or type(value) is dict else to_text(value)
        self.arguments = _arguments(value, layout)
        self.signature: str | None = None
        self.copies: dict[str, dict[str, Any]] = {}
        self.left: dict[str, dict[str, Any]] = {}
        self.places: dict[str, int] = {}

    def add(self, place: str, copy: Fields, layout: Layout, index: int = 0) -> bool:
        """Record a copy. Returns whether it disagrees with the call."""
        repeats: dict[str, Any] = {}
        disagrees = False
        for field, key in (("id", layout.id), ("name", layout.name)):
            if value := value_at(copy.data, key):
                if value == getattr(self, field):
                    repeats[key] = field
                disagrees |= field == "name" and value != self.name
        for key in layout.arguments:
            value = value_at(copy.data, key)
            if value is not None and (form := self._form_of(value, layout)):
                repeats[key] = form
            elif value:
                disagrees = True
        signature = value_at(copy.data, "extras.signature")
        if signature and type(signature) is str and self.signature in (None, signature):
            self.signature, repeats["extras.signature"] = signature, "signature"
        self.copies[place], self.left[place], self.places[place] = repeats, copy.data, index
        return disagrees

    def _form_of(self, value: Any, layout: Layout) -> Any:
        """How a copy spells the arguments, or None if it has other ones."""
        if type(value) is dict:
            return "object" if value == self.arguments else None
        if type(value) is not str:
            return "parsed" if to_text(value) == self.text else None
        if value == self.text:
            return "text"
        if self.arguments is None or _arguments(value, layout) != self.arguments:
            return None
        if layout.free_text:
            return "free_text"
        if self.text is None:
            self.text = ToolCall("", arguments=self.arguments, raw_arguments=value).raw_arguments
        return "text" if value == self.text else {"spelt": value}

    def part(self, kwargs: Fields) -> ToolCall:
        left = Fields(self.left, kwargs.context)
        for place, repeats in self.copies.items():
            copy = left.child(place)
            copy.spelling("type", "index")
            for key in repeats:
                inner, last = holder(copy, key)
                inner.ignore(last)
        signed = kwargs.data.get(GOOGLE_SIGNATURES)
        value = signed.get(self.id) if type(signed) is dict else None
        is_listed = bool(value) and type(value) is str and self.signature in (None, value)
        if is_listed:
            self.signature = kwargs.child(GOOGLE_SIGNATURES).take(self.id or "", str)
        issuer = "google" if is_listed else "unknown"
        return ToolCall(
            self.name,
            id=self.id,
            arguments=self.arguments,
            raw_arguments=self.text,
            signature=Signature(issuer, value=self.signature) if self.signature else None,
            extras=left.extras(copies=self.copies, signature_listed=is_listed),
        )


def _text_at(copy: Fields, key: str) -> str | None:
    value = value_at(copy.data, key)
    if value is not None and type(value) is not str:
        copy.fail("expected a string", key)
    return value or None


def _arguments(value: Any, layout: Layout) -> dict[str, Any] | None:
    if type(value) is dict:
        return value
    if layout.free_text:
        return {FREE_TEXT: value}
    return ToolCall.from_json("", to_text(value)).arguments


class Calls:
    """Collects one message's calls: the listed ones, then blocks one by one, then the rest."""

    def __init__(
        self, body: Fields, unread: list[Any], answered: Callable[[], Collection[str]]
    ) -> None:
        self.body = body
        self._answered = cache(answered)
        self.unread = unread
        """Takes the copies that disagree with the listed calls."""
        self.all: list[Call] = []
        self._by_id: dict[str | None, list[Call]] = {}
        self._stale: list[int] = []
        self._uncopied: dict[str, list[Call]] = {}
        for place in ("tool_calls", "invalid_tool_calls"):
            for index, copy in enumerate(body.each(place)):
                layout = _STANDARD if copy.data.get("function") is None else _OPENAI
                if place == "tool_calls":
                    _need_name(copy, layout)
                self._new(copy, layout).add(place, copy, layout, index)

    def _new(self, copy: Fields, layout: Layout) -> Call:
        self.all.append(call := Call(copy, layout))
        self._by_id.setdefault(call.id, []).append(call)
        return call

    def _add(self, call: Call, place: str, copy: Fields, layout: Layout, index: int = 0) -> None:
        if call.add(place, copy, layout, index):
            self.unread.append(copy.data)

    def _find(self, place: str, copy: Fields, layout: Layout) -> Call | None:
        """By id, or else by name and arguments."""
        id = _text_at(copy, layout.id)
        for call in self._by_id.get(id, ()) if id else ():
            if place not in call.copies:
                return call
        if not (candidates := self._without_copy(place)):
            return None
        other = Call(copy, layout)
        if id and id in self._answered():  # With a result of its own, it is a call of its own.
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
        for index, copy in enumerate(self.body.each("tool_call_chunks")):
            call = self._find("chunk", copy, _STANDARD) or self._new(copy, _STANDARD)
            self._add(call, "chunk", copy, _STANDARD, index)
        if kwargs.data.get("tool_calls"):
            self._raw_copies(kwargs)
        if type(legacy := kwargs.data.get("function_call")) is dict and legacy.get("name"):
            copy = Fields(legacy, kwargs, "function_call")
            found = self._find("function_call", copy, _LEGACY)
            if found or not self.all:
                kwargs.ignore("function_call")
                self._add(found or self._new(copy, _LEGACY), "function_call", copy, _LEGACY)
            else:
                self.unread.append(copy.data)

    def _raw_copies(self, kwargs: Fields) -> None:
        """A raw copy that isn't listed is what someone removed, unless a result answers it."""
        is_unset = self.body.data.get("tool_calls") is None
        stale = []
        for index, copy in enumerate(kwargs.each("tool_calls")):
            layout = _OPENAI if copy.data.get("args") is None else _STANDARD
            call = self._find("raw", copy, layout)
            is_unlisted = call is None and _text_at(copy, layout.name)
            if is_unlisted and (is_unset or _text_at(copy, layout.id) in self._answered()):
                call = self._new(copy, layout)
            if call:
                self._add(call, "raw", copy, layout, index)
            else:
                self.unread.append(copy.data)
                stale.append(copy.data)
                self._stale.append(index)
        if stale:
            kwargs.leave("tool_calls", stale)

    def orders(self, in_order: list[Call]) -> dict[str, list[int]] | None:
        """For each list whose order isn't that of the parts, where each of its items stood."""
        orders = {}
        for place in LISTS:
            order = [call.places[place] for call in in_order if place in call.places]
            order += self._stale if place == "raw" else ()
            if order != sorted(order):
                orders[place] = order
        return orders or None


def _need_name(copy: Fields, layout: Layout) -> None:
    if value_at(copy.data, layout.name) is None:
        copy.fail("expected a string, found nothing", layout.name)
