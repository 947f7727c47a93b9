"""Finds the files that belong to a session: its sub-agents' logs, and what is no conversation."""

import re
from functools import lru_cache
from pathlib import Path

from dragoman.toolkit import Claim

_SESSION_ID = re.compile(rb'"sessionId":\s*"([^"]+)"')
_NO_LOGS = ("sessions-index.json", "tool-results", "session-memory")


def claim(path: Path) -> Claim | None:
    if path.is_dir():
        notes = path.glob("agent-*.meta.json")
        return Claim(ignored=[*notes, *(path / name for name in _NO_LOGS if _is_own(path, name))])
    if path.suffix != ".jsonl" or path.name.startswith("agent-"):
        return None
    beside = _agents_in(path.parent, path.parent.stat().st_mtime_ns).get(path.stem, [])
    below = sorted((path.with_suffix("") / "subagents").rglob("agent-*.jsonl"))
    return Claim([*beside, *below])


def _is_own(folder: Path, name: str) -> bool:
    """The index is a project's. The others are in a folder that has its session's name."""
    is_session = folder.absolute().with_name(f"{folder.absolute().name}.jsonl").is_file()
    return (folder / name).exists() and (name == "sessions-index.json" or is_session)


@lru_cache(maxsize=8)
def _agents_in(folder: Path, modified: int) -> dict[str, list[Path]]:
    """Version 2.0 keeps sub-agents beside the sessions. Each names its own in its first line."""
    agents: dict[str, list[Path]] = {}
    for path in sorted(folder.glob("agent-*.jsonl")):
        with path.open("rb") as file:
            if found := _SESSION_ID.search(file.readline(1 << 20)):
                agents.setdefault(found[1].decode(errors="replace"), []).append(path)
    return agents
