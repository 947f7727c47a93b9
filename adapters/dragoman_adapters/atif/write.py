"""Writes a conversation as a trajectory: a step a turn, with its results as the observation."""

from typing import Any

from dragoman import (
    AIMessage,
    Conversation,
    Message,
    SystemMessage,
    ToolCall,
    ToolMessage,
    WriteContext,
)
from dragoman.toolkit import from_text, take_thoughts, with_tools, without_nulls

from ..openai_chat import write_tool
from .blocks import write_content
from .read import IDS, ROOT_KEYS, UNKNOWN

_VERSION = "ATIF-v1.8"


def write_trajectory(conversation: Conversation, context: WriteContext) -> dict[str, Any]:
    hints, metadata = context.hints(conversation), dict(conversation.metadata)
    version = hints.get("version", _VERSION) or (None if context.checking else _VERSION)
    out: dict[str, Any] = {"schema_version": version} if version else {}
    out |= {key: metadata.pop(key) for key in IDS if _is_name(metadata.get(key))}
    given = {key: value for key, value in context.options.items() if value}
    name = given.get("agent") or (_is_name(metadata.get("agent")) and metadata.pop("agent"))
    agent: dict[str, Any] = {"name": name, "version": given.get("version")}
    out["agent"] = {key: str(value) for key, value in agent.items() if value}
    context.restore(conversation, out)
    agent = out["agent"] or {}
    _complete_agent(agent, conversation, context)
    out["agent"] = agent or out["agent"]
    out["steps"] = _write_steps(conversation.messages, agent.get("model_name"), context)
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


def _write_steps(messages: tuple[Message, ...], model: Any, context: WriteContext) -> list[Any]:
    steps: list[dict[str, Any]] = []
    ids: set[str | None] = set()
    for message in messages:
        if not isinstance(message, ToolMessage):
            steps.append(_write_step(message, len(steps) + 1, model, context))
            ids = {call.get("tool_call_id") for call in steps[-1].get("tool_calls") or ()}
            continue
        if not steps:
            steps.append({"step_id": 1, "source": "system", "message": ""})
        step = steps[-1]
        step["observation"] = observation = step.get("observation") or {}
        observation["results"] = results = observation.get("results") or []
        is_linked = step.get("tool_calls") is None or message.tool_call_id in ids
        hints = context.hints(message) if context.checking else {}
        results.insert(hints.get("place", len(results)), _write_result(message, is_linked, context))
    return steps


def _write_step(message: Message, number: int, model: Any, context: WriteContext) -> dict[str, Any]:
    hints = context.hints(message) if context.checking else {}
    step: dict[str, Any] = {"step_id": hints.get("step_id", number), "source": "user"}
    step["message"] = write_content(message, context)
    if hints.get("unnumbered"):
        del step["step_id"]
    if hints.get("no_content") and not step["message"]:
        del step["message"]
    if isinstance(message, SystemMessage):
        step["source"] = "system"
    elif isinstance(message, AIMessage):
        step |= _agent_fields(message, model, context)
    said = step.get("message")
    context.restore(message, step)
    if not context.checking and step["message"] is None:
        step["message"] = said
    return step


def _agent_fields(message: AIMessage, default: Any, context: WriteContext) -> dict[str, Any]:
    out: dict[str, Any] = {"source": "agent"}
    is_default = context.hints(message).get("default_model") and message.model == default
    if message.model and not is_default:
        out["model_name"] = message.model
    if thoughts := take_thoughts(message, context):
        out["reasoning_content"] = "\n\n".join(thoughts)
    if calls := message.tool_calls:
        out["tool_calls"] = [_write_call(call, context) for call in calls]
    if usage := message.usage:
        counts = {"prompt_tokens": usage.input_tokens, "completion_tokens": usage.output_tokens}
        out["metrics"] = without_nulls(counts)
    return out


def _write_call(call: ToolCall, context: WriteContext) -> dict[str, Any]:
    form = context.checking and context.hints(call).get("arguments")
    arguments: Any = context.arguments_text(call) if form else context.arguments(call)
    if form == "data":
        arguments = from_text(arguments, arguments)
    out = {"tool_call_id": call.id} if call.id else {}
    return context.restore(call, {**out, "function_name": call.name, "arguments": arguments})


def _write_result(result: ToolMessage, is_linked: bool, context: WriteContext) -> dict[str, Any]:
    hints = context.hints(result)
    out: dict[str, Any] = {}
    if hints.get("loose"):  # Its name is the reader's.
        context.take(result, "name")
    if result.tool_call_id and (is_linked or (context.checking and hints.get("own"))):
        out["source_call_id"] = result.tool_call_id
    else:  # ATIF refuses an id that none of the step's calls has.
        context.omit(result, "tool_call_id")
    if (content := write_content(result, context)) or not hints.get("no_content"):
        out["content"] = content
    if hints.get("parsed") and context.checking and not context.objects and type(content) is str:
        out["content"] = from_text(content, content)  # As it was, though ATIF wants text.
    if result.is_error:
        out["extra"] = {"is_error": True}
    return context.restore(result, out)
