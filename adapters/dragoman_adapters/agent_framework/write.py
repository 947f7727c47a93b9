"""Writes messages as `Message.to_dict()` gives them."""

from typing import Any

from dragoman import Message, ToolMessage, WriteContext

from .._carriers import joins, result_role
from .blocks import WRITERS
from .results import write_result


def write_messages(messages: tuple[Message, ...], context: WriteContext) -> list[dict[str, Any]]:
    written: list[dict[str, Any]] = []
    for message in messages:
        hints = context.hints(message)
        if isinstance(message, ToolMessage) and not hints.get("no_result"):
            out = _write_result(message, context)
            owner = out["contents"][0]
            # The framework's own loop puts all of a turn's results in one message.
            is_sibling = "role" not in hints and bool(written) and written[-1]["role"] == "tool"
        else:
            out, is_sibling = _write_turn(message, context), False
            owner = out
        approvals = owner.pop("approvals", {}) if hints.get("approved") else {}
        if hints.get("approved"):
            written += owner.pop("earlier_approvals", {}).get("messages", ())
        if is_sibling or joins(message, written, context):
            written[-1]["contents"] = written[-1].get("contents") or []
            written[-1]["contents"] += out["contents"]
        else:
            written.append(out)
        written += approvals.get("messages", ())
    return written


def _write_turn(message: Message, context: WriteContext) -> dict[str, Any]:
    out = {"type": "message", "role": message.role, "contents": context.blocks(message, WRITERS)}
    if message.name and not isinstance(message, ToolMessage):
        out["author_name"] = message.name
    if message.id:
        out["message_id"] = message.id
    return context.restore(message, out | {"additional_properties": {}})


def _write_result(result: ToolMessage, context: WriteContext) -> dict[str, Any]:
    carrier = {"type": "message", "role": result_role(result, context), "additional_properties": {}}
    context.omit(result, "id")
    item = write_result(result, carrier, context)
    return {**item.pop("carrier"), "contents": [item]}
