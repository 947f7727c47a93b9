"""Tells the calls that give structured output from those of real tools.

Recent histories mark them with `tool_kind`. In older ones, the tool's default name or the
framework's fixed reply shows it.
"""

from collections.abc import Collection, Iterator
from typing import Any

from dragoman.toolkit import Fields

from ..common import RECEIPT

_DEFAULT_NAME = "final_result"
_PASSED_OVER = (
    "Output tool not used - a final result was already processed.",
    "Result tool not used - a final result was already processed.",
    "Output tool processed, but its value will not be the final result of the agent run.",
)
_RECEIPTS = (
    RECEIPT,
    "Output not used as the final result - addressing tool retries from this round first.",
    "Output tool not used - output function execution failed.",
    "Output tool not used - output failed validation.",
    *_PASSED_OVER,
)
_NOT_RUN = "Tool not executed - a final result was already processed."


def output_tools(messages: list[Fields]) -> set[str]:
    """The names of the output tools in a history."""
    certain, by_name, real = set(), set(), set()
    for message in messages:
        for part in _tool_parts(message):
            name, is_return = part["tool_name"], part.get("part_kind") == "tool-return"
            if part.get("tool_kind") == "output" or (
                is_return and part.get("content") in _RECEIPTS
            ):
                certain.add(name)
            elif is_return and part.get("content") != _NOT_RUN and _has_succeeded(part):
                real.add(name)
            elif name == _DEFAULT_NAME or name.startswith(f"{_DEFAULT_NAME}_"):
                by_name.add(name)
    return (certain | by_name) - real


def passed_over(request: Fields) -> list[Any]:
    """The ids of the output calls that lost to another in the same response."""
    parts = _tool_parts(request)
    return [part.get("tool_call_id") for part in parts if part.get("content") in _PASSED_OVER]


def is_output(part: dict[str, Any], tools: Collection[str]) -> bool:
    """Whether this is a call to an output tool, or the reply to one."""
    if (kind := part.get("tool_kind")) is not None:
        return bool(kind == "output")
    return type(name := part.get("tool_name")) is str and name in tools


def is_receipt(part: dict[str, Any], tools: Collection[str]) -> bool:
    """Whether this is the framework's "Final result processed.", in reply to an answer."""
    return (
        part.get("part_kind") == "tool-return" and is_output(part, tools) and _has_succeeded(part)
    )


def _has_succeeded(part: dict[str, Any]) -> bool:
    return part.get("outcome") in (None, "success", "skipped")


def _tool_parts(message: Fields) -> Iterator[dict[str, Any]]:
    parts = message.data.get("parts")
    for part in parts if type(parts) is list else ():
        if type(part) is dict and type(part.get("tool_name")) is str:
            yield part
