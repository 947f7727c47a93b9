"""Finds the abandoned branches in a log whose records each name their parent.

Both functions take each record's id with its parent's, in the log's order.
"""

from collections.abc import Container, Mapping


def off_path(parents: Mapping[str, str | None]) -> set[str]:
    """The records that the last one doesn't descend from.

    Where a parent is missing, as after a damaged line, the record before stands in for it.
    """
    ids = list(parents)
    position = {id: index for index, id in enumerate(ids)}
    abandoned, at = set(ids), len(ids) - 1
    while at >= 0:
        abandoned.remove(ids[at])
        if (parent := parents[ids[at]]) is None:
            break
        at = min(position.get(parent, at), at - 1)
    return abandoned


def rewound(
    parents: Mapping[str, str | None], prompts: Container[str], turns: Container[str]
) -> set[str]:
    """The records under each prompt that a later prompt took the place of.

    It is for logs that also fork for other reasons, such as parallel calls. Two prompts have one
    place if they follow the same one of `turns`, whatever other records stand between.
    """
    places: dict[str | None, str | None] = {}
    latest: dict[str | None, str] = {}
    abandoned, with_children = set(), set(parents.values())
    for id, parent in parents.items():
        place = places[id] = parent if parent in turns else places.get(parent, parent)
        if id in prompts:
            earlier = latest.get(place)
            # Records that name no parent and have no child are a plain list.
            if earlier and (place is not None or earlier in with_children):
                abandoned.add(earlier)
            latest[place] = id
    if abandoned:
        for id, parent in parents.items():
            if parent in abandoned:
                abandoned.add(id)
    return abandoned
