"""A trajectory's envelope: its attempts, its steps, and what it says of the whole run."""

from collections.abc import Iterator
from typing import Any

from dragoman import Conversation, ReadContext
from dragoman.toolkit import Fields, parsed

from ..common.agent_logs import Log, Thread, dig
from .messages import Messages


def read(data: Any, context: ReadContext) -> Iterator[Conversation]:
    file = Fields({"messages": data} if type(data) is list else data, context)
    for run in file.each("attempts") or [file]:
        log = Log(context)
        _describe(run, log.main)
        is_mini, steps = run.data.get("messages") is not None, run.each("trajectory")
        history = run.need("messages", list) if is_mini else run.take("history", list)
        if history is None:
            run.need("trajectory", list)
        Messages(log, is_mini).read(
            history or [each for step in steps for each in _as_history(step)]
        )
        if history and not is_mini:
            _note_later_steps(history, steps, log.main)
        yield from log.conversations()


def _describe(run: Fields, thread: Thread) -> None:
    """The configuration isn't kept, since it may hold credentials."""
    info, steps = run.take("info", dict) or {}, run.each("trajectory")
    config = info.get("config") or parsed(run.data.get("replay_config"))
    model = dig(config, "model", "model_name") or dig(config, "agent", "model", "name")
    thread.model = model if type(model) is str else None
    state = parsed(steps[0].data.get("state")) if steps else None
    thread.describe(
        cwd=dig(config, "environment", "cwd") or dig(state, "working_dir"),
        agent_version=info.get("mini_version") or info.get("swe_agent_version"),
        instance_id=run.data.get("instance_id"),
        exit_status=info.get("exit_status"),
        submission=info.get("submission"),
    )
    if type(cost := dig(info, "model_stats", "instance_cost")) in (int, float) and cost:
        thread.metadata["total_cost_usd"] = cost


def _as_history(step: Fields) -> Iterator[dict[str, Any]]:
    """For a file that has only the steps, which lack the task."""
    thought, action = step.take("thought", str) or "", step.take("action", str)
    yield {"role": "assistant", "content": thought, "action": action}
    if action:
        yield {"role": "user", "content": step.take("observation", str) or ""}


def _note_later_steps(history: list[Any], steps: list[Fields], thread: Thread) -> None:
    replies = sum(dig(each, "role") == "assistant" and not each.get("is_demo") for each in history)
    if later := steps[replies:]:
        keys = ("thought", "action", "observation")
        value = [{key: step.data.get(key) for key in keys} for step in later]
        message = "the trajectory has more steps than the history, and the last weren't read"
        thread.note("content", "record-dropped", message, value)
