"""Finds a session's sub-agents, and the files of a project that only repeat its sessions."""

import re
from pathlib import Path

from dragoman.toolkit import Claim

_SESSION_ID = re.compile(rb'"sessionId":\s*"([\w-]+)"')


def claim(path: Path) -> Claim | None:
    if path.is_dir():
        # A resumed `.json` session is copied to a `.jsonl` file. `logs.json` repeats the prompts.
        copies = [file.with_suffix(".json") for file in path.glob("session-*.jsonl")]
        prompts = [path / "logs.json"] if any(path.glob("chats/session-*")) else []
        return Claim(ignored=[*prompts, *(copies if path.absolute().name == "chats" else ())])
    if not path.name.startswith("session-") or not path.is_file():
        return None
    with path.open("rb") as file:
        found = _SESSION_ID.search(file.read(1024))
    return Claim(sorted((path.parent / found[1].decode()).glob("*.jsonl"))) if found else None
