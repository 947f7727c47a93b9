"""Recognises messages, in each of the ways that Haystack saves them, and streaming chunks."""

from typing import Any

from dragoman import Match, Sample

ROLES = frozenset({"system", "user", "assistant", "tool"})
_KEYS = frozenset({"role", "content", "name", "meta"})


def is_chunk(data: dict[str, Any]) -> bool:
    has_fields = type(data.get("start")) is bool and type(data.get("content")) is str
    return has_fields and data.get("role") is None and type(data.get("meta")) is dict


def is_envelope(data: Any) -> bool:
    return type(data) is dict and not (data.get("role") or data.get("_role"))


def judge(history: Sample) -> Match | None:
    keys = history.keys
    if "_content" in keys and "_role" in keys:
        has_parts = any(type(item.get("_content")) is list for item in history.items)
        return Match(Match.MARKED, "its dataclass's fields") if has_parts else None
    if "role" not in keys or "content" not in keys:
        return None
    if "haystack" in history.packages:
        return Match(Match.CERTAIN, "its message class")
    content = history.inner("content")
    if "tool_call_result" in content.keys or "tool_name" in content.inner("tool_call").keys:
        return Match(Match.MARKED, "tool_call or tool_call_result parts")
    if "meta" not in keys:
        return None
    if content.keys and "type" not in content.keys and keys <= _KEYS:
        return Match(Match.MARKED, "meta beside a list of untagged parts")
    is_old = all(item.keys() == _KEYS and type(item["content"]) is str for item in history.items)
    if is_old and history.values("role") <= ROLES and history.inner("meta").items:
        return Match(Match.LIKELY, "name and meta beside text, as saved before 2.9")
    return None
