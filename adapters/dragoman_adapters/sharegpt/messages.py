"""A record's turns, both ways."""

from collections.abc import Sequence
from typing import Any

from dragoman import AIMessage, Message, ToolMessage, WriteContext
from dragoman.toolkit import (
    Fields,
    answered_calls,
    has_markup,
    message_class,
    take_if_string,
    usual_role,
)

from .media import MediaReader, MediaWriter
from .replies import read_function_call, write_reply

BETWEEN_RESULTS = "\n</tool_response>\n<tool_response>\n"
_ROLES = {
    "system": "system",
    "function_call": "assistant",
    **dict.fromkeys(("observation", "tool", "function", "function_response"), "tool"),
}
_USUAL = frozenset({"system", "human", "gpt", "function_call", "observation"})
_TAGS = _USUAL | {"user", "assistant", *_ROLES}
_TAG_OF_ROLE = {"user": "human", "assistant": "gpt", "tool": "observation", "developer": "system"}


def _role_of(tag: str) -> str:
    return _ROLES.get(tag) or usual_role(tag) or tag


def read_turn(
    turn: Fields, keys: tuple[str, str], media: MediaReader, last: Message | None, **hints: Any
) -> list[Message]:
    tag, value = turn.word(keys[0], _TAGS), turn.need(keys[1], str)
    turn.refuse_strays()
    role = _role_of(tag)
    hints["tag"] = None if tag in _USUAL and keys[0] == "from" else tag
    if role == "assistant":
        return [_read_reply(turn, keys[1], value, tag == "function_call", media, hints)]
    if role == "tool":
        pieces = value.split(BETWEEN_RESULTS)
        if not isinstance(last, AIMessage) or len(pieces) > len(last.tool_calls):
            pieces = [value]
        name = id = None
        if len(pieces) == 1:
            name, id = (
                take_if_string(turn, "name") or None,
                take_if_string(turn, "tool_call_id") or None,
            )
        extras = turn.extras(**hints, own_turn=True, named=bool(name), with_id=bool(id))
        first = ToolMessage(media.parts(pieces[0]), name=name, tool_call_id=id, extras=extras)
        return [first, *[ToolMessage(media.parts(piece)) for piece in pieces[1:]]]
    return [message_class(role)(media.parts(value), role=role, extras=turn.extras(**hints))]


def _read_reply(
    turn: Fields, key: str, value: str, is_call: bool, media: MediaReader, hints: dict[str, Any]
) -> Message:
    reasoning, said, calls = (
        read_function_call(value, turn, key, hints) if is_call else ([], value, [])
    )
    if is_call:
        hints["tag"] = None if calls else "function_call"
    reply = AIMessage([*reasoning, *media.parts(said), *calls], extras=turn.extras(**hints))
    if is_call and not calls and "<tool_call>" not in value:  # The core reads or reports those.
        text = "this function_call turn is no JSON with a name and arguments, and was read as text"
        turn.context.note("problem", "calls-missing", text, value, at=reply)
    return reply


def read_chosen(record: Fields, keys: tuple[str, str], media: MediaReader) -> list[Message]:
    """Of a preference pair, the chosen reply ends the conversation; `rejected` stays a column."""
    chosen = record.data.get("chosen")
    if record.data.get("rejected") is None or type(chosen) not in (dict, str):
        return []
    if type(chosen) is dict:
        return read_turn(record.one("chosen"), keys, media, None, chosen="turn")
    record.ignore("chosen")
    return [
        _read_reply(Fields({}, record), "chosen", str(chosen), False, media, {"chosen": "text"})
    ]


def write_turns(
    messages: Sequence[Message], keys: tuple[str, str], media: MediaWriter, context: WriteContext
) -> list[dict[str, Any]]:
    turns: list[dict[str, Any]] = []
    answered = answered_calls(messages)
    for index, message in enumerate(messages):
        value = media.text(message)
        if isinstance(message, AIMessage):
            value = write_reply(message, value, context)
        elif isinstance(message, ToolMessage):
            _check_result(message, value, context)
            is_own_turn = context.checking and context.hints(message).get("own_turn")
            is_apart = is_own_turn or index not in answered  # Joined, it would be another's.
            if index and messages[index - 1].role == "tool" and not is_apart:
                turns[-1][keys[1]] += BETWEEN_RESULTS + value
                continue
        turn = {keys[0]: _tag(message, keys[0] == "role", context), keys[1]: value}
        if isinstance(message, ToolMessage):
            turn |= _labels(message, context)
        turns.append(context.restore(message, turn))
    return turns


def _tag(message: Message, as_roles: bool, context: WriteContext) -> str:
    if isinstance(message, AIMessage) and message.tool_calls:
        return "function_call"
    tag: str | None = context.hints(message).get("tag")
    if tag and _role_of(tag) == message.role:
        return tag
    if as_roles and message.role in ("user", "assistant"):
        return message.role
    return _TAG_OF_ROLE.get(message.role, message.role)


def _labels(result: ToolMessage, context: WriteContext) -> dict[str, Any]:
    """The name and the id, where the record had them."""
    labels, hints = {}, context.hints(result)
    for hint, key in (("named", "name"), ("with_id", "tool_call_id")):
        if hints.get(hint) and (value := getattr(result, key)):
            labels[key] = value
            context.take(result, key)
    return labels


def _check_result(result: ToolMessage, value: str, context: WriteContext) -> None:
    if BETWEEN_RESULTS in value and not (context.checking or has_markup(result)):
        text = "this result holds the tags that stand between results"
        context.note("problem", "markup-in-text", text, value, at=result)
