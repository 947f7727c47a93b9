"""The session files of the coding agent pi, and the events of `pi --mode json`."""

from typing import Any

import dragoman
from dragoman.toolkit import Document, Lazy

from ..common.agent_logs import LOG_CODES

__all__ = ["Pi"]

own = Lazy(__name__)


def _is_record(record: dict[str, Any]) -> bool:
    kind, message = record.get("type"), record.get("message")
    if kind == "session":
        return "id" in record and "cwd" in record and "timestamp" in record
    if kind not in ("message", "message_start", "message_end") or type(message) is not dict:
        return False
    return "role" in message and type(message.get("timestamp")) is int


class Pi(dragoman.Adapter):
    name = "pi"
    description = "The sessions and events of the coding agent pi"
    documents = (Document("log", own("records.read"), keys=["cwd", "message"], log=_is_record),)
    codes = LOG_CODES


@dragoman.hookimpl
def dragoman_get_adapters() -> list[dragoman.Adapter]:
    return [Pi()]
