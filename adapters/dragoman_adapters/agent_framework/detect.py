"""Recognises messages, responses, sessions and streamed updates."""

from dragoman import Match, Sample

UPDATES = ("agent_response_update", "chat_response_update")
_RESPONSES = ("agent_response", "chat_response")


def is_stream(sample: Sample) -> bool:
    return not sample.values("type").isdisjoint(UPDATES)


def judge_stream(sample: Sample) -> Match | None:
    return Match(Match.CERTAIN, "its streamed updates") if "contents" in sample.keys else None


def is_response(sample: Sample) -> bool:
    return sample.items[0].get("type") in _RESPONSES


def judge_response(sample: Sample) -> Match | None:
    return Match(Match.CERTAIN, "its response") if "messages" in sample.top else None


def is_session(sample: Sample) -> bool:
    return sample.items[0].get("type") == "session"


def judge_session(sample: Sample) -> Match | None:
    return Match(Match.CERTAIN, "its session") if {"session_id", "state"} <= sample.top else None


def judge_history(sample: Sample) -> Match | None:
    if "role" in sample.keys and (
        "message" in sample.values("type") or "type" in sample.inner("contents").keys
    ):
        return Match(Match.MARKED, "messages with typed contents")
    return None
