"""Records, and bare lists of turns."""

from collections.abc import Iterator
from itertools import takewhile, zip_longest
from typing import Any

import attrs

from dragoman import (
    AIMessage,
    Conversation,
    InvalidInputError,
    Message,
    ReadContext,
    SystemMessage,
    ToolMessage,
    WriteContext,
)
from dragoman.toolkit import Fields

from ..common.data_sets import read_tools, with_columns, write_tools
from ..common.training import refuse_bad, split_answer, take_rejected, without_rejected
from .detect import MEDIA_KEYS
from .media import MediaReader, MediaWriter
from .messages import read_chosen, read_turn, write_turns
from .replies import CALL_IN_TEXT

# Under these names, another format's column would be read back as a part of the conversation.
_RESERVED = frozenset({"conversations", "system", "tools", "chosen", *MEDIA_KEYS})


def read(data: Any, context: ReadContext) -> Iterator[Conversation]:
    """Turns spelt with `role` aren't detected as this format, but can be read as it."""
    items = context.each(data)
    if any(items[0].data.get(key) is not None for key in ("from", "role")):
        yield _read_record(Fields({}, context), items)
    else:
        yield from map(_read_record, items)


def _read_record(record: Fields, turns: list[Fields] | None = None) -> Conversation:
    """`turns` are given where they came as a bare list, with no record around them."""
    hints: dict[str, Any] = {"derived": turns is not None}
    if turns is None:
        has_messages = record.data.get("conversations") is None and "messages" in record.data
        key = "messages" if has_messages else "conversations"
        record.need(key, list)
        turns, hints["messages"] = record.each(key), has_messages
    hints["roles"] = bool(turns) and turns[0].data.get("from") is None
    keys = ("role", "content") if hints["roles"] else ("from", "value")
    media = MediaReader(record)
    messages: list[Message] = []
    if system := record.take("system", str):
        extras = Fields({}, record).extras(column=True)
        messages.append(SystemMessage(media.parts(system), extras=extras))
    for turn in turns:
        messages += read_turn(turn, keys, media, messages[-1] if messages else None)
    messages += read_chosen(record, keys, media)
    if unplaced := media.unplaced():
        index = next((i for i, m in enumerate(messages) if m.role == "user"), None)
        if index is None:
            record.fail("the record has media, but no placeholder and no user turn for them")
        messages[index] = attrs.evolve(messages[index], parts=(*unplaced, *messages[index].parts))
    _report_prose(messages, record)
    _report_doubtful_results(messages, record)
    tools = read_tools(record, hints)
    metadata = record.columns()
    hints |= {"media_keys": media.keys or None, "single": media.single or None}
    return Conversation(messages, tools=tools, metadata=metadata, extras=record.extras(**hints))


def _report_prose(messages: list[Message], record: Fields) -> None:
    for message, after in zip_longest(messages, messages[1:]):
        is_prose = isinstance(message, AIMessage) and not message.tool_calls
        is_prose = is_prose and "<tool_call>" not in message.text  # The core reads those.
        if is_prose and (isinstance(after, ToolMessage) or CALL_IN_TEXT.search(message.text)):
            text = "this turn holds its calls only as text"
            record.context.note("problem", "calls-missing", text, message.text, at=message)
            return


def _report_doubtful_results(messages: list[Message], record: Fields) -> None:
    for index, message in enumerate(messages):
        if isinstance(message, AIMessage) and (count := len(message.tool_calls)) > 1:
            results = list(takewhile(_is_result, messages[index + 1 : index + 1 + count]))
            is_labelled = all(r.name or getattr(r, "tool_call_id", None) for r in results)
            if len(results) < count and not is_labelled:
                text = f"the record doesn't say which of these {count} calls have no result"
                record.context.note("problem", "content-missing", text, at=message)


def _is_result(message: Message) -> bool:
    return message.role == "tool"


def write(conversation: Conversation, context: WriteContext) -> dict[str, Any]:
    hints, media = context.hints(conversation), MediaWriter(context)
    keys = ("role", "content") if hints.get("roles") else ("from", "value")
    messages = conversation.messages
    turns: list[dict[str, Any]] = []
    out: dict[str, Any] = {"messages" if hints.get("messages") else "conversations": turns}
    if messages and context.hints(messages[0]).get("column"):
        out["system"], messages = media.text(messages[0]), messages[1:]
    turns += write_turns(messages, keys, media, context)
    form = context.hints(messages[-1]).get("chosen") if messages else None
    if form and (context.shape == "record" or context.native):
        out["chosen"] = turns.pop() if form == "turn" else turns.pop()[keys[1]]
    elif context.shape == "preference":
        rejected = _rejected_turn(conversation, context)
        out |= {"chosen": turns.pop(), "rejected": write_turns([rejected], keys, media, context)[0]}
    if conversation.tools:
        out["tools"] = write_tools(conversation, context)
    for kind, items in media.lists().items():
        is_single = kind in hints.get("single", ()) and len(items) == 1
        out[hints.get("media_keys", {}).get(kind, f"{kind}s")] = items[0] if is_single else items
    if "rejected" not in out:
        return with_columns(conversation, out, _RESERVED, context)
    return with_columns(without_rejected(conversation, context), out, _RESERVED, context)


def _rejected_turn(conversation: Conversation, context: WriteContext) -> Message:
    refuse_bad(conversation, context)
    rejected, chosen = take_rejected(conversation, context), split_answer(conversation.messages)[1]
    if len(rejected) != 1 or len(chosen) != 1:
        raise InvalidInputError("each answer of a ShareGPT pair is one turn, and these have more")
    return rejected[0]
