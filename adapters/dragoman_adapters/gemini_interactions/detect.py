"""Tells the Interactions API's documents from others, and from each other."""

from typing import Any

from dragoman import Match, Sample

# These sign a step, and generateContent's a part. Neither API is known to take the other's.
ISSUER = "interactions"

CONTENT_TYPES = frozenset({"text", "image", "audio", "video", "document"})
_OWN_STEPS = frozenset({"user_input", "system_input", "model_output", "function_result"})
_OWN_KEYS = frozenset({"generation_config", "previous_interaction_id", "system_instruction"})
_EVENTS = ("interaction.", "step.start", "step.delta", "step.stop")
_EARLIER_EVENTS = ("content.start", "content.delta", "content.stop")


def is_earlier_form(sample: Sample) -> bool:
    if sample.values("event_type").intersection(_EARLIER_EVENTS):
        return "index" in sample.keys
    if "steps" in sample.keys or "type" not in sample.inner("outputs").keys:
        return False
    is_gemini = any("gemini" in name for name in sample.values("model"))
    is_reply = is_gemini and "status" in sample.keys and "inputs" not in sample.keys
    return is_reply or "interaction" in sample.values("object")


def is_event(record: dict[str, Any]) -> bool:
    return str(record.get("event_type")).startswith(_EVENTS + _EARLIER_EVENTS)


def is_stream(sample: Sample) -> bool:
    return any(map(is_event, sample.items))


def is_step(record: dict[str, Any]) -> bool:
    return str(record.get("type")) in _OWN_STEPS and record.get("role") is None


def is_response(sample: Sample) -> bool:
    if sample.top and sample.values("object") == {"interaction"}:
        return True
    steps = sample.inner("steps")
    has_calls = steps.values("type") & {"thought", "function_call"}
    is_waiting = has_calls and sample.values("status") == {"requires_action"}
    return bool(sample.top and (is_waiting or _has_steps(steps)))


def judge_request(sample: Sample) -> Match | None:
    given = sample.history("input")
    if _has_steps(given):
        return Match(Match.MARKED, "steps that only Interactions has")
    if given is sample or "role" in given.keys or "messages" in sample.top:
        return None
    types = given.values("type")
    is_google = any("gemini" in name for name in sample.values("model")) or "agent" in sample.top
    if types <= CONTENT_TYPES and (sample.top & _OWN_KEYS or (types and is_google)):
        return Match(Match.MARKED, "an input beside Gemini's settings")
    return None


def _has_steps(steps: Sample) -> bool:
    return bool(steps.values("type") & _OWN_STEPS) and "role" not in steps.keys
