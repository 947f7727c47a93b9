"""The files in Cursor's `agent-transcripts` folder."""

from typing import Any

import dragoman
from dragoman.toolkit import Document, Lazy

from ..common.agent_logs import LOG_CODES

__all__ = ["Cursor"]

own = Lazy(__name__)


def _is_record(record: dict[str, Any]) -> bool:
    """Claude Code's records look alike, but have a `type` and a role inside the message."""
    message = record.get("message")
    if record.get("type") or type(message) is not dict or message.get("role"):
        return False
    return record.get("role") in ("user", "assistant") and type(message.get("content")) in (
        list,
        str,
    )


class Cursor(dragoman.Adapter):
    name = "cursor"
    description = "The transcripts of Cursor's agent"
    codes = LOG_CODES
    documents = (Document("log", own("records.read"), keys=["message"], log=_is_record),)

    claim = own("files.claim")


@dragoman.hookimpl
def dragoman_get_adapters() -> list[dragoman.Adapter]:
    return [Cursor()]
