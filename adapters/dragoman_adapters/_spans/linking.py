"""Links model calls into chains, one a run.

A call follows the one whose request and reply its own request repeats. Histories are compared
by what was said, whichever way it was grouped into messages, and each prefix of a history is a
number in one shared trie, so that the work is linear in the size of the export. A call has at
most one successor: that keeps apart runs that say the same words, and makes a fork a run of its
own. The rules run from the surest to the least sure, each over all calls that are still unlinked,
so that a weak match never takes what a strong one needs.
"""

import json
import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import product
from typing import NamedTuple

from dragoman import (
    AIMessage,
    Media,
    Message,
    Refusal,
    SystemMessage,
    Text,
    ToolCall,
    ToolMessage,
    Unknown,
)

from . import inference
from .absent import UNRECORDED
from .calls import Call

_canonical = json.JSONEncoder(ensure_ascii=False, sort_keys=True, skipkeys=True).encode
_TOKEN = re.compile(r"[A-Za-z0-9]{8,}")


def atoms(message: Message) -> list[Hashable]:
    """What a message says that the next request would repeat. Reasoning often isn't sent back."""
    found: list[Hashable] = []
    for part in message.parts:
        if isinstance(part, Text | Refusal):
            if text := part.text.strip():
                found.append((message.role, text))
        elif isinstance(part, ToolCall):
            found.append(("call", part.name, arguments_key(part)))
        elif isinstance(part, Media):
            found.append(("media", part.kind, part.url or part.data or part.file_id))
        elif isinstance(part, Unknown) and message.role != "assistant":
            found.append(("unknown", "", repr(part.data)))
    return found or [(message.role, "")]


def arguments_key(call: ToolCall) -> str | None:
    if call.raw_arguments == UNRECORDED:  # Another span may have taken their absence for none.
        return "{}"
    try:
        return call.raw_arguments if call.arguments is None else _canonical(call.arguments)
    except TypeError:  # Keys of several types have no order.
        return repr(call.arguments)


def instructions(messages: Sequence[Message]) -> int:
    """How many system messages a request opens with. They may change in the course of a run."""
    others = (i for i, message in enumerate(messages) if not isinstance(message, SystemMessage))
    return next(others, len(messages))


class Point(NamedTuple):
    """A history up to the request's message `cut`, and the id of the latest tool call in it."""

    history: int
    call_id: str | None
    cut: int


class _Trie:
    """Numbers histories, so that those which say the same have one number. The empty one has 0."""

    def __init__(self) -> None:
        self._numbers: dict[tuple[int, Hashable], int] = {}
        self._atoms: dict[int, list[Hashable]] = {}  # Requests share their messages.

    def after(self, history: int, message: Message) -> int:
        if (said := self._atoms.get(id(message))) is None:
            said = self._atoms[id(message)] = atoms(message)
        for atom in said:
            history = self._numbers.setdefault((history, atom), len(self._numbers) + 1)
        return history


class Link:
    """A call in its chain. Of its request, the messages from `cut` on are new."""

    __slots__ = ("before", "call", "cut", "end", "is_exact", "next", "points", "replied", "system")

    def __init__(self, call: Call, trie: _Trie) -> None:
        self.call = call
        self.before: Link | None = None
        self.next: Link | None = None
        self.cut = 0
        self.is_exact = True
        self.replied = 0  # Where the request's last turn of the model's ends.
        start = instructions(call.input)
        self.system = tuple([message.text for message in call.input[:start]])
        history, call_id, points = 0, None, [Point(0, None, start)]
        for cut, message in enumerate((*call.input[start:], *call.output), start + 1):
            history = trie.after(history, message)
            if isinstance(message, AIMessage):
                for part in message.tool_calls:
                    call_id = part.id
                if cut <= len(call.input):
                    self.replied = cut
            points.append(Point(history, call_id, cut))
        self.end = points[-1]
        self.points = points[1 : len(call.input) - start + 1]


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
    span = link.call.span
    return (span.trace, span.parent) if span.parent else None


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
    return [((point.history, point.call_id), point.cut) for point in reversed(link.points)]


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
    tokens = _TOKEN.findall((call.id or "").replace(call.name, ""))
    if any(not (token.isalpha() and token.islower()) for token in tokens):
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
    request, points = link.call.input, link.points
    return [
        (point.history, point.cut + 1)
        for point in reversed(points[:-1])
        if isinstance(request[point.cut], AIMessage)
    ]


def _without_request(link: Link) -> Wanted:
    return [] if link.points else [((), len(link.call.input))]


_NEAR = (_parent, _agent, _trace)
_RULES = (
    # The request repeats the whole of the call before.
    Rule(_history_and_id, _latest_with_id, _NEAR),
    Rule(_history_and_id, _latest_unless_ids_differ, _NEAR),
    Rule(_history_and_id, _latest_with_id, (_anywhere,)),
    Rule(_history_and_id, _latest_unless_ids_differ, (_anywhere,)),
    # The framework gave the calls new ids.
    Rule(_history, _latest_by_words, (_agent, _session)),
    # The call before failed, or its reply wasn't recorded.
    Rule(_unanswered, _any_by_words, (_agent,), prefers_same_system=False),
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


def chains(calls: list[Call]) -> list[list[Link]]:
    """The runs, in the order in which they began."""
    trie = _Trie()
    links = _without_twins([Link(call, trie) for call in calls])
    links.sort(key=lambda link: (link.call.span.start, len(link.call.input)))
    for rule in _RULES:
        _apply(rule, links)
    if any(link.replied and not link.before for link in links):
        # Two machines' clocks may disagree, but a history only grows.
        by_length = sorted(links, key=lambda link: len(link.points))
        _apply(Rule(_history_and_id, _latest_with_id, (_trace, _session)), by_length)
    return [list(_chain(link)) for link in links if link.before is None]


def _apply(rule: Rule, links: list[Link]) -> None:
    wanted = {link: keys for link in links if not link.before and (keys := rule.wants(link))}
    is_choosy = rule.prefers_same_system and len({link.system for link in links}) > 1
    for scope, by_system in product(rule.scopes, (True, False) if is_choosy else (False,)):
        if not wanted:
            return
        waiting: dict[Hashable, list[Link]] = {}
        for link in links:
            is_wanting = link in wanted
            if (link.next and not is_wanting) or (where := scope(link)) is None:
                continue
            group = (where, link.call.place.session, by_system and link.system)
            for key, cut in wanted[link] if is_wanting else ():
                # Of several that fit, the latest: an earlier one may have been abandoned.
                if (found := waiting.get((key, group))) and found[-1] not in _chain(link):
                    link.before = before = found.pop()
                    before.next, link.cut, link.is_exact = link, cut, rule.is_exact
                    del wanted[link]
                    break
            if not link.next and (key := rule.offers(link)) is not None:
                waiting.setdefault((key, group), []).append(link)


def _chain(link: Link | None) -> Iterator[Link]:
    while link:
        yield link
        link = link.next


def _without_twins(links: list[Link]) -> list[Link]:
    """One span of each call that two instrumentations recorded side by side."""
    kept: list[Link] = []
    latest: dict[Hashable, int] = {}
    for link in links:
        place = latest.get(link.end.history) if link.call.output else None
        if place is None or not _are_twins(kept[place], link):
            latest[link.end.history] = len(kept)
            kept.append(link)
        elif link.end.call_id and not kept[place].end.call_id:
            link.call.place = max(kept[place].call.place, link.call.place, key=_detail)
            kept[place] = link
    return kept


def _detail(place: Sequence[str]) -> int:
    return sum(map(bool, place))


def _are_twins(outer: Link, inner: Link) -> bool:
    one, other = outer.call.span, inner.call.span
    if not one.start <= other.start < other.end <= one.end:
        return False
    ours, theirs = (
        (link.call.place.agent, link.call.place.session, link.end.call_id)
        for link in (outer, inner)
    )
    if any(a and b and a != b for a, b in zip(ours, theirs, strict=True)):
        return False
    if inference.owns(one) != inference.owns(other):
        return True
    if one.scope and other.scope:
        return one.scope != other.scope
    return one.trace == other.trace and one.name.partition(" ")[0] != other.name.partition(" ")[0]
