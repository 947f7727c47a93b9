"""Finds the call that each result answers."""

from collections.abc import Sequence

from ._messages import AIMessage, Message, ToolMessage
from ._parts import ToolCall

Place = tuple[int, int]
Pairs = dict[int, Place]


def pair(messages: Sequence[Message]) -> Pairs:
    """For each answering result's index, its call's place: the message's index and the part's.

    A result goes to the nearest unanswered call with its id, since real runs reuse ids. Where
    either has no id, it goes by name and order among the latest calls. No call is answered twice.
    """
    pairs: Pairs = {}
    by_id: dict[str, list[Place]] = {}
    latest: dict[Place, ToolCall] = {}
    named: set[str | None] | None = None
    interrupted = False
    for index, message in enumerate(messages):
        if isinstance(message, AIMessage):
            for position, part in enumerate(message.parts):
                if isinstance(part, ToolCall):
                    if interrupted:
                        latest, interrupted = {}, False
                    latest[index, position] = part
                    if part.id:
                        by_id.setdefault(part.id, []).append((index, position))
            continue
        interrupted = True
        if isinstance(message, ToolMessage):
            if waiting := by_id.get(message.tool_call_id or ""):
                place: Place | None = _pop_nearest(waiting)
            else:
                if named is None:
                    named = {m.tool_call_id for m in messages if isinstance(m, ToolMessage)} - {
                        None
                    }
                place = _first_fitting(message, latest, by_id, named)
            if place is not None:
                pairs[index] = place
                latest.pop(place, None)
    return pairs


def _pop_nearest(waiting: list[Place]) -> Place:
    """The first call of the latest turn, as one turn may use an id twice."""
    first = len(waiting) - 1
    while first and waiting[first - 1][0] == waiting[-1][0]:
        first -= 1
    return waiting.pop(first)


def _first_fitting(
    result: ToolMessage,
    latest: dict[Place, ToolCall],
    by_id: dict[str, list[Place]],
    named: set[str | None],
) -> Place | None:
    """A call that another result has `named` by its id is taken only if no other fits."""
    found = None
    for place, call in latest.items():
        if not (call.id and result.tool_call_id) and (not result.name or result.name == call.name):
            if call.id not in named:
                found = place
                break
            found = found or place
    if found and (id := latest[found].id):
        by_id[id].remove(found)
    return found


def call_at(messages: Sequence[Message], place: Place) -> ToolCall:
    call = messages[place[0]].parts[place[1]]
    assert isinstance(call, ToolCall)
    return call


def answered_calls(messages: Sequence[Message]) -> dict[int, ToolCall]:
    """For the index of each result that answers a call, that call.

    Results go by id, to the nearest unanswered call; without ids, by name and order.
    """
    return {index: call_at(messages, place) for index, place in pair(messages).items()}
