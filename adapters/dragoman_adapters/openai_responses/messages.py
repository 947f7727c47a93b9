"""Message items: those with a role and content."""

from typing import Any

import attrs

from dragoman import (
    AIMessage,
    HumanMessage,
    Message,
    Part,
    SystemMessage,
    Text,
    WriteContext,
)
from dragoman.toolkit import (
    Content,
    Custom,
    Extra,
    Fields,
    Key,
    Shape,
    Table,
    extras_for,
    read_role,
)

from ..common import message_id
from .content import CONTENT, fitting, write_content
from .kinds import ROLES, Item

# A turn may have several message items. Each one's own fields are kept under this key, in the
# extras of its first part.
ENVELOPE = "message item"

_BARE = {"type", "text"}


def _odd_content(item: Fields) -> None:
    if item.take("content", object) not in (None, "", []):
        item.fail("expected a string or a list of blocks", "content")
    item.absent(content="")


def _read_respelt(item: Fields, issuer: str) -> Any:
    role = read_role(item, ROLES)
    if role in ("tool", "function"):
        item.fail(
            f"the role {role!r} belongs to another format than {item.context.format}, where a "
            "result is a function_call_output; convert each format's messages on their own",
            "role",
        )
    return MESSAGES.read(Fields({**item.data, "role": role}, item)) if role in ROLES else None


def _message(cls: type[Message], role: str | Key, **how: Any) -> Shape:
    content = Content(CONTENT, hints_lists=None, otherwise=_odd_content)
    extras = {
        "type": Extra("message", "", None),
        "id": Extra(kind=str),
        "status": Extra("completed"),
    }
    return Shape(cls, {"role": role, "content": content, **extras}, only="reading", **how)


MESSAGES = Table(
    _message(HumanMessage, "user"),
    _message(AIMessage, "assistant"),
    _message(SystemMessage, "system", fixed={"role": "system"}),
    _message(SystemMessage, "developer", fixed={"role": "developer"}),
    Custom(None, read=_read_respelt),
    _message(Message, Key("role", need=True)),
    tag="role",
)


def answer_parts(message: Message, format: str) -> list[Part]:
    """The parts of one of the model's message items. The first keeps the item's own extras."""
    first, *others = message.parts or [Text("")]
    if not (first.extras or message.extras) and isinstance(first, Text):
        return [Text(first.text, extras={format: {"hints": {"opens": True}}})]
    extras = extras_for(
        format, first.extras, hints={"opens": True}, inner={ENVELOPE: message.extras}
    )
    return [attrs.evolve(first, extras=extras), *others]


def write_answer(parts: list[Part], index: int, context: WriteContext) -> Item:
    """One message item. It is a plain string where it can be, since blocks call for an id."""
    first = parts[0]
    item: Item = {"role": "assistant"}
    if all(isinstance(part, Text) and "type" not in context.hints(part) for part in parts):
        for part in parts:
            context.take(part)
        item["content"] = (
            first.text if len(parts) == 1 and isinstance(first, Text) else AIMessage(parts).text
        )
    else:
        blocks = [write_content(p, context, fitting(p, "output_text", context)) for p in parts]
        item["content"] = [block for block in blocks if block is not None]
        for block in item["content"]:
            block.pop(ENVELOPE, None)
    is_own = context.hints(first).get("opens")
    if is_own:
        item = context.restore(first, {ENVELOPE: item})[ENVELOPE]
    if type(item.get("content")) is list and not (item.get("id") or (is_own and context.checking)):
        _complete(item, message_id(index), parts, context)
    return item


def _complete(item: Item, id: str, parts: list[Part], context: WriteContext) -> None:
    """Make a string of blocks that say no more than one would, and else give their item an id."""
    blocks = item["content"]
    if all(
        block.get("type") == "output_text" and not any(block[key] for key in block.keys() - _BARE)
        for block in blocks
    ):
        item["content"] = AIMessage(parts).text
        if item.get("status") == "completed":
            del item["status"]
        return
    item |= {"type": "message", "id": id, "status": item.get("status") or "completed"}
    text = f"a message with blocks needs an id, and got {id!r}"
    context.note("change", "id-missing", text, id, at=parts[0])
