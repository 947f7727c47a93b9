"""Reads a record and its turns."""

from itertools import takewhile, zip_longest
from typing import Any

import attrs

from dragoman import AIMessage, Conversation, Message, SystemMessage, ToolMessage
from dragoman.toolkit import Fields, label, message_class, usual_role

from .markup import BETWEEN_RESULTS, CALL_IN_TEXT, read_calls, read_reasoning, read_tools
from .media import MediaReader

_ROLES = {
    "system": "system",
    "function_call": "assistant",
    **dict.fromkeys(("observation", "tool", "function", "function_response"), "tool"),
}
_USUAL = frozenset({"system", "human", "gpt", "function_call", "observation"})
_TAGS = _USUAL | {"user", "assistant", *_ROLES}


def role_of(tag: str) -> str:
    return _ROLES.get(tag) or usual_role(tag) or tag


def read_record(record: Fields, turns: list[Fields] | None = None) -> Conversation:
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
        messages += _read_turn(turn, keys, media, messages[-1] if messages else None)
    messages += _read_chosen(record, keys, media)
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


def _read_turn(
    turn: Fields, keys: tuple[str, str], media: MediaReader, last: Message | None, **hints: Any
) -> list[Message]:
    tag, value = turn.word(keys[0], _TAGS), turn.need(keys[1], str)
    turn.refuse_strays()
    role = role_of(tag)
    hints["tag"] = None if tag in _USUAL and keys[0] == "from" else tag
    if role == "assistant":
        return [_read_reply(turn, keys[1], value, tag == "function_call", media, hints)]
    if role == "tool":
        pieces = value.split(BETWEEN_RESULTS)
        if not isinstance(last, AIMessage) or len(pieces) > len(last.tool_calls):
            pieces = [value]
        name = id = None
        if len(pieces) == 1:
            name, id = label(turn, "name") or None, label(turn, "tool_call_id") or None
        extras = turn.extras(**hints, own_turn=True, named=bool(name), with_id=bool(id))
        first = ToolMessage(media.parts(pieces[0]), name=name, tool_call_id=id, extras=extras)
        return [first, *[ToolMessage(media.parts(piece)) for piece in pieces[1:]]]
    return [message_class(role)(media.parts(value), role=role, extras=turn.extras(**hints))]


def _read_reply(
    turn: Fields, key: str, value: str, is_call: bool, media: MediaReader, hints: dict[str, Any]
) -> Message:
    reasoning, said = read_reasoning(value, hints)
    said, calls = read_calls(said, turn, key, hints) if is_call else (said, [])
    if is_call:
        hints["tag"] = None if calls else "function_call"
    reply = AIMessage([*reasoning, *media.parts(said), *calls], extras=turn.extras(**hints))
    if is_call and not calls:
        text = "this function_call turn is no JSON with a name and arguments, and was read as text"
        turn.context.note("problem", "calls-missing", text, value, at=reply)
    return reply


def _read_chosen(record: Fields, keys: tuple[str, str], media: MediaReader) -> list[Message]:
    """Of a preference pair, the chosen reply ends the conversation; `rejected` stays a column."""
    chosen = record.data.get("chosen")
    if record.data.get("rejected") is None or type(chosen) not in (dict, str):
        return []
    if type(chosen) is dict:
        return _read_turn(record.one("chosen"), keys, media, None, chosen="turn")
    record.ignore("chosen")
    return [
        _read_reply(Fields({}, record), "chosen", str(chosen), False, media, {"chosen": "text"})
    ]


def _report_prose(messages: list[Message], record: Fields) -> None:
    for message, after in zip_longest(messages, messages[1:]):
        is_prose = isinstance(message, AIMessage) and not message.tool_calls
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
