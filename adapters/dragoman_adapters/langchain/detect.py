"""Tells LangChain's documents from those of its neighbours."""

import re
from typing import Any

from dragoman import Match, Sample
from dragoman.toolkit import Lazy

from ..common import may_be_ragas

_KINDS = {
    "Human": "human",
    "AI": "ai",
    "System": "system",
    "Tool": "tool",
    "Function": "function",
    "Chat": "chat",
}
CHUNK_TYPES = {f"{name}MessageChunk": kind for name, kind in _KINDS.items()}
KIND_OF_TYPE = {
    **{kind: kind for kind in _KINDS.values()},
    **CHUNK_TYPES,
    "generic": "chat",  # LangChain.js
    "remove": "remove",
}
TYPE_OF_CLASS = {
    **{f"{name}Message": kind for name, kind in _KINDS.items()},
    **{name: name for name in CHUNK_TYPES},
    "RemoveMessage": "remove",
}
KIND_OF_ROLE = {
    "human": "human",
    "user": "human",
    "ai": "ai",
    "assistant": "ai",
    "system": "system",
    "developer": "system",
    "tool": "tool",
    "function": "function",
}

_STATE_KEYS = ("next", "channel_values", "checkpoint")
_TYPES = frozenset(word.lower() for word in KIND_OF_TYPE)
_OWN_KEYS = frozenset({"additional_kwargs", "response_metadata", "usage_metadata"})
_DEBUG_TYPES = frozenset({"task", "task_result", "checkpoint"})
_CALLBACK = re.compile(r"on_\w+_(start|stream|end)").fullmatch

own = Lazy(__package__)
_is_stream, _is_stream_line = own("events.is_stream"), own("events.is_stream_line")
_is_token_event = own("events.is_token_event")


def detect(sample: Sample) -> Match | None:
    if mode := unsupported_mode(sample):
        return Match(Match.CERTAIN, f"events of {mode}, which aren't read")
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
    if _is_stream(sample.data):
        return Match(Match.CERTAIN, "a LangGraph stream")
    return _judge(sample)


def unsupported_mode(sample: Sample) -> str | None:
    """These events repeat a run's messages, so that each would pass for a conversation."""
    keys = sample.keys
    if "payload" in keys and "step" in keys and sample.values("type") & _DEBUG_TYPES:
        return "LangGraph's mode 'debug'"
    if "name" in keys and "id" in keys and any(map(_is_task, sample.items)):
        return "LangGraph's mode 'tasks'"
    if "run_id" in keys and "data" in keys and any(map(_CALLBACK, sample.values("event"))):
        return "astream_events"
    return None


def _is_task(item: dict[str, Any]) -> bool:
    return item.keys() >= {"input", "triggers"} or item.keys() >= {"result", "interrupts"}


def is_live(sample: Sample) -> bool:
    """Whether the latest item is a chunk or a graph's token, which can be passed on at once."""
    item = sample.data[-1] if type(sample.data) is list and sample.data else None
    if type(item) is dict and "ns" not in item:
        return str(dumped_type(item) or item.get("type")) in CHUNK_TYPES
    return item is not None and _is_token_event(item)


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


def is_message(item: Any) -> bool:
    if type(item) is not dict:
        return is_pair(item) or is_repr(item)
    if type(word := item.get("type")) is not str or word not in KIND_OF_TYPE:
        return dumped_type(item) is not None
    body = item["data"] if type(item.get("data")) is dict else item
    return body.get("content") is not None


def is_fragment(record: dict[str, Any]) -> bool:
    """A message, or a line of a stream. A line that starts with the user's turn is a whole run."""
    return is_message(record) or _is_stream_line(record)


def is_repr(item: Any) -> bool:
    """Whether this is what `json.dumps(..., default=str)` leaves of a message."""
    if type(item) is not str or not item.startswith("content="):
        return False
    return " additional_kwargs={" in item and " response_metadata={" in item


def is_pair(item: Any) -> bool:
    """Whether this is a `(role, content)` tuple."""
    is_two = type(item) is list and len(item) == 2 and type(item[0]) is str
    return is_two and item[0] in KIND_OF_ROLE and type(item[1]) in (str, list)


def dumped_type(item: dict[str, Any]) -> str | None:
    """The type of the message class that `dumpd` names. The class is never imported."""
    path = item.get("id")
    if item.get("lc") is None or type(path) is not list or not path:
        return None
    return TYPE_OF_CLASS.get(str(path[-1]))


def state_key(document: dict[str, Any]) -> str | None:
    """The dotted key of the state in a graph's snapshot or checkpoint."""
    if type(document.get("values")) is dict and document.get("next") is not None:
        return "values"
    if _is_checkpoint(document):
        return "channel_values"
    return "checkpoint.channel_values" if _is_checkpoint(document.get("checkpoint")) else None


def _is_checkpoint(data: Any) -> bool:
    keys = "channel_values", "channel_versions"
    return type(data) is dict and all(type(data.get(key)) is dict for key in keys)


def is_internal(channel: Any) -> bool:
    """Whether a checkpoint's channel is the graph's bookkeeping, and no key of the user's."""
    return str(channel).startswith(("__", "branch:"))


def is_unstarted(document: dict[str, Any], key: str) -> bool:
    """Whether this is of a thread that is unknown, or whose first step has yet to run."""
    if key == "values":
        return not document[key] and "config" in document
    checkpoint = document if key == "channel_values" else document["checkpoint"]
    return all(map(is_internal, checkpoint["channel_versions"]))
