"""Turns what was noted about nodes into notices, with paths and JSON values."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import attrs

from .credentials import masked
from .extras import said
from .json_text import copied
from .messages import Conversation, Message
from .node import Node
from .notices import Notice, NoticeKind
from .parts import Part


class Note(NamedTuple):
    """A notice that hasn't been asked for yet."""

    kind: NoticeKind
    code: str
    message: str
    value: Any
    at: int | None  # The id of a node.


def notices_from(notes: Sequence[Note], conversation: Conversation) -> list[Notice]:
    if not notes:
        return []
    paths = _paths({note.at for note in notes if note.at is not None}, conversation)
    return [
        Notice(
            code,
            kind=kind,
            path=paths.get(at, ""),
            message=message,
            value=value if type(value) is str else as_data(value),
        )
        for kind, code, message, value, at in notes
    ]


def _paths(wanted: set[int], conversation: Conversation) -> dict[int | None, str]:
    paths: dict[int | None, str] = {}
    if not wanted:
        return paths
    if conversation.settings is not None:
        paths[id(conversation.settings)] = "settings"
    for index, tool in enumerate(conversation.tools):
        if id(tool) in wanted:
            paths[id(tool)] = f"tools[{index}]"
    if wanted <= paths.keys():
        return paths
    for index, message in enumerate(conversation.messages):
        if id(message) in wanted:
            paths[id(message)] = f"messages[{index}]"
        position = 0
        for part in message.parts:
            if id(part) in wanted:
                paths[id(part)] = f"messages[{index}].parts[{position}]"
            position += 1  # noqa: SIM113
    return paths


def as_data(value: Any) -> Any:
    """A notice's value as JSON data of its own, without credentials.

    A node shows the fields that are set.
    """
    if isinstance(value, (tuple, list)):
        return [as_data(item) for item in value]
    if not isinstance(value, Node):
        return masked(copied(value))
    data: dict[str, Any] = {}
    if isinstance(value, Part):
        data["type"] = type(value).__name__
    for field in attrs.fields(type(value)):
        item = getattr(value, field.name)
        is_role = field.name == "role" and isinstance(value, Message)
        if field.name != "extras" and (item != field.default or is_role):
            is_said = field.name in ("arguments", "output", "parameters")
            data[field.name] = copied(item) if is_said or type(item) is str else as_data(item)
    extras = {format: said(kept, written=False) for format, kept in value.extras.items()}
    if extras := {format: fields for format, fields in extras.items() if fields}:
        data["extras"] = masked(copied(extras))
    return data
