"""Reads structured output in a list of messages as the answer, and writes it back as a call."""

from typing import Any

import attrs

from dragoman import Message, Part, Text, ToolCall, WriteContext
from dragoman.toolkit import Fields, extras_for, hints_of, to_text

from ..traces import RESPONSE, MessageReader, is_receipt, with_answers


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


def receipts_of(message: Message, context: WriteContext) -> list[Any]:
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
