"""Sorts rows that are one message each into their conversations."""

from __future__ import annotations

from typing import Any

from .._contract.fields import holds_turns
from .._model.errors import InvalidInputError
from ..toolkit import first_value, usual_role
from .cells import CONVERSATION_IDS, REFERENCES, SPEAKERS, TEXTS, USER_IDS, is_reference, unquoted

# Rows without any of these keys need no closer look.
SIGNS = frozenset((*CONVERSATION_IDS, *USER_IDS, *REFERENCES))

Row = dict[str, Any]

_BODIES = frozenset((*TEXTS, "parts", "tool_calls", "calls", "data"))
_KNOWN_TYPES = ("human", "ai", "system", "tool")


def message_in(row: Any) -> Row | None:
    """The message that a row is, or that it holds under `message`."""
    if type(row) is not dict:
        return None
    for each in (row, unquoted(row.get("message"))):
        if type(each) is dict and _speaker(each) and not _BODIES.isdisjoint(each):
            is_record = any(holds_turns(unquoted(each[key])) for key in each if key not in TEXTS)
            return None if is_record else each
    return None


def conversation_of(row: Any) -> str | None:
    """The id of the conversation that a row is one message of."""
    if type(row) is not dict or SIGNS.isdisjoint(row):
        return None
    found = _id(row, CONVERSATION_IDS)
    return found if found is not None and message_in(row) is not None else None


def grouped(rows: list[Any]) -> list[list[int]] | None:
    """The numbers of each conversation's rows, or None unless every item is one message."""
    if not all(message_in(row) is not None for row in rows):
        return None
    groups: dict[str | None, list[int]] = {}
    for number, row in enumerate(rows):
        groups.setdefault(_id(row, CONVERSATION_IDS), []).append(number)
    if None in groups:
        if len(groups) > 2:
            raise without_id(f"[{groups[None][0]}]")
        if len(groups) == 1 and all(_is_prompt(row) for row in rows):
            return [[number] for number in range(len(rows))]
        groups = {None: list(range(len(rows)))}
    return [
        each
        for group in groups.values()
        for own in _by_user(rows, group)
        for each in _by_position(rows, own)
    ]


def shared_columns(rows: list[Row]) -> Row:
    """The columns that are about the whole conversation."""
    values: dict[str, list[Any]] = {}
    for row in rows:
        is_wrapper = message_in(row) is not row
        for key, value in row.items():
            if value is not None and (key != "message" if is_wrapper else _is_shared(key)):
                values.setdefault(key, []).append(value)
    return {key: of[0] if of.count(of[0]) == len(of) else of for key, of in values.items()}


def without_id(path: str = "") -> InvalidInputError:
    message = "this row has no conversation id, as the others have; fill it in"
    return InvalidInputError(message, path=path)


def _is_shared(key: str) -> bool:
    return key in SIGNS or is_reference(key)


def _speaker(message: Row) -> str | None:
    speaker = first_value(message, *SPEAKERS)
    if type(speaker) is str:
        return speaker
    return message["type"] if message.get("type") in _KNOWN_TYPES else None


def _is_users(row: Row) -> bool:
    return usual_role(_speaker(message_in(row) or {}) or "") == "user"


def _is_prompt(row: Row) -> bool:
    return _is_users(row) and any(map(is_reference, row))


def _id(row: Row, names: tuple[str, ...]) -> str | None:
    for name in names:
        if type(value := row.get(name)) in (str, int, float) and value == value and value != "":
            return str(value).strip()
    return None


def _by_user(rows: list[Row], group: list[int]) -> list[list[int]]:
    """A row that names none of the users belongs to the one who spoke last, if only one waits."""
    users: dict[str | None, list[int]] = {
        _id(rows[number], USER_IDS): [] for number in group if _is_users(rows[number])
    }
    users.pop(None, None)
    if len(users) < 2:
        return [group]
    last = next(iter(users))
    waiting: set[str | None] = set()
    for number in group:
        if (user := _id(rows[number], USER_IDS)) in users:
            last = user
        elif len(waiting) > 1:
            message = "several users wait for an answer, and this row names none; add its user_id"
            raise InvalidInputError(message, path=f"[{number}]")
        users[last].append(number)
        waiting = waiting | {last} if _is_users(rows[number]) else waiting - {last}
    return list(users.values())


def _by_position(rows: list[Row], group: list[int]) -> list[list[int]]:
    """Puts numbered rows in order. A number that comes again starts another conversation."""
    places = [str(rows[number].get("position")).removesuffix(".0") for number in group]
    if not all(place.isdecimal() and len(place) < 19 for place in places):
        return [group]
    runs: list[list[tuple[int, int]]] = [[]]
    seen: set[int] = set()
    for place, number in zip(map(int, places), group, strict=True):
        if place in seen:
            runs.append([])
            seen.clear()
        seen.add(place)
        runs[-1].append((place, number))
    if len(runs) > 1 and any(run != sorted(run) or run[0][0] != runs[0][0][0] for run in runs):
        message = "rows of one conversation share a position; give each conversation its own id"
        raise InvalidInputError(message, path=f"[{runs[1][0][1]}]")
    return [[number for _, number in sorted(run)] for run in runs]
