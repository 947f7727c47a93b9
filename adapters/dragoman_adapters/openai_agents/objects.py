"""Turns the SDK's live objects into data, and leaves out the agents' code."""

from typing import Any

from dragoman import InvalidInputError
from dragoman.toolkit import attributes, class_names

_GUARDRAILS = ("input", "output", "tool_input", "tool_output")


def unpack(value: Any) -> Any:
    classes = class_names(value)
    if "AgentBase" in classes:
        return {"name": value.name}
    if "RunItemBase" in classes:
        return _item(value)
    if classes & {"RunResultBase", "RunErrorDetails"}:
        return _result(value)
    if "RunState" in classes:
        return value.to_json()
    if "AgentsException" in classes and value.run_data is not None:
        return value.run_data
    if callable(getattr(value, "get_items", None)):
        raise InvalidInputError(
            "a session holds no items itself; give what `await session.get_items()` returns"
        )
    return NotImplemented


def _item(item: Any) -> dict[str, Any]:
    # `output` is the tool's own return value, of which `raw_item` has the model's copy.
    return {key: value for key, value in attributes(item).items() if _is_data(key)}


def _is_data(key: str) -> bool:
    return key != "output" and not key.startswith("_")


def _result(result: Any) -> dict[str, Any]:
    moved = getattr(result, "_nested_history_owned_session_item_refs", ())
    data = {
        "input": result.input,
        "new_items": result.new_items,
        "raw_responses": [
            {"response_id": each.response_id, "request_id": each.request_id, "usage": each.usage}
            for each in result.raw_responses
        ],
        "nested_history_owned_session_item_refs": [{"index": ref.session_index} for ref in moved],
        "is_complete": getattr(result, "is_complete", None),
    }
    for kind in _GUARDRAILS:
        key = f"{kind}_guardrail_results"
        data[key] = [
            {"guardrail": {"name": each.guardrail.get_name()}, "output": each.output}
            for each in getattr(result, key, ())
        ]
    return data
