"""Reads a whole document: a list of messages, a graph's state, or a graph's stream."""

from typing import Any

import attrs

from dragoman import Conversation, InvalidInputError, ReadContext
from dragoman.toolkit import Fields

from .chunks import join_chunks
from .detect import is_internal, is_repr, is_unstarted, state_key, unsupported_mode
from .events import Event, events_of, is_token
from .forms import RESPONSE_KEY, Entry, entries_at, open_entries
from .history import read_messages, revise, set_aside
from .keys import holder
from .stream import read_stream
from .structured_output import Signs, may_have_answers, read_answers

_NO_SIGNS = Signs()


def read_document(data: Any, context: ReadContext) -> Conversation:
    if mode := unsupported_mode(context.sample(data)):
        advice = "give the graph's last state, or stream in the mode 'updates'"
        raise InvalidInputError(f"this can't be read, since it is from {mode}: {advice}")
    if type(data) is dict:
        if key := state_key(data):
            return _read_kept_state(Fields(data, context), key)
        if data.get("messages") is not None:
            return _read_state(Fields(data, context), {})
    elif events := events_of(data):
        return _read_events(events, context)
    elif is_token(data):
        raise InvalidInputError("this is one event of a stream; pass them all, or its message")
    elif type(data) is not list or all(type(item) is str and not is_repr(item) for item in data):
        raise InvalidInputError("expected messages, a graph's state or a graph's stream")
    return _conversation(open_entries(data, context), context)


def _read_events(events: list[Event], context: ReadContext) -> Conversation:
    entries, others, signs = read_stream(events, context)
    return _conversation(entries, context, {"events": others}, derived=True, signs=signs)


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
    entries = entries_at(state.need("messages", object), state.context, path)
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
    revised = revise(joined, is_update="remove" in [entry.type for entry in joined])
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
