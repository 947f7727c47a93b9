"""Finds the files that belong to a session: its sub-agents' logs, and what is no conversation."""

import re
from pathlib import Path

from dragoman.toolkit import Claim

from ..common.agent_logs import by_parent

_SESSION_ID = re.compile(rb'"sessionId":\s*"([^"]+)"')
_NO_LOGS = ("sessions-index.json", "tool-results", "session-memory")


def claim(path: Path) -> Claim | None:
    if path.is_dir():
        notes = path.glob("agent-*.meta.json")
        return Claim(ignored=[*notes, *(path / name for name in _NO_LOGS if _is_own(path, name))])
    if path.suffix != ".jsonl" or path.name.startswith("agent-"):
        return None
    # Version 2.0 keeps sub-agents beside the sessions.
    beside = by_parent(path.parent, "agent-*.jsonl", _SESSION_ID).get(path.stem, [])
    below = sorted((path.with_suffix("") / "subagents").rglob("agent-*.jsonl"))
    return Claim([*beside, *below])


def _is_own(folder: Path, name: str) -> bool:
    """The index is a project's. The others are in a folder that has its session's name."""
    is_session = folder.absolute().with_name(f"{folder.absolute().name}.jsonl").is_file()
    return (folder / name).exists() and (name == "sessions-index.json" or is_session)
