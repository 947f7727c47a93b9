"""Finds the rollouts of a session's sub-agents, which lie in the same day's folder."""

import re
from pathlib import Path

from dragoman.toolkit import Claim

from ..common.agent_logs import by_parent

_NAME = re.compile(r"rollout-.*-([\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12})\.jsonl")
_PARENT = re.compile(rb'"thread_spawn":\s*\{[^{}]*"parent_thread_id":\s*"([^"]+)"')


def claim(path: Path) -> Claim | None:
    if not _NAME.fullmatch(path.name):
        return None
    agents, family = by_parent(path.parent, "rollout-*.jsonl", _PARENT), [path.absolute()]
    for member in family:  # It grows, since sub-agents have sub-agents.
        if name := _NAME.fullmatch(member.name):
            family += [file for file in agents.get(name[1], ()) if file not in family]
    return Claim(family[1:])
