"""Maps LangSmith's runs to steps."""

from collections.abc import Iterable, Iterator
from typing import Any

from dragoman import Conversation, ReadContext, Usage
from dragoman.toolkit import Fields

from ..traces.platforms import Step, amount, count, first_text, nanoseconds, object_of, read_steps

_KINDS: dict[str, Any] = {"llm": "model", "tool": "tool"}
_BATCHES = ("post", "patch", "runs")
# A run's own `session_id` is its project's.
_THREADS = ("session_id", "thread_id", "conversation_id")


def read_runs(data: Any, context: ReadContext) -> Iterator[Conversation]:
    runs: dict[str, dict[str, Any]] = {}
    # A patch completes the post of its id, whichever was saved first.
    for piece in sorted(_pieces(context.each(data), ""), key=lambda run: "end_time" in run):
        runs.setdefault(piece["id"], {}).update(piece)
    return read_steps([_step(run, _trace(run, runs), context) for run in runs.values()], context)


def _pieces(records: Iterable[Fields], parent: str) -> Iterator[dict[str, Any]]:
    for record in records:
        if record.data.get("id") is None and any(record.data.get(key) for key in _BATCHES):
            pieces = [piece for key in _BATCHES for piece in _pieces(record.each(key), parent)]
            yield from (pieces[0] | record.rest(), *pieces[1:])
            continue
        id, children = record.need("id", str), record.each("child_runs")
        filled = {k: v for k, v in record.data.items() if v not in (None, {}, "")}
        filled.pop("child_runs", None)
        yield ({"parent_run_id": parent} if parent else {}) | filled | {"id": id}
        yield from _pieces(children, id)


def _trace(run: dict[str, Any], runs: dict[str, dict[str, Any]]) -> str:
    """An export may leave out `trace_id`, which is the id of the root."""
    seen = set()
    while not run.get("trace_id") and run["id"] not in seen:
        seen.add(run["id"])
        parent = first_text(run.get("parent_run_id"))
        if parent not in runs:
            return parent or first_text(run["id"])
        run = runs[parent]
    return first_text(run.get("trace_id"), run["id"])


def _step(run: dict[str, Any], trace: str, context: ReadContext) -> Step:
    extra = object_of(run.get("extra"))
    metadata = object_of(extra.get("metadata")) or object_of(run.get("metadata"))
    type_ = first_text(run.get("run_type"))
    returned = run.get("outputs")
    match object_of(returned):
        case {"output": value} as only if len(only) == 1:  # A return value that is no dict.
            returned = value
    step = Step(
        _KINDS.get(type_, "other"),
        context=context,
        name=first_text(run.get("name")),
        trace=trace,
        id=run["id"],
        parent=first_text(run.get("parent_run_id")),
        start=nanoseconds(run.get("start_time")),
        end=nanoseconds(run.get("end_time")),
        error=first_text(run.get("error")) or None,
        session=first_text(*map(metadata.get, _THREADS)),
        agent_name=first_text(metadata.get("lc_agent_name")),
        given=run.get("inputs"),
        returned=returned,
        is_retriever=type_ == "retriever",
        model=first_text(metadata.get("ls_model_name")),
        usage=_usage(run, metadata),
        definitions=object_of(extra.get("invocation_params")).get("tools"),
        call_id=first_text(extra.get("tool_call_id")),
        columns={"user_id": first_text(metadata.get("user_id"))},
        extra={key: value for key, value in run.items() if key not in ("inputs", "outputs")},
    )
    if not type_ and step.returned is not None:
        context.note(
            "problem", "content-missing", "a run has a patch and no post", step.label | run
        )
    return step


def _usage(run: dict[str, Any], metadata: dict[str, Any]) -> Usage:
    """The SDK sends `usage_metadata`, and the service returns columns of its own."""
    sent = object_of(object_of(run.get("outputs")).get("usage_metadata"))
    sent = sent or object_of(metadata.get("usage_metadata"))
    asked = object_of(sent.get("input_token_details") or run.get("prompt_token_details"))
    answered = object_of(sent.get("output_token_details") or run.get("completion_token_details"))
    return Usage(
        count(sent.get("input_tokens"), run.get("prompt_tokens")),
        output_tokens=count(sent.get("output_tokens"), run.get("completion_tokens")),
        cached_tokens=count(asked.get("cache_read")),
        cache_write_tokens=count(asked.get("cache_creation")),
        reasoning_tokens=count(answered.get("reasoning")),
        cost=amount(run.get("total_cost"), sent.get("total_cost")),
    )
