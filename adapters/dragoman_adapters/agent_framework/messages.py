"""Messages, both ways. They are written as `Message.to_dict()` gives them."""

from typing import Any

import attrs

from dragoman import Message, Part, ServerToolCall, ToolCall, ToolMessage, WriteContext
from dragoman.toolkit import Fields, extras_for, leftovers_of, message_class, read_role, steps

from ..common import RoleTurns
from .blocks import WRITERS, read_block, read_hosted_function_result
from .results import read_result, write_result

STEPS = (steps.pair_results(), steps.call_ids())

_ROLES = frozenset({"system", "developer", "user", "assistant", "tool"})


class _Turns(RoleTurns):
    def joins(self, group: list[Message], message: Message, context: WriteContext) -> bool:
        hints, is_result = context.hints(message), self.is_result(message, context)
        if "joined" not in hints and (not is_result or "role" in hints):
            return False
        # Approvals are messages of their own, which end a turn.
        if leftovers_of(group[-1], context.format, "approvals") or leftovers_of(
            message, context.format, "earlier_approvals"
        ):
            return False
        # The framework's own loop puts all of a turn's results in one message.
        if is_result and self.role_of(group[0], context) == "tool":
            return True
        return super().joins(group, message, context)


_TURNS = _Turns(together=[(ToolMessage, ToolMessage)])


def read_messages(items: list[Fields]) -> list[Message]:
    """A message of approvals alone is kept in the extras of the message before, or the first."""
    messages: list[Message] = []
    approvals: dict[int, list[Any]] = {}
    groups = read_groups(items)
    parts = [part for group in groups for message in group for part in message.parts]
    called = {part.name for part in parts if isinstance(part, ToolCall | ServerToolCall)}
    are_bare = [_only_approves(item.data, called) for item in items]
    has_turns = not all(are_bare)
    for item, group, is_bare in zip(items, groups, are_bare, strict=True):
        if is_bare and (messages or has_turns):
            approvals.setdefault(len(messages) - 1, []).append(item.data)
        else:
            messages += group
    for place, replies in approvals.items():
        key, place = ("approvals", place) if place >= 0 else ("earlier_approvals", 0)
        context, message = items[0].context, messages[place]
        inner = {key: Fields({"messages": replies}, context).extras()}
        extras = extras_for(context.format, message.extras, inner=inner, hints={"approved": True})
        messages[place] = attrs.evolve(message, extras=extras)
    return messages


def _only_approves(message: dict[str, Any], called: set[str]) -> bool:
    contents = message.get("contents")
    return bool(contents) and all(_is_approval(content, called) for content in contents or ())


def _is_approval(content: dict[str, Any], called: set[str]) -> bool:
    """A request counts only if its tool is called somewhere. Otherwise it stays a message."""
    match content:
        case {"type": "function_approval_request", "function_call": {"name": str(name)}}:
            return name in called
    return content.get("type") == "function_approval_response"


def read_groups(items: list[Fields]) -> list[list[Message]]:
    """The messages that each item holds."""
    hosted: set[str | None] = set()
    return [_read_message(item, hosted) for item in items]


def _read_message(message: Fields, hosted: set[str | None]) -> list[Message]:
    role = read_role(message, _ROLES)
    if message.data.get("type") == "message":
        message.ignore("type")
    elif message.data.get("type") is not None:
        message.fail(f"expected 'message', found {message.data['type']!r}", "type")
    message.absent(type="message", contents=[], additional_properties={})
    items: list[Any] = [read_item(content, hosted) for content in message.each("contents")]
    opens_with_result = bool(items) and isinstance(items[0], ToolMessage)
    name = id = None
    # On a result the author is the agent, not the tool.
    if role != "tool" and not opens_with_result:
        name, id = message.take("author_name", str), message.take("message_id", str)
    message.refuse_strays()
    extras = message.extras(no_result=role == "tool" and not opens_with_result)
    turn = message_class(role)(items, role=role, name=name, id=id, extras=extras)
    return _TURNS.split([turn], message.context.format)


def read_item(content: Fields, hosted: set[str | None]) -> Part | ToolMessage:
    if content.data.get("type") not in ("function_result", "computer_tool_result"):
        part = read_block(content)
        if isinstance(part, ServerToolCall) and part.id:
            hosted.add(part.id)
        return part
    if (id := content.take("call_id", str)) in hosted:
        hosted.remove(id)
        return read_hosted_function_result(content)
    return read_result(content)


def write_messages(messages: tuple[Message, ...], context: WriteContext) -> list[dict[str, Any]]:
    written: list[dict[str, Any]] = []
    for group in _TURNS.groups(messages, context):
        for place, message in enumerate(group):
            if _TURNS.is_result(message, context):
                role = _TURNS.role_of(message, context)
                carrier = {"type": "message", "role": role, "additional_properties": {}}
                owner = write_result(message, carrier, context)
                out = {**owner.pop("carrier"), "contents": [owner]}
            else:
                out = owner = _write_message(message, context)
            has_approvals = "approved" in context.hints(message)
            if has_approvals:
                written += owner.pop("earlier_approvals", {}).get("messages", ())
            if place:
                written[-1]["contents"] = written[-1].get("contents") or []
                written[-1]["contents"] += out["contents"]
            else:
                written.append(out)
            if has_approvals:
                written += owner.pop("approvals", {}).get("messages", ())
    return written


def _write_message(message: Message, context: WriteContext) -> dict[str, Any]:
    out = {"type": "message", "role": message.role, "contents": context.blocks(message, WRITERS)}
    if message.name and not isinstance(message, ToolMessage):
        out["author_name"] = message.name
    if message.id:
        out["message_id"] = message.id
    return context.restore(message, out | {"additional_properties": {}})
