"""Tells the format's documents apart. A request without a mark reads alike as Chat Completions."""

from dragoman import Match, Sample

_EVENTS = frozenset(
    """message-start message-end content-start content-delta tool-plan-delta tool-call-start
    tool-call-delta citation-start""".split()
)
_OWN_SETTINGS = frozenset({"citation_options", "safety_mode", "strict_tools"})
_SETTINGS = frozenset({"documents", "k", "p"})  # A data set may have such columns.


def is_version_1(sample: Sample) -> bool:
    turns = sample.inner("chat_history")
    if "content" in turns.keys or "messages" in sample.keys:
        return False
    is_request = bool(sample.values("message")) and "role" not in sample.keys
    return "chatbot" in turns.values("role") or is_request or "generation_id" in sample.keys


def is_stream(sample: Sample) -> bool:
    """Other formats have some of these types, with other deltas."""
    if _EVENTS.isdisjoint(sample.values("type")):
        return False
    return not sample.inner("delta").keys.isdisjoint(("message", "finish_reason"))


def is_response(sample: Sample) -> bool:
    return "message" in sample.top and sample.top.isdisjoint(("messages", "role"))


def judge_response(sample: Sample) -> Match | None:
    reason = sample.data.get("finish_reason")
    if type(reason) is str and reason.isupper() and "role" in sample.inner("message").keys:
        return Match(Match.MARKED, "a message with a finish reason in capitals")
    return None


def judge_history(sample: Sample) -> Match | None:
    history = sample.history("messages")
    if "role" not in history.keys:
        return None
    blocks = history.inner("content")
    has_documents = "document" in blocks.values("type") and "data" in blocks.inner("document").keys
    if "tool_plan" in history.keys or has_documents:
        return Match(Match.MARKED, "a tool_plan, or documents in a result")
    if "sources" in history.inner("citations").keys:
        return Match(Match.MARKED, "citations with sources")
    if "messages" in sample.top and _has_own_settings(sample):
        return Match(Match.MARKED, "its settings or documents")
    return None


def _has_own_settings(request: Sample) -> bool:
    data, top = request.data, request.top
    return (
        not top.isdisjoint(_OWN_SETTINGS)
        or ("model" in top and not top.isdisjoint(_SETTINGS))
        or "data" in request.inner("documents").keys
        or data.get("tool_choice") in ("REQUIRED", "NONE")
        or "token_budget" in request.inner("thinking").keys
        or (
            "json_object" in request.inner("response_format").values("type")
            and "json_schema" in request.inner("response_format").keys
        )
    )
