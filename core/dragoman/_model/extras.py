"""Puts a format's extras back into its output, and lists those that say something.

A node's extras for one format are an object with any of these shelves:

    fields   keys that the reader didn't take, with their values
    blank    keys that were spelt out but said nothing: null, empty, a default
    absent   keys that the input lacked, each with the default that the writer would add
    inner    for each nested object, the same shelves again
    columns  keys that went to the conversation's `metadata`
    hints    the adapter's own notes on spelling
    aside    data that is kept but never written back
"""

from collections.abc import Mapping
from typing import Any

from .node import NOTHING

SHELVES = ("fields", "blank", "absent", "inner", "columns", "hints", "aside")
_SPELLING = frozenset({"hints", "blank", "absent", "columns"})


def put_back(kept: Mapping[str, Any], out: dict[str, Any]) -> None:
    """What the writer gave always wins, so an edit is never undone."""
    for key, inner in kept.get("inner", NOTHING).items():
        written = out.get(key)
        if written is None or type(written) is dict:
            merged = dict(written or ())
            put_back(inner, merged)
            if merged or written:
                out[key] = merged
    for key, default in kept.get("absent", NOTHING).items():
        if key in out and out[key] == default:
            del out[key]
    for shelf in ("blank", "fields"):
        for key, value in kept.get(shelf, NOTHING).items():
            if _is_blank(out.get(key)):
                out[key] = value


def _is_blank(value: Any) -> bool:
    return not value and type(value) not in (int, float)


def is_silent(kept: Mapping[str, Any]) -> bool:
    """Whether these extras are only spelling, so that nothing is lost with them."""
    for shelf in kept:
        if shelf == "fields":
            for value in kept[shelf].values():
                if value is not None:
                    return False
        elif shelf not in _SPELLING:
            return False
    return True


def said(kept: Mapping[str, Any], *, written: bool) -> dict[str, Any]:
    """The values that are lost, given whether the extras were `written` back."""
    found = dict(kept["aside"]) if "aside" in kept else {}
    for key in kept:
        if key not in SHELVES:  # A reader wrote its extras by hand.
            found[key] = kept[key]
    if not written and "fields" in kept:
        for key, value in kept["fields"].items():
            found[key] = [found[key], value] if key in found else value
    if not written and "inner" in kept:
        for key, inner in kept["inner"].items():
            value = said(inner, written=False)
            found[key] = [found[key], value] if key in found else value
    return {key: value for key, value in found.items() if _says_something(value)}


def _says_something(value: Any) -> bool:
    if type(value) is dict:
        return any(map(_says_something, value.values()))
    return value is not None and value != "" and value != []
