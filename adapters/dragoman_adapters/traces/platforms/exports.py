"""Reads the steps of an export as conversations, trace by trace."""

from collections.abc import Hashable, Iterable, Iterator
from typing import Any

from dragoman import AIMessage, Conversation, InvalidInputError, ReadContext, ToolMessage

from ..conversations import assemble
from ..histories import atoms, instructions, is_random_id
from .steps import Step


def read_steps(steps: Iterable[Step], context: ReadContext) -> Iterator[Conversation]:
    """The conversations in `steps`, which may come in any order.

    Two traces stay apart even if they say the same, unless one answers a tool call of the other's.
    """
    traces: dict[str, list[Step]] = {}
    for step in steps:
        step.read()
        traces.setdefault(step.trace, []).append(step)
    readable = {id: trace for id, trace in traces.items() if _prepare(trace)}
    if not readable:
        raise InvalidInputError(
            "no trace here has a call of a model or a tool, or an input and an output; "
            "export the traces with their steps"
        )
    if empty := [step.label for id in traces if id not in readable for step in traces[id]]:
        text = f"{len(empty)} spans are of traces with no call of a model or a tool"
        context.note("detail", "spans-skipped", text, empty)
    for group in _joined(list(readable.values())):
        yield from assemble(group, context, _columns(group))


def _prepare(trace: list[Step]) -> bool:
    """Settle what depends on a whole trace. Says whether it holds a conversation."""
    by_id = {step.id: step for step in trace}
    roots = [step for step in trace if not step.parent or step.parent not in by_id]
    calls = [step for step in trace if step.kind == "model"]
    session = next((step.session for step in trace if step.session), "")
    for step in trace:
        step.is_summary = step.kind == "agent"
    for root in roots:
        root.session = root.session or session
        root.is_task = root.kind == "agent" and len(roots) == 1
        if not calls and root.kind in ("agent", "other") and not root.is_retriever:
            root.load()
            if root.given and (root.output or root.error is not None):
                root.kind, root.is_summary = "agent", True
                if not root.has_request:
                    root.lacks("a trace's input is in no known format", root.given)
    if calls:
        first = min(calls, key=lambda call: call.start)
        _inherit_instructions(first, by_id.get(first.parent))
    return any(s.kind in ("model", "tool") or (s.kind == "agent" and s.has_content) for s in trace)


def _inherit_instructions(call: Step, parent: Step | None) -> None:
    """Some frameworks record the system text only on the step around the first call."""
    if parent is None or parent.kind not in ("agent", "other") or instructions(call.input):
        return
    parent.load()
    start = instructions(parent.input)
    if call.input and list(map(atoms, parent.input[start:])) == list(map(atoms, call.input)):
        call.input = [*parent.input[:start], *call.input]


def _columns(steps: list[Step]) -> dict[str, Any]:
    """Of several values for a column, the earliest step's."""
    ordered = sorted(steps, key=lambda step: step.start, reverse=True)
    pairs = (pair for step in ordered for pair in step.columns.items())
    return {key: value for key, value in pairs if value not in (None, "", [], {})}


def _joined(traces: list[list[Step]]) -> list[list[Step]]:
    """Where only the model's client is instrumented, each call of a run is a trace of its own."""
    groups: list[list[Step]] = []
    callers: dict[Hashable, list[Step]] = {}
    for trace in sorted(traces, key=lambda trace: min(step.start for step in trace)):
        calls = sorted((s for s in trace if s.kind == "model"), key=lambda step: step.start)
        session = next((step.session for step in trace if step.session), "")
        owner = session, str(_columns(trace).get("user_id"))
        last = calls[0].input[-1] if calls and calls[0].input else None
        group = callers.get((owner, last.tool_call_id)) if isinstance(last, ToolMessage) else None
        if group is None:
            groups.append(group := [])
        group += trace
        for turn in calls[-1].output if calls else ():
            for call in turn.tool_calls if isinstance(turn, AIMessage) else ():
                if call.id and (session or is_random_id(call)):
                    callers[owner, call.id] = group
    return groups
