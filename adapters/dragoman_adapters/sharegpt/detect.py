"""Tells ShareGPT's records from other formats'. It imports no reading or writing code."""

from typing import Any

from dragoman import Match, Sample

# The singular keys are LLaVA's, and may hold one path in place of a list.
MEDIA_KEYS: dict[str, Any] = {
    "images": "image",
    "videos": "video",
    "audios": "audio",
    "image": "image",
    "video": "video",
    "audio": "audio",
}
_TURN_KEYS = frozenset({"from", "value"})
_TOOL_ROLES = frozenset({"function_call", "observation"})


def judge_turns(sample: Sample) -> Match | None:
    if "value" in sample.keys and sample.values("from"):
        return Match(Match.LIKELY, "turns with from and value")
    return None


def judge_record(sample: Sample) -> Match | None:
    if "conversations" in sample.top:
        turns = sample.inner("conversations")
        if turns.keys >= _TURN_KEYS:
            return Match(Match.CERTAIN, "conversations with from and value")
        if turns.data == [] or _is_role_and_text(turns):
            return Match(Match.MARKED, "turns under the key conversations")
    elif "messages" in sample.top:
        if "message" in sample.inner("choices").keys:  # A log of Chat Completions.
            return None
        turns = sample.inner("messages")
        if turns.keys >= _TURN_KEYS:
            return Match(Match.MARKED, "turns with from and value")
        if _has_own_columns(sample) or not _TOOL_ROLES.isdisjoint(turns.values("role")):
            reason = "messages with LLaMA-Factory's roles or columns"
            return Match(Match.MARKED, reason) if _is_role_and_text(turns) else None
    return None


def _is_role_and_text(turns: Sample) -> bool:
    if "role" not in turns.keys or turns.keys & {"tool_calls", "tool_call_id", "function_call"}:
        return False
    return all(type(turn.get("content")) is str for turn in turns.items)


def _has_own_columns(sample: Sample) -> bool:
    record = sample.data
    if type(record.get("tools")) is str:
        return True
    if "rejected" in sample.top and type(record.get("chosen")) is dict:
        return True
    if sample.top.isdisjoint(MEDIA_KEYS):
        return False
    return any(type(record.get(key)) is list and record[key] for key in MEDIA_KEYS)
