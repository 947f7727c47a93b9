"""Fills a test case's other fields from a conversation's `metadata`."""

from collections.abc import Callable
from functools import partial
from typing import Any

from dragoman import Conversation, WriteContext
from dragoman.toolkit import without_nulls

from ..common import ExpectedCall, References, own_names

_CALL_KEYS = frozenset(
    "name type description reasoning output input_parameters inputParameters".split()
)


def with_columns(
    conversation: Conversation, case: dict[str, Any], context: WriteContext
) -> dict[str, Any]:
    """A column that has no field, or that the field would refuse, goes under `metadata`."""
    is_single = context.shape == "single-turn"
    conversation = own_names(conversation, context)
    left = dict(conversation.metadata)
    if conversation.source == context.format and is_single == bool(
        context.hints(conversation).get("single")
    ):
        written = set(case)
        context.restore(conversation, case)
        left = {key: value for key, value in left.items() if key in written or key not in case}
    for field, (fits, *others) in (_SHARED if is_single else _CONVERSATIONAL).items():
        for key in (field, *others):
            if case.get(field) is None and fits(left.get(key)):
                case[field] = left.pop(key)
    # An object under `context` is an application's state, and holds no passages.
    state = {"context": left.pop("context")} if type(left.get("context")) is dict else {}
    references = References(conversation, left, context)
    _add_references(case, references, is_single)
    if not is_single and not (context.native and not context.hints(conversation).get("single")):
        _add_passages(case["turns"], references)
    left |= state
    if type(left.get("metadata")) is dict and left["metadata"].keys().isdisjoint(left):
        left |= left.pop("metadata")
    if left:
        own = case.get("metadata")
        case["metadata"] = {**(own if type(own) is dict else {}), **left}
    return case


def _add_references(case: dict[str, Any], references: References, is_single: bool) -> None:
    fields: dict[str, Callable[[str], Any]] = {
        "context": partial(references.contexts, "reference_contexts"),
        "expected_output" if is_single else "expected_outcome": references.text,
    }
    if is_single:
        fields["expected_tools"] = partial(references.calls, _write_call)
        fields["retrieval_context"] = partial(references.contexts, "retrieved_contexts")
    # A field that was restored may be in camel case.
    filled = {key.replace("_", "").lower() for key, value in case.items() if value is not None}
    for field, take in fields.items():
        if field.replace("_", "") not in filled and (value := take(field)) is not None:
            case[field] = value


def _add_passages(turns: list[dict[str, Any]], references: References) -> None:
    """Passages belong to a turn. With several questions, nothing shows whose they are."""
    roles = [turn["role"] for turn in turns]
    if roles.count("user") != 1 or roles[-1] != "assistant" or turns[-1].get("retrieval_context"):
        return
    if passages := references.contexts("retrieved_contexts", "retrieval_context"):
        turns[-1]["retrieval_context"] = passages


def _write_call(call: ExpectedCall) -> dict[str, Any]:
    given = call.given
    is_own = given.keys() <= _CALL_KEYS and given.get("type") in (None, "FUNCTION", "MCP")
    is_whole = given.get("output") == call.output and type(given.get("input_parameters")) is not str
    if is_own and is_whole:
        return given
    fields = {"name": call.name, "input_parameters": call.arguments, "output": call.output}
    return without_nulls(fields)


def _is_string(value: Any) -> bool:
    return type(value) is str


def _is_strings(value: Any) -> bool:
    return type(value) is list and all(map(_is_string, value))


# For each field: whether a column's value fits it, and the other columns that may fill it.
_Fields = dict[str, tuple[Callable[[Any], bool], *tuple[str, ...]]]
_SHARED: _Fields = {"name": (_is_string,), "comments": (_is_string,), "tags": (_is_strings,)}
_CONVERSATIONAL: _Fields = {
    **_SHARED,
    "scenario": (_is_string,),
    "user_description": (_is_string, "userDescription"),
}
