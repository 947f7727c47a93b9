"""The `events.jsonl` of a session of GitHub's Copilot CLI."""

from pathlib import Path
from typing import Any

import dragoman
from dragoman.toolkit import Claim, Document, Lazy

from ..common.agent_logs import LOG_CODES

__all__ = ["CopilotCLI"]

own = Lazy(__name__)

_MARKS = ("session.start", "session.resume", "user.message", "assistant.message")


def _is_event(record: dict[str, Any]) -> bool:
    return record.get("type") in _MARKS and type(record.get("data")) is dict


class CopilotCLI(dragoman.Adapter):
    name = "copilot-cli"
    description = "The sessions of GitHub's Copilot CLI"
    documents = (Document("events", own("events.read"), keys=["data"], log=_is_event),)
    codes = LOG_CODES

    def claim(self, path: Path) -> Claim | None:
        """A session's folder also has its plans, checkpoints and copies of edited files."""
        if not ((path / "workspace.yaml").is_file() and (path / "events.jsonl").is_file()):
            return None
        return Claim(ignored=[each for each in path.iterdir() if each.name != "events.jsonl"])


@dragoman.hookimpl
def dragoman_get_adapters() -> list[dragoman.Adapter]:
    return [CopilotCLI()]
