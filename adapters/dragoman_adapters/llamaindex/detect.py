"""Recognises messages, the envelopes that hold them, and an agent's events."""

from typing import Any

from dragoman import Match, Sample

_KEYS = frozenset({"role", "content", "blocks", "additional_kwargs"})


def judge_history(history: Sample) -> Match | None:
    keys = history.keys
    if "role" not in keys:
        return None
    if "block_type" in history.inner("blocks").keys or {"blocks", "additional_kwargs"} <= keys:
        return Match(Match.MARKED, "messages with blocks")
    has_lists = any(type(item.get("content")) is list for item in history.items)
    if "additional_kwargs" in keys and keys <= _KEYS and not has_lists:
        return Match(Match.LIKELY, "additional_kwargs beside a role")
    return None


def is_envelope(sample: Sample) -> bool:
    return bool(sample.top) and "role" not in sample.top


def judge_store(sample: Sample) -> Match | None:
    store = sample.inner("store")
    histories = [store.inner(key) for key in store.top if store.data[key]]
    if sample.data.get("class_name") == "SimpleChatStore" or (
        histories and all(map(judge_history, histories))
    ):
        return Match(Match.CERTAIN, "its chat store")
    return None


def judge_context(sample: Sample) -> Match | None:
    if {"state_data", "state_type"} <= sample.inner("state").keys:
        return Match(Match.CERTAIN, "a workflow's context")
    return None


def judge_memory(sample: Sample) -> Match | None:
    top = sample.top
    if {"chat_store", "chat_store_key"} <= top or {"memory_blocks", "token_limit"} <= top:
        return Match(Match.CERTAIN, "its memory")
    return None


def is_response(sample: Sample) -> bool:
    first = sample.items[0]
    return first.get("role") is None and first.get("message") is not None


def judge_response(sample: Sample) -> Match | None:
    if "additional_kwargs" in sample.keys and judge_history(sample.inner("message")):
        return Match(Match.CERTAIN, "its chat response")
    return None


def is_event(data: dict[str, Any]) -> bool:
    result = data.get("result")
    return (
        data.get("current_agent_name") is not None
        or (data.get("tool_id") is not None and data.get("tool_kwargs") is not None)
        or (type(result) is dict and result.get("current_agent_name") is not None)
    )


def is_event_line(record: dict[str, Any]) -> bool:
    return _has_event_fields(Sample(record, {}))


def is_stream(sample: Sample) -> bool:
    return sample.items[0].get("role") is None and any(map(is_event, sample.items))


def judge_stream(sample: Sample) -> Match | None:
    if "role" in sample.keys:  # Messages among the events, which the reader then points out.
        return judge_history(sample)
    return Match(Match.CERTAIN, "its agent events") if _has_event_fields(sample) else None


def _has_event_fields(sample: Sample) -> bool:
    """`current_agent_name` alone is not enough, as other frameworks have it too."""
    inner = sample.inner("result") if sample.keys == {"result"} else sample
    return (
        "tool_kwargs" in inner.keys
        or {"delta", "response"} <= inner.keys
        or any(judge_history(inner.inner(key)) for key in ("input", "response"))
    )
