"""Plays a stream's events into the messages that a client would then hold."""

from collections.abc import Callable, Iterator
from typing import Any

from dragoman import Conversation, ReadContext, Tool
from dragoman.toolkit import Fields, append, derived, finished, read_role, without_nulls

from .detect import ROLES
from .documents import read_tools
from .history import Draft, calls_in, left_out, merged, without_replays
from .keys import found
from .messages import read_messages

_identity = id
_INTERLEAVED = (
    "this run ends after another has begun, and the events between don't say whose they are; "
    "read each run's events on their own"
)


def read_stream(data: Any, context: ReadContext) -> Iterator[Conversation]:
    """A conversation for each thread."""
    threads: dict[str | None, _Thread] = {}
    thread = run = None
    unfinished: set[tuple[str | None, str | None]] = set()
    for event in context.each(data):
        kind = event.need("type", str)
        if kind == "RUN_STARTED":
            run = _peek(event, "threadId"), _peek(event, "runId")
            unfinished.add(run)
        elif kind == "RUN_FINISHED":
            ended = _peek(event, "threadId"), _peek(event, "runId")
            if ended != run and ended in unfinished:
                event.fail(_INTERLEAVED)
            unfinished.discard(ended)
        id = _take(event, "threadId") if kind == "RUN_STARTED" else None
        if id is not None or thread is None:
            thread = threads.setdefault(id, _Thread(id))
        _HANDLERS.get(kind, _Thread.other)(thread, event)
        event.ignore("timestamp")
        if rest := without_nulls(event.rest()):
            thread.others.append({"type": kind, **rest})
    for thread in threads.values():
        if thread.messages or thread.errors or len(threads) == 1:
            yield thread.conversation(context)


def _take(event: Fields, key: str) -> str | None:
    return event.take(found(event, key), str)


def _peek(event: Fields, key: str) -> str | None:
    value = event.data.get(found(event, key))
    return value if type(value) is str else None


class _Thread:
    def __init__(self, id: str | None) -> None:
        self.id = id
        self.messages: list[Draft] = []
        self.others: list[dict[str, Any]] = []
        self.errors: list[dict[str, Any]] = []
        self._replaced: list[tuple[str, Draft]] = []
        self._is_cut = False
        self._run: str | None = None
        self._ends: dict[str | None, tuple[list[Draft], int]] = {}  # What each run left.
        self._running: set[str | None] = set()  # This run's calls that have no result yet.
        self._tools: list[Tool] = []
        self._by_id: dict[str | None, Draft] = {}
        self._calls: dict[str | None, Draft] = {}
        self._turn: set[int] = set()  # The drafts since the last result, which may still grow.
        self._open: set[tuple[str, str | None]] = set()
        self._latest: dict[str, str | None] = {}

    def conversation(self, context: ReadContext) -> Conversation:
        items = [Fields(finished(draft), context) for draft in without_replays(self.messages)]
        messages = read_messages(items)
        for cause, draft in self._replaced:
            problem = f"{cause} changed this message or left it out"
            context.note("content", "copy-dropped", problem, finished(draft))
        for error in self.errors:
            problem = f"the run failed: {error.get('message')}"
            context.note("problem", "stream-error", problem, error)
        if self._open or self._is_cut:
            context.note("problem", "stream-cut-off", "the stream ends before its run does")
        aside = {"threadId": self.id, "events": self.others}
        return Conversation(messages, tools=self._tools, extras=derived(context, aside))

    def _add(self, draft: Draft, event: Fields | None = None) -> Draft:
        if event and (subagent := _take(event, "subagentRunId")):
            draft["subagentRunId"] = subagent
        self._index(draft)
        self.messages.append(draft)
        self._turn.add(_identity(draft))
        return draft

    def _index(self, draft: Draft) -> None:
        if type(id := draft.get("id")) is str:
            self._by_id[id] = draft
        self._calls |= {call["id"]: call for call in calls_in(draft)}

    def _replace(self, messages: list[Draft], cause: str) -> None:
        kept = set(map(_identity, messages))
        if gone := [draft for draft in self.messages if _identity(draft) not in kept]:
            old = set(map(_identity, self.messages))
            new = [draft for draft in messages if _identity(draft) not in old]
            self._replaced += [(cause, draft) for draft in left_out(gone, new)]
        self.messages, self._by_id, self._calls, self._turn = messages, {}, {}, set()
        for draft in messages:
            self._index(draft)

    def _growing(self, id: str | None, role: str, event: Fields) -> Draft:
        """The message with this id. After a result it is a new turn, whatever its id."""
        draft = self._by_id.get(id)
        if draft is None or _identity(draft) not in self._turn or draft.get("role") != role:
            draft = self._by_id[id] = self._add({"id": id, "role": role}, event)
        return draft

    def _current(self, event: Fields, key: str, kind: str) -> str | None:
        """An event without an id goes on with the last of its kind."""
        id = self._latest[kind] = _take(event, key) or self._latest.get(kind)
        if event.data["type"].endswith("_START"):
            if (kind, id) in self._open:  # It broke off, and is sent again.
                if kind == "call":
                    self._is_cut = True
                elif finished(self._by_id.get(id, {}).get("content")):
                    self._is_cut = True
                    del self._by_id[id]
            self._open.add((kind, id))
        elif event.data["type"].endswith("_END"):
            self._open.discard((kind, id))
        return id

    def text(self, event: Fields, role: str = "assistant") -> None:
        id = self._current(event, "messageId", role)
        if event.data["type"].endswith("_END"):
            return
        if event.data["type"].endswith("_START") and id is None:
            self._by_id.pop(None, None)
        given, known = event.take("role", str), self._by_id.get(id)
        if role == "assistant":
            said = known.get("role") if known else None
            role = given or (said if said in ("user", "system", "developer") else None) or role
        draft = self._growing(id, role, event)
        if name := event.take("name", str):
            if draft.get("name", name) != name:
                event.leave("name", draft["name"])
            draft["name"] = name
        append(draft, "content", event.take("delta", str) or "")

    def reasoning(self, event: Fields) -> None:
        self.text(event, "reasoning")

    def call(self, event: Fields) -> None:
        id, name = self._current(event, "toolCallId", "call"), _take(event, "toolCallName")
        parent = _take(event, "parentMessageId")
        # Chunks have no start, and some models give every call the same id.
        is_next = name and id not in self._running and event.data["type"] == "TOOL_CALL_CHUNK"
        if id not in self._calls or is_next or event.data["type"] == "TOOL_CALL_START":
            if id is None or name is None:
                event.fail("no TOOL_CALL_START has given this call an id and a name")
            last = self.messages[-1] if self.messages else {}
            if parent is None and last.get("role") == "assistant" and _identity(last) in self._turn:
                draft = last
            else:
                draft = self._growing(parent or id, "assistant", event)
            self._calls[id] = {"id": id, "type": "function", "function": {"name": name}}
            self._running.add(id)
            draft.setdefault("toolCalls", []).append(self._calls[id])
        append(self._calls[id]["function"], "arguments", event.take("delta", str) or "")

    def result(self, event: Fields) -> None:
        event.ignore("role")
        draft = {"id": _take(event, "messageId"), "role": "tool"}
        id, content = _take(event, "toolCallId"), event.need("content", object)
        self._add({**draft, "toolCallId": id, "content": content}, event)
        self._running.discard(id)
        self._turn = set()

    def encrypted(self, event: Fields) -> None:
        id = event.data.get(found(event, "entityId"))
        owners = self._calls if event.data.get("subtype") == "tool-call" else self._by_id
        if type(id) is str and id in owners:
            event.ignore("subtype", found(event, "entityId"))
            owners[id]["encryptedValue"] = _take(event, "encryptedValue")

    def activity(self, event: Fields) -> None:
        id = _take(event, "messageId")
        known = self._by_id.get(id)
        if known is None or known.get("role") != "activity":
            known = self._add({"id": id, "role": "activity"}, event)
        elif event.data.get("replace") is False:
            return
        known["activityType"] = _take(event, "activityType")
        known["content"] = event.take("content", dict)

    def snapshot(self, event: Fields) -> None:
        event.need("messages", list)
        self._replace(_drafts(event.each("messages")), "a snapshot")

    def start(self, event: Fields) -> None:
        self._is_cut |= bool(self._open)
        self._open, self._turn, self._running = {("run", None)}, set(), set()
        self._ends[self._run] = self.messages, len(self.messages)
        parent = _peek(event, "parentRunId")
        if parent and parent != self._run and parent in self._ends:
            messages, length = self._ends[parent]
            self._replace(messages[:length], "a branch from an earlier run")
        self._run = _peek(event, "runId")
        if event.data.get("input") is not None:
            request = event.child("input")
            self._go_on(_drafts(request.each("messages")), bool(request.data.get("resume")))
            self._tools = read_tools(request) or self._tools

    def _go_on(self, given: list[Draft], resumes: bool) -> None:
        if any(draft["role"] == "assistant" or _id_in(draft) in self._by_id for draft in given):
            self._replace(merged(self.messages, given, resumes=resumes), "a later run's input")
            return
        for draft in given:
            self._add(draft)
        self._turn = set()

    def finish(self, event: Fields) -> None:
        self._open.discard(("run", None))
        event.ignore(found(event, "threadId"))
        if event.data["type"] == "RUN_ERROR":
            self._open = set()
            self.errors.append(event.rest())

    def other(self, event: Fields) -> None:
        """Nothing is said in it, so all of it goes with the conversation's extras."""


def _drafts(items: list[Fields]) -> list[Draft]:
    """Copies, which later events may add to."""
    roles = [read_role(item, ROLES) for item in items]
    drafts = [finished(item.data) | {"role": role} for item, role in zip(items, roles, strict=True)]
    # Here, a fault in them still has its path.
    read_messages([Fields(draft, item) for draft, item in zip(drafts, items, strict=True)])
    return drafts


def _id_in(draft: Draft) -> str:
    return given if type(given := draft.get("id")) is str else ""


def _each(prefix: str, ends: str, handler: Callable[[_Thread, Fields], None]) -> dict[str, Any]:
    return {f"{prefix}_{end}": handler for end in ends.split()}


_HANDLERS: dict[str, Callable[[_Thread, Fields], None]] = {
    **_each("TEXT_MESSAGE", "START CONTENT END CHUNK", _Thread.text),
    **_each("REASONING_MESSAGE", "START CONTENT END CHUNK", _Thread.reasoning),
    **_each("THINKING_TEXT_MESSAGE", "START CONTENT END", _Thread.reasoning),
    **_each("TOOL_CALL", "START ARGS END CHUNK", _Thread.call),
    **_each("RUN", "FINISHED ERROR", _Thread.finish),
    "TOOL_CALL_RESULT": _Thread.result,
    "REASONING_ENCRYPTED_VALUE": _Thread.encrypted,
    "ACTIVITY_SNAPSHOT": _Thread.activity,
    "MESSAGES_SNAPSHOT": _Thread.snapshot,
    "RUN_STARTED": _Thread.start,
}
