"""Takes the nulls that a table pads into calls' arguments out again.

A column of Parquet or Arrow has one set of keys, so each call gets the others' keys as nulls.
"""

from typing import Any

import attrs

from .._model.notices import Notice
from .._model.parts import Part, ServerToolCall, ToolCall
from .formats import Found

_ARGUMENTS = ("args", "arguments", "input", "input_parameters", "kwargs")
_MESSAGE = "null arguments were read as absent, since a table pads each call with the others' keys"


def without_padding(found: Found, row: Any) -> Found:
    """Arguments that the `row` holds as JSON text aren't padded, and keep their nulls."""
    conversation = found.conversation
    notices: list[Notice] = []

    def cleaned(arguments: Any, path: str) -> Any:
        bare = _without_nulls(arguments)
        if type(arguments) is not dict or bare == arguments or not _holds(row, arguments):
            return arguments
        notices.append(
            Notice("nulls-removed", kind="change", path=path, message=_MESSAGE, value=arguments)
        )
        return bare

    def part_cleaned(part: Part, path: str) -> Part:
        if not isinstance(part, ToolCall | ServerToolCall):
            return part
        arguments = cleaned(part.arguments, path)
        return part if arguments is part.arguments else attrs.evolve(part, arguments=arguments)

    def calls_cleaned(value: Any, path: str) -> Any:
        """A column may hold expected calls at any depth: objects with a name and arguments."""
        if type(value) is list:
            return [calls_cleaned(item, f"{path}[{index}]") for index, item in enumerate(value)]
        if type(value) is not dict:
            return value
        return {
            key: (cleaned if "name" in value and key in _ARGUMENTS else calls_cleaned)(
                item, f"{path}.{key}"
            )
            for key, item in value.items()
        }

    parts = [
        [part_cleaned(part, f"messages[{m}].parts[{p}]") for p, part in enumerate(message.parts)]
        for m, message in enumerate(conversation.messages)
    ]
    metadata = {
        key: calls_cleaned(value, f"metadata.{key}") for key, value in conversation.metadata.items()
    }
    if not notices:
        return found
    messages = [
        attrs.evolve(message, parts=new)
        for message, new in zip(conversation.messages, parts, strict=True)
    ]
    changed = attrs.evolve(
        conversation,
        messages=messages,
        metadata=metadata,
        notices=(*conversation.notices, *notices),
    )
    return found._replace(conversation=changed)


def _without_nulls(value: Any) -> Any:
    if type(value) is dict:
        return {key: _without_nulls(item) for key, item in value.items() if item is not None}
    return [_without_nulls(item) for item in value] if type(value) is list else value


def _holds(data: Any, wanted: dict[str, Any]) -> bool:
    """Goes by the keys, since a value such as a date has another type once it is read."""
    if type(data) is dict:
        return data.keys() == wanted.keys() or any(_holds(item, wanted) for item in data.values())
    return type(data) is list and any(_holds(item, wanted) for item in data)
