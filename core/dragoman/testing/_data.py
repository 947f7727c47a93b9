"""Walks, compares and alters JSON data."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

import attrs

from .._model.errors import join_path
from .._model.json_text import from_text
from .._model.messages import Conversation
from .._model.node import Node

Path = tuple[str | int, ...]

REMOVED: Any = object()
_UNCOMPARED = ("extras", "notices", "source", "location")


def walk(data: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    """Every value with its path, parents first."""
    yield path, data
    if type(data) in (dict, list):
        for key, value in data.items() if type(data) is dict else enumerate(data):
            yield from walk(value, (*path, key))


def replaced(data: Any, path: Path, value: Any) -> Any:
    """A copy with `value` at `path`, or without that place if it is `REMOVED`."""
    if not path:
        return value
    copy = data.copy()
    if len(path) > 1:
        copy[path[0]] = replaced(data[path[0]], path[1:], value)
    elif value is REMOVED:
        del copy[path[0]]
    else:
        copy[path[0]] = value
    return copy


def spelt(path: Path) -> str:
    text = ""
    for key in path:
        text = join_path(text, f"[{key}]" if type(key) is int else str(key))
    return text or "the top"


def column(path: Path) -> Path:
    """The path without its indexes, which all items of a list share."""
    return tuple(0 if type(key) is int else key for key in path)


def brief(value: Any) -> str:
    text = "nothing" if value is REMOVED else repr(value)
    return text if len(text) <= 160 else f"{text[:157]}..."


def mentions(data: Any, value: Any) -> bool:
    """Whether a string, number or boolean is anywhere in the data, also inside a string."""
    text = json.dumps(data, ensure_ascii=False, default=repr)
    return json.dumps(value, ensure_ascii=False).strip('"') in text


def difference(wanted: Any, got: Any, path: Path = ()) -> str | None:
    """The first place where two values differ, in words."""
    if type(wanted) is type(got) and type(got) in (dict, list):
        ours, theirs = (v if type(v) is dict else dict(enumerate(v)) for v in (wanted, got))
        for key in {**ours, **theirs}:
            if found := difference(ours.get(key, REMOVED), theirs.get(key, REMOVED), (*path, key)):
                return found
    elif type(wanted) is not type(got) or wanted != got:
        return f"at {spelt(path)}, expected {brief(wanted)} but got {brief(got)}"
    return None


def content(value: Any) -> Any:
    """What canonical values say, as JSON data without extras, nulls or the spelling of JSON."""
    if isinstance(value, Node):
        names = [name for name in attrs.fields_dict(type(value)) if name not in _UNCOMPARED]
        fields = {name: getattr(value, name) for name in names}
        return content({"class": type(value).__name__, **fields})
    if isinstance(value, dict):
        return {key: content(item) for key, item in value.items() if item is not None}
    if isinstance(value, list | tuple):
        return [content(item) for item in value]
    if isinstance(value, str) and type(parsed := from_text(value)) in (dict, list):
        return content(parsed)
    return value


def said(conversations: Iterable[Conversation]) -> Any:
    """What two readings of one input must agree on."""
    found = [content({"messages": each.messages, "tools": each.tools}) for each in conversations]
    return found[0] if len(found) == 1 else found


def everything(conversations: Iterable[Conversation]) -> Any:
    """All that was read, extras and notices included."""
    return [attrs.asdict(conversation) for conversation in conversations]


def null_filled(data: Any, conversations: Iterable[Conversation]) -> Any:
    """The data as a table stores it: objects in one column all have each other's keys.

    The user's own data, such as arguments and results, is left as it is.
    """
    own = [value for _, value in walk(content(list(conversations))) if type(value) is dict]
    keys: dict[Path, dict[str, None]] = {}

    def fill(value: Any, path: Path) -> Any:
        if type(value) is list:
            return [fill(item, (*path, 0)) for item in value]
        if type(value) is not dict or content(value) in own:
            return value
        known = keys.setdefault(path, {})
        known.update(dict.fromkeys(value))
        return {key: fill(value.get(key), (*path, key)) for key in known}

    fill(data, ())  # The first pass learns the keys.
    return fill(data, ())
