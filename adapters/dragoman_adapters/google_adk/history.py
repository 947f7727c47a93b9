"""Finds the events that ADK keeps in a session but doesn't show to the model."""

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


def is_housekeeping(event: Event) -> bool:
    calls = [found(p, "functionCall") or found(p, "functionResponse") for p in parts_of(event)]
    return bool(calls) and all(found(call, "name") in _OWN_CALLS for call in calls)


def superseded(events: list[Event]) -> set[int]:
    """The places of the events that were rewound, or whose every result was given again later."""
    firsts: dict[str, int] = {}
    for place, event in enumerate(events):
        if type(invocation := found(event, "invocationId")) is str:
            firsts.setdefault(invocation, place)
    undone: set[int] = set()
    answered: set[str] = set()
    rewound_to = len(events)
    for place in reversed(range(len(events))):
        target = found(events[place].get("actions"), "rewindBeforeInvocationId")
        if place >= rewound_to:
            undone.add(place)
        elif target and type(target) is str:
            rewound_to = min(firsts.get(target, place), place)
        elif not events[place].get("partial"):
            parts = parts_of(events[place])
            results = _ids(parts, "functionResponse")
            if results and len(results) == len(parts) and answered.issuperset(results):
                undone.add(place)
            answered.update(results)
            answered.difference_update(_ids(parts, "functionCall"))
    return undone


def _ids(parts: list[dict[str, Any]], key: str) -> list[str]:
    return [id for part in parts if type(id := found(found(part, key), "id")) is str and id]
