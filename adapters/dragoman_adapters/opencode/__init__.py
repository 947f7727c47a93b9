"""opencode's exports, its server's messages, its `storage` folder and `run --format json`."""

from typing import Any

import dragoman
from dragoman.toolkit import Document, Lazy

from ..common.agent_logs import LOG_CODES

__all__ = ["Opencode"]

own = Lazy(__name__)


def _is_record(record: dict[str, Any]) -> bool:
    if type(info := record.get("info")) is not dict:
        return bool(record.get("sessionID") and (record.get("part") or record.get("error")))
    if type(record.get("messages")) is list:
        return bool(info.get("id") and info.get("time"))
    return bool(info.get("role")) and type(record.get("parts")) is list


class Opencode(dragoman.Adapter):
    name = "opencode"
    description = "opencode's exports, stored sessions and events"
    codes = LOG_CODES
    documents = (Document("log", own("records.read"), keys=["info", "sessionID"], log=_is_record),)

    claim = own("files.claim")


@dragoman.hookimpl
def dragoman_get_adapters() -> list[dragoman.Adapter]:
    return [Opencode()]
