"""Gathers flat items into turns, and spreads turns over items again."""

from collections.abc import Iterable, Sequence
from typing import Any

from dragoman import (
    AIMessage,
    HumanMessage,
    Media,
    Message,
    Part,
    Refusal,
    ServerToolCall,
    SystemMessage,
    Text,
    ToolCall,
    ToolMessage,
    Unknown,
    WriteContext,
)
from dragoman.toolkit import (
    Fields,
    hints_of,
)

from .blocks import BLOCKS, READABLE_CALLS, write_block
from .builtin import add_outcome, approvals_without_call, read_builtin
from .calls import CALLS
from .content import write_blocks
from .kinds import BUILTIN_RESULTS, CALL_TYPES, Item, is_result
from .messages import ENVELOPE, MESSAGES, answer_parts, write_answer
from .results import answer, function_output, read_result

# The types of items that stand for what only the server can read. A reference needs no type.
_ON_THE_SERVER = (None, "item_reference", "compaction")

_ONE_PART = frozenset({"reasoning", *CALL_TYPES, *BUILTIN_RESULTS})


def read_items(
    items: Iterable[Fields],
    issuer: str = "openai",
    *,
    one_turn: bool = False,
) -> list[Message]:
    """The messages that a list of items spells. The model's items in a row are one turn.

    Two of its plain messages in a row are two turns, unless `one_turn` says that they all came
    in one response.
    """
    messages: list[Message] = []
    turn = _Turn(messages, one_turn)
    hosted: set[str | None] = set()
    items = list(items)
    waiting = approvals_without_call([item.data for item in items])
    for index, item in enumerate(items):
        data = item.data
        kind = data.get("type")
        if kind is not None and type(kind) is not str:
            item.need("type", str)
        if kind == "message" or (not kind and (data.get("role") or not _is_reference(data))):
            if type(message := MESSAGES.read(item)) is AIMessage:
                turn.add(answer_parts(message, item.context.format), is_message=True)
            else:
                turn.close()
                messages.append(message)
        elif is_result(data) and not (hosted and str(data.get("call_id")) in hosted):
            turn.close()
            messages.append(read_result(item))
        elif index in waiting:
            turn.add(read_builtin(item))
        elif kind == "mcp_approval_response" and turn.parts:
            turn.add([item.unknown(item=True)])  # The model's turn goes on, and no one has spoken.
        elif kind in _ONE_PART:
            turn.add([BLOCKS.read(item, issuer)])
        elif kind in READABLE_CALLS:
            turn.add(parts := read_builtin(item))
            if kind == "shell_call" and isinstance(parts[0], ServerToolCall):
                hosted.add(parts[0].id)  # Its output doesn't say where it ran.
        elif (message := _read_opaque(item)).role == "assistant":
            turn.add(list(message.parts))
        else:
            turn.close()
            messages.append(message)
    turn.close()
    return messages


class _Turn:
    """The model's items since anyone else last spoke."""

    def __init__(self, messages: list[Message], is_one: bool) -> None:
        self.messages, self.is_one = messages, is_one
        self.parts: list[Part] = []
        self.ends_in_message = self.has_calls = False

    def add(self, parts: list[Part], is_message: bool = False) -> None:
        if is_message and self.ends_in_message and not (self.has_calls or self.is_one):
            self.close()
        self.parts += parts
        self.ends_in_message = is_message
        self.has_calls = self.has_calls or type(parts[0]) is ToolCall

    def close(self) -> None:
        if parts := self.parts:
            first = parts[0]
            if type(first) is Text and not first.text and len(parts) == 1 and _is_filler(first):
                self.messages.append(AIMessage(extras=first.extras))
            else:
                self.messages.append(AIMessage(parts))
            self.parts = []
            self.ends_in_message = self.has_calls = False


def _is_filler(part: Text) -> bool:
    """Whether this empty text only stands for a message item that has no content."""
    return not any("type" in hints_of(part, format) for format in part.extras)


def _is_reference(data: dict[str, Any]) -> bool:
    return [key for key, value in data.items() if value is not None] == ["id"]


def _read_opaque(item: Fields) -> Message:
    """An item that only this API has a use for, in a turn of whoever it speaks for."""
    part = item.unknown(item=True, continued=item.data.get("type") in _ON_THE_SERVER)
    role = item.data.get("role")
    if role in ("system", "developer"):
        return SystemMessage(part, role=role)
    if role == "user" or item.data.get("type") == "mcp_approval_response":
        return HumanMessage(part)
    return AIMessage(part)


def write_items(messages: Sequence[Message], context: WriteContext) -> list[Item]:
    items: list[Item] = []
    calls: dict[str | None, tuple[ToolCall, Item]] = {}
    for message in messages:
        if isinstance(message, AIMessage):
            _write_turn(message, items, calls, context)
        elif isinstance(message, ToolMessage):
            items.append(_write_result(message, calls, context))
        else:
            items += _write_message(message, context)
    return items


def _write_message(message: Message, context: WriteContext) -> list[Item]:
    context.take(message)
    parts = message.parts
    whole: list[Item] = []
    if len(parts) != 1 or type(parts[0]) is not Text:
        loose = [part for part in parts if _is_item(part, context)]
        whole = [item for part in loose if (item := write_block(part, context))]
        parts = tuple([part for part in parts if _is_said(part, message, context)])
        if whole and not parts:
            return whole
    item = {"role": message.role, "content": write_blocks(parts, context)}
    # A repaired result has become the user's turn, and its fields have no place there.
    if message.extras and "type" not in context.hints(message):
        context.restore(message, item)
    return [item, *whole]


def _is_item(part: Part, context: WriteContext) -> bool:
    return isinstance(part, Unknown) and bool(context.hints(part).get("item"))


def _is_said(part: Part, message: Message, context: WriteContext) -> bool:
    if isinstance(part, Media):
        return context.adapter.accepts(part, message, context)
    return not _is_item(part, context)


def _write_result(
    message: ToolMessage, calls: dict[str | None, tuple[ToolCall, Item]], context: WriteContext
) -> Item:
    call, call_item = calls.get(message.tool_call_id, (None, {}))
    if item := answer(message, call_item.get("type"), context):
        return item
    if call is not None:
        text = f"this result can't answer a {call_item['type']}, so the call is a function's"
        context.note("change", "call-retyped", text, dict(call_item), at=call)
        call_item.clear()
        call_item |= CALLS.write(context.evolve(call, extras={}), context) or {}
    return function_output(message, context)


def _write_turn(
    message: AIMessage,
    items: list[Item],
    calls: dict[str | None, tuple[ToolCall, Item]],
    context: WriteContext,
) -> None:
    context.take(message)
    start = len(items)
    spoken: list[Part] = []
    for part in message.parts:
        hints, cls = context.hints(part), type(part)
        is_block = cls in (Media, Unknown) and not ("item" in hints or "outcome" in hints)
        is_spoken = is_block or cls is Text or cls is Refusal
        if is_spoken and not hints.get("opens"):
            if cls is not Media or (hints and context.checking):
                spoken.append(part)
            continue
        if not (is_spoken or "outcome" in hints or context.adapter.accepts(part, message, context)):
            continue
        if spoken:
            items.append(write_answer(spoken, len(items), context))
            spoken = []
        if is_spoken:
            spoken.append(part)
        elif "outcome" in hints:
            add_outcome(part, items[-1] if len(items) > start else {}, context)
        elif item := write_block(part, context):
            items.append(item)
            if isinstance(part, ToolCall):
                calls[part.id] = part, item
    if spoken:
        items.append(write_answer(spoken, len(items), context))
    if len(items) == start:
        envelope = {ENVELOPE: {"role": "assistant", "content": ""}}
        items.append(context.restore(message, envelope)[ENVELOPE])
