"""Finds the call that each result answers."""

from collections import deque
from collections.abc import Iterable, Sequence

from .messages import AIMessage, Message, ToolMessage
from .parts import ToolCall

Place = tuple[int, int]
Pairs = dict[int, Place]
_Calls = list[tuple[Place, ToolCall]]


def pair(messages: Sequence[Message]) -> Pairs:
    """For each answering result's index, its call's place: the message's index and the part's.

    A result goes to the nearest unanswered call with its id, since real runs reuse ids. Where
    either has no id, it goes by name and order among the latest calls. No call is answered twice.
    """
    pairs: Pairs = {}
    answered: set[Place] = set()
    by_id: dict[str, list[_Queue]] = {}  # A queue for each turn that uses the id.
    latest: list[_Calls] = []  # The model's turns in a row that made calls.
    by_name: tuple[_Queue, _Queue] | None = None
    named = {message.tool_call_id for message in messages if isinstance(message, ToolMessage)}
    interrupted = False
    for index, message in enumerate(messages):
        if isinstance(message, AIMessage):
            calls = [
                ((index, i), p) for i, p in enumerate(message.parts) if isinstance(p, ToolCall)
            ]
            if calls:
                if interrupted:
                    latest, by_name, interrupted = [], None, False
                latest.append(calls)
                _file_by_id(calls, by_id)
            continue
        interrupted = True
        if not isinstance(message, ToolMessage):
            continue
        place = _with_id(by_id.get(message.tool_call_id or "", []), message.name, answered)
        if place is None:
            by_name = by_name or _queues(latest, _results_from(messages, index), named)
            place = by_name[bool(message.tool_call_id)].take(message.name, answered)
        if place is not None:
            pairs[index] = place
            answered.add(place)
    return pairs


class _Queue:
    """Calls that wait in order."""

    def __init__(self, calls: Iterable[tuple[Place, ToolCall]]) -> None:
        self._places: dict[str | None, deque[Place]] = {None: deque()}
        for place, call in calls:
            self._places[None].append(place)
            self._places.setdefault(call.name, deque()).append(place)

    def take(self, name: str | None, answered: set[Place]) -> Place | None:
        """The first unanswered call to the tool `name`, or with no name to any."""
        places = self._places.get(name or None)
        while places:
            if (place := places.popleft()) not in answered:
                return place
        return None


def _file_by_id(calls: _Calls, by_id: dict[str, list[_Queue]]) -> None:
    sharing: dict[str, _Calls] = {}
    for place, call in calls:
        if call.id:
            sharing.setdefault(call.id, []).append((place, call))
    for id, group in sharing.items():
        by_id.setdefault(id, []).append(_Queue(group))


def _with_id(turns: list[_Queue], name: str | None, answered: set[Place]) -> Place | None:
    """Where one turn uses an id twice, the tool's name tells its calls apart."""
    while turns:
        if place := turns[-1].take(name, answered) or turns[-1].take(None, answered):
            return place
        turns.pop()
    return None


def _results_from(messages: Sequence[Message], start: int) -> int:
    end = start
    while end < len(messages) and isinstance(messages[end], ToolMessage):
        end += 1
    return end - start


def _queues(turns: list[_Calls], results: int, named: set[str | None]) -> tuple[_Queue, _Queue]:
    """The calls for a result without an id, and those for one whose id no call has.

    First come the nearest turns that have enough calls for the `results` in a row, and last the
    calls that some result has `named` by their id.
    """
    first = len(turns)
    while first and results > 0:
        first -= 1
        results -= len(turns[first])
    calls = [call for turn in (*turns[first:], *reversed(turns[:first])) for call in turn]
    calls.sort(key=lambda call: bool(call[1].id) and call[1].id in named)
    return _Queue(calls), _Queue(call for call in calls if not call[1].id)


def call_at(messages: Sequence[Message], place: Place) -> ToolCall:
    call = messages[place[0]].parts[place[1]]
    assert isinstance(call, ToolCall)
    return call


def answered_calls(messages: Sequence[Message]) -> dict[int, ToolCall]:
    """For the index of each result that answers a call, that call.

    Results go by id, to the nearest unanswered call; without ids, by name and order.
    """
    return {index: call_at(messages, place) for index, place in pair(messages).items()}
