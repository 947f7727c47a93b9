"""Turns Strands' live objects into what it would save of them."""

from collections.abc import Iterator
from typing import Any

from dragoman.toolkit import class_names


def unpack(value: Any) -> Any:
    names = class_names(value)
    if "Agent" in names:
        return value.take_snapshot(
            include=["messages", "system_prompt", "conversation_manager_state"]
        )
    if "AgentResult" in names:
        earlier, later = _other_messages(value)
        return {
            "type": "agent_result",
            "earlier_messages": earlier,
            "message": value.message,
            "later_messages": later,
            "stop_reason": value.stop_reason,
            "structured_output": value.structured_output,
            "interrupts": value.interrupts,
        }
    if "MultiAgentResult" in names:
        results = {name: {"result": _outcome(node.result)} for name, node in value.results.items()}
        return {"type": "multiagent_result", "status": value.status, "results": results}
    return NotImplemented


def _outcome(result: Any) -> Any:
    return (
        {"type": "exception", "message": str(result)} if isinstance(result, Exception) else result
    )


def _other_messages(result: Any) -> tuple[list[Any], list[Any]]:
    """The turns before the last, and the results of its calls, which only the live metrics hold.

    Those belong to the agent, so they also hold its other invocations, earlier and later.
    """
    cycles, start = result.metrics.traces, 0
    for invocation in result.metrics.agent_invocations:
        end = start + len(invocation.cycles)
        messages = [message for cycle in cycles[start:end] for message in _messages(cycle)]
        for index, message in enumerate(messages):
            if message is result.message:
                return messages[:index], [m for m in messages[index:] if m["role"] == "user"]
        start = end
    return [], []


def _messages(trace: Any) -> Iterator[Any]:
    if trace.message is not None:
        yield trace.message
    for child in trace.children:
        yield from _messages(child)
