"""Finds the events and parts that ADK keeps in a session but doesn't show to the model."""

from collections.abc import Collection
from typing import Any

from ..gemini import Spelling

Event = dict[str, Any]

# ADK asks the application for these by a call that no model made.
_OWN_CALLS = ("adk_request_credential", "adk_request_confirmation", "adk_request_input")


def found(data: Any, key: str) -> Any:
    """What unchecked data has under the camelCase `key`, in either spelling."""
    if type(data) is not dict:
        return None
    value = data.get(key)
    return data.get(Spelling.key({"snake": [key]}, key)) if value is None else value


def parts_of(event: Event) -> list[dict[str, Any]]:
    parts = found(event.get("content"), "parts")
    parts = parts if type(parts) is list else [] if parts is None else [parts]
    return [part if type(part) is dict else {} for part in parts]


def housekeeping(event: Event) -> set[int]:
    """The places of the parts that are ADK's own requests, or the replies to them."""
    calls = [found(p, "functionCall") or found(p, "functionResponse") for p in parts_of(event)]
    return {place for place, call in enumerate(calls) if found(call, "name") in _OWN_CALLS}


def superseded(events: list[Event]) -> dict[int, set[int]]:
    """By an event's place, those of its parts that were rewound, or are results given again."""
    firsts: dict[str, int] = {}
    for place, event in enumerate(events):
        if type(invocation := found(event, "invocationId")) is str:
            firsts.setdefault(invocation, place)
    undone: dict[int, set[int]] = {}
    answered: set[tuple[str, str]] = set()
    rewound_to = len(events)
    for place in reversed(range(len(events))):
        target = found(events[place].get("actions"), "rewindBeforeInvocationId")
        parts = parts_of(events[place])
        if place >= rewound_to:
            undone[place] = set(range(len(parts)))
        elif target and type(target) is str:
            rewound_to = min(firsts.get(target, place), place)
        elif not events[place].get("partial"):
            results = _ids(parts, "functionResponse")
            if again := {index for index, id in results.items() if id in answered}:
                undone[place] = again
            answered.update(results.values())
            answered.difference_update(_ids(parts, "functionCall").values())
    return undone


def _ids(parts: list[dict[str, Any]], key: str) -> dict[int, tuple[str, str]]:
    """Each call's or result's id, with its tool's name, since some models give all calls one id."""
    return {
        place: (id, str(found(body, "name")))
        for place, body in enumerate(found(part, key) for part in parts)
        if type(id := found(body, "id")) is str and id
    }


def repeated(events: list[Event], undone: Collection[int]) -> dict[int, set[int]]:
    """By an event's place, its calls that an earlier event has too, with no result between."""
    waiting: dict[tuple[str, str], Any] = {}
    again: dict[int, set[int]] = {}
    for place, event in enumerate(events):
        parts = [] if event.get("partial") else parts_of(event)
        if event.get("author") == "user":
            waiting.clear()
        for id in _ids(parts, "functionResponse").values():
            waiting.pop(id, None)
        ids = {} if place in undone else _ids(parts, "functionCall")
        calls = {index: found(parts[index], "functionCall") for index in ids}
        if copies := {index for index, id in ids.items() if waiting.get(id) == calls[index]}:
            again[place] = copies
        waiting |= {id: calls[index] for index, id in ids.items()}
    return again


def with_parts(event: Event, places: set[int]) -> Event:
    """The event with only these of its parts."""
    if len(places) == len(parts_of(event)):
        return event
    kept = [part for place, part in enumerate(event["content"]["parts"]) if place in places]
    return {**event, "content": {**event["content"], "parts": kept}}
