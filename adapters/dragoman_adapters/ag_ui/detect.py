"""Recognises the format's documents."""

from typing import Any

from dragoman import Match, Sample

ROLES = frozenset({"system", "developer", "user", "assistant", "tool", "reasoning", "activity"})

_PLAIN_KEYS = frozenset({"id", "role", "content", "name"})
_CAMEL_KEYS = frozenset({"toolCalls", "toolCallId", "encryptedValue", "subagentRunId"})
_SNAKE_KEYS = frozenset({"encrypted_value", "subagent_run_id", "activity_type"})
_CHAT_KEYS = _PLAIN_KEYS | {"tool_calls", "tool_call_id", "error", "metadata"}
_EVENTS = frozenset({"CUSTOM", "RAW"}) | {
    f"{subject}_{phase}"
    for subject, phases in {
        "ACTIVITY": "SNAPSHOT DELTA",
        "MESSAGES": "SNAPSHOT",
        "REASONING": "START END ENCRYPTED_VALUE",
        "REASONING_MESSAGE": "START CONTENT END CHUNK",
        "RUN": "STARTED FINISHED ERROR",
        "STATE": "SNAPSHOT DELTA",
        "STEP": "STARTED FINISHED",
        "SUBAGENT": "STARTED FINISHED ERROR",
        "TEXT_MESSAGE": "START CONTENT END CHUNK",
        "THINKING": "START END",
        "THINKING_TEXT_MESSAGE": "START CONTENT END",
        "TOOL_CALL": "START ARGS END CHUNK RESULT",
    }.items()
    for phase in phases.split()
}


def is_stream(sample: Sample) -> bool:
    return any(
        type(kind := item.get("type")) is str and kind in _EVENTS for item in sample.items[:8]
    )


def is_run_input(sample: Sample) -> bool:
    return "messages" in sample.top and (
        sample.top >= {"threadId", "runId"}
        or sample.top >= {"thread_id", "run_id", "forwarded_props"}
        or "ag_ui" in sample.packages
    )


def judge_history(sample: Sample) -> Match | None:
    history = sample.history("messages")
    if "id" not in history.keys or not (roles := history.values("role")):
        return None
    if "ag_ui" in history.packages:
        return Match(Match.CERTAIN, "its message classes")
    if "parts" in history.keys or not roles <= ROLES:
        return None
    if history.keys & (_CAMEL_KEYS | _SNAKE_KEYS) or roles & {"reasoning", "activity"}:
        return Match(Match.MARKED, "toolCalls, toolCallId or its own roles, beside ids")
    if not history.keys <= _CHAT_KEYS or not all(item.get("id") for item in history.items):
        return None
    blocks = history.inner("content")
    if "value" in blocks.inner("source").keys or "binary" in blocks.values("type"):
        return Match(Match.MARKED, "its media parts")
    if any(map(_is_python_dump, history.items)):
        return Match(Match.MARKED, "ids throughout, and turns as its Python classes dump them")
    if history.keys <= _PLAIN_KEYS and "tool" not in roles and blocks.keys <= {"type", "text"}:
        return Match(Match.PLAIN, "messages with an id and a role")
    return None


def _is_python_dump(message: dict[str, Any]) -> bool:
    """Chat Completions gives a calling turn null content, and has no `error` on a result."""
    if message.get("role") == "tool":
        return type(message.get("error")) is str
    calls = message.get("tool_calls")
    first = calls[0] if type(calls) is list and calls else None
    return "content" not in message and type(first) is dict and type(first.get("function")) is dict
