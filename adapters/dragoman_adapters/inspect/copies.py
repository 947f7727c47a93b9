"""A log repeats its messages in events and outputs. This finds what only such a copy holds."""

from typing import Any

_EVENT = "event uuid span_id timestamp working_start pending"
_KNOWN = {
    kind: frozenset(keys.split())
    for kind, keys in {
        "message": """id role content source metadata internal tool_calls model tool_call_id
            function error""",
        "choice": "message stop_reason stop_details",
        "output": "model choices completion usage input_context_tokens time response_id",
        "model": f"""{_EVENT} model role requested_model origin utility input input_refs tools
            tool_choice config output agent_tool_call_ids retries request_ids cache call completed
            working_time""",
        "tool": f"""{_EVENT} type id execution_id function arguments view result truncated error
            completed working_time agent agent_span_id failed origin review_cancelled message_id
            call_message_id""",
        "sample_init": f"{_EVENT} sample state",
        "state": f"{_EVENT} changes",
        "store": f"{_EVENT} changes",
        "score": f"{_EVENT} score target intermediate scorer scorer_args model_usage role_usage",
        "span_begin": f"{_EVENT} id parent_id type name",
        "span_end": f"{_EVENT} id",
        "step": f"{_EVENT} action type name",
    }.items()
}
# The kinds of copy that are nested in each kind, by key.
_NESTED = {
    "model": {"input": "message", "output": "output"},
    "output": {"choices": "choice"},
    "choice": {"message": "message"},
}


def unrepeated(copy: Any, kind: str) -> Any:
    """The keys of a copy, or of a list of copies, that are neither read nor bookkeeping."""
    if type(copy) is list:
        return [found for item in copy if (found := unrepeated(item, kind))]
    if type(copy) is not dict:
        return None
    left = {key: value for key, value in copy.items() if key not in _KNOWN[kind]}
    for key, inner in _NESTED.get(kind, {}).items():
        left[key] = unrepeated(copy.get(key), inner)
    return {key: value for key, value in left.items() if value not in (None, "", [], {})}
