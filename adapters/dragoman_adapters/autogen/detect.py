"""Recognises messages by their class names, and the results and states that hold them."""

from typing import Any

from dragoman import Match, Sample

MODEL_TYPES = frozenset(
    {"SystemMessage", "UserMessage", "AssistantMessage", "FunctionExecutionResultMessage"}
)
_CHAT_TYPES = frozenset(
    """CodeExecutionEvent CodeGenerationEvent HandoffMessage MemoryQueryEvent
    ModelClientStreamingChunkEvent MultiModalMessage SelectSpeakerEvent SelectorEvent StopMessage
    TextMessage ThoughtEvent ToolCallExecutionEvent ToolCallRequestEvent ToolCallSummaryMessage
    UserInputRequestedEvent""".split()
)
_TYPES = frozenset(name.lower() for name in MODEL_TYPES | _CHAT_TYPES)


def judge_state(sample: Sample) -> Match | None:
    if "version" in sample.top:
        return Match(Match.CERTAIN, "an agent's or a team's state")
    return judge_history(sample)


def is_response(sample: Sample) -> bool:
    return bool(sample.top) and sample.top.isdisjoint(("type", "messages", "chat_message"))


def judge_response(sample: Sample) -> Match | None:
    if sample.top >= {"finish_reason", "content", "usage"}:
        return Match(Match.MARKED, "a model client's result")
    return None


def judge_history(sample: Sample) -> Match | None:
    history = sample.history("chat_message" if "chat_message" in sample.top else "messages")
    if "type" not in history.keys or "role" in history.keys:
        return None
    types = history.values("type")
    if "source" in history.keys:
        if types & _TYPES or any(name.startswith("structuredmessage[") for name in types):
            return Match(Match.MARKED, "a class name in type, beside source")
    elif types <= _TYPES and types and history.keys <= {"type", "content"}:
        return Match(Match.LIKELY, "a class name in type")
    return None


def is_message(record: dict[str, Any]) -> bool:
    kind = record.get("type")
    if type(kind) is not str or record.get("role") is not None:
        return False
    return kind in MODEL_TYPES or is_chat_message(record)


def is_chat_message(record: dict[str, Any]) -> bool:
    kind = str(record.get("type"))
    is_chat = kind in _CHAT_TYPES or kind.startswith("StructuredMessage[")
    return "source" in record and (is_chat or "models_usage" in record)
