"""A data set's column of the calls that an agent is expected to make."""

from typing import Any, NamedTuple

from ._values import first_value, parsed

CODES = {"reference-rewritten": ("change", "Expected calls were rewritten in the target's form.")}

_ARGUMENT_KEYS = ("args", "arguments", "kwargs")


class ExpectedCall(NamedTuple):
    """`arguments` is None where `given` has them under none of the usual keys."""

    name: str
    arguments: dict[str, Any] | None
    given: dict[str, Any]


def expected_calls(column: Any) -> list[ExpectedCall] | None:
    """Calls spelt as ragas does, as OpenAI does, or with `kwargs`. None for any other value."""
    items = parsed(column)
    if type(items) is not list:
        return None
    calls = []
    for item in items:
        call = item.get("function") or item if type(item) is dict else None
        if type(call) is not dict or type(call.get("name")) is not str:
            return None
        given = first_value(call, *_ARGUMENT_KEYS)
        arguments = parsed(given)
        if given is not None and type(arguments) is not dict:
            return None
        calls.append(ExpectedCall(call["name"], arguments, call))
    return calls
