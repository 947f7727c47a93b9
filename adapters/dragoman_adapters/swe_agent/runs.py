"""A trajectory's envelope: its attempts, its steps, and what it says of the whole run."""

from collections.abc import Iterator
from typing import Any

from dragoman import Conversation, ReadContext
from dragoman.toolkit import Fields, dig, parse_if_text

from ..common.agent_logs import Log, Reply, Thread
from .messages import Messages

_SAID = ("response", "thought", "action", "observation")


def read(data: Any, context: ReadContext) -> Iterator[Conversation]:
    file = Fields({"messages": data} if type(data) is list else data, context)
    for run in file.each("attempts") or [file]:
        log = Log(context)
        _describe(run, log.main)
        is_mini, steps = run.data.get("messages") is not None, run.each("trajectory")
        history = run.need("messages", list) if is_mini else run.take("history", list)
        if history is None:
            run.need("trajectory", list)
        Messages(log, is_mini).read(_with_steps(history or [], steps, log.main))
        _charge(dig(run.data, "info", "model_stats", "instance_cost"), log.main)
        yield from log.conversations()


def _describe(run: Fields, thread: Thread) -> None:
    """The configuration isn't kept, since it may hold credentials."""
    info, steps = run.take("info", dict) or {}, run.each("trajectory")
    config = info.get("config") or parse_if_text(run.data.get("replay_config"))
    model = dig(config, "model", "model_name") or dig(config, "agent", "model", "name")
    thread.model = model if type(model) is str else None
    state = parse_if_text(steps[0].data.get("state")) if steps else None
    thread.describe(
        cwd=dig(config, "environment", "cwd") or dig(state, "working_dir"),
        agent_version=info.get("mini_version") or info.get("swe_agent_version"),
        instance_id=run.data.get("instance_id"),
        exit_status=info.get("exit_status"),
        submission=info.get("submission"),
    )


def _charge(total: object, thread: Thread) -> None:
    """SWE-agent gives only the run's cost, and mini-swe-agent also each reply's."""
    replies = [turn for turn in thread.turns if type(turn) is Reply]
    has_costs = any(reply.usage and reply.usage.cost is not None for reply in replies)
    thread.charge(total, replies[-1] if replies and not has_costs else None)


def _with_steps(history: list[Any], steps: list[Fields], thread: Thread) -> list[Any]:
    """The history, and what the steps show beyond its end: the last output, and further steps.

    A step before its end that it lacks was refused, as for its format, and then asked for again.
    """
    own = [each for each in history if type(each) is dict and not each.get("is_demo")]
    replies = [
        each
        for each in own
        if each.get("role") == "assistant" and each.get("agent") == own[0].get("agent")
    ]
    refused, later, matched = list[Any](), list[Fields](), list[Fields]()
    for step in steps:
        if len(matched) == len(replies):
            later.append(step)
        elif _action(step.data) == _action(replies[len(matched)]):
            matched.append(step)
        else:
            refused.append({key: step.data.get(key) for key in _SAID})
    if refused and len(steps) > len(replies):
        message = "steps that the history lacks weren't read, such as replies in a wrong format"
        thread.note("content", "record-dropped", message, refused)
    added: list[Any] = []
    if replies and len(matched) == len(replies) and history[-1] is replies[-1]:
        added += _output(replies[-1], matched[-1])
    calls_tools = any(reply.get("tool_calls") for reply in replies)
    for step in later:
        thought, action = step.take("thought", str) or "", _action(step.data)
        reply: dict[str, Any] = {"role": "assistant", "content": thought, "action": action}
        if calls_tools and action == "submit":
            function = {"name": "submit", "arguments": "{}"}
            id = f"step_{len(history) + len(added)}"
            reply["tool_calls"] = [{"id": id, "type": "function", "function": function}]
        added += [reply, *_output(reply, step)]
    return history + added


def _action(record: dict[str, Any]) -> str:
    return str(record.get("action") or "").strip()


def _output(reply: dict[str, Any], step: Fields) -> list[dict[str, Any]]:
    """The step's output, as the history would have it after this reply."""
    if not _action(reply) or (text := step.take("observation", str)) is None:
        return []
    if type(calls := reply.get("tool_calls")) is list and calls:
        return [{"role": "tool", "content": text, "tool_call_ids": [dig(calls[0], "id")]}]
    return [{"role": "user", "content": text}]
