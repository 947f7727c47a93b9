"""Turns what was noted about nodes into notices, with paths and JSON values."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import attrs

from ._extras import said
from ._messages import Conversation, Message
from ._node import Node
from ._notices import Notice, NoticeKind
from ._parts import Part
from ._plain import plain


class Note(NamedTuple):
    """A notice that hasn't been asked for yet."""

    kind: NoticeKind
    code: str
    message: str
    value: Any
    at: int | None  # The id of a node.

    def notice(self, paths: Mapping[int | None, str]) -> Notice:
        path, value = paths.get(self.at, ""), as_data(self.value)
        return Notice(self.code, kind=self.kind, path=path, message=self.message, value=value)


def paths_in(conversation: Conversation) -> dict[int | None, str]:
    paths: dict[int | None, str] = {}
    for index, message in enumerate(conversation.messages):
        paths[id(message)] = path = f"messages[{index}]"
        for position, part in enumerate(message.parts):
            paths[id(part)] = f"{path}.parts[{position}]"
    for index, tool in enumerate(conversation.tools):
        paths[id(tool)] = f"tools[{index}]"
    return paths


def as_data(value: Any) -> Any:
    """A notice's value as JSON data of its own. A node shows the fields that are set."""
    if isinstance(value, tuple | list):
        return [as_data(item) for item in value]
    if not isinstance(value, Node):
        return plain(value)
    data: dict[str, Any] = {}
    if isinstance(value, Part):
        data["type"] = type(value).__name__
    for field in attrs.fields(type(value)):
        item = getattr(value, field.name)
        is_role = field.name == "role" and isinstance(value, Message)
        if field.name != "extras" and (item != field.default or is_role):
            data[field.name] = as_data(item)
    extras = {format: said(kept, written=False) for format, kept in value.extras.items()}
    if extras := {format: fields for format, fields in extras.items() if fields}:
        data["extras"] = plain(extras)
    return data
