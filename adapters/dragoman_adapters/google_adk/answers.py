"""Structured output, which ADK asks for as a call of `set_model_response`.

ADK stores the answer three times: as the call, as its result, and as a final event of text. It
reads as one text. An attempt that failed validation is text too, and its rejection is feedback
from the user. The parts that aren't read wait in the extras.
"""

import zlib
from collections.abc import Collection, Sequence
from typing import Any

import attrs

from dragoman import Message
from dragoman.toolkit import from_text, hints_of, to_text

from .history import Event, found, parts_of, with_parts

_TOOL = "set_model_response"
_REJECTION = "Validation Error found:"


@attrs.define
class Answers:
    """How the events with structured output are read, by their places."""

    hidden: dict[int, set[int]] = attrs.Factory(dict)
    """The parts that aren't read."""
    stand_ins: dict[int, str] = attrs.Factory(dict)
    """The text that is read in place of the hidden parts."""
    finals: set[int] = attrs.Factory(set)
    """The final events that are read as they are."""


def find_answers(events: list[Event], undone: Collection[int], *, is_whole: bool) -> Answers:
    """Events that aren't `is_whole`, as an eval case's, have their final answer elsewhere."""
    answers = Answers()
    latest: dict[str, int] = {}  # By author, the event with a call whose final event may follow.
    for place, event in enumerate(events):
        parts, author = parts_of(event), str(event.get("author"))
        if not parts or event.get("partial") or (place in undone and not _own(parts)):
            continue
        if own := _own(parts):
            answers.hidden[place] = set(own)
            part = parts[own[-1]]
            if call := found(part, "functionCall"):
                answers.stand_ins[place], latest[author] = to_text(found(call, "args") or {}), place
            elif rejection := _rejection(part):
                answers.stand_ins[place] = rejection
                latest.pop(author, None)
        elif author == "user":
            latest.clear()
        elif (asked := latest.pop(author, None)) is not None and (text := _json_text(parts)):
            others = (part for part in parts_of(events[asked]) if not is_copy(part))
            if all(part.get("thought") for part in others):
                answers.stand_ins[asked], answers.hidden[place] = text, {0}
            else:  # The answer stays after the turn's other words and results.
                del answers.stand_ins[asked]
                answers.finals.add(place)
    for place in () if is_whole else latest.values():
        del answers.stand_ins[place]
    return answers


def _own(parts: list[dict[str, Any]]) -> list[int]:
    calls = (found(part, "functionCall") or found(part, "functionResponse") for part in parts)
    return [place for place, call in enumerate(calls) if found(call, "name") == _TOOL]


def _rejection(part: dict[str, Any]) -> str | None:
    error = found(found(found(part, "functionResponse"), "response"), "error")
    return error if type(error) is str and error.startswith(_REJECTION) else None


def _json_text(parts: list[dict[str, Any]]) -> str | None:
    text = parts[0].get("text") if len(parts) == 1 else None
    return text if type(text) is str and from_text(text) is not None else None


def checksum(messages: Sequence[Message], format: str) -> int | None:
    """A number that changes when an answer is edited, moved or removed."""
    texts = [[i, m.text] for i, m in enumerate(messages) if hints_of(m, format).get("answer")]
    return zlib.crc32(ascii(texts).encode()) if texts else None


def is_copy(part: Any) -> bool:
    """Whether this part is the call for an answer, or its result."""
    return bool(_own([part]))


def without_copies(event: Event) -> Event:
    """An event that wasn't read, without the copies that it has of an answer."""
    parts = parts_of(event)
    kept = {place for place, part in enumerate(parts) if not (is_copy(part) or _json_text([part]))}
    if len(kept) == len(parts):
        return event
    event = without_action(event)
    return with_parts(event, kept) if kept else {k: v for k, v in event.items() if k != "content"}


def without_action(event: Event) -> Event:
    """An event without the copy of an answer that its `actions` may have."""
    actions = event.get("actions")
    if type(actions) is not dict or found(actions, "setModelResponse") is None:
        return event
    copies = ("setModelResponse", "set_model_response")
    return event | {"actions": {k: v for k, v in actions.items() if k not in copies}}
