"""Tells Gemini's documents from others, and from each other."""

from typing import Any

from dragoman import Match, Sample

from .spelling import both

ISSUER = "google"

RESPONSE_KEYS = both("candidates", "promptFeedback")
LIVE_KEYS = both("serverContent", "clientContent", "realtimeInput", "setupComplete")
_CANDIDATE_KEYS = both("finishReason", "safetyRatings", "groundingMetadata")
_BODY_KEYS = both("systemInstruction", "generationConfig")
HISTORY_KEYS = RESPONSE_KEYS | _BODY_KEYS | {"contents", "parts", "usageMetadata"}
_OWN_PARTS = both(
    "functionCall", "functionResponse", "inlineData", "fileData", "thoughtSignature", "thought"
)
_OWN_SETTINGS = both("functionDeclarations", "systemInstruction")
_TAGS = frozenset({"type", "part_kind", "kind"})
_ROLES = frozenset({"user", "model", "function", "tool", "system", "assistant"})


def judge(sample: Sample) -> Match | None:
    if sample.keys & RESPONSE_KEYS:
        candidates = sample.inner("candidates")
        is_answer = "parts" in candidates.inner("content").keys
        if is_answer or candidates.keys & _CANDIDATE_KEYS or "candidates" not in sample.keys:
            return Match(Match.MARKED, "candidates, or feedback on a prompt")
    history = sample.history("contents")
    parts, roles = history.inner("parts"), history.values("role")
    if parts.keys & _OWN_PARTS and not parts.keys & _TAGS:
        return Match(Match.MARKED, "parts that only Gemini has")
    if (
        "parts" in history.keys
        and not parts.keys & _TAGS
        and (roles <= _ROLES or history is not sample)
    ):
        if "model" in roles or history is not sample:
            return Match(Match.MARKED, "contents with parts")
        if "text" in parts.keys or (roles and not parts.keys):
            return Match(Match.LIKELY, "parts without a type")
    if sample.top & _BODY_KEYS and "contents" in sample.data:
        return Match(Match.MARKED, "contents beside Gemini's settings")
    is_request = "contents" in sample.top and "role" not in sample.top
    is_loose = sample.top & {"config", "model"} and history.keys.isdisjoint(_TAGS | {"content"})
    if is_request and (is_loose or sample.data["contents"] == [] or history.keys == {"role"}):
        return Match(Match.LIKELY, "contents beside the SDK's arguments")
    if is_request and _has_own_settings(sample):
        return Match(Match.LIKELY, "contents beside Gemini's tools or instructions")
    return None


def is_live(sample: Sample) -> bool:
    return any(type(item.get(key)) is dict for item in sample.items for key in LIVE_KEYS)


def has_exchanges(sample: Sample) -> bool:
    return all(
        item.get("contents") is not None and any(map(item.get, RESPONSE_KEYS))
        for item in sample.items
    )


def is_response(sample: Sample) -> bool:
    return bool(sample.top) and has_responses(sample)


def has_responses(sample: Sample) -> bool:
    return any(item.get(key) is not None for item in sample.items[:3] for key in RESPONSE_KEYS)


def is_chunk(record: dict[str, Any]) -> bool:
    if record.get("contents") is not None:
        return False
    if type(record.get("candidates")) is list:
        return any(_is_candidate(item) for item in record["candidates"])
    return "usageMetadata" in record and "author" not in record


def _has_own_settings(request: Sample) -> bool:
    config = request.inner("config")
    keys = config.keys | config.inner("tools").keys | request.inner("tools").keys
    return not keys.isdisjoint(_OWN_SETTINGS)


def _is_candidate(item: Any) -> bool:
    if type(item) is not dict:
        return False
    content = item.get("content")
    return (type(content) is dict and "parts" in content) or not _CANDIDATE_KEYS.isdisjoint(item)
