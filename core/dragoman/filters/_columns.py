"""Filters on a conversation's `metadata`."""

from collections.abc import Mapping
from typing import Any

import attrs

from dragoman import Conversation, Notice
from dragoman.toolkit import from_text, to_text

_ABSENT = object()


def pair(text: str) -> tuple[str, str]:
    name, has_value, value = text.partition("=")
    if not (name and has_value):
        raise ValueError(f"{text!r} lacks a name and an equals sign")
    return name, value


def where(conversation: Conversation, wanted: tuple[str, str]) -> Conversation | None:
    """1 is also 1.0, and a table's text "1"; but it isn't true."""
    found, text = _at(conversation.metadata, wanted[0]), wanted[1]
    if found is _ABSENT:
        return None
    ours, theirs = (_value(each) for each in (to_text(found), text))
    is_same = ours == theirs and isinstance(ours, bool) == isinstance(theirs, bool)
    return conversation if is_same else None


def column(conversation: Conversation, named: tuple[str, str]) -> Conversation:
    name, path = named
    if (value := _at(conversation.metadata, path)) is not _ABSENT:
        return attrs.evolve(conversation, metadata={**conversation.metadata, name: value})
    message = f"metadata has nothing at {path!r}, so it has no {name!r} either"
    notice = Notice("column-missing", kind="problem", message=message, value=path)
    return attrs.evolve(conversation, notices=(*conversation.notices, notice))


def _value(text: str) -> Any:
    return from_text(text.lower() if text.lower() in ("true", "false") else text, text)


def _at(value: Any, path: str) -> Any:
    """What a dotted path leads to. A key may have dots itself, and a column may be JSON text."""
    if isinstance(value, str):
        value = from_text(value)
    if isinstance(value, list):
        value = {str(index): item for index, item in enumerate(value)}
    if not isinstance(value, Mapping):
        return _ABSENT
    if path in value:
        return value[path]
    inner = (
        _at(item, path[len(key) + 1 :]) for key, item in value.items() if path.startswith(f"{key}.")
    )
    return next((found for found in inner if found is not _ABSENT), _ABSENT)
