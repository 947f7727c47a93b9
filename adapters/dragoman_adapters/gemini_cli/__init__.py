"""Gemini CLI's session files: one JSON object in older versions, and lines in newer ones."""

from typing import Any

import dragoman
from dragoman.toolkit import Document, Lazy

from ..common.agent_logs import LOG_CODES

__all__ = ["GeminiCLI"]

own = Lazy(__name__)


def _is_record(record: dict[str, Any]) -> bool:
    if record.get("type") == "gemini":
        return "content" in record or "toolCalls" in record
    return bool(record.get("sessionId") and record.get("projectHash"))


class GeminiCLI(dragoman.Adapter):
    name = "gemini-cli"
    description = "Gemini CLI's sessions"
    codes = LOG_CODES
    documents = (
        Document("log", own("records.read"), keys=["projectHash", "type"], log=_is_record),
    )

    claim = own("files.claim")


@dragoman.hookimpl
def dragoman_get_adapters() -> list[dragoman.Adapter]:
    return [GeminiCLI()]
