"""Makes an observation of each span, by the convention that the span follows."""

from typing import Any

import attrs

from ..observation import Observation
from . import genai, openinference, vercel
from .calls import Call, Memory, take_first
from .export import Span
from .output_tools import output_tools


@attrs.define(eq=False, kw_only=True)
class _Agent(Call):
    """An agent's span. Its messages are read on demand, since its calls mostly repeat them."""

    def load(self) -> None:
        _read_messages(self, {})


def observe(spans: list[Span]) -> list[Observation]:
    memory: Memory = {}
    return [_observation(span, memory) for span in spans]


def _observation(span: Span, memory: Memory) -> Observation:
    attributes, is_flattened = span.attributes, openinference.owns(span)
    is_vercels = not is_flattened and attributes.data.get(vercel.OPERATION) is not None
    convention = openinference if is_flattened else vercel if is_vercels else genai
    kind = convention.kind_of(span)
    record = (_Agent if kind == "agent" else Call)(
        kind,
        span=span,
        name=span.name,
        trace=span.trace,
        id=span.id,
        parent=span.parent,
        start=span.start,
        end=span.end,
        error=span.error,
        session=take_first(attributes, "gen_ai.conversation.id", "session.id") or "",
        agent_name=take_first(
            attributes, "gen_ai.agent.name", "agent.name", "ai.telemetry.functionId"
        )
        or "",
        scope=span.scope,
        convention="openinference" if is_flattened else "vercel-ai" if is_vercels else "otel-genai",
        resource=span.origin,
        is_summary=is_flattened and "llm.output_messages.0.message.role" not in attributes.data,
    )
    if kind == "model":
        _read_messages(record, memory)
    elif kind == "tool" and not _is_bookkeeping(span.name, attributes.data):
        convention.read_tool_run(record)
    elif kind == "other":
        record.passages = (openinference if is_flattened else genai).passages(span)
    return record


def _read_messages(call: Call, memory: Memory) -> None:
    # Where a span has both conventions, one attribute is safer from the limit than many.
    if call.convention == "openinference" and genai.INPUT not in call.span.attributes.data:
        openinference.read_call(call, memory)
    elif call.convention == "vercel-ai":
        vercel.read_call(call, memory)
    else:
        genai.read_call(call, memory)
    call.output_tools = output_tools(call)


def _is_bookkeeping(name: str, attributes: dict[str, Any]) -> bool:
    """ADK's summary of parallel calls and pydantic-ai's output functions are marked as tools."""
    if "(merged tools)" in (attributes.get("gen_ai.tool.name"), attributes.get("tool.name")):
        return True
    is_output = str(attributes.get("logfire.msg")).startswith("running output function")
    return is_output or name == "execute_tool (merged)"
