"""Gives each result its tool's name on reading, and takes it away for the format that had none."""

from collections.abc import Callable
from typing import Any

from .._model.construct import changed
from .._model.messages import Message, ToolMessage
from .._model.node import NOTHING
from .._model.pairing import answered_calls, call_at, pair
from .._model.survey import Survey

_HINT = "unnamed"


def add_names(messages: tuple[Message, ...], format: str) -> tuple[Message, ...]:
    for message in messages:
        if type(message) is ToolMessage and message.name is None:
            break
    else:
        return messages
    named = list(messages)
    for index, place in Survey(messages).pairs.items():
        result = messages[index]
        if result.name is None:
            kept = result.extras.get(format, NOTHING)
            kept = {**kept, "hints": {**kept.get("hints", NOTHING), _HINT: True}}
            name, extras = call_at(messages, place).name, {**result.extras, format: kept}
            named[index] = changed(result, name=name, extras=extras)
    return tuple(named)


def follow_renames(messages: tuple[Message, ...]) -> tuple[Message, ...]:
    """A result that has no id, and got its name on reading, follows a call that was renamed."""
    added = [
        index
        for index, message in enumerate(messages)
        if type(message) is ToolMessage and not message.tool_call_id
        if any(_HINT in kept.get("hints", NOTHING) for kept in message.extras.values())
    ]
    pairs = pair(messages) if added else {}
    if not (astray := [index for index in added if index not in pairs]):
        return messages
    trial = list(messages)
    for index in astray:
        trial[index] = changed(messages[index], name=None)
    found = pair(trial)
    if any(found.get(index) != place for index, place in pairs.items()):
        return messages  # Its call is gone, and it would take another's.
    for index in astray:
        name = call_at(messages, found[index]).name if index in found else messages[index].name
        trial[index] = changed(messages[index], name=name)
    return tuple(trial)


def remove_names(
    messages: tuple[Message, ...], format: str, evolve: Callable[..., Any]
) -> tuple[Message, ...]:
    added = [
        index
        for index, message in enumerate(messages)
        if format in message.extras and _HINT in message.extras[format].get("hints", NOTHING)
    ]
    if not added:
        return messages
    unnamed, calls = list(messages), answered_calls(messages)
    for index in added:
        # A name that differs from the call's was put there by an edit, and stays.
        if index not in calls or calls[index].name == messages[index].name:
            unnamed[index] = evolve(messages[index], name=None)
    return tuple(unnamed)
