"""Tells a value that wasn't recorded from one that was empty.

Instrumentations leave out the arguments of a call that has none, and pydantic-ai the result of a
tool that returns None. With content capture off they leave out the same keys. So absent arguments
are `UNRECORDED` until something else shows them. An absent result is marked `ABSENT`, and `settle`
decides about it once the whole span is read.
"""

from collections.abc import Callable, Iterable
from typing import Any

import attrs

from dragoman import Message, Part, Text, Tool, ToolCall

ABSENT = "\0absent"
# No JSON, so that `arguments` is None: `{}` would match a reference with no arguments.
UNRECORDED = "<not recorded>"
HOLLOW = "parts were recorded without their text, arguments or results; is content capture on?"
NO_ARGUMENTS = "a call was recorded without its arguments, and may or may not have had any"

_ARGUMENT_KEYS = ("arguments", "parameters", "args", "input")


def key_of_arguments(call: dict[str, Any]) -> str:
    """Some instrumentations pass a provider's own spelling on."""
    return next((key for key in _ARGUMENT_KEYS if call.get(key) is not None), "arguments")


def settle(messages: list[Message], *, is_hollow: bool) -> tuple[list[Message], bool]:
    """The messages without marks, and whether any mark stood for content that is missing."""
    values = [_value(part) for message in messages for part in message.parts]
    if ABSENT not in values and UNRECORDED not in values:
        return messages, False
    is_missing = is_hollow or not any(
        value and value not in (ABSENT, UNRECORDED) for value in values
    )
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
        elif not is_missing:
            parts.append(Text("null"))
    return attrs.evolve(message, parts=parts)


def unrecorded_calls(messages: Iterable[Message]) -> list[ToolCall]:
    """The calls whose arguments are unknown."""
    return [
        part
        for message in messages
        for part in message.parts
        if type(part) is ToolCall and part.raw_arguments == UNRECORDED
    ]


def with_arguments(
    messages: list[Message], find: Callable[[ToolCall], dict[str, Any] | None]
) -> list[Message]:
    """The messages, with the unrecorded arguments that `find` can supply."""
    if not (found := {id(call): find(call) for call in unrecorded_calls(messages)}):
        return messages

    def filled(part: Any) -> Any:
        if (arguments := found.get(id(part))) is None:
            return part
        return attrs.evolve(part, arguments=dict(arguments), raw_arguments=None)

    return [
        attrs.evolve(message, parts=[filled(part) for part in message.parts])
        if any(found.get(id(part)) is not None for part in message.parts)
        else message
        for message in messages
    ]


def declared_arguments(call: ToolCall, tools: Iterable[Tool]) -> dict[str, Any] | None:
    """`{}` if the tool's schema lists no parameter, and otherwise None."""
    schema = next((tool.parameters for tool in tools if tool.name == call.name), None)
    if schema is None or schema.get("properties") or schema.get("additionalProperties"):
        return None
    return {} if "properties" in schema else None
