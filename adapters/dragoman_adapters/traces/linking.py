"""Links model calls into chains, one a run.

A call follows the one whose request and reply its own request repeats. It has at most one
successor: that keeps apart runs that say the same words, and makes a fork a run of its own. Each
rule runs in turn over all calls that are still unlinked, so that a weak match never takes what a
strong one needs.
"""

from collections.abc import Hashable, Iterator, Sequence
from itertools import product

from .copies import complete
from .histories import Link, Trie
from .link_rules import BY_LENGTH, RULES, Rule
from .observation import Observation


def chains(calls: list[Observation]) -> list[list[Link]]:
    """The runs, in the order in which they began."""
    trie = Trie()
    links = _without_twins([Link(call, trie) for call in calls])
    links.sort(key=lambda link: (link.call.start, len(link.call.input)))
    for rule in RULES:
        _apply(rule, links)
    if any(link.replied and not link.before for link in links):
        _apply(BY_LENGTH, sorted(links, key=lambda link: len(link.points)))
    return [list(_chain(link)) for link in links if link.before is None]


def _apply(rule: Rule, links: list[Link]) -> None:
    wanted = {link: keys for link in links if not link.before and (keys := rule.wants(link))}
    if not wanted:
        return
    offers = {link: rule.offers(link) for link in links if not link.next}
    offered = set(offers.values())
    wanted = {link: keys for link, keys in wanted.items() if any(k in offered for k, _ in keys)}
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
            if not link.next and (key := offers[link]) is not None:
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
            complete(link.call, kept[place].call)
            kept[place] = link
        else:
            complete(kept[place].call, link.call)
    return kept


def _detail(place: Sequence[str]) -> int:
    return sum(map(bool, place))


def _are_twins(outer: Link, inner: Link) -> bool:
    one, other = outer.call, inner.call
    if not one.start <= other.start < other.end <= one.end:
        return False
    ours, theirs = (
        (link.call.place.agent, link.call.place.session, link.end.call_id)
        for link in (outer, inner)
    )
    if any(a and b and a != b for a, b in zip(ours, theirs, strict=True)):
        return False
    if one.convention != other.convention:
        return True
    if one.scope and other.scope:
        return one.scope != other.scope
    return one.trace == other.trace and one.name.partition(" ")[0] != other.name.partition(" ")[0]
