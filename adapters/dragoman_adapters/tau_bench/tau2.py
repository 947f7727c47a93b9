"""tau2-bench's simulations, each as the agent saw it."""

from collections.abc import Iterator
from typing import Any

from dragoman import (
    AIMessage,
    Conversation,
    Message,
    Part,
    ReadContext,
    Reasoning,
    SystemMessage,
    Text,
    Tool,
    ToolMessage,
    Usage,
)
from dragoman.toolkit import (
    Fields,
    derived_extras,
    message_class,
    one_of,
    take_if_string,
    to_time,
    tool_call,
)

from .original import expected


def read_results(data: Any, context: ReadContext) -> Iterator[Conversation]:
    results = Fields(data, context)
    tasks = {str(task.data.get("id")): task.data for task in results.each("tasks")}
    info = results.child("info")
    results.need("simulations", list)
    for simulation in results.each("simulations"):
        task = tasks.get(str(simulation.data.get("task_id")))
        yield _read(simulation, Fields(task, results, "tasks") if task else None, info)


def read_simulation(data: Any, context: ReadContext) -> Conversation:
    return _read(Fields(data, context), None, Fields({}, context))


def _read(simulation: Fields, task: Fields | None, info: Fields) -> Conversation:
    if simulation.data.get("ticks") and not simulation.data.get("messages"):
        simulation.fail("this is a voice run, whose overlapping speech has no turns", "ticks")
    environment, model = info.child("environment_info"), info.child("agent_info").take("llm", str)
    policy = take_if_string(simulation, "policy") or environment.take("policy", str)
    messages: list[Message] = [SystemMessage(policy)] if policy else []
    unseen = []
    simulation.need("messages", list)
    for group in simulation.each("messages"):
        for item in group.each("tool_messages") or [group]:
            if _is_users_own(item.data):
                unseen.append(item.data)
            else:
                messages.append(_read_message(item, model))
    metadata = simulation.columns()
    if (reward := simulation.child("reward_info").take("reward", float)) is not None:
        metadata["reward"] = reward
    if unseen:
        metadata["user_tool_messages"] = unseen
    if task:
        metadata["task"] = task.data
        metadata |= _reference(task.child("evaluation_criteria"), info)
    tools = [_read_tool(name, environment) for name in environment.child("tool_defs").data]
    extras = derived_extras(simulation.context, {"info": _setup(info)})
    return Conversation(messages, tools=tools, metadata=metadata, extras=extras)


def _setup(info: Fields) -> dict[str, Any]:
    return {key: value for key, value in info.data.items() if key != "environment_info"}


def _is_users_own(message: dict[str, Any]) -> bool:
    """The user calls tools too, on their own device. The agent sees none of that."""
    if message.get("role") == "user":
        return bool(message.get("tool_calls"))
    return message.get("role") == "tool" and message.get("requestor") == "user"


def _reference(criteria: Fields, info: Fields) -> dict[str, Any]:
    """An agent that works without a user takes the user's actions too."""
    if criteria.data.get("actions") is None:
        return {}
    is_alone = info.child("user_info").data.get("implementation") == "dummy_user"
    own = [a for a in criteria.each("actions") if is_alone or a.data.get("requestor") != "user"]
    return {"reference_tool_calls": expected(own, "arguments")}


def _read_tool(name: str, environment: Fields) -> Tool:
    tool = environment.child("tool_defs").one(name)
    return Tool(name, description=tool.take("doc", str), parameters=tool.take("params", dict))


def _read_message(message: Fields, model: str | None) -> Message:
    role = one_of(message, "role", ("system", "user", "assistant", "tool"))
    parts: list[Part] = [Text(text)] if (text := message.take("content", str)) else []
    time = to_time(message.take("timestamp", str))
    message.ignore("turn_idx", "requestor")
    if role == "tool":
        id, failed = message.take("id", str), bool(message.take("error", bool))
        return ToolMessage(
            parts, tool_call_id=id, is_error=failed, time=time, extras=message.extras()
        )
    message.ignore("raw_data")  # It repeats the message.
    if role != "assistant":
        return message_class(role)(parts, role=role, time=time, extras=message.extras())
    if thought := take_if_string(message, "reasoning"):
        parts.insert(0, Reasoning(thought))
    for call in message.each("tool_calls"):
        call.ignore("requestor")
        given = call.need("name", str), call.take("id", str), call.take("arguments", object)
        parts.append(tool_call(*given, extras=call.extras()))
    usage = _read_usage(message)
    model = model if usage else None
    return AIMessage(parts, usage=usage, model=model, time=time, extras=message.extras())


def _read_usage(message: Fields) -> Usage | None:
    """The fixed greeting has none, since no model wrote it."""
    counts, cost = message.child("usage"), message.take("cost", float)
    if not (counts.data or cost):
        return None
    written = counts.take("completion_tokens", int)
    return Usage(counts.take("prompt_tokens", int), output_tokens=written, cost=cost)
