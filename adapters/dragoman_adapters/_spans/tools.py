"""Finds the call that each tool span ran, and adds what only that span knows."""

from collections import deque
from collections.abc import Callable, Hashable

import attrs

from dragoman import AIMessage, Message, ToolCall, ToolMessage
from dragoman.toolkit import answered_calls

from .calls import Place, ToolRun
from .histories import Link, arguments_key

Runs = dict[int, ToolRun]  # By the identity of the `ToolCall`.

_KEYS: tuple[Callable[[Place, ToolCall], Hashable | None], ...] = (
    lambda place, call: call.id and (place.trace, place.agent, call.id),
    lambda place, call: call.id and (place.trace, call.id),
    lambda place, call: (place.trace, place.agent, call.name, arguments_key(call)),
    lambda place, call: (place.trace, call.name, arguments_key(call)),
    # Where each span is a trace of its own.
    lambda place, call: (
        call.id and not place.agent and (place.session, call.id, call.name, arguments_key(call))
    ),
    lambda place, call: call.id and not place.agent and (place.session, call.id, call.name),
    lambda place, call: not place.agent and (place.session, call.name, arguments_key(call)),
    # Some instrumentations record the arguments after conversion, or as a repr.
    lambda place, call: (place.trace, place.agent, call.name),
)


def match(links: list[Link], runs: list[ToolRun]) -> tuple[Runs, list[ToolRun]]:
    """The run of each call that a model made, and the runs that no model asked for."""
    ordered = sorted(links if runs else (), key=lambda link: link.call.span.start)
    replies = [(link.call.place, link.call.output) for link in ordered]
    # A turn whose own span is missing is known only from the next request.
    repeated = [(link.call.place, link.call.input[link.cut :]) for link in ordered]
    made = [
        (place, part)
        for place, messages in replies + repeated
        for message in messages
        if isinstance(message, AIMessage)
        for part in message.tool_calls
    ]
    found: Runs = {}
    for key_of in _KEYS:
        waiting: dict[Hashable, deque[ToolCall]] = {}
        for place, part in made if runs else ():
            if id(part) not in found and (key := key_of(place, part)):
                waiting.setdefault(key, deque()).append(part)
        left = []
        for run in runs:
            parts = waiting.get(key_of(run.place, run.call))
            if parts and not (run.call.id and parts[0].id and run.call.id != parts[0].id):
                found[id(parts.popleft())] = run
            else:
                left.append(run)
        runs = left
    return found, runs


def result_of(run: ToolRun, call: ToolCall) -> ToolMessage:
    text = (run.span.error or "") if run.result is None else run.result
    is_error = run.span.error is not None
    return ToolMessage(text or (), name=call.name, tool_call_id=call.id, is_error=is_error)


def with_results(messages: list[Message], runs: Runs) -> list[Message]:
    """Mark the results of tools that failed, and add those that no later request repeats."""
    answered = answered_calls(messages)
    done = {id(call) for call in answered.values()}
    completed: list[Message] = []
    owed: list[Message] = []
    for index, message in enumerate(messages):
        if not isinstance(message, ToolMessage):
            completed += owed
            owed = [
                result_of(run, call)
                for call in (message.tool_calls if isinstance(message, AIMessage) else ())
                if id(call) not in done and (run := runs.get(id(call)))
                if run.result is not None or run.span.error is not None
            ]
        elif (run := runs.get(id(answered.get(index)))) and run.span.error is not None:
            message = attrs.evolve(message, is_error=True)
        completed.append(message)
    return completed + owed
