"""Finds the call that each tool span ran, and adds what only that span knows."""

from collections import deque
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

import attrs

from dragoman import AIMessage, Message, ToolCall, ToolMessage
from dragoman.toolkit import answered_calls

from .absent import UNRECORDED
from .histories import Link, arguments_key, is_random_id
from .observation import Observation, Place
from .turns import is_same_call


@attrs.define(eq=False)
class ToolRun:
    """One run of a tool. `result` is None where its observation doesn't hold it."""

    source: Observation
    call: ToolCall
    result: str | None
    is_doubtful: bool = False  # It may as well belong to another call than the one it was given.


Runs = dict[int, ToolRun]  # By the identity of the `ToolCall`.


class _Made(NamedTuple):
    """A call that a model made, with the time of its turn and the number of its chain."""

    time: int
    chain: int
    place: Place
    call: ToolCall


def _arguments(call: ToolCall) -> Hashable:
    return UNRECORDED if call.raw_arguments == UNRECORDED else arguments_key(call)


# What a tool's span and its call may have in common, from the surest sign to the least sure.
_KEYS: tuple[Callable[[Place, ToolCall], Hashable | None], ...] = (
    lambda place, call: call.id and (place.trace, place.agent, call.id),
    lambda place, call: call.id and (place.trace, call.id),
    lambda place, call: (place.trace, place.agent, call.name, _arguments(call)),
    lambda place, call: (place.trace, call.name, _arguments(call)),
    # Where each span is a trace of its own.
    lambda place, call: (
        call.id and not place.agent and (place.session, call.id, call.name, _arguments(call))
    ),
    lambda place, call: call.id and not place.agent and (place.session, call.id, call.name),
    lambda place, call: not place.agent and (place.session, call.name, _arguments(call)),
    # Some instrumentations record the arguments after conversion, or as a repr.
    lambda place, call: (place.trace, place.agent, call.name),
)


def match(chains: list[list[Link]], observed: list[Observation]) -> tuple[Runs, list[ToolRun]]:
    """The run of each call that a model made, and the runs that no model asked for."""
    runs = _without_twins([ToolRun(each, each.call, each.result) for each in observed if each.call])
    made = _calls_made(chains) if runs else []
    found: Runs = {}
    for key_of in _KEYS:
        groups: dict[Hashable, tuple[list[_Made], list[ToolRun]]] = {}
        for run in runs:
            if key := key_of(run.source.place, run.call):
                groups.setdefault(key, ([], []))[1].append(run)
        for each in made if groups else ():
            if id(each.call) not in found and (group := groups.get(key_of(each.place, each.call))):
                group[0].append(each)
        for calls, alike in groups.values():
            _pair(calls, alike, found)
        matched = set(found.values())
        runs = [run for run in runs if run not in matched]
    return found, runs


def _calls_made(chains: list[list[Link]]) -> list[_Made]:
    made = []
    for number, links in enumerate(chains):
        for link in links:
            # A turn whose own span is missing is known only from the next request.
            earlier = link.before.call.start + 1 if link.before else 0
            new = link.call.input[link.cut :]
            for time, messages in ((link.call.start, link.call.output), (earlier, new)):
                turns = [message for message in messages if isinstance(message, AIMessage)]
                calls = [call for turn in turns for call in turn.tool_calls]
                made += [_Made(time, number, link.call.place, call) for call in calls]
    return sorted(made, key=lambda each: each.time)


def _pair(calls: list[_Made], runs: list[ToolRun], found: Runs) -> None:
    """Give each run to a call of the latest turn before it. Mark a choice that is a guess."""
    later, waiting, rivals = deque(calls), list[_Made](), set[int]()
    outcomes = {(run.result, run.source.error) for run in runs}
    is_choice_free = len(outcomes) == 1 and len(runs) >= len(calls)
    for run in runs:
        # Where no turn came before the run, two machines' clocks disagree.
        while later and (not waiting or later[0].time <= max(run.source.start, waiting[-1].time)):
            waiting.append(later.popleft())
        first = len(waiting)
        while first and waiting[first - 1][:2] == waiting[-1][:2]:
            first -= 1
        fitting = [i for i in range(first, len(waiting)) if _fits(waiting[i].call, run.call)]
        if not fitting:
            continue
        chosen = waiting[fitting[0]]
        others = [waiting[i] for i in fitting if not is_same_call(waiting[i].call, chosen.call)]
        others += [
            each
            for each in waiting[max(first - 1, 0) : first]
            if each.chain != chosen.chain and _fits(each.call, run.call)
        ]
        rivals.update([id(each.call) for each in others])
        run.is_doubtful = not is_choice_free and bool(others or id(chosen.call) in rivals)
        found[id(waiting.pop(fitting[0]).call)] = run


def _fits(call: ToolCall, ran: ToolCall) -> bool:
    """Whether nothing shows that a tool's span belongs to another call than this."""
    if call.id and ran.id and (call.id != ran.id or is_random_id(call)):
        return call.id == ran.id
    if call.name not in ran.name and ran.name not in call.name:
        return False
    asked, given = call.arguments or {}, ran.arguments or {}
    return not any(_differ(value, given[key]) for key, value in asked.items() if key in given)


def _differ(one: Any, other: Any) -> bool:
    """Validation may have changed a value's type, as from "7" to 7, or filled in an object."""
    if not all(isinstance(value, str | int | float) for value in (one, other)):
        return False
    return one != other and str(one).strip().lower() != str(other).strip().lower()


def _without_twins(runs: list[ToolRun]) -> list[ToolRun]:
    """One span of each run that two instrumentations recorded."""
    kept: list[ToolRun] = []
    known: dict[Hashable, ToolRun] = {}
    for run in runs:
        span, call = run.source, run.call
        outer = known.get((span.trace, "span", span.parent)) if span.parent else None
        if not outer and (beside := known.get((span.trace, "call", call.id))):
            outer = (
                beside
                if beside.source.start <= span.start < span.end <= beside.source.end
                else None
            )
        if outer and outer.call.name == call.name and _fits(outer.call, call):
            fuller = outer.call if outer.call.arguments is not None else call
            outer.call = attrs.evolve(fuller, id=outer.call.id or call.id)
            outer.result = run.result if outer.result is None else outer.result
        else:
            kept.append(outer := run)
        known[span.trace, "span", span.id] = outer
        if call.id:
            known[span.trace, "call", call.id] = outer
    return kept


def result_of(run: ToolRun, call: ToolCall) -> ToolMessage:
    text = (run.source.error or "") if run.result is None else run.result
    is_error = run.source.error is not None
    return ToolMessage(text or (), name=call.name, tool_call_id=call.id, is_error=is_error)


def with_results(messages: list[Message], runs: Runs) -> tuple[list[Message], list[ToolRun]]:
    """Mark the results of tools that failed, and add those that no later request repeats.

    Also gives the runs that would have changed something, had their call been certain.
    """
    answered = answered_calls(messages)
    done = {id(call) for call in answered.values()}
    completed: list[Message] = []
    owed: list[Message] = []
    unplaced: list[ToolRun] = []
    for index, message in enumerate(messages):
        if not isinstance(message, ToolMessage):
            completed += owed
            owed = []
        if isinstance(message, AIMessage):
            message, owed = _with_owed_results(message, done, runs, unplaced)
        elif (run := runs.get(id(answered.get(index)))) and run.source.error is not None:
            if run.is_doubtful:
                unplaced.append(run)
            elif isinstance(message, ToolMessage):
                message = attrs.evolve(message, is_error=True)
        completed.append(message)
    return completed + owed, unplaced


def _with_owed_results(
    turn: AIMessage, done: set[int], runs: Runs, unplaced: list[ToolRun]
) -> tuple[Message, list[Message]]:
    parts, results = list(turn.parts), list[Message]()
    unanswered: set[str] = set()
    for index, call in enumerate(turn.parts):
        if not isinstance(call, ToolCall) or id(call) in done:
            continue
        run = runs.get(id(call))
        if run is None or (run.result is None and run.source.error is None):
            unanswered.add(call.name)
        elif run.is_doubtful:
            unanswered.add(call.name)
            unplaced.append(run)
        else:
            if not call.id and call.name in unanswered:  # By order it would answer the other call.
                parts[index] = call = attrs.evolve(
                    call, id=run.call.id or run.source.id or f"call_{index}"
                )
            results.append(result_of(run, call))
    return turn if tuple(parts) == turn.parts else attrs.evolve(turn, parts=parts), results
