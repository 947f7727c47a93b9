"""opencode's messages and their parts. A `tool` part holds both a call and its result."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

from dragoman import (
    Conversation,
    Part,
    ReadContext,
    Reasoning,
    Signature,
    Text,
    ToolCall,
    ToolMessage,
    Usage,
)
from dragoman.toolkit import Fields, dig, media_from_url, media_kind, to_time, tool_call

from ..common import counted_apart, issuer_of
from ..common.agent_logs import Log, RecordTypes, Reply, Thread, kept, token_usage
from .sessions import sessions

_IDS = ("id", "sessionID", "messageID", "time")
_FINISH_REASONS = {
    "stop": "stop",
    "length": "length",
    "tool-calls": "tool_calls",
    "content-filter": "content_filter",
    "error": "error",
}
_FOR_THE_SCREEN = dict.fromkeys(["snapshot", "patch", "agent", "retry", "compaction"])


def read(data: Any, context: ReadContext) -> Iterator[Conversation]:
    log, threads = Log(context), dict[str, Thread]()
    call_of_session: dict[str, ToolCall] = {}

    def message(record: Fields, thread: Thread) -> None:
        _Message(record, thread, call_of_session).read(log)

    types: RecordTypes = {"user": message, "assistant": message, "error": _error}
    for session in sessions(data if type(data) is list else [data]):
        info, id = session.info, str(session.info.get("id"))
        if parent := info.get("parentID"):
            above = threads.get(str(parent))
            log.main = (above.parent or above) if above else Thread(context)
        thread = threads[id] = log.sub_agent(object()) if parent else log.new_session()
        thread.describe(
            session_id=info.get("id"),
            cwd=info.get("directory"),
            agent_version=info.get("version"),
            title=info.get("title"),
        )
        thread.abandon(session.take_reverted())
        log.read_into(thread, session.records, types, type_of=_type)
    for id, call in call_of_session.items():
        if id in threads:
            agent = dig(call.arguments, "subagent_type")
            threads[id].describe(parent_call_id=call.id, agent=agent)
    return log.conversations()


def _type(record: dict[str, Any]) -> object:
    return dig(record, "info", "role") or record.get("type")


def _error(record: Fields, thread: Thread) -> None:
    """Only the name and message are reported, since the rest has the response's headers."""
    if error := record.take("error", object):
        value = dig(error, "data", "message") or dig(error, "name") or error
        thread.note("problem", "stream-error", "a reply was aborted, or ended in an error", value)


class _Message:
    """Reads one message. The assistant's has a reply for each step, and for text after a call."""

    def __init__(self, record: Fields, thread: Thread, calls: dict[str, ToolCall]) -> None:
        self._record, self._thread, self._call_of_session = record, thread, calls
        self._info = info = record.child("info")
        self._time = to_time(dig(info.data, "time", "created"))
        self._id, self._model = info.take("id", str), info.take("modelID", str)
        self._is_reply = info.take("role", str) == "assistant"
        self._is_summary = info.data.get("summary") is True
        self._said: list[tuple[bool, Part]] = []
        self._replies: list[Reply] = []
        self._is_step_over = True

    def read(self, log: Log) -> None:
        info, thread = self._info, self._thread
        thread.describe(cwd=dig(info.data, "path", "cwd"))
        if thread.parent:
            thread.describe(agent=info.data.get("agent"))
        info.ignore(*_IDS, "parentID", "path", "summary")
        thread.system(info.take("system", str) or "" if not self._is_reply else "", self._time)
        types: RecordTypes = {
            "text": self._text,
            "reasoning": self._reasoning,
            "file": lambda part, _: self._add(_file(part)),
            "subtask": lambda part, _: self._add(Text(part.need("prompt", str))),
            "tool": self._tool,
            "step-start": self._start,
            "step-finish": self._finish,
            **_FOR_THE_SCREEN,
        }
        log.read_into(thread, self._record.need("parts", list), types)
        _error(info, thread)
        if self._replies:
            last, usage, reason = self._replies[-1], _usage(info), info.take("finish", str)
            if not any(reply.usage for reply in self._replies):
                last.usage = usage
            last.finish_reason = last.finish_reason or _finish_reason(reason)
            last.keep(self._record)
        for is_injected, group in groupby(self._said, key=lambda piece: piece[0]):
            add = thread.system if is_injected else thread.user
            add([part for _, part in group], self._time, self._record)

    def _add(self, part: Part, is_injected: bool = False) -> None:
        if is_injected or self._is_summary or not self._is_reply:
            self._said.append((is_injected or self._is_summary, part))
            return
        is_answered = self._replies and self._thread.turns[-1] is not self._replies[-1]
        if self._is_step_over or (is_answered and type(part) is not ToolCall):
            self._replies.append(self._thread.reply(None, self._time))
            self._replies[-1].model, self._is_step_over = self._model, False
            self._replies[0].id = self._id
        self._replies[-1].parts.append(part)

    def _text(self, part: Fields, thread: Thread) -> None:
        """An `ignored` text is shown, but isn't sent to the model."""
        part.ignore(*_IDS)
        text, is_injected = part.need("text", str), bool(part.take("synthetic", bool))
        if text and not part.take("ignored", bool):
            self._add(Text(text, extras=kept(part)), is_injected)

    def _reasoning(self, part: Fields, thread: Thread) -> None:
        part.ignore(*_IDS)
        text = part.need("text", str)
        value = part.child("metadata").child("anthropic").take("signature", str)
        signature = Signature(issuer_of(self._model, "anthropic"), value=value) if value else None
        if not self._is_summary:
            self._add(Reasoning(text, signature=signature, extras=kept(part)))

    def _tool(self, part: Fields, thread: Thread) -> None:
        name, id, state = part.need("tool", str), part.take("callID", str), part.child("state")
        part.ignore(*_IDS)
        state.ignore("title", "metadata", "time", "raw")
        status, arguments = state.take("status", str), state.take("input", object)
        text = state.take("error" if status == "error" else "output", str)
        parts = [*([Text(text)] if text else []), *map(_file, state.each("attachments"))]
        self._add(call := tool_call(name, id, arguments, extras=kept(part)))
        if session := dig(state.data, "metadata", "sessionId"):
            self._call_of_session.setdefault(str(session), call)
        if status in ("completed", "error"):
            time, failed = to_time(dig(state.data, "time", "end")), status == "error"
            thread.add(ToolMessage(parts, tool_call_id=id, name=name, is_error=failed, time=time))

    def _start(self, part: Fields, thread: Thread) -> None:
        self._is_step_over = True

    def _finish(self, part: Fields, thread: Thread) -> None:
        if not self._is_step_over:
            self._replies[-1].usage = _usage(part)
            self._replies[-1].finish_reason = _finish_reason(part.take("reason", str))
        self._is_step_over = True


def _file(part: Fields) -> Part:
    part.ignore(*_IDS, "type", "source")
    media_type, url = part.take("mime", str), part.need("url", str)
    name = part.take("filename", str)
    return media_from_url(
        url, media_kind(media_type), media_type=media_type, name=name, extras=kept(part)
    )


def _finish_reason(reason: str | None) -> str | None:
    return _FINISH_REASONS.get(reason, "other") if reason else None


def _usage(owner: Fields) -> Usage | None:
    """Newer versions leave reasoning out of `output`, which only the total shows."""
    tokens = owner.child("tokens")
    asked, answered = tokens.take("input", int), tokens.take("output", int)
    cached, written = (tokens.child("cache").take(key, int) for key in ("read", "write"))
    thought, total = tokens.take("reasoning", int), tokens.take("total", int)
    if asked is not None and answered is not None and thought:
        read = asked + (cached or 0) + (written or 0)
        answered += thought if thought > answered else counted_apart(total, read, answered, thought)
    return token_usage(
        asked,
        answered,
        cached=cached,
        cache_write=written,
        reasoning=thought,
        cost=owner.take("cost", float),
        cache_apart=True,
    )
