"""Tells LangChain's documents from those of its neighbours."""

from typing import Any

from dragoman import Match, Sample

from ..common import may_be_ragas
from .events import events_of, is_update, messages_in
from .forms import CHUNK_TYPES, KIND_OF_TYPE, dumped_type, is_pair, is_repr
from .keys import value_at

_STATE_KEYS = ("next", "channel_values", "checkpoint")
_TYPES = frozenset(word.lower() for word in KIND_OF_TYPE)
_OWN_KEYS = frozenset({"additional_kwargs", "response_metadata", "usage_metadata"})


def detect(sample: Sample) -> Match | None:
    if sample.top:
        if not sample.top.isdisjoint(_STATE_KEYS) and (key := state_key(sample.data)):
            if is_unstarted(sample.data, key):
                return Match(Match.MARKED, "a graph's state before its first step")
            for name in key.split("."):
                sample = sample.inner(name)
        if "messages" in sample.top and is_pair(sample.data["messages"]):
            return Match(Match.MARKED, "a tuple of a role and content")
        return _judge(sample.history("messages"))
    if "role" in sample.keys or "content" in sample.keys or "kwargs" in sample.keys:
        return _judge(sample)
    events = events_of(sample.data)
    if events and any(_is_message(item) for event in events for item in messages_in(event)):
        return Match(Match.CERTAIN, "a LangGraph stream")
    return _judge(sample)


def is_live(sample: Sample) -> bool:
    """Whether the latest item is a chunk or a graph's token, which can be passed on at once."""
    item = sample.data[-1] if type(sample.data) is list and sample.data else None
    if type(item) is dict and "ns" not in item:
        return str(dumped_type(item) or item.get("type")) in CHUNK_TYPES
    return any(event.mode == "messages" for event in events_of([item]) or ())


def _judge(sample: Sample) -> Match | None:
    keys = sample.keys
    if "langchain_core" in sample.packages and "content" in keys:
        return Match(Match.CERTAIN, "its message classes")
    if "lc" in keys and any(map(dumped_type, sample.items)):
        return Match(Match.CERTAIN, "messages saved by dumpd")
    if type(sample.data) is list and len(sample.items) < len(sample.data):
        if any(map(is_pair, sample.data)):
            return Match(Match.MARKED, "tuples of a role and content")
        if all(map(is_repr, sample.data)):
            return Match(Match.MARKED, "the reprs of its messages")
    types = sample.values("type")
    if types.isdisjoint(_TYPES):
        return None
    if "content" in sample.inner("data").keys:
        return Match(Match.MARKED, "messages saved by messages_to_dict")
    if "content" not in keys:
        return None
    if keys & _OWN_KEYS:
        return Match(Match.MARKED, "its message types, with additional_kwargs or the like")
    if types <= _TYPES and not may_be_ragas(sample) and not _all_have_roles(sample):
        return Match(Match.LIKELY, "its message types")
    return None


def _all_have_roles(sample: Sample) -> bool:
    return all(item.get("role") and item.get("type") != "chat" for item in sample.items)


def _is_message(item: Any) -> bool:
    if type(item) is not dict:
        return is_pair(item) or is_repr(item)
    if type(word := item.get("type")) is not str or word not in KIND_OF_TYPE:
        return dumped_type(item) is not None
    body = item["data"] if type(item.get("data")) is dict else item
    return body.get("content") is not None


def is_fragment(record: dict[str, Any]) -> bool:
    """A message, or a line of a stream. A line that starts with the user's turn is a whole run."""
    if _is_message(record):
        return True
    if "ns" in record:
        return events_of([record]) is not None
    if not is_update(record):
        return False
    node, update = next(iter(record.items()))
    if len(record) == 1 and (not update or node == "__interrupt__"):
        return "Middleware" in node or node == "__interrupt__"
    events = events_of([record]) or ()
    return any(_is_message(item) for event in events for item in messages_in(event))


def state_key(document: dict[str, Any]) -> str | None:
    """The dotted key of the state in one of those."""
    if type(document.get("values")) is dict and document.get("next") is not None:
        return "values"
    for outer in ("", "checkpoint."):
        keys = f"{outer}channel_values", f"{outer}channel_versions"
        if all(type(value_at(document, key)) is dict for key in keys):
            return keys[0]
    return None


def is_internal(channel: Any) -> bool:
    """Whether a checkpoint's channel is the graph's bookkeeping, and no key of the user's."""
    return str(channel).startswith(("__", "branch:"))


def is_unstarted(document: dict[str, Any], key: str) -> bool:
    """Whether this is of a thread that is unknown, or whose first step has yet to run."""
    if key == "values":
        return not document[key] and "config" in document
    return all(map(is_internal, value_at(document, key.replace("values", "versions"))))
