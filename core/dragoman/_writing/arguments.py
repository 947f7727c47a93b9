"""Finds what the text of a call's arguments says that the parsed object doesn't."""

import json
import re
from typing import Any

from .._model.notices import NoticeKind

_LONG_NUMBER = re.compile(r"\d[\d.]{16}|\d[eE]-\d{3}").search


def lost_in_parsing(text: str, arguments: dict[str, Any]) -> list[tuple[NoticeKind, str, str]]:
    """The kind, code and message of a notice for each repeated key and each rounded number."""
    if text.count(":") == len(arguments) and not _LONG_NUMBER(text):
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
