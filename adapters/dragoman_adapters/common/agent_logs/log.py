"""Runs a table of record types over a log, and gives its conversations."""

from collections.abc import Callable, Container, Hashable, Iterator, Mapping
from typing import Any

from dragoman import (
    Conversation,
    HumanMessage,
    InvalidInputError,
    ReadContext,
    ToolCall,
    ToolMessage,
)
from dragoman.toolkit import Fields, derived_extras

from .thread import Thread

RecordTypes = Mapping[str, Callable[[Fields, Thread], object] | None]
"""The reader of each type. None is for types that only repeat others, or serve the screen."""

_INHERITED = ("session_id", "cwd", "git_branch", "agent_version")


class Log:
    """A log's conversations while it is read. `main` is the session that is being read."""

    def __init__(self, context: ReadContext) -> None:
        self.context = context
        self.main = Thread(context)
        self.threads = [self.main]
        self._sub_agents: dict[Hashable, Thread] = {}
        self._errors: list[InvalidInputError] = []

    def new_session(self) -> Thread:
        """Start another main conversation, as where two logs were joined in one file."""
        if self.main.turns or "session_id" in self.main.metadata:
            self.main = Thread(self.context)
            self.threads.append(self.main)
        return self.main

    def sub_agent(self, key: Hashable) -> Thread:
        """The sub-agent's thread that has this key. A new one belongs to `main`."""
        if key not in self._sub_agents:
            self._sub_agents[key] = Thread(self.context, self.main)
            self.threads.append(self._sub_agents[key])
        return self._sub_agents[key]

    def read(
        self,
        data: Any,
        types: RecordTypes,
        *,
        type_of: Callable[[dict[str, Any]], object] = lambda record: record.get("type"),
        thread_of: Callable[[dict[str, Any]], Thread] | None = None,
        skip: Container[int] = (),
    ) -> None:
        """Give each record to the reader of its type, but for those whose index is in `skip`.

        A record of an unknown type, or one that its reader refuses, is reported and stops nothing.
        """
        dropped: dict[tuple[Thread, str], list[Any]] = {}
        for index, record in enumerate(data if type(data) is list else [data]):
            if index in skip:
                continue
            thread = self.main
            try:
                fields = Fields(record, self.context, "", index if record is not data else None)
                thread = thread_of(record) if thread_of else thread
                kind = type_of(record)
                if type(kind) is not str or kind not in types:
                    reason = f"records of the unknown type {kind!r} weren't read"
                    dropped.setdefault((thread, reason), []).append(record)
                elif read := types[kind]:
                    fields.ignore("type")
                    read(fields, thread)
            except InvalidInputError as error:
                self._errors.append(error)
                dropped[thread, f"a malformed record wasn't read ({error})"] = [record]
        for (thread, reason), records in dropped.items():
            thread.note("content", "record-dropped", reason, records)

    def read_into(self, thread: Thread, data: Any, types: RecordTypes, **how: Any) -> None:
        """Like `read`, for records that all belong to one thread."""
        self.read(data, types, thread_of=lambda _: thread, **how)

    def link(self, *keys: str) -> None:
        """Give each sub-agent the call that started it, and the name that the call gave it.

        Where the log names no call, it is the only one with the sub-agent's first prompt in an
        argument that `keys` names.
        """
        if not (agents := [thread for thread in self.threads if thread.parent]):
            return
        calls: dict[tuple[Thread | None, str | None], ToolCall] = {}
        by_task: dict[tuple[Thread | None, str], list[ToolCall]] = {}
        for thread in self.threads:
            for call in thread.calls():
                calls[thread.parent or thread, call.id] = call
                for task in _tasks(call, keys):
                    by_task.setdefault((thread.parent or thread, task), []).append(call)
        for thread in agents:
            task = next((turn.text for turn in thread.turns if type(turn) is HumanMessage), "")
            asked = by_task.get((thread.parent, task.strip()), [])
            if id := thread.metadata.get("parent_call_id"):
                asked = [calls[thread.parent, id]] if (thread.parent, id) in calls else []
            if len(asked) == 1:
                arguments = asked[0].arguments or {}
                name = arguments.get("name") or arguments.get("subagent_type")
                thread.describe(parent_call_id=asked[0].id, agent=name)

    def conversations(self) -> Iterator[Conversation]:
        """Each session, followed by its sub-agents. One without prompts or results says so."""
        families: dict[Thread, list[Thread]] = {}
        for thread in self.threads:
            families.setdefault(thread.parent or thread, []).append(thread)
        ordered = [thread for family in families.values() for thread in family]
        if not (spoken := [thread for thread in ordered if thread.turns]) and self._errors:
            raise self._errors[0]
        spoken = spoken or ordered[:1]
        for silent in ordered:
            if not silent.turns and silent is not spoken[0]:
                spoken[0].notices += silent.notices
        for thread in spoken:
            if thread.parent:
                thread.describe(**{name: thread.parent.metadata.get(name) for name in _INHERITED})
                thread.describe(agent="sub-agent")
            _note_gaps(thread)
            yield Conversation(
                thread.messages(),
                tools=thread.tools,
                metadata=thread.metadata,
                notices=thread.notices,
                extras=derived_extras(self.context),
            )


def _tasks(call: ToolCall, keys: tuple[str, ...]) -> set[str]:
    """An argument holds one task, or one under each sub-agent's name."""
    values = [(call.arguments or {}).get(key) for key in keys]
    values += [task for value in values if type(value) is dict for task in value.values()]
    return {value.strip() for value in values if type(value) is str} - {""}


def _note_gaps(thread: Thread) -> None:
    classes = set(map(type, thread.turns))
    if HumanMessage not in classes:
        lacks = "prompt of the user's" if classes else "turns"
        thread.note("problem", "content-missing", f"the log has no {lacks}")
    if ToolMessage not in classes and thread.calls():
        thread.note("problem", "content-missing", "the log has calls, but none of their results")
