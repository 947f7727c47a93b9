"""Sorts rows that are one message each into their conversations."""

from __future__ import annotations

import re
from itertools import pairwise
from typing import Any

from .._contract.fields import holds_turns
from .._model.errors import InvalidInputError
from .._model.json_text import from_text
from ..toolkit import first_value, to_time, usual_role
from .cells import CONVERSATION_IDS, REFERENCES, SPEAKERS, TEXTS, USER_IDS, is_reference, unquoted

# Rows without any of these keys need no closer look.
SIGNS = frozenset((*CONVERSATION_IDS, *USER_IDS, *REFERENCES))

Row = dict[str, Any]

_BODIES = frozenset((*TEXTS, "parts", "tool_calls", "calls", "data"))
_CONVERSATION, _USER = (
    {name: rank for rank, name in enumerate(names)} for names in (CONVERSATION_IDS, USER_IDS)
)
# Unlike a position, these may be the same for a prompt and its answer.
_ORDERS = """messageindex messagenumber turnindex turnnumber turnid turn sequence seq order
    time timestamp createdat created sentat datetime""".split()
_RANKS = {"system": 0, "user": 1}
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
    found = _id(row, _CONVERSATION)
    return found if found is not None and message_in(row) is not None else None


def grouped(rows: list[Any]) -> list[list[int]] | None:
    """The numbers of each conversation's rows, or None unless every item is one message."""
    if not all(message_in(row) is not None for row in rows):
        return None
    groups: dict[str | None, list[int]] = {}
    for number, row in enumerate(rows):
        groups.setdefault(_id(row, _CONVERSATION), []).append(number)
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


def bare_message(row: Row) -> Row | None:
    """A row's message, without its conversation's id and the empty cells of other rows' keys."""
    if (message := message_in(row)) is not row:
        return message
    return {
        key: value
        for key, value in row.items()
        if key not in _CONVERSATION and (value is not None or key in TEXTS)
    }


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


def _role(row: Row) -> str:
    speaker = _speaker(message_in(row) or {}) or ""
    return usual_role(speaker) or speaker.lower()


def _is_users(row: Row) -> bool:
    return _role(row) == "user"


def _is_prompt(row: Row) -> bool:
    return _is_users(row) and any(map(is_reference, row))


def _id(row: Row, ranks: dict[str, int]) -> str | None:
    for name in sorted(row.keys() & ranks.keys(), key=ranks.__getitem__):
        if type(value := row[name]) in (str, int, float) and value == value and value != "":
            # A data frame makes floats of a column of integers that has a gap.
            return str(value).removesuffix(".0") if type(value) is float else str(value).strip()
    return None


def _by_user(rows: list[Row], group: list[int]) -> list[list[int]]:
    """A row that names none of the users belongs to the one who spoke last, if only one waits."""
    users: dict[str | None, list[int]] = {
        _id(rows[number], _USER): [] for number in group if _is_users(rows[number])
    }
    users.pop(None, None)
    if len(users) < 2:
        return [group]
    last = next(iter(users))
    waiting: set[str | None] = set()
    for number in group:
        if (user := _id(rows[number], _USER)) in users:
            last = user
        elif len(waiting) > 1:
            message = "several users wait for an answer, and this row names none; add its user_id"
            raise InvalidInputError(message, path=f"[{number}]")
        users[last].append(number)
        if _is_users(rows[number]):
            waiting.add(last)
        else:
            waiting.discard(last)
    return list(users.values())


def _by_position(rows: list[Row], group: list[int]) -> list[list[int]]:
    """Puts numbered rows in order. A number that comes again starts another conversation."""
    places = [str(rows[number].get("position")).removesuffix(".0") for number in group]
    if not all(place.isdecimal() and len(place) < 19 for place in places):
        return [_by_time(rows, group)]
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


def _by_time(rows: list[Row], group: list[int]) -> list[int]:
    """Puts rows in the order of their times or turn numbers, a prompt before its answer.

    Clocks may disagree, so the given order stays if the speakers take turns better in it.
    """
    names = {re.sub(r"[\s_-]", "", str(key)).lower(): key for key in rows[group[0]]}
    for key in [names[name] for name in _ORDERS if name in names]:
        moments = [_moment(rows[number].get(key)) for number in group]
        if len(known := [each for each in moments if each is not None]) < len(group):
            continue
        if known == sorted(known):
            if known[0] == known[-1]:
                continue
            break
        places = list(zip(known, group, strict=True))
        if known == sorted(known, reverse=True):
            places.reverse()
        places.sort(key=lambda place: (place[0], _RANKS.get(_role(rows[place[1]]), 2)))
        return min([number for _, number in places], group, key=lambda o: _repeats(rows, o))
    return group


def _moment(value: Any) -> float | None:
    number = from_text(value, value) if type(value) is str else value
    if type(number) in (int, float):
        return float(number) if abs(number) < 1e30 else None
    return time.timestamp() if (time := to_time(value)) else None


def _repeats(rows: list[Row], order: list[int]) -> int:
    """How often the user speaks twice running, or the model does, or it speaks first."""
    roles = ["assistant", *[_role(rows[number]) for number in order]]
    return sum(a == b for a, b in pairwise(role for role in roles if role != "system"))
