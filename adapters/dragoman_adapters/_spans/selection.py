"""Finds the calls and tool runs in an export, and where in the tree of spans each stands."""

from typing import NamedTuple

import attrs

from dragoman import InvalidInputError, Notice

from . import copies, genai, inference
from .calls import NOWHERE, Call, Memory, Place, ToolRun, label
from .container import Span


class Selection(NamedTuple):
    calls: list[Call]
    tool_runs: list[ToolRun]
    skipped: list[Span]
    places: list[tuple[Span, Place]]  # Of all spans, in order.


class _Node:
    """A span in its tree. `model` is the model call that it is a part of, if there is one."""

    __slots__ = ("agent", "call", "inner", "is_covered", "kind", "model", "place", "span", "tool")

    def __init__(self, span: Span) -> None:
        self.span = span
        convention = inference if inference.owns(span) else genai
        self.kind: str = convention.kind_of(span)
        self.place: Place | None = None
        self.agent: _Node | None = None
        self.model: _Node | None = None
        self.tool: _Node | None = None
        self.inner: list[_Node] = []  # The model calls with content that lie inside it.
        self.call: Call | None = None
        self.is_covered = False  # Spans below it hold what it would repeat.


def select(spans: list[Span]) -> Selection:
    nodes = [_Node(span) for span in sorted(spans, key=lambda s: (s.start, s.trace, s.id))]
    _locate(nodes)
    models = [node for node in nodes if node.kind == "model"]
    memory: Memory = {}
    for node in models:
        node.call = _read_call(node, memory)
    for node in models:
        _file_with_outer_spans(node)
    for node in models:
        if node.inner:
            _choose_record(node)
    told = {node.span.trace for node in models if _quality(node) and node.span.trace}
    for node in nodes:
        if node.kind == "agent":
            node.call = _read_agent(node, node.span.trace in told)
    heard = {node.agent for node in nodes if node.kind in ("model", "tool")}
    selection = Selection([], [], [], [(node.span, node.place or NOWHERE) for node in nodes])
    for node in nodes:
        if node.call and not node.is_covered and not _is_redundant(node):
            selection.calls.append(node.call)
        elif node.kind == "tool" and (run := _read_tool_run(node)):
            selection.tool_runs.append(run)
        elif node.kind != "model" and node not in heard:
            selection.skipped.append(node.span)
    return selection


def _locate(nodes: list[_Node]) -> None:
    by_id = {(node.span.trace, node.span.id): node for node in nodes if node.span.id}
    for start in nodes:
        path: list[_Node] = []
        node: _Node | None = start
        while node is not None and node.place is None:
            node.place = NOWHERE  # So that parents that form a circle end the climb.
            path.append(node)
            node = by_id.get((node.span.trace, node.span.parent))
        parent = None if node in path else node
        for child in reversed(path):
            _inherit(child, parent)
            parent = child


def _inherit(node: _Node, parent: _Node | None) -> None:
    span, above = node.span, (parent and parent.place) or NOWHERE
    if parent:
        node.agent = parent if parent.kind == "agent" else parent.agent
        # A model that a tool or an agent calls is no longer a part of the call above.
        node.model = parent if parent.kind == "model" else None if parent.kind else parent.model
        node.tool = (
            parent if parent.kind == "tool" else None if parent.kind == "agent" else parent.tool
        )
    session = label(span.attributes, "gen_ai.conversation.id", "session.id") or above.session
    name = label(span.attributes, "gen_ai.agent.name", "agent.name")
    if node.kind == "agent":
        node.place = Place(span.trace, span.id, name or span.name, session)
    else:
        node.place = Place(span.trace, above.agent, above.agent_name or name or "", session)


def _file_with_outer_spans(node: _Node) -> None:
    """Tell the model call and the agents around a model call that it lies inside them."""
    if not _quality(node):
        return
    if node.model:
        node.model.inner.append(node)
    agent = node.agent
    while agent:
        agent.inner.append(node)
        agent = agent.agent


def _choose_record(outer: _Node) -> None:
    """Where a framework's span and its client's record the same call, keep the fuller one."""
    call, inner = outer.call, [node.call for node in outer.inner if node.call]
    assert call is not None
    if not copies.is_repeated(call, inner):
        is_by_another = _recorder(outer.span) != _recorder(inner[0].span)
        if len(inner) > 1 or not (is_by_another and copies.is_same_request(call, inner[0])):
            return
        text = "two spans of one call word its reply differently; the client's wording is kept"
        inner[0].notices.append(
            Notice(
                "copy-dropped",
                kind="content",
                message=text,
                value=[m.text or attrs.asdict(m) for m in call.output],
            )
        )
    poorer = [node for node in outer.inner if _quality(node) < _quality(outer)]
    twins = [node for node in poorer if node.call and copies.is_repeated(call, [node.call])]
    for node in twins:
        node.is_covered = True
    outer.is_covered = not twins
    if len(inner) == 1:
        kept, other = (call, inner[0]) if twins else (inner[0], call)
        kept.adopt(other)


def _recorder(span: Span) -> tuple[bool, str]:
    return inference.owns(span), span.scope


def _quality(node: _Node | None) -> int:
    """How much of what was said a span recorded: 0 for none, 1 for some and 2 for all."""
    if node is None or node.call is None or not node.call.has_content:
        return 0
    return 1 if any(notice.code == "content-missing" for notice in node.call.notices) else 2


def _is_redundant(node: _Node) -> bool:
    """Whether this model call has no content, and a span around it stands in for it."""
    return node.kind == "model" and not _quality(node) and bool(node.model or _quality(node.agent))


def _read_call(node: _Node, memory: Memory) -> Call:
    # Where a span has both conventions, one attribute is safer from the limit than many.
    is_flattened = inference.owns(node.span) and genai.INPUT not in node.span.attributes.data
    call = (inference.read_call if is_flattened else genai.read_call)(node.span, memory)
    call.place = node.place or NOWHERE
    return call


def _read_agent(node: _Node, has_calls_nearby: bool) -> Call | None:
    """An agent's own record of its run, unless the model calls inside it tell that run."""
    data = node.span.attributes.data
    has_messages = not inference.owns(node.span) or "llm.output_messages.0.message.role" in data
    own = [
        inner.call for inner in node.inner if inner.call and inner.agent is node and not inner.tool
    ]
    # Routers and parsers are marked as agents too, and their input and output are no messages.
    if not has_messages and (own or (has_calls_nearby and not node.inner)):
        return None
    try:
        call = _read_call(node, {})
    except InvalidInputError:
        if own:
            return None
        raise
    inner = [inner.call for inner in node.inner if inner.call]
    if own and (copies.has_question(call, own) or copies.has_answer(call, own)):
        return None
    return call if call.has_content and not (inner and copies.is_repeated(call, inner)) else None


def _is_bookkeeping(span: Span) -> bool:
    """ADK's summary of parallel calls and pydantic-ai's output functions are marked as tools."""
    data = span.attributes.data
    if "(merged tools)" in (data.get("gen_ai.tool.name"), data.get("tool.name")):
        return True
    is_output = str(data.get("logfire.msg")).startswith("running output function")
    return is_output or span.name == "execute_tool (merged)"


def _read_tool_run(node: _Node) -> ToolRun | None:
    read = inference.read_tool_run if inference.owns(node.span) else genai.read_tool_run
    run = None if _is_bookkeeping(node.span) else read(node.span)
    if run:
        run.place = node.place or NOWHERE
    return run
