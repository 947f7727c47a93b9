"""Tells a value that wasn't recorded from one that was empty.

Instrumentations leave out the arguments of a call that has none, and pydantic-ai the result of a
tool that returns None. With content capture off they leave out the same keys. So a reader puts a
mark where a value is absent, and `settle` decides once it has the whole span.
"""

from typing import Any

import attrs

from dragoman import Message, Part, Text, ToolCall

ABSENT = "\0absent"
# No JSON, so that `arguments` is None: `{}` would match a reference with no arguments.
UNRECORDED = "<not recorded>"
HOLLOW = "parts were recorded without their text, arguments or results; is content capture on?"

_ARGUMENT_KEYS = ("arguments", "parameters", "args", "input")


def key_of_arguments(call: dict[str, Any]) -> str:
    """Some instrumentations pass a provider's own spelling on."""
    return next((key for key in _ARGUMENT_KEYS if call.get(key) is not None), "arguments")


def settle(messages: list[Message], *, is_hollow: bool) -> tuple[list[Message], bool]:
    """The messages without marks, and whether any mark stood for content that is missing."""
    if not any(_value(part) == ABSENT for message in messages for part in message.parts):
        return messages, False
    values = (_value(part) for message in messages for part in message.parts)
    is_missing = is_hollow or not any(value and value != ABSENT for value in values)
    return [_settled(message, is_missing) for message in messages], is_missing


def _value(part: Part) -> Any:
    if type(part) is ToolCall:
        return part.arguments or part.raw_arguments
    return part.text if type(part) is Text else None


def _settled(message: Message, is_missing: bool) -> Message:
    if all(_value(part) != ABSENT for part in message.parts):
        return message
    parts: list[Part] = []
    for part in message.parts:
        if _value(part) != ABSENT:
            parts.append(part)
        elif isinstance(part, ToolCall):
            parts.append(attrs.evolve(part, raw_arguments=UNRECORDED if is_missing else None))
        elif not is_missing:
            parts.append(Text("null"))
    return attrs.evolve(message, parts=parts)
