"""Lists of tools in which only some are functions.

The others wait in the extras of the list's owner, and the hint `tool_places` has their places.
"""

from collections.abc import Callable, Sequence
from typing import Any

from .._contract.fields import Fields
from .._model.messages import Tool


def read_tools(
    owner: Fields, read: Callable[[Fields], Tool | None], key: str = "tools"
) -> tuple[list[Tool], list[int] | None]:
    """The functions under `key`, and the places of the other items, which stay in `owner`."""
    tools, others, places = [], [], []
    for place, item in enumerate(owner.each(key)):
        if tool := read(item):
            tools.append(tool)
        else:
            others.append(item.data)
            places.append(place)
    if others:
        owner.leave(key, others)
    return tools, places or None


def with_tools(
    owner: dict[str, Any], tools: list[Any], places: Sequence[int], key: str = "tools"
) -> dict[str, Any]:
    """`owner` with `tools` around the other items that were restored to it."""
    for place, other in zip(places, owner.get(key) or (), strict=False):
        tools.insert(place, other)
    return owner | {key: tools} if tools else owner
