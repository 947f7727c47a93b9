"""Reads a whole document: a list of messages, a graph's state, or a graph's stream."""

from typing import Any

import attrs

from dragoman import Conversation, InvalidInputError, ReadContext
from dragoman.toolkit import Fields

from .answers import RESPONSE_KEY, Signs, is_agents_reply, may_have_answers, read_answers
from .chunks import join_chunks
from .events import Event, Write, events_of, is_token, writes_in
from .forms import Entry, is_pair, is_repr, open_entries
from .keys import holder
from .read import read_messages
from .revisions import REMOVE_ALL, revise, set_aside
from .states import is_internal, is_unstarted, state_key
from .subruns import split_subruns

# The modes that hold messages, the fullest first.
_PREFERRED = ("values", "updates", "messages")
_NO_SIGNS = Signs()


def read_document(data: Any, context: ReadContext) -> Conversation:
    if type(data) is dict:
        if key := state_key(data):
            return _read_kept_state(Fields(data, context), key)
        if data.get("messages") is not None:
            return _read_state(Fields(data, context), {})
    elif events := events_of(data):
        return _read_stream(events, context)
    elif is_token(data):
        raise InvalidInputError("this is one event of a stream; pass them all, or its message")
    elif type(data) is not list or all(type(item) is str and not is_repr(item) for item in data):
        raise InvalidInputError("expected messages, a graph's state or a graph's stream")
    return _conversation(open_entries(data, context), context)


def _entries(messages: Any, context: ReadContext, path: str) -> list[Entry]:
    """A graph takes one message in place of a list of them."""
    return open_entries([messages] if is_pair(messages) else messages, context, path)


def _read_kept_state(envelope: Fields, key: str) -> Conversation:
    outer, last = holder(envelope, key)
    state = outer.one(last)
    if key != "values":
        internal = {name: value for name, value in state.data.items() if is_internal(name)}
        state.ignore(*internal)
        outer.leave(last, internal)
    if is_unstarted(envelope.data, key) and "messages" not in state.data:
        empty = _conversation([], state.context, envelope.rest(), derived=True)
        return attrs.evolve(empty, metadata=state.columns())
    _report_pending(envelope)
    return _read_state(state, envelope.rest())


def _report_pending(envelope: Fields) -> None:
    """A saver's tuple lists what the next step's tasks wrote, as (task, channel, value)."""
    writes = envelope.data.get("pending_writes")
    for write in writes if type(writes) is list else ():
        if type(write) is list and len(write) == 3 and write[1] == "messages" and write[2]:
            why = "a pending write isn't in this checkpoint; convert `graph.get_state()` for it"
            envelope.context.note("content", "message-dropped", why, write[2])


def _read_state(state: Fields, aside: dict[str, Any]) -> Conversation:
    path = f"{state.path}.messages".lstrip(".")
    entries = _entries(state.need("messages", object), state.context, path)
    signs = Signs(state.data.get(RESPONSE_KEY))
    conversation = _conversation(entries, state.context, aside, derived=True, signs=signs)
    return attrs.evolve(conversation, metadata=state.columns())


def _conversation(
    entries: list[Entry],
    context: ReadContext,
    aside: dict[str, Any] | None = None,
    derived: bool = False,
    signs: Signs = _NO_SIGNS,
) -> Conversation:
    joined = join_chunks(entries)
    results = [entry for entry in entries if entry.type == "tool"]
    derived = derived or joined is not entries or any(map(_lacks_its_link, results))
    revised = revise(joined, is_update=any(entry.type == "remove" for entry in joined))
    turns = [joined[index] for index in revised.turns]
    removals, hints = set_aside(joined, revised.turns) if len(turns) < len(joined) else ([], {})
    for saved in removals:
        if saved["type"] != "remove":
            why = "a later message removes or replaces this one"
            context.note("change", "message-superseded", why, saved["data"])
    for entry in revised.doubtful:
        problem = f"two messages have the id {entry.id!r}; both were read, but a graph keeps one"
        context.note("problem", "id-reused", problem, entry.id)
    kept = Fields({"removals": removals} if removals else {}, context)
    messages = read_messages(turns)
    if may_have_answers(results, signs):
        messages = read_answers(messages, turns, signs)
    extras = kept.extras(aside, derived=derived, **hints)
    return Conversation(messages, extras=extras)


def _lacks_its_link(entry: Entry) -> bool:
    """Tracing tools save results without `tool_call_id`, which LangChain can't load."""
    return not entry.wrapped and "tool_call_id" not in entry.body.data


def _without_clearing(entries: list[Entry], context: ReadContext) -> list[Entry]:
    """Mode `messages` sends a message once, so not again when a graph clears and restores it."""
    kept = [entry for entry in entries if entry.type != "remove" or entry.id != REMOVE_ALL]
    if len(kept) < len(entries) and kept[:1] == entries[:1]:
        problem = "the graph cleared its messages, and all were read; stream `updates` or `values`"
        context.note("problem", "removal-unclear", problem)
    return kept


def _read_stream(events: list[Event], context: ReadContext) -> Conversation:
    """Several modes, and a graph and its subgraphs, repeat each other. The fullest is read."""
    groups: dict[tuple[bool, int], list[tuple[Write, list[Entry]]]] = {}
    others: list[Any] = []
    response, replies = None, set()
    for event in events:
        for write in writes_in(event):
            if write.rest and [write.rest] != others[-1:]:
                others.append(write.rest)
            if write.messages is not None:
                rank = event.nested and event.mode != "messages", _PREFERRED.index(event.mode)
                entries = _entries(write.messages, context, write.path)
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
    signs = Signs(response, replies)
    return _conversation(entries, context, {"events": others}, derived=True, signs=signs)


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
