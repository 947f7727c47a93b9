"""Keeps one record of each call, and finds the agent and the session that it belongs to."""

from typing import NamedTuple

import attrs

from dragoman import InvalidInputError, Notice

from . import copies
from .observation import NOWHERE, Observation, Place


class Selection(NamedTuple):
    calls: list[Observation]  # Of models, and of agents that stand in for their models.
    tool_runs: list[Observation]
    skipped: list[Observation]


@attrs.define(eq=False)
class _Node:
    """An observation in its tree."""

    record: Observation
    is_located: bool = False
    agent: "_Node | None" = None  # The nearest agent above it.
    model: "_Node | None" = None  # The model call above it, with no tool or agent between.
    is_in_tool: bool = False  # A tool stands between it and its agent.
    inner: list["_Node"] = attrs.Factory(list)  # The model calls with content inside it.
    is_kept: bool = False


def select(observations: list[Observation]) -> Selection:
    """Sort out `observations`, which are in order of time, and set the `place` of each."""
    nodes = [_Node(record, is_kept=record.kind == "model") for record in observations]
    _locate(nodes)
    models = [node for node in nodes if node.record.kind == "model"]
    with_content = [node for node in models if node.record.has_content]
    for node in with_content:
        _add_to_outer_nodes(node)
    for node in models:
        if node.inner:
            _choose_record(node)
    recorded = {node.record.trace for node in with_content if node.record.trace}
    for node in nodes:
        if node.record.kind == "agent":
            node.is_kept = _adds_content(node, node.record.trace in recorded)
    active = {node.agent for node in nodes if node.record.kind in ("model", "tool")}
    selection = Selection([], [], [])
    for node in nodes:
        record = node.record
        if node.is_kept and (record.has_content or not _has_stand_in(node)):
            selection.calls.append(record)
        elif record.kind == "tool" and record.call:
            selection.tool_runs.append(record)
        elif record.kind != "model" and node not in active:
            selection.skipped.append(record)
    return selection


def _locate(nodes: list[_Node]) -> None:
    by_id = {(node.record.trace, node.record.id): node for node in nodes if node.record.id}
    for start in nodes:
        path: list[_Node] = []
        node: _Node | None = start
        while node is not None and not node.is_located:
            node.is_located = True  # Set first, so that parents in a circle end the climb.
            path.append(node)
            node = by_id.get((node.record.trace, node.record.parent))
        parent = None if node in path else node
        for child in reversed(path):
            _inherit(child, parent)
            parent = child


def _inherit(node: _Node, parent: _Node | None) -> None:
    record, above = node.record, parent.record.place if parent else NOWHERE
    if parent:
        kind = parent.record.kind
        node.agent = parent if kind == "agent" else parent.agent
        node.model = parent if kind == "model" else parent.model if kind == "other" else None
        node.is_in_tool = kind == "tool" or (kind != "agent" and parent.is_in_tool)
    session = record.session or above.session
    if record.kind == "agent":
        record.place = Place(record.trace, record.id, record.agent_name or record.name, session)
    else:
        name = above.agent_name or record.agent_name
        record.place = Place(record.trace, above.agent, name, session)


def _add_to_outer_nodes(node: _Node) -> None:
    if node.model:
        node.model.inner.append(node)
    agent = node.agent
    while agent:
        agent.inner.append(node)
        agent = agent.agent


def _choose_record(outer: _Node) -> None:
    """Where a framework and the client inside it record the same call, keep the fuller record."""
    call, inner = outer.record, [node.record for node in outer.inner]
    if not copies.is_repeated(call, inner):
        is_by_another = (call.convention, call.scope) != (inner[0].convention, inner[0].scope)
        if len(inner) > 1 or not (is_by_another and copies.is_same_request(call, inner[0])):
            return
        text = "two spans of one call word its reply differently; the client's wording is kept"
        value = [message.text or attrs.asdict(message) for message in call.output]
        inner[0].notices.append(Notice("copy-dropped", kind="content", message=text, value=value))
    poorer = [node for node in outer.inner if _quality(node.record) < _quality(call)]
    twins = [node for node in poorer if copies.is_repeated(call, [node.record])]
    for node in twins:
        node.is_kept = False
    outer.is_kept = bool(twins)
    if len(inner) == 1:
        kept, other = (call, inner[0]) if twins else (inner[0], call)
        copies.complete(kept, other)


def _quality(record: Observation) -> int:
    """How much of what was said was recorded: 0 for none, 1 for some and 2 for all."""
    if not record.has_content:
        return 0
    return 1 if any(notice.code == "content-missing" for notice in record.notices) else 2


def _has_stand_in(node: _Node) -> bool:
    """Whether an observation around this model call speaks for it."""
    return bool(node.model or (node.agent and node.agent.is_kept))


def _adds_content(node: _Node, has_calls_nearby: bool) -> bool:
    """Whether an agent's own record tells something that the model calls inside it don't."""
    agent = node.record
    own = [each.record for each in node.inner if each.agent is node and not each.is_in_tool]
    # Routers and parsers are marked as agents too, and their input and output are no messages.
    if agent.is_summary and (own or (has_calls_nearby and not node.inner)):
        return False
    try:
        agent.load()
    except InvalidInputError:
        if own:
            return False
        raise
    if own and (copies.has_question(agent, own) or copies.has_answer(agent, own)):
        return False
    inner = [each.record for each in node.inner]
    return agent.has_content and not (inner and copies.is_repeated(agent, inner))
