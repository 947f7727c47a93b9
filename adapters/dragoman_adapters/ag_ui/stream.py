"""Plays a stream's events into the messages that a client would then hold."""

from collections.abc import Callable, Iterator
from typing import Any

from dragoman import Conversation, ReadContext, Tool
from dragoman.toolkit import Fields

from .._pieces import append, finished
from .._values import without_nulls
from .keys import found
from .read import read_messages, read_tools

Draft = dict[str, Any]  # A message or a call whose text may still be in pieces.
_identity = id


def is_event(data: dict[str, Any]) -> bool:
    return type(kind := data.get("type")) is str and kind in _HANDLERS


def read_stream(events: list[Fields], context: ReadContext) -> Iterator[Conversation]:
    """A conversation for each thread."""
    threads: dict[str | None, _Thread] = {}
    thread = None
    for event in events:
        kind = event.need("type", str)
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


class _Thread:
    def __init__(self, id: str | None) -> None:
        self.id = id
        self.messages: list[Draft] = []
        self.others: list[dict[str, Any]] = []
        self.errors: list[dict[str, Any]] = []
        self._replaced: list[Draft] = []
        self._tools: list[Tool] = []
        self._by_id: dict[str | None, Draft] = {}
        self._calls: dict[str | None, Draft] = {}
        self._turn: set[int] = set()  # The drafts since the last result, which may still grow.
        self._open: set[tuple[str, str | None]] = set()
        self._latest: dict[str, str | None] = {}

    def conversation(self, context: ReadContext) -> Conversation:
        items = [Fields(finished(draft), context) for draft in self.messages]
        messages = read_messages(items)
        for draft in self._replaced:
            problem = "a snapshot replaced the messages, and this one isn't in it"
            context.note("content", "copy-dropped", problem, draft)
        for error in self.errors:
            problem = f"the run failed: {error.get('message')}"
            context.note("problem", "stream-error", problem, error)
        if self._open:
            context.note("problem", "stream-cut-off", "the stream ends before its run does")
        aside = {"threadId": self.id, "events": self.others}
        extras = Fields({}, context).extras(aside, derived=True)
        return Conversation(messages, tools=self._tools, extras=extras)

    def _add(self, draft: Draft, event: Fields | None = None) -> Draft:
        if event and (subagent := _take(event, "subagentRunId")):
            draft["subagentRunId"] = subagent
        if type(id := draft.get("id")) is str:
            self._by_id[id] = draft
        self.messages.append(draft)
        self._turn.add(_identity(draft))
        return draft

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
            draft["name"] = name
        append(draft, "content", event.take("delta", str) or "")

    def reasoning(self, event: Fields) -> None:
        self.text(event, "reasoning")

    def call(self, event: Fields) -> None:
        id, name = self._current(event, "toolCallId", "call"), _take(event, "toolCallName")
        parent = _take(event, "parentMessageId")
        if id not in self._calls or event.data["type"] == "TOOL_CALL_START":
            if id is None or name is None:
                event.fail("no TOOL_CALL_START has given this call an id and a name")
            last = self.messages[-1] if self.messages else {}
            if parent is None and last.get("role") == "assistant" and _identity(last) in self._turn:
                draft = last
            else:
                draft = self._growing(parent or id, "assistant", event)
            self._calls[id] = {"id": id, "type": "function", "function": {"name": name}}
            draft.setdefault("toolCalls", []).append(self._calls[id])
        append(self._calls[id]["function"], "arguments", event.take("delta", str) or "")

    def result(self, event: Fields) -> None:
        event.ignore("role")
        draft = {"id": _take(event, "messageId"), "role": "tool"}
        id, content = _take(event, "toolCallId"), event.need("content", object)
        self._add({**draft, "toolCallId": id, "content": content}, event)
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
        old, given = self.messages, event.each("messages")
        self.messages, self._by_id, self._calls = [], {}, {}
        self._load(given)
        kept = {item.data.get("content") for item in given if type(item.data.get("content")) is str}
        for draft in map(finished, old):
            content = draft.get("content")
            is_kept = type(id := draft.get("id")) is str and id in self._by_id
            calls = draft.get("toolCalls")
            if not is_kept and (
                (content and (type(content) is not str or content not in kept))
                or (type(calls) is list and any(_id_in(c) not in self._calls for c in calls))
            ):
                self._replaced.append(draft)

    def _load(self, items: list[Fields]) -> None:
        read_messages(items)  # Here, a fault in them still has its path.
        for item in items:
            if (known := self._by_id.get(_id_in(item.data))) is None or not known.get("id"):
                draft = self._add(finished(item.data))  # A copy, which later events may add to.
                calls = draft.get(found(item, "toolCalls"))
                for call in calls if draft["role"] == "assistant" and calls else ():
                    self._calls[call["id"]] = call
        self._turn = set()

    def start(self, event: Fields) -> None:
        self._open.add(("run", None))
        self._turn = set()
        if event.data.get("input") is not None:
            request = event.child("input")
            self._load(request.each("messages"))
            self._tools = read_tools(request) or self._tools

    def finish(self, event: Fields) -> None:
        self._open.discard(("run", None))
        event.ignore(found(event, "threadId"))
        if event.data["type"] == "RUN_ERROR":
            self._open = set()
            self.errors.append(event.rest())

    def other(self, event: Fields) -> None:
        """Nothing is said in it, so all of it goes with the conversation's extras."""


def _id_in(data: Any) -> str | None:
    given = data.get("id") if type(data) is dict else None
    return given if type(given) is str else None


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
    **_each("STATE", "SNAPSHOT DELTA", _Thread.other),
    **_each("STEP", "STARTED FINISHED", _Thread.other),
    **_each("SUBAGENT", "STARTED FINISHED ERROR", _Thread.other),
    **_each("REASONING", "START END", _Thread.other),
    **_each("THINKING", "START END", _Thread.other),
    **dict.fromkeys(("ACTIVITY_DELTA", "CUSTOM", "RAW"), _Thread.other),
}
