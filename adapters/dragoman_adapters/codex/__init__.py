"""The rollout files of OpenAI's Codex, and the events of `codex exec --json`."""

from typing import Any

import dragoman
from dragoman.toolkit import Document, Lazy

from ..common.agent_logs import LOG_CODES

__all__ = ["Codex"]

own = Lazy(__name__)

_ENVELOPES = ("session_meta", "turn_context", "response_item", "event_msg", "compacted")
_ITEM_EVENTS = ("item.started", "item.updated", "item.completed")


def _is_rollout(record: dict[str, Any]) -> bool:
    """The oldest files have bare items, after a header or a line of state."""
    if record.get("type"):
        return record["type"] in _ENVELOPES and type(record.get("payload")) is dict
    is_header = record.keys() - {"git"} == {"id", "timestamp", "instructions"}
    return is_header or record.get("record_type") == "state"


def _is_exec(record: dict[str, Any]) -> bool:
    if record.get("type") == "thread.started":
        return record.get("thread_id") is not None
    return record.get("type") in _ITEM_EVENTS and type(record.get("item")) is dict


class Codex(dragoman.Adapter):
    name = "codex"
    description = "Codex's rollout files, and the events of `codex exec --json`"
    documents = (
        Document("events", own("events.read"), keys=["thread_id", "item"], log=_is_exec),
        Document(
            "rollout",
            own("rollout.read"),
            keys=["payload", "record_type", "timestamp"],
            log=_is_rollout,
        ),
    )
    codes = LOG_CODES

    claim = own("files.claim")


@dragoman.hookimpl
def dragoman_get_adapters() -> list[dragoman.Adapter]:
    return [Codex()]
