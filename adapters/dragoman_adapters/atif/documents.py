"""Reads and writes a trajectory. Those of its sub-agents are read after it."""

from collections.abc import Iterator
from typing import Any

from dragoman import AIMessage, Conversation, ReadContext, WriteContext
from dragoman.toolkit import Fields, derived_extras, read_tools, with_tools

from ..openai_chat import read_tool, write_tool
from .messages import read_steps, write_steps

UNKNOWN = "unknown"
IDS = ("session_id", "trajectory_id")
ROOT_KEYS = frozenset(
    """schema_version session_id trajectory_id agent steps notes final_metrics
    continued_trajectory_ref extra subagent_trajectories""".split()
)
_VERSION = "ATIF-v1.8"


def read_history(data: Any, context: ReadContext) -> Conversation:
    return Conversation(read_steps(context.each(data), None), extras=derived_extras(context))


def read_trajectories(data: Any, context: ReadContext) -> Iterator[Conversation]:
    for item in context.each(data):
        yield from _read_trajectory(item)


def _read_trajectory(trajectory: Fields, parent: str | None = None) -> Iterator[Conversation]:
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
        yield from _read_trajectory(subagent, metadata.get("trajectory_id"))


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


def write(conversation: Conversation, context: WriteContext) -> dict[str, Any]:
    hints, metadata = context.hints(conversation), dict(conversation.metadata)
    version = hints.get("version", _VERSION) or (None if context.checking else _VERSION)
    out: dict[str, Any] = {"schema_version": version} if version else {}
    out |= {key: metadata.pop(key) for key in IDS if _is_name(metadata.get(key))}
    given = {key: value for key, value in context.options.items() if value}
    name = given.get("agent") or (_is_name(metadata.get("agent")) and metadata.pop("agent"))
    speakers = {turn.name for turn in conversation.messages if isinstance(turn, AIMessage)}
    if not (name or context.native) and len(speakers) == 1:
        name = speakers.pop()
    agent: dict[str, Any] = {"name": name, "version": given.get("version")}
    out["agent"] = {key: str(value) for key, value in agent.items() if value}
    context.restore(conversation, out)
    agent = out["agent"] or {}
    _complete_agent(agent, conversation, context)
    out["agent"] = agent or out["agent"]
    out["steps"] = write_steps(conversation.messages, agent.get("model_name"), context)
    if extra := {key: metadata[key] for key in metadata if key in ROOT_KEYS or key not in out}:
        out["extra"] = (out.get("extra") or {}) | extra
    return out


def _is_name(value: Any) -> bool:
    return type(value) is str and bool(value)


def _complete_agent(agent: dict[str, Any], run: Conversation, context: WriteContext) -> None:
    missing = [key for key in ("name", "version") if agent.get(key) is None]
    if missing and not context.checking:
        agent |= dict.fromkeys(missing, UNKNOWN)
        text = f"ATIF needs the agent's {' and '.join(missing)}; see the options agent and version"
        context.note("change", "agent-unknown", text, dict.fromkeys(missing, UNKNOWN))
    tools = [write_tool(tool, context) for tool in run.tools]
    places = context.hints(run).get("tool_places", ())
    agent |= with_tools(agent, tools, places, "tool_definitions")
