"""Finds what the text of a call's arguments says that the parsed object doesn't."""

import json
import re
from typing import Any

from .._model.notices import NoticeKind

_LONG_NUMBER = re.compile(r"\d[\d.]{16}|\d[eE]-\d{3}").search


def _keys_in(value: Any, floats: int = 1 << 32) -> int:
    """The keys at any depth. Each float adds `floats`, to ask for a closer look."""
    count, items = (len(value), value.values()) if type(value) is dict else (0, value)
    for item in items:
        if type(item) is not str:
            if type(item) is dict or type(item) is list:
                count += _keys_in(item, floats)
            elif type(item) is float:
                count += floats
    return count


def lost_in_parsing(text: str, arguments: dict[str, Any]) -> list[tuple[NoticeKind, str, str]]:
    """The kind, code and message of a notice for each repeated key and each rounded number."""
    if text.count('":') == _keys_in(arguments) or (
        text.count('":') == _keys_in(arguments, floats=0) and not _LONG_NUMBER(text)
    ):
        return []
    found: list[tuple[NoticeKind, str, str]] = []

    def last_values(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        last = dict(pairs)
        if len(last) < len(pairs):
            for key in dict.fromkeys(key for key, value in pairs if value != last[key]):
                message = f"the arguments repeat the key {key!r}, and only its last value arrived"
                found.append(("content", "argument-dropped", message))
        return last

    def number(spelt: str) -> float:
        from decimal import Decimal

        if Decimal(spelt) != Decimal(repr(value := float(spelt))):
            found.append(("change", "number-rounded", f"the argument {spelt} became {value}"))
        return value

    parse_float = number if _LONG_NUMBER(text) else None
    json.loads(text, object_pairs_hook=last_values, parse_float=parse_float)
    return found
