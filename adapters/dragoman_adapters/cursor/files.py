"""Finds a session's sub-agents. Only the files' places show what they are, so headers say it."""

from pathlib import Path

from dragoman.toolkit import Claim


def claim(path: Path) -> Claim | None:
    if path.suffix != ".jsonl":
        return None
    folder = path.absolute().parent
    if folder.name == "subagents":
        return Claim(headers={path: {"type": "sub_agent", "id": path.stem}})
    if folder.name == "agent-transcripts":
        folder /= path.stem
    agents = sorted(folder.glob("subagents/*.jsonl")) if folder.name == path.stem else []
    if not agents and folder.parent.name != "agent-transcripts":
        return None
    headers = {file: {"type": "sub_agent", "id": file.stem} for file in agents}
    return Claim(agents, headers={path: {"type": "session", "id": path.stem}, **headers})
