"""Reads a whole document: a list of messages, a graph's state, or a graph's stream."""

from typing import Any

import attrs

from dragoman import Conversation, InvalidInputError, ReadContext
from dragoman.toolkit import Fields

from .answers import RESPONSE_KEY, Signs, is_agents_reply, may_have_answers, read_answers
from .chunks import join_chunks
from .events import Event, Write, events_of, is_token, writes_in
from .forms import WRAPPER, Entry, is_pair, is_repr, open_entries
from .keys import holder
from .read import read_messages
from .states import is_internal, is_unstarted, state_key
from .subruns import split_subruns

_REMOVE_ALL = "__remove_all__"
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
    return _read_state(state, envelope.rest())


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
    # A RemoveMessage is an order to a graph and no turn. It waits among the extras.
    removals = {index: entry for index, entry in enumerate(joined) if entry.type == "remove"}
    kept = Fields({"removals": list(map(_removal, removals.values()))} if removals else {}, context)
    turns = [entry for entry in joined if entry.type != "remove"]
    messages = read_messages(turns)
    if may_have_answers(results, signs):
        messages = read_answers(messages, turns, signs)
    extras = kept.extras(aside, derived=derived, removal_places=list(removals) or None)
    return Conversation(messages, extras=extras)


def _lacks_its_link(entry: Entry) -> bool:
    """Tracing tools save results without `tool_call_id`, which LangChain can't load."""
    return not entry.wrapped and "tool_call_id" not in entry.body.data


def _removal(entry: Entry) -> dict[str, Any]:
    entry.body.need("id", str)
    return {"type": "remove", "data": entry.body.data, **entry.body.rest().get(WRAPPER, {})}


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
    state: dict[object, Entry] = {}
    gone: list[Entry] = []
    for write, entries in writes:
        if write.overwrites:
            gone += state.values()
            state.clear()
        for entry in entries:
            if entry.type == "remove" and entry.id == _REMOVE_ALL:
                gone += state.values()
                state.clear()
                continue
            key = entry.id or object()
            if key in state:
                gone.append(state[key])
            if entry.type != "remove":
                state[key] = entry
            else:
                state.pop(key, None)
    for entry in gone:
        if entry.id not in state or state[entry.id].body.data != entry.body.data:
            _report(entry, "a later update removed or replaced this message")
    return list(state.values())


def _report(entry: Entry, why: str) -> None:
    entry.body.context.note("content", "message-dropped", why, entry.body.data)
