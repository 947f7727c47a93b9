"""The signs that one model call follows another, from the surest to the least sure."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple

from dragoman import (
    AIMessage,
    Message,
    ToolCall,
    ToolMessage,
)

from .histories import Link, Point, arguments_key, atoms, instructions, is_random_id

Scope = Callable[[Link], Hashable | None]
Wanted = Iterable[tuple[Hashable, int]]


class Rule(NamedTuple):
    """A call follows one that `offers` a key that it `wants`, each wanted with its `cut`.

    In each scope, calls with the same system text are linked first, unless the key says so little
    that this would skip the calls of a handoff.
    """

    offers: Callable[[Link], Hashable | None]
    wants: Callable[[Link], Wanted]
    scopes: Sequence[Scope]
    is_exact: bool = True
    prefers_same_system: bool = True


def _parent(link: Link) -> Hashable | None:
    return (link.call.trace, link.call.parent) if link.call.parent else None


def _agent(link: Link) -> Hashable | None:
    return link.call.place[:2] if link.call.place.trace else None


def _trace(link: Link) -> Hashable | None:
    return link.call.place.trace or None


def _session(link: Link) -> Hashable | None:
    return link.call.place.session or None


def _anywhere(link: Link) -> Hashable | None:
    return ()


def _history(link: Link) -> int | None:
    """Opening words that got no reply are too little to know a run by."""
    return link.end.history if link.call.input and (link.call.output or link.replied) else None


def _history_and_id(link: Link) -> Hashable | None:
    return (link.end.history, link.end.call_id) if _history(link) else None


def _latest(link: Link) -> Iterator[Point]:
    """The request's prefixes that take in the model's last turn, the longest first."""
    for point in reversed(link.points):
        if point.cut < link.replied or not link.replied:
            return
        yield point


def _latest_with_id(link: Link) -> Wanted:
    return [((point.history, point.call_id), point.cut) for point in _latest(link)]


def _latest_unless_ids_differ(link: Link) -> Wanted:
    return [((point.history, None), point.cut) for point in _latest(link)]


def _latest_by_words(link: Link) -> Wanted:
    return [(point.history, point.cut) for point in _latest(link)]


def _any_with_id(link: Link) -> Wanted:
    points = link.points if link.replied else []
    return [((point.history, point.call_id), point.cut) for point in reversed(points)]


def _unanswered(link: Link) -> Hashable | None:
    return None if link.call.output else link.end.history


def _any_by_words(link: Link) -> Wanted:
    return [(point.history, point.cut) for point in reversed(link.points)]


def _previous_response(link: Link) -> Wanted:
    id = link.call.previous_response_id
    return [(id, instructions(link.call.input))] if id else []


def _last_call(message: Message) -> ToolCall | None:
    return message.tool_calls[-1] if isinstance(message, AIMessage) and message.tool_calls else None


def _pending_id(link: Link) -> Hashable | None:
    call = _last_call(link.call.output[-1]) if link.call.output else None
    return call.id if call else None


def _answered_ids(link: Link) -> Wanted:
    request = link.call.input
    cut = link.replied or instructions(request)
    ids = [m.tool_call_id for m in request[cut:] if isinstance(m, ToolMessage)]
    return [(id, cut) for id in ids if id]


def _pending_call(link: Link) -> Hashable | None:
    """Some models number their calls, so that an id alone says little outside its run."""
    call = _last_call(link.call.output[-1]) if link.call.output else None
    return (call.id, call.name, arguments_key(call)) if call and call.id else None


def _repeated_call(link: Link) -> Wanted:
    call = _last_call(link.call.input[link.replied - 1]) if link.replied else None
    return [((call.id, call.name, arguments_key(call)), link.replied)] if call else []


def _witness(link: Link, call: ToolCall, end: int) -> Hashable:
    """What must agree too where only a call joins two traces, unless its id is a random one."""
    if is_random_id(call):
        return None
    asked = (message for message in reversed(link.call.input[:end]) if message.role == "user")
    return next((tuple(atoms(message)) for message in asked), link)


def _pending_call_and_witness(link: Link) -> Hashable | None:
    call = _last_call(link.call.output[-1]) if link.call.output else None
    key = _pending_call(link)
    return (key, _witness(link, call, len(link.call.input))) if call and key else None


def _repeated_call_and_witness(link: Link) -> Wanted:
    call = _last_call(link.call.input[link.replied - 1]) if link.replied else None
    if call is None:
        return []
    return [((key, _witness(link, call, cut)), cut) for key, cut in _repeated_call(link)]


def _exchange(link: Link) -> Hashable | None:
    """A reply with what prompted it, since a reply alone may be as common as "OK"."""
    request, reply = link.call.input, link.call.output
    return (*atoms(request[-1]), *atoms(reply[-1])) if request and reply else None


def _repeated_exchange(link: Link) -> Wanted:
    pair = link.call.input[max(link.replied - 2, 0) : link.replied]
    return [((*atoms(pair[0]), *atoms(pair[1])), link.replied)] if len(pair) == 2 else []


def _repeated_exchange_if_cut(link: Link) -> Wanted:
    return [] if link.call.remnant is None else _repeated_exchange(link)


def _request(link: Link) -> Hashable | None:
    return link.points[-1].history if link.points and link.call.output else None


def _request_before_reply(link: Link) -> Wanted:
    request, points = link.call.input, link.points if link.replied else []
    return [
        (point.history, point.cut + 1)
        for point in reversed(points[:-1])
        if isinstance(request[point.cut], AIMessage)
    ]


def _without_request(link: Link) -> Wanted:
    return [] if link.points else [((), len(link.call.input))]


_NEAR = (_parent, _agent, _trace)
RULES = (
    # The request repeats the whole of the call before.
    Rule(_history_and_id, _latest_with_id, _NEAR),
    Rule(_history_and_id, _latest_unless_ids_differ, _NEAR),
    Rule(_history_and_id, _latest_with_id, (_anywhere,)),
    Rule(_history_and_id, _latest_unless_ids_differ, (_anywhere,)),
    # The framework gave the calls new ids.
    Rule(_history, _latest_by_words, (_agent, _session)),
    # The call before failed, or its reply wasn't recorded.
    Rule(_unanswered, _any_by_words, (_agent, _session), prefers_same_system=False),
    # The history is kept on the server.
    Rule(lambda link: link.call.response_id, _previous_response, (_trace, _anywhere)),
    # Spans between the two are missing.
    Rule(_history_and_id, _any_with_id, (_agent, _trace, _anywhere)),
    # The history was trimmed, summarised or reworded.
    Rule(_pending_call, _repeated_call, (_agent, _trace, _session), is_exact=False),
    Rule(_pending_call_and_witness, _repeated_call_and_witness, (_anywhere,), is_exact=False),
    Rule(_pending_id, _answered_ids, (_agent, _session), is_exact=False),
    Rule(_exchange, _repeated_exchange, (_agent, _session), is_exact=False),
    Rule(_exchange, _repeated_exchange_if_cut, (_anywhere,), is_exact=False),
    Rule(_request, _request_before_reply, (_agent,), is_exact=False, prefers_same_system=False),
    # The request wasn't recorded, and only the tree of spans is left to go by.
    Rule(_anywhere, _without_request, (_agent,), prefers_same_system=False),
)
# Two machines' clocks may disagree, but a history only grows.
BY_LENGTH = Rule(_history_and_id, _latest_with_id, (_trace, _session))
