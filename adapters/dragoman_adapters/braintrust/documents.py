"""Maps Braintrust's rows to steps."""

from collections.abc import Iterator
from typing import Any

from dragoman import Conversation, ReadContext, Usage
from dragoman.toolkit import Fields, parse_if_text, to_text, without_nulls

from ..traces.platforms import Step, amount, count, first_text, nanoseconds, object_of, read_steps

_KINDS: dict[str, Any] = {"llm": "model", "tool": "tool"}


def read_rows(data: Any, context: ReadContext) -> Iterator[Conversation]:
    rows = [row for record in context.each(data) for row in _rows(record)]
    steps = [_step(row, number, context) for number, row in enumerate(rows)]
    _skip_scorers(steps)
    return read_steps(steps, context)


def _rows(record: Fields) -> list[dict[str, Any]]:
    """The API has a page's rows under `events`, and a query's under `data`."""
    if record.data.get("span_id") is None:
        for key in ("events", "data"):
            if rows := [without_nulls(row.data) for row in record.each(key)]:
                return [record.rest() | rows[0], *rows[1:]]
    return [without_nulls(record.data)]


def _step(row: dict[str, Any], number: int, context: ReadContext) -> Step:
    attributes, metadata = object_of(row.get("span_attributes")), object_of(row.get("metadata"))
    metrics, parents = object_of(row.get("metrics")), parse_if_text(row.get("span_parents"))
    kind = _KINDS.get(first_text(attributes.get("type")), "other")
    given, returned = row.pop("input", None), row.pop("output", None)
    parent = first_text(*parents) if type(parents) is list else ""
    return Step(
        kind,
        context=context,
        name=first_text(attributes.get("name")),
        trace=first_text(row.get("root_span_id"), row.get("id"), f"row {number + 1}"),
        id=first_text(row.get("span_id")),
        parent=parent,
        start=nanoseconds(metrics.get("start") or row.get("created")),
        end=nanoseconds(metrics.get("end")),
        error=to_text(row["error"]) if row.get("error") else None,
        session=first_text(*map(metadata.get, ("session_id", "thread_id", "conversation_id"))),
        agent_name=first_text(metadata.get("lc_agent_name"), metadata.get("agent_name")),
        given=given if kind == "tool" else _request(given, metadata),
        returned=returned,
        model=first_text(metadata.get("model")),
        usage=Usage(
            count(metrics.get("prompt_tokens")),
            output_tokens=count(metrics.get("completion_tokens")),
            cached_tokens=count(metrics.get("prompt_cached_tokens")),
            cache_write_tokens=count(metrics.get("prompt_cache_creation_tokens")),
            reasoning_tokens=count(
                metrics.get("completion_reasoning_tokens"), metrics.get("reasoning_tokens")
            ),
            cost=amount(metrics.get("cost"), metrics.get("estimated_cost")),
        ),
        definitions=metadata.get("tools"),
        response_id=first_text(metadata.get("id")),
        previous_response_id=first_text(metadata.get("previous_response_id")),
        columns={
            "user_id": first_text(metadata.get("user_id")),
            "tags": row.get("tags"),
            "reference": None if parent else row.get("expected"),
        },
        extra=row,
    )


def _request(given: Any, metadata: dict[str, Any]) -> Any:
    """The wrapper for Anthropic puts the system text last, and that for Responses in `metadata`."""
    if type(instructions := metadata.get("instructions")) is str and type(given) in (str, list):
        return {"instructions": instructions, "input": given}
    match given:
        case [*turns, {"role": "system"} as system]:
            if not any(object_of(turn).get("role") == "system" for turn in turns):
                return [system, *turns]
    return given


def _skip_scorers(steps: list[Step]) -> None:
    """A scorer's calls of a judge lie in the trace that it scores, and are no part of the run."""
    children: dict[tuple[str, str], list[Step]] = {}
    for step in steps:
        children.setdefault((step.trace, step.parent), []).append(step)
    waiting = [s for s in steps if object_of(s.extra.get("span_attributes")).get("type") == "score"]
    while waiting:
        step = waiting.pop()
        step.kind = "other"
        waiting += children.pop((step.trace, step.id), []) if step.id else []
