"""Reads the stored form."""

from datetime import datetime
from typing import Any

from dragoman import Conversation, Message, Notice, Part
from dragoman.toolkit import Fields, to_time, without_nulls

from .layout import LAYOUT, PARTS, ROLES, SHELVES, VERSION, Key
from .version_1 import with_settings


def read_document(document: Fields) -> Conversation:
    version = document.need("dragoman", int)
    if not 1 <= version <= VERSION:
        advice = "upgrade dragoman to read it" if version > VERSION else "there is no such version"
        document.fail(f"this is version {version} of the format; {advice}", "dragoman")
    conversation: Conversation = _read(Conversation, document)
    return with_settings(conversation, document.context) if version == 1 else conversation


def _read(cls: type, node: Fields) -> Any:
    if cls is Message:
        cls = ROLES.get(node.word("role", ROLES), Message)
    elif cls is Part:
        if (kind := node.need("type", str)) not in PARTS:
            node.fail(f"expected one of {', '.join(PARTS)}, found {kind!r}", "type")
        cls = PARTS[kind]
    values: dict[str, Any] = {}
    for name, key in LAYOUT[cls].items():
        if (value := _value(node, name, key)) is not None or key.holds is object:
            values[name] = value
    extras = None if cls is Notice else node.take("extras", dict)
    if extras:
        values["extras"] = _extras(node.one("extras"))
    # Columns that were added to a stored record are its metadata. Deeper down, a strange key
    # would be lost on writing.
    strange = without_nulls(node.rest())
    if cls is Conversation:
        metadata = values["metadata"] = {**strange, **values.get("metadata", {})}
        for column, value in strange.items():
            if metadata[column] != value:
                text = f"the column {column!r} has another value in metadata, which was read"
                node.context.note("detail", "metadata-dropped", text, {column: value})
    elif strange:
        node.fail("this key isn't part of the format", str(next(iter(strange))))
    return cls(**values)


def _value(node: Fields, name: str, key: Key) -> Any:
    if name == "role":
        return node.word(name, ROLES)
    if key.holds is datetime:
        return _time(node, name)
    is_node = key.holds in LAYOUT or key.holds is Part
    kind = list if key.many else dict if is_node else str if type(key.holds) is tuple else key.holds
    value = node.need(name, kind) if key.required else node.take(name, kind)
    if value is None:
        return None
    if key.many:
        return [_read(key.holds, item) for item in node.each(name)]
    if type(key.holds) is tuple and value not in key.holds:
        node.fail(f"expected one of {', '.join(key.holds)}, found {value!r}", name)
    if key.holds is list and any(type(item) is not str for item in value):
        node.fail("expected a list of strings", name)
    return _read(key.holds, node.one(name)) if is_node else value


def _time(node: Fields, name: str) -> datetime | None:
    text = node.take(name, str)
    return None if text is None else to_time(text) or node.fail("expected an ISO 8601 time", name)


def _extras(extras: Fields) -> dict[str, Any]:
    return {key: _shelves(extras.one(key)) for key, kept in extras.data.items() if kept is not None}


def _shelves(kept: Fields) -> dict[str, Any]:
    shelves = without_nulls(kept.data)
    for shelf in SHELVES:
        if kept.take(shelf, dict) and shelf == "inner":
            shelves[shelf] = _extras(kept.one(shelf))
    return shelves
