"""Remembers how JSON text inside a document was laid out, so that it is written the same again."""

import json
from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

_FLAGS = list(product((None, 2, 4), (False, True), (False, True)))


def json_layout(text: str, value: Any) -> dict[str, Any] | None:
    """A hint with which `dump_json` spells `value` as `text`. None stands for the usual layout."""
    for indent, ascii, compact in _FLAGS:
        given = {"indent": indent, "ascii": ascii, "compact": compact}
        layout = {key: flag for key, flag in given.items() if flag}
        if dump_json(value, layout) == text:
            return layout or None
    return None


def dump_json(value: Any, layout: Mapping[str, Any] | None = None) -> str:
    """JSON text in the layout that a hint describes, or else in the usual one."""
    layout = layout or {}
    return json.dumps(
        value,
        ensure_ascii=bool(layout.get("ascii")),
        separators=(",", ":") if layout.get("compact") else None,
        indent=layout.get("indent"),
    )


def key_order(data: Mapping[str, Any], usual: Sequence[str]) -> list[str] | None:
    """A hint on the order of an object's keys, unless they are in the `usual` one."""
    keys = list(data)
    return None if keys == [key for key in usual if key in data] else keys


def order_keys(data: dict[str, Any], order: Sequence[str]) -> dict[str, Any]:
    """The object with its keys in that order, and any others after them."""
    return {key: data[key] for key in order if key in data} | data
