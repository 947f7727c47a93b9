"""Recognises histories and event streams."""

from typing import Any

from dragoman import Match, Sample

KINDS = frozenset({"request", "response"})
_EVENTS = frozenset({"part_start", "part_delta", "function_tool_result", "agent_run_result"})


def is_event(record: dict[str, Any]) -> bool:
    return type(record.get("event_kind")) is str


def is_message(record: dict[str, Any]) -> bool:
    return type(kind := record.get("kind")) is str and kind in KINDS and "parts" in record


def with_kind(message: dict[str, Any]) -> dict[str, Any]:
    """Braintrust logs a message without its `kind`, which its parts show."""
    match message:
        case {"parts": [{"part_kind": str(part)}, *_]} if "kind" not in message:
            is_request = part.endswith("-prompt") or part == "tool-return"
            return {**message, "kind": "request" if is_request else "response"}
    return message


def judge_stream(sample: Sample) -> Match | None:
    if sample.values("event_kind") & _EVENTS:
        return Match(Match.MARKED, "events with an event_kind")
    return None


def judge_history(sample: Sample) -> Match | None:
    history = sample.history("messages")
    if "parts" in history.keys and (
        history.values("kind") & KINDS or history.inner("parts").values("part_kind")
    ):
        return Match(Match.MARKED, "requests and responses with parts")
    return None
