"""Finds a conversation's files: one an event, and in V1 its state and its sub-agents' folders."""

import re
from pathlib import Path

from dragoman.toolkit import Claim

_EVENT = re.compile(r"event-(\d{5,})-[\w-]+\.json|(\d+)\.json")
_V0_EVENT = re.compile(rb'"timestamp":\s*"[^"]+",\s*"source":\s*"(user|agent|environment)"')
_STATE = "base_state.json"
_NO_LOGS = (
    "event_cache observations metadata.json meta.json init.json TASKS.json agent_state.pkl "
    "conversation_stats.pkl"
).split()


def claim(path: Path) -> Claim | None:
    if not path.is_dir() or not (files := _conversation(path)):
        return None
    for state in sorted(path.glob(f"subagents/**/{_STATE}")):
        files += _conversation(state.parent)
    return Claim(files, [path / name for name in _NO_LOGS])


def _conversation(folder: Path) -> list[Path]:
    events = _events(folder / "events") or _events(folder)
    return [folder / _STATE, *events] if events and (folder / _STATE).is_file() else events


def _events(folder: Path) -> list[Path]:
    named = ((_EVENT.fullmatch(file.name), file) for file in folder.glob("*.json"))
    files = [file for _, file in sorted((int(n[1] or n[2]), file) for n, file in named if n)]
    if files and not files[0].name.startswith("event-"):
        # Any program may number its files, so V0's must show what they are.
        return files if _V0_EVENT.search(files[0].read_bytes(), 0, 200) else []
    return files
