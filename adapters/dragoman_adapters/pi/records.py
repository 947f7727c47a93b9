"""pi's records. From version 2 on they make a tree, in which the last record's path counts."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from dragoman import Conversation, Part, ReadContext, Reasoning, Signature, Text, ToolMessage
from dragoman.toolkit import Fields, tool_call

from ..common import issuer_of
from ..common.agent_logs import (
    Injected,
    Log,
    RecordTypes,
    Thread,
    kept,
    off_path,
    read_mcp_block,
    take_time,
    token_usage,
)

_INJECTED = Injected(tags=["skill"])
_FINISH_REASONS = {"stop": "stop", "length": "length", "toolUse": "tool_calls", "error": "error"}
# The APIs whose signatures pi stores as they came. For the others it stores its own records.
_ISSUERS = {"anthropic-messages": "anthropic", "google-generative-ai": "google"}


def read(data: Any, context: ReadContext) -> Iterator[Conversation]:
    sessions: list[list[Any]] = [[]]
    for record in data if type(data) is list else [data]:
        if type(record) is dict and record.get("type") == "session":
            sessions.append([])
        sessions[-1].append(record)
    log = Log(context)
    for records in sessions:
        skip = _abandoned(records)
        log.new_session().abandon([records[index] for index in sorted(skip)])
        log.read(records, _TYPES, type_of=_type, skip=skip)
    return log.conversations()


def _abandoned(records: list[Any]) -> set[int]:
    places = {
        record["id"]: index
        for index, record in enumerate(records)
        if type(record) is dict and type(record.get("id")) is str and "parentId" in record
    }
    parents = {id: str(records[index]["parentId"] or "") or None for id, index in places.items()}
    if not any(parents.values()):
        return set()
    return {places[id] for id in off_path(parents)}


def _type(record: dict[str, Any]) -> object:
    kind, message = record.get("type"), record.get("message")
    if kind in ("message", "message_end") and type(message) is dict:
        return f"message {message.get('role')}"
    return kind


def _message(record: Fields) -> tuple[Fields, datetime | None]:
    record.ignore("id", "parentId")
    message = record.child("message") if "message" in record.data else record
    message.ignore("role")
    inner = take_time(message)
    return message, take_time(record) or inner


def _parts(message: Fields, issuer: str | None = None) -> list[Part]:
    if type(message.data.get("content")) is str:
        return [Text(message.need("content", str))]
    return [_part(block, issuer) for block in message.each("content")]


def _part(block: Fields, issuer: str | None) -> Part:
    kind = block.take("type", str)
    if kind == "thinking":
        text, redacted = block.take("thinking", str) or "", bool(block.take("redacted", bool))
        signature = _signature(block, "thinkingSignature", issuer)
        text = "" if redacted else text
        return Reasoning(text, redacted=redacted, signature=signature, extras=kept(block))
    if kind == "toolCall":
        block.ignore("partialJson")
        name, id = block.need("name", str), block.take("id", str)
        arguments = block.take("arguments", object)
        signature = _signature(block, "thoughtSignature", issuer)
        return tool_call(name, id, arguments, signature=signature, extras=kept(block))
    return read_mcp_block(block)


def _signature(block: Fields, key: str, issuer: str | None) -> Signature | None:
    value = issuer and block.take(key, str)
    return Signature(issuer, value=value) if issuer and value else None


def _user(record: Fields, thread: Thread) -> None:
    message, time = _message(record)
    thread.user(_parts(message), time, record, _INJECTED)


def _assistant(record: Fields, thread: Thread) -> None:
    message, time = _message(record)
    model, maker = message.take("model", str), _ISSUERS.get(message.take("api", str) or "")
    parts, usage = _parts(message, maker and issuer_of(model, maker)), message.child("usage")
    usage.ignore("totalTokens")
    counted = token_usage(
        usage.take("input", int),
        usage.take("output", int),
        cached=usage.take("cacheRead", int),
        cache_write=usage.take("cacheWrite", int),
        cost=usage.child("cost").take("total", float),
        cache_apart=True,
    )
    reason, error = message.take("stopReason", str), message.take("errorMessage", str)
    reply = thread.reply(None, time)
    reply.parts, reply.model, reply.usage = parts, model, counted
    reply.finish_reason = _FINISH_REASONS.get(reason, "other") if reason else None
    reply.keep(record)
    if error:
        thread.note("problem", "stream-error", "a reply was aborted, or ended in an error", error)


def _result(record: Fields, thread: Thread) -> None:
    message, time = _message(record)
    message.ignore("details")  # For the screen.
    thread.add(
        ToolMessage(
            _parts(message),
            tool_call_id=message.take("toolCallId", str),
            name=message.take("toolName", str),
            is_error=bool(message.take("isError", bool)),
            time=time,
            extras=kept(record),
        )
    )


def _shell(record: Fields, thread: Thread) -> None:
    """A shell line of the user's own, which the model gets as context."""
    message, time = _message(record)
    command, output = message.need("command", str), message.take("output", str) or ""
    thread.system(f"$ {command}\n{output}", time, record)


def _custom(record: Fields, thread: Thread) -> None:
    message, time = _message(record)
    thread.system(_parts(message), time, record)


def _summary(record: Fields, thread: Thread) -> None:
    message, time = _message(record)
    owner = record.child("result") if "result" in record.data else message
    owner.ignore("details")
    thread.system(owner.take("summary", str) or "", time, record)


def _header(record: Fields, thread: Thread) -> None:
    thread.describe(session_id=record.data.get("id"), cwd=record.data.get("cwd"))


_TYPES: RecordTypes = {
    "session": _header,
    "session_info": lambda record, thread: thread.describe(title=record.data.get("name")),
    "message user": _user,
    "message assistant": _assistant,
    "message toolResult": _result,
    "message bashExecution": _shell,
    **dict.fromkeys(["custom_message", "message custom", "message hookMessage"], _custom),
    **dict.fromkeys(["compaction", "compaction_end", "auto_compaction_end"], _summary),
    **dict.fromkeys(["branch_summary", "message branchSummary"], _summary),
    "message compactionSummary": _summary,
    **dict.fromkeys(
        "model_change thinking_level_change custom label agent_start agent_end turn_start turn_end "
        "message_start message_update tool_execution_start tool_execution_update "
        "tool_execution_end compaction_start auto_compaction_start auto_retry_start "
        "auto_retry_end queue_update".split()
    ),
}
