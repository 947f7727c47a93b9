"""Reads a trajectory, and then those of its sub-agents."""

from collections.abc import Iterator
from typing import Any

from dragoman import (
    AIMessage,
    Conversation,
    HumanMessage,
    Message,
    Part,
    Reasoning,
    SystemMessage,
    ToolCall,
    ToolMessage,
    Usage,
)
from dragoman.toolkit import Fields, one_of, read_tools, to_text

from ..openai_chat import read_tool
from .blocks import read_content

UNKNOWN = "unknown"
IDS = ("session_id", "trajectory_id")
ROOT_KEYS = frozenset(
    """schema_version session_id trajectory_id agent steps notes final_metrics
    continued_trajectory_ref extra subagent_trajectories""".split()
)
_LOOSE = "observation"
_SOURCES = ("system", "user", "agent")


def read_trajectory(trajectory: Fields, parent: str | None = None) -> Iterator[Conversation]:
    agent = trajectory.child("agent")
    model = agent.data.get("model_name")
    trajectory.need("steps", list)
    messages = read_steps(trajectory.each("steps"), model if type(model) is str else None)
    tools, places = read_tools(agent, read_tool, "tool_definitions")
    version = trajectory.take("schema_version", str)
    subagents = trajectory.each("subagent_trajectories")
    metadata = _read_metadata(trajectory, agent)
    if parent:
        metadata.setdefault("parent_trajectory_id", parent)
    extras = trajectory.extras(version=version or "", tool_places=places)
    yield Conversation(messages, tools=tools, metadata=metadata, extras=extras)
    for subagent in subagents:
        yield from read_trajectory(subagent, metadata.get("trajectory_id"))


def _read_metadata(trajectory: Fields, agent: Fields) -> dict[str, Any]:
    metadata: dict[str, Any] = {key: id for key in IDS if (id := trajectory.take(key, str))}
    agent.spelling(*[key for key in ("name", "version") if agent.data.get(key) == UNKNOWN])
    if agent.data.get("name") != UNKNOWN and (name := agent.take("name", str)):
        metadata["agent"] = name
    metadata |= trajectory.columns(ROOT_KEYS)
    extra = trajectory.child("extra")
    for key, value in extra.data.items():
        is_taken = key in metadata or (key in (*IDS, "agent") and type(value) is str)
        if not is_taken:
            extra.ignore(key)
            metadata[key] = value
    return metadata


def read_steps(steps: list[Fields], model: str | None) -> list[Message]:
    messages: list[Message] = []
    in_prose = []
    called: set[str] = set()
    for number, step in enumerate(steps, 1):
        source = one_of(step, "source", _SOURCES)
        results = _read_results(step, source, called)
        turn = _read_turn(step, source, number, model)
        if results and isinstance(turn, AIMessage) and not turn.tool_calls:
            in_prose += [turn] if not any(result.tool_call_id for result in results) else []
        # A result that opens a conversation is written in a step that says nothing itself.
        is_holder = number == 1 and results and source == "system" and len(step.data) == 4
        if not (is_holder and step.data.get("message") == "" and step.data.get("step_id") == 1):
            messages.append(turn)
        messages += results
    if in_prose:
        text = f"{len(in_prose)} agent steps have results but no tool_calls; any calls are prose"
        steps[0].context.note("problem", "calls-missing", text, len(in_prose), at=in_prose[0])
    return messages


def _read_turn(step: Fields, source: str, number: int, default: str | None) -> Message:
    given = step.take("step_id", int)
    hints: dict[str, Any] = {"step_id": None if given == number else given}
    hints["unnumbered"] = given is None
    parts = read_content(step, "message", hints)
    if source != "agent":
        step.refuse_strays()
        cls = HumanMessage if source == "user" else SystemMessage
        return cls(parts, extras=step.extras(**hints))
    if reasoning := step.take("reasoning_content", str):
        parts.insert(0, Reasoning(reasoning))
    parts += map(_read_call, step.each("tool_calls"))
    hints["empty_calls"] = step.data.get("tool_calls") == []
    model, metrics = step.take("model_name", str), step.child("metrics")
    counts = metrics.take("prompt_tokens", int), metrics.take("completion_tokens", int)
    step.refuse_strays()
    return AIMessage(
        parts,
        model=model or default,
        usage=None if counts == (None, None) else Usage(counts[0], output_tokens=counts[1]),
        extras=step.extras(**hints, default_model=bool(default and not model)),
    )


def _read_call(call: Fields) -> Part:
    name, id = call.need("function_name", str), call.take("tool_call_id", str)
    arguments = call.take("arguments", object)
    for key in ("parameters", "args", "input") if arguments is None else ():
        if call.data.get(key):
            call.fail("ATIF has a call's arguments under 'arguments'", key)
    if arguments is None or type(arguments) is dict:
        call.absent(arguments={})
        return ToolCall(name, id=id, arguments=arguments, extras=call.extras(no_id=not id))
    extras = call.extras(arguments="text" if type(arguments) is str else "data")
    return ToolCall.from_json(name, to_text(arguments), id=id, extras=extras)


def _read_results(step: Fields, source: str, called: set[str]) -> list[ToolMessage]:
    """`called` gathers the names of the tools that the trajectory has called so far."""
    calls = [call.data for call in step.each("tool_calls")] if source == "agent" else []
    called.update(str(call.get("function_name")) for call in calls)
    observation = step.child("observation")
    results = observation.each("results")
    if source != "agent" and results and not any(r.data.get("content") for r in results):
        # A system event that only points at other trajectories.
        observation.leave("results", observation.data["results"])
        return []
    ids = [result.take("source_call_id", str) for result in results]
    claimed = set(filter(None, ids))
    waiting = sum(str(call.get("tool_call_id")) not in claimed for call in calls)
    if waiting > 1 and 0 < (unlinked := sum(not id for id in ids)) != waiting:
        text = f"{step.path} has {unlinked} results without source_call_id for {waiting} calls"
        step.context.note("problem", "result-unlinked", f"{text}; they are paired in order")
    # A result without an id can answer only a call of its own step that no other result names.
    loose = [place for place, id in enumerate(ids) if not id][waiting:] if called else []
    name = _LOOSE
    while name in called:  # Results pair by name too, so this one must be no tool's.
        name += "_"
    answers = sorted(set(range(len(results))).difference(loose))
    return [_read_result(results[place]) for place in answers] + [
        _read_result(results[place], name, loose=True, place=place) for place in loose
    ]


def _read_result(result: Fields, name: str | None = None, **hints: Any) -> ToolMessage:
    parts = read_content(result, "content", hints)
    id, extra = result.take("source_call_id", str), result.child("extra")
    is_error = extra.data.get("is_error") is True and extra.need("is_error", bool)
    extras = result.extras(**hints, no_id=not id, own=True)
    return ToolMessage(parts, name=name, tool_call_id=id, is_error=is_error, extras=extras)
