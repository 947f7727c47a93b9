"""Claude Code's session files and `stream-json` output, and the Claude Agent SDK's messages."""

from typing import Any

import dragoman
from dragoman.toolkit import Document, Lazy

from ..common.agent_logs import LOG_CODES

__all__ = ["ClaudeCode"]

own = Lazy(__name__)

# Each type of record that marks a log, with the keys of which it has one.
_MARKS = {
    "summary": ("leafUuid",),
    "file-history-snapshot": ("snapshot",),
    "queue-operation": ("operation",),
    "permission-mode": ("permissionMode",),
    "last-prompt": ("lastPrompt",),
    "custom-title": ("customTitle",),
    "ai-title": ("aiTitle",),
    "result": ("num_turns", "total_cost_usd"),
    "stream_event": ("session_id",),
}
_IDS = ("uuid", "sessionId", "session_id", "parentUuid", "parent_tool_use_id")


def _is_record(record: dict[str, Any]) -> bool:
    kind, message = record.get("type"), record.get("message")
    if kind in ("user", "assistant"):
        has_id = any(key in record for key in _IDS)
        return has_id and type(message) is dict and message.get("content") is not None
    if kind in ("system", "progress", "attachment"):
        return bool(
            record.get("parentUuid") or (record.get("subtype") and record.get("session_id"))
        )
    return type(kind) is str and any(record.get(key) is not None for key in _MARKS.get(kind, ()))


class ClaudeCode(dragoman.Adapter):
    name = "claude-code"
    description = "Claude Code's sessions and streams, and the Claude Agent SDK's messages"
    documents = (Document("log", own("records.read"), keys=["type"], log=_is_record),)
    codes = LOG_CODES
    packages = ("claude_agent_sdk", "claude_code_sdk")

    claim = own("files.claim")
    unpack = own("objects.unpack")


@dragoman.hookimpl
def dragoman_get_adapters() -> list[dragoman.Adapter]:
    return [ClaudeCode()]
