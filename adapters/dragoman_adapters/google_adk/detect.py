"""Tells ADK's documents from others, and from each other."""

from typing import Any

from dragoman import Match, Sample

DEFAULT_AGENT = "agent"

_SET_KEYS = frozenset(
    """evalCases eval_cases evalCaseResults eval_case_results evalMetricResultPerInvocation
    eval_metric_result_per_invocation conversationScenario conversation_scenario""".split()
)
EVAL_KEYS = _SET_KEYS | {"evalId", "eval_id", "userContent", "user_content"}
_SESSION_KEYS = frozenset({"appName", "app_name"})
_EVENT_KEYS = frozenset({"invocationId", "invocation_id"})
_ANSWER_KEYS = frozenset(
    """finishReason finish_reason usageMetadata usage_metadata modelVersion model_version
    partial""".split()
)
KEYS = EVAL_KEYS | _SESSION_KEYS | _ANSWER_KEYS | {"author"}


def judge(sample: Sample) -> Match | None:
    if sample.top & _SESSION_KEYS and "events" in sample.top:
        return Match(Match.CERTAIN, "a session with events")
    if sample.keys & {"userContent", "user_content"} or sample.top & _SET_KEYS:
        return Match(Match.CERTAIN, "an eval set, its results or its invocations")
    if sample.top & {"evalId", "eval_id"} and sample.inner("conversation").keys & EVAL_KEYS:
        return Match(Match.CERTAIN, "an eval case")
    content = sample.inner("content")
    has_parts = "role" in content.keys and "parts" in content.keys
    if "author" in sample.keys and (has_parts or sample.keys & _EVENT_KEYS):
        return Match(Match.CERTAIN, "events with an author")
    if has_parts and sample.keys & _ANSWER_KEYS:
        return Match(Match.MARKED, "a model's response with Gemini's content")
    return None


def has_evals(sample: Sample) -> bool:
    return any(sample.items[0].get(key) is not None for key in EVAL_KEYS)


def has_sessions(sample: Sample) -> bool:
    return sample.items[0].get("events") is not None


def is_event(record: dict[str, Any]) -> bool:
    content = record.get("content")
    has_parts = type(content) is dict and "parts" in content
    return type(record.get("author")) is str and (has_parts or not _EVENT_KEYS.isdisjoint(record))
