"""Tool calls, both ways.

LangChain keeps a call in `tool_calls` or `invalid_tool_calls`, which have the last word, and may
repeat it in four more places. All copies become one `ToolCall`. Its hint `copies` says, for each
place, which key repeats which of its values, so that every copy follows an edit.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

from dragoman import Conversation, Signature, ToolCall, WriteContext
from dragoman.toolkit import Fields, extras_for, from_text, steps, to_text

from .keys import copied, ignore_all, put, value_at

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


STANDARD = Layout("id", "name", ("args",))

OPENAI = Layout("id", "function.name", ("function.arguments",))

LEGACY = Layout("id", "name", ("arguments",))

# Calls among the content blocks, by type, or by key for blocks without one.
OWN_BLOCKS = {
    "tool_call": STANDARD,
    "invalid_tool_call": STANDARD,
    "tool_call_chunk": STANDARD,
    "function_call": Layout("call_id", "name", ("arguments", "args")),
    "custom_tool_call": Layout("call_id", "name", ("input",), free_text=True),
}

PROVIDERS_BLOCKS = {
    "tool_use": Layout("id", "name", ("partial_json", "input")),
    "toolUse": Layout("toolUse.toolUseId", "toolUse.name", ("toolUse.input",)),
    "functionCall": Layout("functionCall.id", "functionCall.name", ("functionCall.args",)),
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
        self.id = text_at(copy, layout.id)
        self.name = text_at(copy, layout.name) or ""
        value: Any = None
        for key in layout.arguments:  # The first that is filled, or else the first that is there.
            if (given := value_at(copy.data, key)) or value is None:
                value = value or given
        value = {} if value is None else value
        self.text = None if layout.free_text or type(value) is dict else to_text(value)
        self.arguments = value if type(value) is dict else _arguments(value, layout)
        self.signature: str | None = None
        self.copies: dict[str, dict[str, Any]] = {}
        self.left: dict[str, Any] = {}
        self.places: dict[str, int] = {}

    def add(self, place: str, copy: Fields, layout: Layout, index: int = 0) -> bool:
        """Record a copy. Returns whether it disagrees with the call."""
        repeats: dict[str, Any] = {}
        data = copy.data
        if self.id and value_at(data, layout.id) == self.id:
            repeats[layout.id] = "id"
        name = value_at(data, layout.name)
        disagrees = bool(name) and name != self.name
        if name and not disagrees:
            repeats[layout.name] = "name"
        for key in layout.arguments:
            value = value_at(copy.data, key)
            if value is not None and (form := self._form_of(value, layout)):
                repeats[key] = form
            elif value:
                disagrees = True
        signature = "extras" in copy.data and value_at(copy.data, "extras.signature")
        if signature and type(signature) is str and self.signature in (None, signature):
            self.signature, repeats["extras.signature"] = signature, "signature"
        copy.spelling("type", "index")
        ignore_all(copy, repeats)
        self.copies[place], self.left[place], self.places[place] = repeats, copy.extras(), index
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
        signed = kwargs.data.get(GOOGLE_SIGNATURES)
        value = signed.get(self.id) if type(signed) is dict else None
        hints: dict[str, Any] = {"copies": self.copies}
        issuer = "unknown"
        if value and type(value) is str and self.signature in (None, value):
            self.signature = kwargs.child(GOOGLE_SIGNATURES).take(self.id or "", str)
            hints["signature_listed"], issuer = True, "google"
        return ToolCall(
            self.name,
            id=self.id,
            arguments=self.arguments,
            raw_arguments=self.text,
            signature=Signature(issuer, value=self.signature) if self.signature else None,
            extras=extras_for(kwargs.context.format, inner=self.left, hints=hints),
        )


def text_at(copy: Fields, key: str) -> str | None:
    value = value_at(copy.data, key)
    if value is not None and type(value) is not str:
        copy.fail("expected a string", key)
    return value or None


def _arguments(value: Any, layout: Layout) -> dict[str, Any] | None:
    if layout.free_text:
        return {FREE_TEXT: value}
    return ToolCall.from_json("", to_text(value)).arguments


def write_copies(
    call: ToolCall, context: WriteContext, exact: bool, beside_new: bool
) -> dict[str, dict[str, Any]]:
    """A call's copies by place. Unless `exact`, it is made sure that LangChain will see it.

    A new call in the same turn gets listed, and would hide one that is only in the kwargs.
    """
    places: Mapping[str, Mapping[str, Any]] = context.hints(call).get("copies", {})
    context.take(call)
    if not places:
        return _listed_anew(call, context)
    left = context.restore(call, {})
    copies = {}
    for place, repeats in places.items():
        copies[place] = copy = dict(left.get(place) or ())
        for key, form in repeats.items():
            if (value := _value(call, form, context)) is not None:
                put(copy, key, value)
    was = _list_of(places)
    is_whole = _holds_all(places[was or next(iter(places))], call)
    if was is None:
        # Calls in blocks, and legacy ones, are unlisted in live messages too.
        may_stay = exact or (context.native and not places.keys() & {"raw", "chunk"})
        if is_whole and may_stay and ("block" in places or not beside_new):
            return copies
        listed = {}
    else:
        listed = copies.pop(was)
        if is_misspelt(call, context):
            may_stay = exact and context.checking and not context.objects
        elif was == "tool_calls":
            may_stay = type(listed.get("args")) is dict
        else:
            may_stay = call.raw_arguments is not None or not call.arguments
        if is_whole and may_stay:
            return {**copies, was: listed if exact else {**_listed(call, was, context), **listed}}
    if unwritten := {key: listed[key] for key in listed.keys() - _LISTED_KEYS if listed[key]}:
        message = f"langchain has no place for a listed call's {', '.join(sorted(unwritten))}"
        context.note("detail", "extras-dropped", message, dict(sorted(unwritten.items())), at=call)
    return copies | _listed_anew(call, context)


def _list_of(places: Mapping[str, Any]) -> str | None:
    return next((place for place in ("tool_calls", "invalid_tool_calls") if place in places), None)


def is_misspelt(call: ToolCall, context: WriteContext) -> bool:
    """Whether a call was listed with `args` that LangChain refuses, and still has those.

    It takes an object in `tool_calls`, and text or nothing in `invalid_tool_calls`.
    """
    places = context.hints(call).get("copies", {})
    if (was := _list_of(places)) is None:
        return False
    if call.arguments and call.raw_arguments is None and "object" not in places[was].values():
        return False  # An edit has given it others.
    form = places[was].get("args")
    return form != "object" if was == "tool_calls" else form in ("object", "parsed")


def _listed_anew(call: ToolCall, context: WriteContext) -> dict[str, dict[str, Any]]:
    place = "invalid_tool_calls" if call.arguments is None else "tool_calls"
    return {place: _listed(call, place, context)}


_LISTED_KEYS = frozenset({"type", "id", "name", "args", "function"})


def _listed(call: ToolCall, place: str, context: WriteContext) -> dict[str, Any]:
    if place == "tool_calls":
        return {"name": call.name, "args": call.arguments, "id": call.id, "type": "tool_call"}
    values = {"id": call.id, "name": call.name, "args": context.arguments_text(call)}
    return {"type": "invalid_tool_call", **values, "error": None}


def _holds_all(repeats: Mapping[str, Any], call: ToolCall) -> bool:
    """Whether a copy has a key for each of the call's values, which an edit may have added to."""
    forms = list(repeats.values())
    if call.arguments is None and "object" in forms:
        return False
    has_arguments = any(form not in ("id", "name", "signature") for form in forms)
    return (
        (not call.id or "id" in forms)
        and (not call.name or "name" in forms)
        and (call.arguments == {} or has_arguments)
    )


def _value(call: ToolCall, form: Any, context: WriteContext) -> Any:
    if form in ("id", "name"):
        return getattr(call, form)
    if form == "signature":
        return context.signature(call)
    if form == "object" and call.arguments is not None:
        return copied(call.arguments)
    if form == "free_text" and list(call.arguments or ()) == [FREE_TEXT]:
        return (call.arguments or {})[FREE_TEXT]
    text = context.arguments_text(call)
    if type(form) is dict and ToolCall.from_json("", form["spelt"]).arguments == call.arguments:
        return form["spelt"]
    return from_text(text, text) if form == "parsed" else text


def write_lists(
    calls: list[tuple[ToolCall, dict[str, dict[str, Any]]]],
    orders: Mapping[str, list[int]],
    data: dict[str, Any],
    context: WriteContext,
) -> None:
    """Puts the copies that aren't blocks into a message's `data`."""
    has_chunks = any("chunk" in copies for _, copies in calls)
    for call, copies in calls:
        if has_chunks and "chunk" not in copies:  # LangChain works `tool_calls` out from these.
            values = {"name": call.name, "args": context.arguments_text(call), "id": call.id}
            copies["chunk"] = {**values, "index": None, "type": "tool_call_chunk"}
        if "function_call" in copies:
            put(data, "additional_kwargs.function_call", copies["function_call"])
        hints = context.hints(call)
        is_googles = call.signature and call.signature.issuer == "google"
        if call.id and is_googles and (hints.get("signature_listed") or "copies" not in hints):
            key = f"additional_kwargs.{GOOGLE_SIGNATURES}"
            put(data, key, {**(value_at(data, key) or {}), call.id: context.signature(call)})
    for place, key in LISTS.items():
        if items := [copies[place] for _, copies in calls if place in copies]:
            items += value_at(data, key) or ()
            if len(order := orders.get(place, ())) == len(items):
                items = [items[order.index(index)] for index in sorted(order)]
            put(data, key, items)


def loadable_arguments(conversation: Conversation, context: WriteContext) -> Conversation:
    """Reports saved `args` that LangChain refuses. Only the wrapped form is written so again."""
    for message in conversation.messages if context.native and not context.objects else ():
        for part in message.parts if context.hints(message).get("wrapped") else ():
            if isinstance(part, ToolCall) and is_misspelt(part, context):
                problem = f"LangChain won't load the `args` of {part.name!r} as they are saved"
                remedy = "list the call with an object, or as invalid with its text"
                context.fault("arguments-illegal", problem, remedy, part.raw_arguments, at=part)
    return conversation


STEPS = (loadable_arguments, steps.pair_results(), steps.call_ids())
