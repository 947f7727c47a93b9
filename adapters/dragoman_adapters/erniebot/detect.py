"""Tells ERNIE's documents from other formats'. It imports no reading or writing code."""

import re

from dragoman import Match, Sample

TAG = re.compile(r"<file>(file-[^<>\s]+)</file>(?:<url>([^<>\n]+)</url>)?")

_PLAIN_KEYS = frozenset({"role", "content"})
_KEYS = _PLAIN_KEYS | {"name", "function_call", "plugin_info", "search_info"}
_OWN_SETTINGS = frozenset({"penalty_score", "disable_search", "enable_citation", "_config_"})
_OF_RESPONSES = frozenset({"is_truncated", "need_clear_history", "rcode", "sentence_id"})


def ends_in_tag(text: str) -> bool:
    return text.endswith(("</file>", "</url>")) and bool(TAG.fullmatch(text.rpartition("\n")[2]))


def is_envelope(sample: Sample) -> bool:
    """Whether the input is a lone object, and no message."""
    return bool(sample.top) and sample.top.isdisjoint(("role", "_role"))


def is_stream(sample: Sample) -> bool:
    first = sample.items[0]
    return first.get("sentence_id") is not None and first.get("role") is None


def judge_response(sample: Sample) -> Match | None:
    if "result" in sample.keys and not sample.keys.isdisjoint(_OF_RESPONSES):
        return Match(Match.MARKED, "a response with a result")
    return judge_history(sample)


def judge_agent_response(sample: Sample) -> Match | None:
    if {"status", "text"} <= sample.top:
        history = sample.inner("chat_history")
        if "_to_dict_keys" in history.keys or _marker(history):
            return Match(Match.CERTAIN, "an agent's response")
    return judge_history(sample)


def judge_history(sample: Sample) -> Match | None:
    history = sample.history("messages")
    if "role" not in history.keys:
        return None
    if marker := _marker(history):
        return Match(Match.MARKED, marker)
    if "messages" in sample.top and history.keys <= _KEYS:
        model = sample.data.get("model")
        # Newer ERNIE models are served in OpenAI's format, which has no `system`.
        is_ernie = "system" in sample.top and type(model) is str and model.startswith("ernie")
        if is_ernie or not sample.top.isdisjoint(_OWN_SETTINGS):
            return Match(Match.MARKED, "its request settings")
    if sample.top <= {"messages", *_PLAIN_KEYS} and _is_sendable_chat(history):
        return Match(Match.PLAIN, "alternating turns of plain text")
    return None


def _marker(history: Sample) -> str | None:
    keys = history.keys
    if "thoughts" in history.inner("function_call").keys:
        return "thoughts in a function_call"
    if "plugin_info" in keys or "search_info" in keys:
        return "plugin_info or search_info"
    if not keys <= _KEYS:
        return None
    found = None
    for item in history.items:
        content = item.get("content")
        if type(content) is list:
            return None
        if "plugin_info" in item and "search_info" in item:
            found = "the keys plugin_info and search_info"
        elif type(content) is str and item.get("role") == "user" and ends_in_tag(content):
            found = "file tags"
    return found


def _is_sendable_chat(history: Sample) -> bool:
    """A tie would keep the chat from being normalised, so it must need no change."""
    turns = history.items
    return (
        history.keys == _PLAIN_KEYS
        and len(turns) % 2 == 1
        and all(
            turn.get("role") == ("assistant" if index % 2 else "user")
            and type(turn.get("content")) is str
            and turn["content"]
            and len(turn) == 2
            for index, turn in enumerate(turns)
        )
    )
