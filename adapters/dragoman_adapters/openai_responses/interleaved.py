"""Sorts out a log in which several responses' events stand side by side."""

from typing import Any

from .kinds import PLACEHOLDER_ID, Item


def id_of(response: Any) -> str:
    id = response.get("id") if type(response) is dict else None
    return id if type(id) is str and id != PLACEHOLDER_ID else ""


def side_by_side(events: list[Item]) -> list[list[Item]] | None:
    """Each response's events, if they interleave and each shows whose it is.

    Most events name only their item, and a response's last event lists its items.
    """
    owners: dict[str, str] = {}
    for event in events:
        if id := id_of(event.get("response")):
            output = event["response"].get("output")
            for item in map(id_of, output if type(output) is list else ()):
                if item and owners.setdefault(item, id) != id:
                    return None
    places: dict[str, list[int]] = {}
    for place, event in enumerate(events):
        item = event.get("item_id") or id_of(event.get("item"))
        owner = id_of(event.get("response")) or owners.get(str(item))
        if not owner:
            return None
        places.setdefault(owner, []).append(place)
    is_mixed = any(each[-1] - each[0] >= len(each) for each in places.values())
    return [[events[place] for place in each] for each in places.values()] if is_mixed else None
