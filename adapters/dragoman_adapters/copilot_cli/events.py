"""Copilot CLI's events. A sub-agent's stand among its parent's."""

from collections.abc import Callable, Iterator
from datetime import datetime
from typing import Any

from dragoman import Conversation, Media, Part, ReadContext, Reasoning, Text, ToolCall, ToolMessage
from dragoman.toolkit import Fields, media_kind, to_text, tool_call

from ..common.agent_logs import Log, RecordTypes, Thread, kept, take_time, token_usage

Event = dict[str, Any]

_FOR_THE_SCREEN = (
    "session.info session.warning session.idle session.truncation session.mode_changed "
    "session.plan_changed session.todos_changed session.workspace_file_changed session.usage_info "
    "session.usage_checkpoint session.context_changed session.compaction_start "
    "session.snapshot_rewind session.auto_mode_resolved session.task_complete "
    "session.tools_updated session.skills_loaded session.mcp_servers_loaded "
    "session.mcp_server_status_changed session.custom_agents_updated session.permissions_changed "
    "session.background_tasks_changed pending_messages.modified assistant.turn_start "
    "assistant.turn_end assistant.intent assistant.idle assistant.message_start "
    "assistant.message_delta assistant.reasoning_delta assistant.streaming_delta "
    "assistant.tool_call_delta tool.execution_partial_result tool.execution_progress "
    "subagent.completed subagent.failed subagent.selected subagent.deselected hook.end "
    "hook.progress permission.requested permission.completed abort"
).split()


def read(data: Any, context: ReadContext) -> Iterator[Conversation]:
    log, records = Log(context), data if type(data) is list else [data]
    _Events(log, records).read()
    return log.conversations()


def _data(event: Event) -> Event:
    data = event.get("data")
    return data if type(data) is dict else {}


def _open(record: Fields) -> tuple[Fields, datetime | None]:
    record.ignore("id", "parentId", "agentId")
    data = record.child("data")
    data.ignore("parentToolCallId")
    return data, take_time(record)


class _Events:
    """Reads one file. It remembers the calls, since each is in up to three events."""

    def __init__(self, log: Log, records: list[Any]) -> None:
        self._log = log
        self._records = records
        self._calls: dict[str | None, ToolCall] = {}
        self._unrequested: dict[str | None, ToolCall] = {}
        self._call_of_agent: dict[str, str] = {}

    def read(self) -> None:
        has_prompts = any(
            type(r) is dict and r.get("type") == "user.message" for r in self._records
        )
        types: RecordTypes = {
            "session.start": self._start,
            "session.resume": _describe,
            "session.title_changed": _title,
            "session.model_change": _model,
            "session.error": _error,
            "session.shutdown": _totals,
            "session.compaction_complete": _context("summaryContent"),
            "system.message": _context("content"),
            "system.notification": _context("content"),
            "skill.invoked": _context("content"),
            "user.message": _user,
            "hook.start": None if has_prompts else _hook,
            "assistant.message": self._assistant,
            "assistant.reasoning": _reasoning,
            "tool.user_requested": self._started,
            "tool.execution_start": self._started,
            "tool.execution_complete": self._result,
            "subagent.started": self._sub_agent,
            **dict.fromkeys(_FOR_THE_SCREEN),
        }
        skip = self._rewound()
        self._log.main.abandon([self._records[index] for index in sorted(skip)])
        self._log.read(self._records, types, thread_of=self._thread, skip=skip)
        if calls := [
            {"name": c.name, "arguments": c.arguments} for c in self._unrequested.values()
        ]:
            message = "tools were started that have neither a request nor a result"
            self._log.main.note("content", "record-dropped", message, calls)

    def _rewound(self) -> set[int]:
        """A rewind names the first event that it takes back."""
        places: dict[str, int] = {}
        skip: set[int] = set()
        for index, event in enumerate(self._records):
            if type(event) is dict:
                places[str(event.get("id"))] = index
                if event.get("type") == "session.snapshot_rewind":
                    skip.update(
                        range(places.get(str(_data(event).get("upToEventId")), index), index)
                    )
        return skip

    def _thread(self, event: Event) -> Thread:
        agent = event.get("agentId")
        key = _data(event).get("parentToolCallId") or self._call_of_agent.get(str(agent), agent)
        if not key or type(key) is not str or event.get("type") == "subagent.started":
            return self._log.main
        thread = self._log.sub_agent(key)
        if not thread.turns and (call := self._calls.get(key)):
            thread.describe(parent_call_id=key)
            task = (call.arguments or {}).get("prompt")
            if type(task) is str and event.get("type") == "assistant.message":
                thread.user(task, None)
        return thread

    def _start(self, record: Fields, thread: Thread) -> None:
        if record.child("data").data.get("sessionId") != thread.metadata.get("session_id"):
            thread = self._log.new_session()
        _describe(record, thread)

    def _sub_agent(self, record: Fields, thread: Thread) -> None:
        data = record.child("data")
        call = data.need("toolCallId", str)
        if agent := record.take("agentId", str):
            self._call_of_agent[agent] = call
        self._log.sub_agent(call).describe(agent=data.data.get("agentName"), parent_call_id=call)

    def _assistant(self, record: Fields, thread: Thread) -> None:
        data, time = _open(record)
        thought, text = data.take("reasoningText", str), data.take("content", str)
        calls = [_call(request, "name") for request in data.each("toolRequests")]
        model, tokens = data.take("model", str), data.take("outputTokens", int)
        id = data.take("apiCallId", str) or data.take("messageId", str)
        last = thread.turns[-1] if thread.turns else None
        is_thinking = last and last is thread.last_reply and _only_thinks(last.parts)
        reply = thread.open_reply(time) if is_thinking else thread.reply(id, time)
        if thought and Reasoning(thought) not in reply.parts:
            reply.parts.append(Reasoning(thought))
        reply.parts += [Text(text), *calls] if text else calls
        reply.id, reply.model = id, model or reply.model
        if tokens is not None:
            reply.usage = token_usage(None, tokens)
        reply.keep(record)
        self._calls.update({call.id: call for call in calls})

    def _started(self, record: Fields, thread: Thread) -> None:
        data = record.child("data")
        if data.take("toolCallId", str) not in self._calls:
            call = _call(data, "toolName")
            self._unrequested[call.id] = call

    def _result(self, record: Fields, thread: Thread) -> None:
        data, time = _open(record)
        id, result = data.take("toolCallId", str), data.child("result")
        texts = result.take("content", object), data.child("error").take("message", str)
        parts: list[Part] = [Text(to_text(text)) for text in texts if text is not None]
        parts += map(_blob, result.each("binaryResultsForLlm"))
        result.ignore("detailedContent", "contents")  # For the screen.
        data.ignore("toolTelemetry")
        failed = data.take("success", bool) is False
        if call := self._unrequested.pop(id, None):
            thread.add_parts([call], time)
        thread.add(
            ToolMessage(parts, tool_call_id=id, is_error=failed, time=time, extras=kept(record))
        )


def _only_thinks(parts: Any) -> bool:
    return bool(parts) and all(type(part) is Reasoning for part in parts)


def _call(request: Fields, name_key: str) -> ToolCall:
    request.ignore("type", "intentionSummary", "toolTitle")
    name, id = request.need(name_key, str), request.take("toolCallId", str)
    return tool_call(name, id, request.take("arguments", object), extras=kept(request))


def _blob(blob: Fields) -> Part:
    """An attached file is only named in the log, and stays an unknown part."""
    if not blob.data.get("data"):
        return blob.unknown()
    blob.ignore("type")
    media_type, data = blob.need("mimeType", str), blob.need("data", str)
    return Media(media_kind(media_type), media_type=media_type, data=data, extras=kept(blob))


def _user(record: Fields, thread: Thread) -> None:
    """`transformedContent` is the prompt between the date and reminders."""
    data, time = _open(record)
    typed, sent = data.need("content", str), data.take("transformedContent", str) or ""
    parts = [Text(typed), *map(_blob, data.each("attachments"))]
    source = data.take("source", str) or ""
    if source.startswith(("skill", "system")) or data.take("isAutopilotContinuation", bool):
        return thread.system(parts, time, record)
    pieces = sent.partition(typed) if typed else (sent,)
    if around := "\n\n".join(piece.strip() for piece in pieces[::2] if piece.strip()):
        thread.system(around, time)
    thread.user(parts, time, record)


def _hook(record: Fields, thread: Thread) -> None:
    data, time = _open(record)
    if data.data.get("hookType") == "userPromptSubmitted":
        thread.user(data.child("input").need("prompt", str), time)


def _context(key: str) -> Callable[[Fields, Thread], None]:
    def read_text(record: Fields, thread: Thread) -> None:
        data, time = _open(record)
        data.ignore("role")
        thread.system(data.take(key, str) or "", time, record)

    return read_text


def _reasoning(record: Fields, thread: Thread) -> None:
    """It may come before or after the message, which may have it too."""
    data, time = _open(record)
    if (thought := Reasoning(data.take("content", str) or "")).text:
        reply = thread.open_reply(time)
        if thought not in reply.parts:
            reply.parts.insert(sum(type(part) is Reasoning for part in reply.parts), thought)


def _describe(record: Fields, thread: Thread) -> None:
    data = record.child("data")
    place = data.child("context").data
    thread.model = data.take("selectedModel", str) or thread.model
    thread.describe(
        session_id=data.data.get("sessionId"),
        cwd=place.get("cwd"),
        git_branch=place.get("branch"),
        agent_version=data.data.get("copilotVersion"),
    )


def _title(record: Fields, thread: Thread) -> None:
    thread.describe(title=_data(record.data).get("title"))


def _model(record: Fields, thread: Thread) -> None:
    thread.model = record.child("data").take("newModel", str)


def _totals(record: Fields, thread: Thread) -> None:
    if metrics := record.child("data").take("modelMetrics", dict):
        thread.metadata["model_metrics"] = metrics


def _error(record: Fields, thread: Thread) -> None:
    thread.note("problem", "stream-error", "Copilot reported an error", _data(record.data))
