"""Finds the calls and tool runs in an export, and where in the tree of spans each stands."""

from typing import NamedTuple

from . import genai, inference
from .calls import NOWHERE, Call, Memory, Place, ToolRun, label
from .container import Span


class Selection(NamedTuple):
    calls: list[Call]
    tool_runs: list[ToolRun]
    skipped: list[Span]
    places: list[tuple[Span, Place]]  # Of all spans, in order.


class _Node:
    """A span in its tree. `model` is the model call that it is a part of, if there is one."""

    __slots__ = ("agent", "call", "is_covered", "kind", "model", "place", "span")

    def __init__(self, span: Span) -> None:
        self.span = span
        convention = inference if inference.owns(span) else genai
        self.kind: str = convention.kind_of(span)
        self.place: Place | None = None
        self.agent: _Node | None = None
        self.model: _Node | None = None
        self.call: Call | None = None
        self.is_covered = False  # Spans below it hold what it would repeat.


def select(spans: list[Span]) -> Selection:
    nodes = [_Node(span) for span in sorted(spans, key=lambda s: (s.start, s.trace, s.id))]
    _locate(nodes)
    models = [node for node in nodes if node.kind == "model"]
    memory: Memory = {}
    for node in models:
        node.call = _read_call(node, memory)
    with_content = [node for node in models if _quality(node) and not _is_redundant(node)]
    for node in with_content:
        _cover(node)
    told = {node.span.trace for node in with_content if node.span.trace}
    for node in nodes:
        if node.kind == "agent" and not node.is_covered:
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
    session = label(span.attributes, "gen_ai.conversation.id", "session.id") or above.session
    name = label(span.attributes, "gen_ai.agent.name", "agent.name")
    if node.kind == "agent":
        node.place = Place(span.trace, span.id, name or span.name, session)
    else:
        node.place = Place(span.trace, above.agent, above.agent_name or name or "", session)


def _cover(node: _Node) -> None:
    """A framework's span around its client's, or an agent's around its calls, only repeats them."""
    outer = node.model
    while outer and not outer.is_covered:
        outer.is_covered, outer = True, outer.model
    outer = node.agent
    while outer and not outer.is_covered:
        outer.is_covered, outer = True, outer.agent


def _quality(node: _Node | None) -> int:
    """How much of what was said a span recorded: 0 for none, 1 for some and 2 for all."""
    if node is None or node.call is None or not node.call.has_content:
        return 0
    return 1 if any(notice.code == "content-missing" for notice in node.call.notices) else 2


def _is_redundant(node: _Node) -> bool:
    """Whether a span around this model call tells the same, and better."""
    if node.kind != "model":
        return False
    if _quality(node):
        return _quality(node.model) > _quality(node)
    return bool(node.model or _quality(node.agent))


def _read_call(node: _Node, memory: Memory) -> Call:
    # Where a span has both conventions, one attribute is safer from the limit than many.
    is_flattened = inference.owns(node.span) and genai.INPUT not in node.span.attributes.data
    call = (inference.read_call if is_flattened else genai.read_call)(node.span, memory)
    call.place = node.place or NOWHERE
    return call


def _read_agent(node: _Node, has_calls_nearby: bool) -> Call | None:
    """Routers and parsers are marked as agents too, and their input and output are no messages."""
    data = node.span.attributes.data
    has_messages = not inference.owns(node.span) or "llm.output_messages.0.message.role" in data
    call = _read_call(node, {}) if has_messages or not has_calls_nearby else None
    return call if call and call.has_content else None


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
