"""The trajectories of SWE-agent and mini-swe-agent. Both hold OpenAI's messages."""

from typing import Any

import dragoman
from dragoman import Match, Sample
from dragoman.toolkit import Document, Lazy

from ..common.agent_logs import LOG_CODES

__all__ = ["SWEAgent"]

own = Lazy(__name__)


def _is_trajectory(sample: Sample) -> bool:
    if not sample.top:
        return False
    if any(name.startswith("mini-swe-agent") for name in sample.values("trajectory_format")):
        return True
    run = sample.inner("attempts") if "attempts" in sample.top else sample
    keys = run.inner("history").keys
    if {"role", "agent"} <= keys and not keys.isdisjoint(("message_type", "action")):
        return True
    return {"action", "observation", "response", "thought"} <= run.inner("trajectory").keys


def _is_mini_reply(message: dict[str, Any]) -> bool:
    extra, content = message.get("extra"), message.get("content")
    if type(extra) is dict:
        return type(extra.get("actions")) is list and "timestamp" in extra
    is_text = type(content) is str and not message.get("tool_calls")
    return (
        is_text and message.get("role") == "assistant" and "```mswea_bash_command" in str(content)
    )


def _is_mini_list(sample: Sample) -> bool:
    """The first reply follows the system prompt and the task, unless it had a format error."""
    return not sample.top and any(map(_is_mini_reply, sample.items[2:5]))


class SWEAgent(dragoman.Adapter):
    name = "swe-agent"
    description = "The trajectories of SWE-agent and mini-swe-agent"
    codes = LOG_CODES
    suffixes = (".traj",)
    documents = (
        Document(
            "messages", own("runs.read"), keys=["role"], when=_is_mini_list, match=Match.CERTAIN
        ),
        Document(
            "trajectory",
            own("runs.read"),
            keys=["history", "trajectory", "attempts", "trajectory_format"],
            when=_is_trajectory,
            match=Match.CERTAIN,
        ),
    )


@dragoman.hookimpl
def dragoman_get_adapters() -> list[dragoman.Adapter]:
    return [SWEAgent()]
