"""Reads a graph's stream, and sets apart the runs that its tools made."""

from collections.abc import Iterator
from itertools import accumulate
from typing import Any, NamedTuple

from dragoman import InvalidInputError, ReadContext

from .chunks import join_chunks
from .detect import CHUNK_TYPES
from .events import Event, Write, writes_in
from .forms import Entry, entries_at
from .history import REMOVE_ALL, revise
from .structured_output import Signs, is_agents_reply

# The modes that hold messages, the fullest first.
_PREFERRED = ("values", "updates", "messages")

# Middleware marks its own requests to a model, such as for a summary, with these.
_INTERNAL = ("lc_source", "lc_internal_call")


def read_stream(events: list[Event], context: ReadContext) -> tuple[list[Entry], list[Any], Signs]:
    """The stream's messages, what it holds beside them, and its signs of structured output.

    Several modes, and a graph and its subgraphs, repeat each other. The fullest is read.
    """
    groups: dict[tuple[bool, int], list[tuple[Write, list[Entry]]]] = {}
    others: list[Any] = []
    response, replies = None, set()
    for event in events:
        for write in writes_in(event):
            if write.rest and [write.rest] != others[-1:]:
                others.append(write.rest)
            if write.messages is not None:
                rank = event.nested and event.mode != "messages", _PREFERRED.index(event.mode)
                entries = entries_at(write.messages, context, write.path)
                groups.setdefault(rank, []).append((write, entries))
                if event.mode == "messages":
                    replies |= {entry.id for entry in entries if is_agents_reply(entry, write.rest)}
                elif write.response is not None and (not event.nested or response is None):
                    response = write.response
    if not groups:
        raise InvalidInputError("this stream holds no messages")
    best = min(groups)
    mode, writes = _PREFERRED[best[1]], groups[best]
    inner: list[Entry] = []
    if mode == "updates":
        del groups[best]
        entries = _reduce(writes)
    elif mode == "values":
        _report_revisions([entry for _, state in writes for entry in state])
        entries = writes.pop()[1]
    else:
        entries, inner = split_subruns(groups.pop(best))
        entries = _without_clearing(entries, context)
    inner = join_chunks(inner)
    for entry in inner:
        _report(entry, "this message is of a run inside a tool or middleware, and is no turn")
    known = {entry.id for entry in entries + inner}
    unread = [entry for group in groups.values() for _, written in group for entry in written]
    for entry in join_chunks(unread):
        if entry.id not in known and entry.type != "remove":
            known.add(entry.id)
            _report(entry, f"this message isn't in the stream's {mode}, which were read")
    return entries, others, Signs(response, replies)


def _without_clearing(entries: list[Entry], context: ReadContext) -> list[Entry]:
    """Mode `messages` sends a message once, so not again when a graph clears and restores it."""
    kept = [entry for entry in entries if entry.type != "remove" or entry.id != REMOVE_ALL]
    if len(kept) < len(entries) and kept[:1] == entries[:1]:
        problem = "the graph cleared its messages, and all were read; stream `updates` or `values`"
        context.note("problem", "removal-unclear", problem)
    return kept


def _report_revisions(entries: list[Entry]) -> None:
    """For the messages of all of a stream's states, in order."""
    latest: dict[str | None, Entry] = {}
    for entry in entries:
        if entry.id and (old := latest.get(entry.id)) and old.body.data != entry.body.data:
            _report(old, "a later state has another version of this message")
        latest[entry.id] = entry


def _reduce(writes: list[tuple[Write, list[Entry]]]) -> list[Entry]:
    """Applies updates as `add_messages` does: a known id replaces or removes its message."""
    entries: list[Entry] = []
    start = 0
    for write, written in writes:
        start = len(entries) if write.overwrites else start
        entries += written
    state = [entries[start + index] for index in revise(entries[start:], is_update=True).turns]
    latest = {entry.id or id(entry): entry.body.data for entry in state}
    for entry in entries:
        if entry.type != "remove" and latest.get(entry.id or id(entry)) != entry.body.data:
            _report(entry, "a later update removed or replaced this message")
    return state


def _report(entry: Entry, why: str) -> None:
    entry.body.context.note("content", "message-dropped", why, entry.body.data)


def split_subruns(writes: list[tuple[Write, list[Entry]]]) -> tuple[list[Entry], list[Entry]]:
    """The graph's own messages, and those of the models and agents that its tools ran."""
    subruns = Subruns()
    tokens = [(entry, write.rest) for write, entries in writes for entry in entries]
    places = [subruns.place(entry, metadata) for entry, metadata in tokens]
    own: list[Entry] = []
    inner: list[Entry] = []
    for (entry, _), place in zip(tokens, places, strict=True):
        (inner if subruns.is_inner(place) else own).append(entry)
    return own, inner


class _Place(NamedTuple):
    tasks: list[str]
    is_internal: bool


class Subruns:
    """Each message comes with the namespace of its task, such as `tools:<id>|model:<id>`.

    A task is a tool's if it answers a call that was made outside it, or if its node has
    `ToolNode`'s name. A subgraph that is simply a node does neither, and its messages are turns.
    """

    def __init__(self) -> None:
        self._tools: set[str] = set()
        self._callers: dict[str, list[list[str]]] = {}

    def place(self, entry: Entry, metadata: Any) -> _Place:
        """Learns from the next message, and gives the tasks that enclose it."""
        metadata = metadata if type(metadata) is dict else {}
        tasks = _tasks(metadata)
        self._tools |= {task for task in tasks if _node(task) == "tools"}
        if entry.kind == "ai":
            for id in _call_ids(entry):
                if tasks not in self._callers.setdefault(id, []):
                    self._callers[id].append(tasks)
            if entry.type in CHUNK_TYPES or metadata.get("ls_model_type"):
                return _Place(tasks, any(map(metadata.get, _INTERNAL)))
        elif type(answered := entry.body.data.get("tool_call_id")) is str:
            made_in: list[str] = []
            if waiting := self._callers.get(answered):  # A sub-agent may reuse its parent's ids.
                made_in = max(reversed(waiting), key=lambda caller: _nearness(caller, tasks))
                waiting.remove(made_in)
            if tasks[-1] not in made_in:
                self._tools.add(tasks[-1])
            tasks = made_in or tasks  # A result belongs where its call does.
        return _Place(tasks[:-1], False)

    def is_inner(self, place: _Place) -> bool:
        return place.is_internal or not self._tools.isdisjoint(place.tasks)


def _tasks(metadata: dict[str, Any]) -> list[str]:
    """The namespaces of a message's task and of those around it, the outermost first."""
    namespace = metadata.get("langgraph_checkpoint_ns")
    if type(namespace) is not str:
        return [f"{metadata.get('langgraph_node')}:{metadata.get('langgraph_step')}"]
    return list(accumulate(namespace.split("|"), "{}|{}".format))


def _node(task: str) -> str:
    return task.rpartition("|")[2].partition(":")[0]


def _nearness(caller: list[str], tasks: list[str]) -> tuple[int, int]:
    return len(set(caller) & set(tasks)), -len(caller)


def _call_ids(entry: Entry) -> Iterator[str]:
    for key in ("tool_calls", "invalid_tool_calls", "tool_call_chunks"):
        if type(calls := entry.body.data.get(key)) is list:
            for call in calls:
                if type(call) is dict and type(id := call.get("id")) is str:
                    yield id
