"""Reads the plain values of a step. Bookkeeping of an unexpected type counts as absent."""

import ast
from datetime import UTC, datetime, timedelta
from typing import Any

from dragoman.toolkit import first_value, from_text, parse_if_text, to_text, to_time

from ..absent import UNRECORDED

_EPOCH = datetime.fromtimestamp(0, UTC)
_MICROSECOND = timedelta(microseconds=1)
_LONGEST_REPR = 100_000


def first_text(*values: Any) -> str:
    """The first value that is a name or an id, as text."""
    return next((str(value) for value in values if type(value) in (str, int) and value != ""), "")


def object_of(value: Any) -> dict[str, Any]:
    """An object that may be saved as JSON text, or else an empty one."""
    return data if type(data := parse_if_text(value)) is dict else {}


def amount(*values: Any) -> float | None:
    """The first value that is a number. Tables and decimal types save numbers as text."""
    for value in map(parse_if_text, values):
        if type(value) in (int, float) and 0 <= value < 1e18:
            return float(value)
    return None


def count(*values: Any) -> int | None:
    """The same for a number of tokens."""
    return None if (number := amount(*values)) is None else int(number)


def nanoseconds(value: Any) -> int:
    """An ISO 8601 or Unix time as `Observation.start` takes it, or else 0."""
    time = to_time(from_text(value, value) if type(value) is str else value)
    return (time - _EPOCH) // _MICROSECOND * 1000 if time else 0


def unquoted(value: Any) -> Any:
    """A string without the further quotes that saving it as JSON added."""
    while type(value) is str and value[:1] == '"' and type(inner := from_text(value)) is str:
        value = inner
    return value


def structure(value: Any) -> Any:
    """The object or the list that JSON text spells. Any other value stays as it is."""
    is_json = type(value) is str and value.lstrip()[:1] in ("{", "[")
    return from_text(value, value) if is_json else value


def arguments(given: Any) -> Any:
    """A tool's arguments, out of what the decorator or the framework wrapped them in."""
    match given := _literal(structure(given)):
        case None:
            return UNRECORDED
        case {"args": list(positional), "kwargs": dict(keywords)} if len(given) == 2:
            return UNRECORDED if positional else keywords  # Their names weren't recorded.
        case {"type": "tool_call", "args": dict(inner)}:
            return inner
        case {"input": inner} if len(given) == 1:
            inner = _literal(structure(inner))
            return inner if type(inner) is dict else given
    return given


def _literal(value: Any) -> Any:
    """LangChain records arguments as Python's repr."""
    if type(value) is not str or value[:1] != "{" or len(value) > _LONGEST_REPR:
        return value
    try:
        return from_text(to_text(ast.literal_eval(value)), value)
    except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        return value


def tool_message(returned: Any) -> dict[str, Any]:
    """The whole message that a LangChain tool returns, or else an empty object."""
    data = object_of(returned)
    data = object_of(data.get("kwargs")) if data.get("lc") else data
    return data if first_text(data.get("tool_call_id")) and data.get("content") is not None else {}


def result(returned: Any) -> str | None:
    """A tool's result, as the text that the model would get."""
    content = tool_message(returned).get("content", returned)
    match structure(content):
        case {"content": [*blocks]} | [*blocks] if blocks and all(map(_is_text, blocks)):
            return "\n".join([block["text"] for block in blocks])
    return None if content is None else to_text(content)


def _is_text(block: Any) -> bool:
    return type(block) is dict and block.get("type") == "text" and type(block.get("text")) is str


def passages(returned: Any) -> list[str]:
    """The texts of a retriever's documents."""
    data = structure(returned)
    if type(data) is dict:
        data = next((value for value in data.values() if type(value) is list), data)
    items = data if type(data) is list else [data]
    return [text for item in items if (text := _passage(item))]


def _passage(item: Any) -> str:
    if type(item) is list and item:  # A document with its score.
        item = item[0]
    if type(item) is dict:
        inner = first_value(item, "kwargs", "node", "document")
        keys = ("page_content", "pageContent", "content", "text")
        text = first_value(inner if type(inner) is dict else item, *keys)
        item = item if text is None else text
    return "" if item is None else to_text(item)
