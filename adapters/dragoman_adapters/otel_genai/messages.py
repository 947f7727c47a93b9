"""Reads and writes a list of messages. Structured output is read as the answer."""

from collections.abc import Sequence
from typing import Any

import attrs

from dragoman import AIMessage, Message, Part, Text, ToolCall, ToolMessage, WriteContext
from dragoman.toolkit import Fields, Turns, extras_for, hints_of, order_keys, to_text

from ..traces import is_receipt, with_answers
from ..traces.spans import FINISH_REASONS, MESSAGE_KEYS, PART_KEYS, RESPONSE, MessageReader
from .blocks import write_parts, write_result


def read_messages(reader: MessageReader, items: list[Fields], **hints: Any) -> list[Message]:
    """The messages, in which a call that the next message acknowledges is the model's answer."""
    messages: list[Message] = []
    for before, item in zip([None, *items], items, strict=False):
        answer = before and _as_answer(messages[-1], before, item)
        if answer:
            messages[-1] = answer
        else:
            messages += reader.messages([item], **hints)
    if with_answers(messages, set())[0] is not messages:
        text = "structured output stays a call among other results; read the run's spans instead"
        items[0].context.note("problem", "answer-as-call", text)
    return messages


def _receipts_of(message: Message, context: WriteContext) -> list[Any]:
    """The message that acknowledged this one's answer, if that answer is still there."""
    receipt = context.hints(message).get("receipt")
    return [receipt] if receipt and any("call" in context.hints(p) for p in message.parts) else []


def _as_answer(turn: Message, before: Fields, item: Fields) -> Message | None:
    blocks = item.data.get("parts")
    if type(blocks) is not list or not blocks or not all(map(_is_receipt, blocks)):
        return None
    ids, format = [block.get("id") for block in blocks], item.context.format
    recorded = before.data.get("parts") or ()
    if len(recorded) != len(turn.parts):
        return None
    parts: list[Part] = []
    for part, block in zip(turn.parts, recorded, strict=True):
        if isinstance(part, ToolCall) and part.id in ids and block.get("arguments") is not None:
            ids.remove(part.id)
            hints = {**hints_of(part, format), "call": {**block, "arguments": None}}
            part = Text(to_text(block["arguments"]), extras=extras_for(format, hints=hints))
        parts.append(part)
    extras = extras_for(format, turn.extras, hints={"receipt": item.data})
    return None if ids else attrs.evolve(turn, parts=parts, extras=extras)


def _is_receipt(block: Any) -> bool:
    if type(block) is not dict or block.get("type") != RESPONSE:
        return False
    text = block.get("response", block.get("result"))
    return type(text) is str and is_receipt(text)


class _RecordedTurns(Turns):
    """Messages share a turn only if they were read from one, and still have one role."""

    def joins(self, group: list[Message], message: Message, context: WriteContext) -> bool:
        is_joined = context.checking and "joined" in context.hints(message)
        return is_joined and _role(group[0], context) == _role(message, context)


_TURNS = _RecordedTurns()


def write_messages(messages: Sequence[Message], context: WriteContext) -> list[Any]:
    written: list[dict[str, Any]] = []
    for group in _TURNS.groups(messages, context):
        out = _write_message(group[0], context)
        for message in group[1:]:
            out["parts"] = [*(out.get("parts") or ()), *_write_message(message, context)["parts"]]
        written.append(out)
        if context.checking:
            written += _receipts_of(group[-1], context)
    return written


def _role(message: Message, context: WriteContext) -> str:
    recorded: str = context.hints(message).get("role", message.role)
    return recorded if context.checking else message.role


def _write_message(message: Message, context: WriteContext) -> dict[str, Any]:
    hints = context.hints(message)
    context.omit(message, "id", "model", "usage")
    out: dict[str, Any] = {"role": _role(message, context)}
    if isinstance(message, ToolMessage) and not (context.checking and hints.get("bare")):
        block = write_result(message, context)
        block = context.restore(message, out).pop("part", {}) | block
        out["parts"] = [order_keys(block, hints.get("part_order", PART_KEYS))]
        return order_keys(out, hints.get("order", MESSAGE_KEYS))
    if message.name:
        context.take(message, "name")
        out["name"] = message.name
    out["parts"] = write_parts(message, context)
    if isinstance(message, AIMessage) and (reason := message.finish_reason):
        spelt = hints.get("finish_reason", "")
        is_same = spelt and FINISH_REASONS.get(spelt.lower(), "other") == reason
        out["finish_reason"] = spelt if is_same else reason.replace("tool_calls", "tool_call")
    return order_keys(context.restore(message, out), hints.get("order", MESSAGE_KEYS))
