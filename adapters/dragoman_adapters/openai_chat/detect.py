"""Tells the format's documents apart, and from other formats with roles."""

from typing import Any

from dragoman import Match, Sample

BLOCK_TYPES = frozenset(
    "text refusal input_audio file thinking image_url audio_url video_url document_url".split()
)

_OWN_BLOCKS = BLOCK_TYPES - {"text", "thinking"}
_ROLES = frozenset({"system", "user", "assistant"})
_BODIES = frozenset({"content", "contents", "parts", "blocks", "tool_calls", "toolCalls"})
_OWN_KEYS = frozenset(
    {"tool_call_id", "function_call", "refusal", "reasoning_content", "reasoning_details"}
)
_OWN_SETTINGS = frozenset(
    {"functions", "max_completion_tokens", "n", "reasoning_effort", "response_format", "seed"}
)
_BY_CHOICES = Match(Match.MARKED, "choices with a message or a delta")
_BY_KEYS = Match(Match.LIKELY, "tool_calls, tool_call_id or other keys of its messages")
_BY_ROLES = Match(Match.PLAIN, "messages with a role")


def is_chunk(record: dict[str, Any]) -> bool:
    return record.get("object") == "chat.completion.chunk"


def is_message(record: dict[str, Any]) -> bool:
    """Whether this is a message of any format that has roles."""
    role = record.get("role")
    return type(role) is str and (role in ("assistant", "tool") or not _BODIES.isdisjoint(record))


def is_stream(sample: Sample) -> bool:
    return "delta" in sample.inner("choices").keys or any(map(is_chunk, sample.items[:3]))


def is_response(sample: Sample) -> bool:
    return (
        "messages" not in sample.top
        and bool(sample.top)
        and "message" in sample.inner("choices").keys
    )


def judge_stream(sample: Sample) -> Match | None:
    return _BY_CHOICES if "delta" in sample.inner("choices").keys else None


def judge_history(sample: Sample) -> Match | None:
    history = sample.history("messages")
    if not (roles := history.values("role")):
        return Match(Match.PLAIN, "no messages") if history.data == [] else None
    if not history.keys.isdisjoint(_OWN_KEYS) or "function" in history.inner("tool_calls").keys:
        return _BY_KEYS
    if history.inner("content").values("type") & _OWN_BLOCKS:
        return Match(Match.LIKELY, "its content blocks")
    if sample.top & _OWN_SETTINGS or "function" in sample.inner("tools").keys:
        return Match(Match.LIKELY, "its tool definitions or settings")
    if "content" in history.keys or "tool_calls" in history.keys or roles & _ROLES:
        return _BY_ROLES
    return None


def is_ollama_stream(sample: Sample) -> bool:
    """Each chunk has a message, and so would pass for a conversation."""
    is_chat = "created_at" in sample.keys and "role" in sample.inner("message").keys
    return is_chat and any(item.get("done") is False for item in sample.items)
