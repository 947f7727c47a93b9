"""Reads a response as the one turn that it holds."""

from typing import Any

from dragoman import AIMessage, Usage
from dragoman.toolkit import Fields

from ..common import issuer_of
from .blocks import BLOCKS
from .detect import ISSUER

_FINISH_REASONS: dict[str | None, Any] = {
    None: None,
    "end_turn": "stop",
    "stop_sequence": "stop",
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
    "tool_use": "tool_calls",
    "refusal": "content_filter",
    "schema_enforcement_failed": "error",
    "server_timeout": "error",
}
_CACHED = ("cache_creation_input_tokens", "cache_read_input_tokens")


def read_response(response: Fields, error: Any = None) -> AIMessage:
    """`error` is what a stream reported in place of this response's end."""
    response.ignore("type", "role")
    model = response.take("model", str)
    issuer = issuer_of(model, ISSUER)
    path = f"{response.path}.content".lstrip(".")
    parts = BLOCKS.read_all(response.need("content", list), response.context, path, issuer)
    incomplete = response.take("incomplete_content", list)
    reason = response.take("stop_reason", str)
    finish_reason = _FINISH_REASONS.get(reason, "other")
    id, usage = response.take("id", str), _usage(response.child("usage"))
    response.refuse_strays()
    aside = response.rest()
    if finish_reason in ("other", "error"):
        aside["stop_reason"] = reason
    turn = AIMessage(
        parts,
        id=id,
        model=model,
        usage=usage,
        finish_reason="error" if error else finish_reason,
        extras=response.extras(aside),
    )
    note = response.context.note
    if incomplete:
        message = "the service marked these blocks as unfinished, and they weren't read"
        note("content", "incomplete-dropped", message, incomplete, at=turn)
    if error:
        note("problem", "stream-error", "the service reported an error", error, at=turn)
    return turn


def _usage(usage: Fields) -> Usage | None:
    fresh, written = usage.take("input_tokens", int), usage.take("output_tokens", int)
    if fresh is None:
        return None if written is None else Usage(output_tokens=written)
    # The totals leave out what it took to summarise the history.
    listed = usage.data.get("iterations")
    steps = listed if type(listed) is list else []
    compactions = [s for s in steps if type(s) is dict and s.get("type") == "compaction"]
    fresh += _count([usage.data, *compactions], *_CACHED) + _count(compactions, "input_tokens")
    if written is not None:
        written += _count(compactions, "output_tokens")
    return Usage(fresh, output_tokens=written)


def _count(records: list[dict[str, Any]], *keys: str) -> int:
    return sum(n for record in records for key in keys if type(n := record.get(key)) is int)
