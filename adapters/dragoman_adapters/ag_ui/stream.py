"""Decodes a thread's events.

Each message gets a draft without its text, which the folded parts fill in at the end.
"""

from collections.abc import Callable, Iterable, Iterator
from copy import deepcopy
from typing import Any, Literal

import attrs

from dragoman import (
    AIMessage,
    Conversation,
    Message,
    Part,
    ReadContext,
    Reasoning,
    Signature,
    Text,
    Tool,
    ToolCall,
)
from dragoman.toolkit import (
    Decoder,
    Delta,
    Event,
    Fields,
    PartEnd,
    PartStart,
    StreamError,
    TurnEnd,
    TurnStart,
    WholeMessage,
    derived_extras,
    read_role,
    to_time,
    without_nulls,
)

from ..common import with_output_as_answer
from .detect import ROLES
from .documents import read_tools
from .history import Draft, calls_in
from .keys import found, peek, take
from .messages import read_messages
from .runs import threads_of
from .thread import Thread
from .usage import read_usage

_identity = id
_RUN = ("run", None)


@attrs.define
class _Turn:
    """A turn that is being folded, and the draft or call that each of its parts belongs to."""

    message: AIMessage
    owners: list[Draft] = attrs.Factory(list)
    open: dict[int, Part] = attrs.Factory(dict)  # By the identity of the owner.
    speaker: Draft | None = None


class EventDecoder(Decoder):
    runs_tools = True
    joins_responses = False

    def __init__(self, context: ReadContext) -> None:
        super().__init__(context)
        self._id: str | None = None
        self._thread = Thread()
        self._tools: list[Tool] = []
        self._others: list[dict[str, Any]] = []
        self._turn: _Turn | None = None
        self._owners: dict[int, list[Draft]] = {}  # By the identity of the turn.
        self._by_id: dict[str | None, Draft] = {}
        self._calls: dict[str | None, Draft] = {}
        self._running: set[str | None] = set()  # This run's calls that have no result yet.
        self._recent: dict[int, Draft] = {}  # The drafts since the last result, which may grow.
        self._open: set[tuple[str, str | None]] = set()
        self._latest: dict[str, str | None] = {}
        self._labels: dict[str, Any] | None = None  # Those of this run's last turn.
        self._held: list[Message] = []  # Results that wait for their turn's end.
        self._unsent: list[Draft] = []  # A reply that only a snapshot has.
        self._known: set[str] = set()  # The ids of the messages that the client has had.

    @classmethod
    def read(cls, data: Any, context: ReadContext) -> Iterator[Conversation]:
        """A conversation for each thread in which something was said or went wrong."""
        failed = threads_of(context.each(data))
        for has_failed, conversation in zip(failed, super().read(data, context), strict=True):
            if conversation.messages or has_failed or len(failed) == 1:
                yield conversation

    @staticmethod
    def stream_of(event: dict[str, Any]) -> str | None:
        return peek(event, "threadId") if event.get("type") == "RUN_STARTED" else None

    def response_for(
        self, event: dict[str, Any], has_new_id: bool
    ) -> Literal["this", "next", "parallel"]:
        if not has_new_id:
            return "this"
        return "parallel" if self._open else "next"

    def decode(self, event: Fields) -> Iterator[Event]:
        kind = event.need("type", str)
        if handler := _HANDLERS.get(kind):
            yield from handler(self, event)
        event.ignore("timestamp")
        if rest := without_nulls(event.rest()):
            self._others.append({"type": kind, **rest})

    def close(self) -> Iterator[Event]:
        yield from self._end(is_cut=bool(self._open))
        yield from self._results(force=True)

    def conversation(self, messages: list[Message]) -> Conversation:
        texts: dict[int, tuple[Draft, list[str]]] = {}
        for message in messages:
            parts: Any = message.parts
            for owner, part in zip(self._owners.get(_identity(message), ()), parts, strict=False):
                text = part.raw_arguments if isinstance(part, ToolCall) else part.text
                texts.setdefault(_identity(owner), (owner, []))[1].append(text or "")
        for owner, pieces in texts.values():
            if "function" in owner:
                owner["function"]["arguments"] += "".join(pieces)
            else:
                owner["content"] = "".join(pieces)
        extras = derived_extras(self.context, {"threadId": self._id, "events": self._others})
        history = with_output_as_answer(self._thread.messages(self.context))
        return Conversation(history, tools=self._tools, extras=extras)

    def _begin(self, id: str | None = None) -> Iterator[Event]:
        if self._turn is None:
            self._turn = _Turn(AIMessage())
            yield TurnStart(AIMessage(id=id))

    def _end(self, *, is_cut: bool = False) -> Iterator[Event]:
        if is_cut:
            yield from self._begin()
        if turn := self._turn:
            self._turn, self._owners[_identity(turn.message)] = None, turn.owners
            yield TurnEnd(turn.message, is_cut)

    def _grow(self, owner: Draft, draft: Draft, empty: Part, text: str) -> Iterator[Event]:
        """Passes on a piece of `owner`, which is `draft` itself or one of its calls."""
        key, turn = _identity(owner), self._turn
        if turn is None or key not in turn.open:
            # The assistant's next message is a new turn, unless the two stream side by side.
            is_next = turn and turn.speaker is not None and turn.speaker is not draft
            if is_next and len(self._open - {_RUN}) <= 1 and not self._has_open_call():
                yield from self._end()
            is_speaker = draft["role"] == "assistant"
            yield from self._begin(draft["id"] if is_speaker else None)
            turn = self._turn
            assert turn is not None
            turn.speaker = draft if is_speaker else turn.speaker
            turn.owners.append(owner)
            turn.open[key] = empty
            yield PartStart(key, empty)
        if text:
            yield Delta(key, text)

    def _has_open_call(self) -> bool:
        turn = self._turn
        return turn is not None and any(type(part) is ToolCall for part in turn.open.values())

    def _add(self, draft: Draft, event: Fields) -> Draft:
        if subagent := take(event, "subagentRunId"):
            draft["subagentRunId"] = subagent
        labels = self._thread.add(draft)
        labels["time"] = to_time(event.data.get("timestamp"))
        if draft["role"] == "assistant":
            self._labels, self._unsent = labels, []
        self._by_id[draft["id"]] = self._recent[_identity(draft)] = draft
        return draft

    def _growing(self, id: str | None, role: str, event: Fields) -> Draft:
        """The message with this id. After a result it is a new turn, whatever its id."""
        draft = self._by_id.get(id)
        if draft is None or _identity(draft) not in self._recent or draft["role"] != role:
            draft = self._add({"id": id, "role": role}, event)
        return draft

    def _id_of(self, event: Fields, key: str, kind: str) -> str | None:
        """An event without an id goes on with the last of its kind."""
        id = self._latest[kind] = take(event, key) or self._latest.get(kind)
        return id

    def text(self, event: Fields, role: str = "assistant") -> Iterator[Event]:
        id, phase = self._id_of(event, "messageId", role), event.data["type"].rpartition("_")[2]
        if phase == "END":  # Its part stays open, for a signature or more text under this id.
            self._open.discard((role, id))
            return
        known = self._by_id.get(id)
        if phase == "START":
            is_again = (role, id) in self._open and known and known.get("content") != ""
            if is_again:  # It broke off, and is sent again.
                yield from self._end(is_cut=True)
            if is_again or id is None:
                known = None
                self._by_id.pop(id, None)
            self._open.add((role, id))
        given = event.take("role", str)
        if role == "assistant":
            said = known["role"] if known else None
            role = given or (said if said in ("user", "system", "developer") else None) or role
        draft = self._growing(id, role, event)
        if name := event.take("name", str):
            if draft.get("name", name) != name:
                event.leave("name", draft["name"])
            draft["name"] = name
        text = event.take("delta", str) or ""
        if role not in ("assistant", "reasoning"):  # Only the model's turns are folded.
            draft["content"] = draft.get("content", "") + text
        elif not text:
            draft.setdefault("content", "")
        else:
            draft["content"] = None
            yield from self._grow(
                draft, draft, Text("") if role != "reasoning" else Reasoning(), text
            )

    def reasoning(self, event: Fields) -> Iterator[Event]:
        return self.text(event, "reasoning")

    def call(self, event: Fields) -> Iterator[Event]:
        id, name = self._id_of(event, "toolCallId", "call"), take(event, "toolCallName")
        parent, phase = take(event, "parentMessageId"), event.data["type"].rpartition("_")[2]
        text = event.take("delta", str) or ""
        if phase == "START" and ("call", id) in self._open:  # It broke off, and is sent again.
            yield from self._end(is_cut=True)
        if phase == "START":
            self._open.add(("call", id))
        # Chunks have no start, and some models give every call the same id.
        is_next = name and id not in self._running and phase == "CHUNK"
        if id not in self._calls or is_next or phase == "START":
            if id is None or name is None:
                event.fail("no TOOL_CALL_START has given this call an id and a name")
            draft = next(reversed(self._recent.values()), {})
            if parent is not None or draft.get("role") != "assistant":
                draft = self._growing(parent or id, "assistant", event)
            function = {"name": name, "arguments": ""}
            call = self._calls[id] = {"id": id, "type": "function", "function": function}
            self._running.add(id)
            draft.setdefault("toolCalls", []).append(call)
            yield from self._grow(call, draft, ToolCall(name, id=id), text)
        elif self._turn and _identity(self._calls[id]) in self._turn.open:
            yield Delta(_identity(self._calls[id]), text)
        elif text:  # It goes on after its end, or after a snapshot.
            call = self._calls[id]
            empty = ToolCall(call["function"]["name"], id=id)
            yield from self._grow(call, {"id": None, "role": "assistant"}, empty, text)
        if phase == "END":
            self._open.discard(("call", id))
            key = _identity(self._calls[id])
            if self._turn and self._turn.open.pop(key, None):
                yield PartEnd(key)
        yield from self._results()

    def result(self, event: Fields) -> Iterator[Event]:
        event.ignore("role")
        draft = {"id": take(event, "messageId"), "role": "tool"}
        id, content = take(event, "toolCallId"), event.need("content", object)
        draft = self._add({**draft, "toolCallId": id, "content": content}, event)
        self._running.discard(id)
        self._recent = {}
        self._held += read_messages([Fields(draft, event)])
        yield from self._results()

    def _results(self, *, force: bool = False) -> Iterator[Event]:
        """A result ends its turn, so it waits while another call's arguments are on their way."""
        is_waiting = any(kind == "call" and id in self._running for kind, id in self._open)
        if self._held and (force or not is_waiting):
            yield from self._end()
            yield from map(WholeMessage, self._held)
            self._held = []

    def encrypted(self, event: Fields) -> Iterator[Event]:
        id = peek(event.data, "entityId")
        owners = self._calls if event.data.get("subtype") == "tool-call" else self._by_id
        if id is not None and id in owners:
            event.ignore("subtype", found(event, "entityId"))
            value = owners[id]["encryptedValue"] = take(event, "encryptedValue")
            if value and self._turn and (key := _identity(owners[id])) in self._turn.open:
                yield Delta(key, signature=Signature(self.context.format, value=value))

    def activity(self, event: Fields) -> Iterable[Event]:
        id = take(event, "messageId")
        known = self._by_id.get(id)
        if known is None or known["role"] != "activity":
            known = self._add({"id": id, "role": "activity"}, event)
        elif event.data.get("replace") is False:
            return ()
        known["activityType"] = take(event, "activityType")
        known["content"] = event.take("content", dict)
        return ()

    def snapshot(self, event: Fields) -> Iterable[Event]:
        event.need("messages", list)
        drafts = _drafts(event.each("messages"))
        self._thread.snapshot(list(drafts))
        if self._labels is None:
            asked = [place for place, draft in enumerate(drafts) if draft["role"] == "user"]
            reply = drafts[asked[-1] + 1 :] if asked else drafts
            self._unsent = [draft for draft in reply if draft.get("id") not in self._known]
        self._by_id, self._calls, self._recent = {}, {}, {}
        self._index(drafts)
        return ()

    def start(self, event: Fields) -> Iterator[Event]:
        yield from self._end(is_cut=bool(self._open))
        yield from self._results(force=True)
        self._id = take(event, "threadId") or self._id
        self._open, self._recent, self._running, self._labels = {_RUN}, {}, set(), None
        request = event.child("input")
        given = _drafts(request.each("messages"))
        run, parent = peek(event.data, "runId"), peek(event.data, "parentRunId")
        self._thread.run(run, parent, given, bool(request.data.get("resume")))
        self._tools = read_tools(request) or self._tools
        self._index(given)
        self._known = {id for id in self._by_id if id}

    def finish(self, event: Fields) -> Iterator[Event]:
        self._open.discard(_RUN)
        event.ignore(found(event, "threadId"))
        labels = read_usage(event) if self._labels is not None else {}
        if self._labels is not None:
            self._labels |= labels
        if event.data["type"] == "RUN_ERROR":
            self._open, error = set(), event.rest()
            yield from self._begin()
            yield StreamError(str(error.get("message")), error)
        if turn := self._turn:
            turn.message = attrs.evolve(turn.message, **labels)
        yield from self._end(is_cut=bool(self._open))
        yield from self._results(force=True)
        self._open, unsent, self._unsent = set(), self._unsent, []
        for message in read_messages([Fields(draft, event) for draft in unsent]):
            if isinstance(message, AIMessage):
                yield TurnStart(attrs.evolve(message, parts=()))
                yield from (PartEnd(index, part) for index, part in enumerate(message.parts))
            yield TurnEnd(message) if isinstance(message, AIMessage) else WholeMessage(message)

    def _index(self, drafts: list[Draft]) -> None:
        for draft in drafts:
            self._by_id.setdefault(draft.get("id"), draft)
            for call in calls_in(draft):
                self._calls.setdefault(call["id"], call)


def _drafts(items: list[Fields]) -> list[Draft]:
    """Copies, which later events may add to."""
    roles = [read_role(item, ROLES) for item in items]
    drafts = [deepcopy(item.data) | {"role": role} for item, role in zip(items, roles, strict=True)]
    # Here, a fault in them still has its path.
    read_messages([Fields(draft, item) for draft, item in zip(drafts, items, strict=True)])
    return drafts


_Handler = Callable[[EventDecoder, Fields], Iterable[Event]]


def _each(prefix: str, ends: str, handler: _Handler) -> dict[str, _Handler]:
    return {f"{prefix}_{end}": handler for end in ends.split()}


_HANDLERS: dict[str, _Handler] = {
    **_each("TEXT_MESSAGE", "START CONTENT END CHUNK", EventDecoder.text),
    **_each("REASONING_MESSAGE", "START CONTENT END CHUNK", EventDecoder.reasoning),
    **_each("THINKING_TEXT_MESSAGE", "START CONTENT END", EventDecoder.reasoning),
    **_each("TOOL_CALL", "START ARGS END CHUNK", EventDecoder.call),
    **_each("RUN", "FINISHED ERROR", EventDecoder.finish),
    "TOOL_CALL_RESULT": EventDecoder.result,
    "REASONING_ENCRYPTED_VALUE": EventDecoder.encrypted,
    "ACTIVITY_SNAPSHOT": EventDecoder.activity,
    "MESSAGES_SNAPSHOT": EventDecoder.snapshot,
    "RUN_STARTED": EventDecoder.start,
}
