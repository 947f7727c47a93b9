"""Tells CrewAI's outputs from its messages, and those from plain Chat Completions."""

import re
from typing import Any

from dragoman import Match, Sample

_OWN_KEYS = frozenset({"cache_breakpoint", "raw_tool_call_parts"})
_PROSE_CALL = re.compile(r"^Action ?\d*:[^\n]*\n\s*Action ?\d* ?Input ?\d*:", re.MULTILINE)


def is_prompt(text: Any) -> bool:
    """Whether this is the user turn into which CrewAI wraps a task."""
    return type(text) is str and text.startswith("\nCurrent Task:")


def is_prose_call(text: Any) -> bool:
    return type(text) is str and _PROSE_CALL.search(text) is not None


def is_output(sample: Sample) -> bool:
    """Whether this is an output or a list of them. A message may have a key `raw` too."""
    return "role" not in sample.top if sample.top else sample.items[0].get("raw") is not None


def judge_output(sample: Sample) -> Match | None:
    top = sample.top
    if "raw" in top and (top & {"tasks_output", "agent_role"} or {"agent", "description"} <= top):
        return Match(Match.CERTAIN, "raw, beside tasks_output or an agent")
    return None


def judge_messages(sample: Sample) -> Match | None:
    if "content" not in sample.keys or "raw" in sample.top:
        return None
    if not _OWN_KEYS.isdisjoint(sample.keys):
        return Match(Match.MARKED, "cache_breakpoint or raw_tool_call_parts on its messages")
    # Any other bare list is plain Chat Completions. This one needs a warning.
    for first in sample.items[:2]:
        if is_prompt(first.get("content")) and any(map(_calls_in_prose, sample.items)):
            return Match(Match.MARKED, "its task prompt, and calls written as prose")
    return None


def _calls_in_prose(message: dict[str, Any]) -> bool:
    return message.get("role") == "assistant" and is_prose_call(message.get("content"))
