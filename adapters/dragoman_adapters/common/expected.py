"""Reads a column of the calls that an agent is expected to make, in any provider's spelling."""

from typing import Any, NamedTuple

from dragoman.toolkit import first_value, parse_if_text

_WRAPPERS = ("function", "functionCall", "function_call", "toolUse", "tool_use", "tool_call")
_NAMES = ("name", "tool_name", "toolName", "function_name", "function", "tool")
_ARGUMENTS = """args arguments kwargs input input_parameters inputParameters parameters params
    tool_input toolInput tool_args tool_kwargs tool_parameters""".split()
_OUTPUTS = ("output", "result", "response", "tool_output", "expected_output", "mock_tool_output")
_LABELS = """type id call_id tool_call_id toolCallId toolUseId index status description reasoning
    server_label part_kind""".split()
_KNOWN = frozenset({*_NAMES, *_ARGUMENTS, *_OUTPUTS, *_LABELS})


class ExpectedCall(NamedTuple):
    """`arguments` and `output` are None if not given. `given` is the call as it was spelt."""

    name: str
    arguments: dict[str, Any] | None
    output: Any
    given: dict[str, Any]


def expected_calls(column: Any) -> list[ExpectedCall] | None:
    """The calls in a column, or None if any of them can't be read.

    It may hold calls, tools' names or messages with `tool_calls`, as data or as JSON text.
    """
    items = parse_if_text(column)
    if type(items) is dict:
        items = [items]
    if type(items) is not list:
        return None
    calls = [_read_call(call) for item in items for call in _calls_in(item)]
    read = [call for call in calls if call]
    return read if len(read) == len(calls) and (read or not items) else None


def _calls_in(item: Any) -> list[Any]:
    if type(item) is dict:
        if type(item.get("tool_calls")) is list:
            return list(item["tool_calls"])
        if "role" in item:  # A message that holds more than text may hide calls.
            return [] if type(item.get("content")) is str else [None]
    return [item]


def _read_call(item: Any) -> ExpectedCall | None:
    if type(item) is str:
        is_name = item.split() == [item] and not set(item) & set('({["')
        item = {"name": item} if is_name else parse_if_text(item)
    if type(item) is not dict:
        return None
    call = next((item[key] for key in _WRAPPERS if type(item.get(key)) is dict), item)
    name, given = first_value(call, *_NAMES), first_value(call, *_ARGUMENTS)
    arguments = {} if given == "" else parse_if_text(given)
    if type(name) is not str or not name or (given is not None and type(arguments) is not dict):
        return None
    if given is None and any(value for key, value in call.items() if key not in _KNOWN):
        return None  # Its arguments may be under that key, and `{}` would be a wrong reference.
    return ExpectedCall(name, arguments, first_value(item | call, *_OUTPUTS), call)
