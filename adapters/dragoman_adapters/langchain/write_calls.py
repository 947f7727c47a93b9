"""Writes a call to each place that its hint `copies` names, or lists it anew."""

from collections.abc import Mapping
from typing import Any

from dragoman import ToolCall, WriteContext
from dragoman.toolkit import from_text

from .keys import copied, put, value_at
from .read_calls import FREE_TEXT, GOOGLE_SIGNATURES, LISTS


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
