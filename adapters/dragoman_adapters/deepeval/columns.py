"""Fills a test case's other fields from a conversation's `metadata`."""

from collections.abc import Callable
from typing import Any

from dragoman import Conversation, WriteContext

from .._expected import expected_calls


def with_columns(
    conversation: Conversation, case: dict[str, Any], context: WriteContext
) -> dict[str, Any]:
    """A column that has no field, or that the field would refuse, goes under `metadata`."""
    is_single = context.shape == "single-turn"
    left = dict(conversation.metadata)
    if conversation.source == context.format and is_single == bool(
        context.hints(conversation).get("single")
    ):
        written = set(case)
        context.restore(conversation, case)
        left = {key: value for key, value in left.items() if key in written or key not in case}
    for field, (fitted, *others) in (_SINGLE if is_single else _CONVERSATIONAL).items():
        for key in (field, *others):
            if key in left and case.get(field) is None and (value := fitted(left[key])) is not None:
                case[field] = value
                if value != (given := left.pop(key)):
                    message = f"the column {key!r} was rewritten in DeepEval's form"
                    context.note("change", "reference-rewritten", message, given)
    if type(left.get("metadata")) is dict and left["metadata"].keys().isdisjoint(left):
        left |= left.pop("metadata")
    if left:
        own = case.get("metadata")
        case["metadata"] = {**(own if type(own) is dict else {}), **left}
    return case


def _string(value: Any) -> Any:
    return value if type(value) is str else None


def _strings(value: Any) -> Any:
    return value if type(value) is list and all(type(item) is str for item in value) else None


def _calls(value: Any) -> Any:
    """A call with none of the usual keys for its arguments is taken to be DeepEval's own."""
    if (calls := expected_calls(value)) is None:
        return None
    return [
        given if arguments is None else {"name": name, "input_parameters": arguments}
        for name, arguments, given in calls
    ]


# For each field: what makes a column's value fit it, and the other columns that may fill it.
_Fields = dict[str, tuple[Callable[[Any], Any], *tuple[str, ...]]]
_SHARED: _Fields = {
    "name": (_string,),
    "comments": (_string,),
    "context": (_strings, "reference_contexts"),
    "tags": (_strings,),
}
_SINGLE: _Fields = {
    **_SHARED,
    "expected_output": (_string, "expectedOutput", "reference", "target"),
    "expected_tools": (_calls, "expectedTools", "reference_tool_calls"),
    "retrieval_context": (_strings, "retrievalContext", "retrieved_contexts"),
}
_CONVERSATIONAL: _Fields = {
    **_SHARED,
    "scenario": (_string,),
    "expected_outcome": (_string, "expectedOutcome", "reference", "target"),
    "user_description": (_string, "userDescription"),
}
