"""Recognises the format's documents."""

from typing import Any

from dragoman import Match, Sample

_OWN_CLASSES = Match(Match.CERTAIN, "its classes")
_SOURCES = frozenset({"input", "generate", "operator"})
_CITED = frozenset({"url", "content", "document"})
# The pairs of keys that only Inspect's blocks have.
_BLOCKS = {
    "reasoning": "redacted",
    "image": "detail",
    "audio": "format",
    "video": "format",
    "document": "mime_type",
    "tool_type": "result",
}


def is_messages(sample: Sample) -> bool:
    return sample.items[0].get("role") is not None or "content" in sample.items[0]


def judge_record(sample: Sample) -> Match | None:
    if "inspect_ai" in sample.packages:
        return _OWN_CLASSES
    if "eval" in sample.top and {"task", "model"} <= sample.inner("eval").keys:
        return Match(Match.CERTAIN, "a log")
    top = sample.top
    if "epoch" in top and {"input", "target", "messages"} <= top:
        return Match(Match.CERTAIN, "a log's sample")
    if "completion" in top and "choices" in top and "stop_reason" in sample.inner("choices").keys:
        return Match(Match.CERTAIN, "a model's output")
    return _judge_history(sample.history("messages" if "messages" in top else "input"))


def judge_messages(sample: Sample) -> Match | None:
    return _OWN_CLASSES if "inspect_ai" in sample.packages else _judge_history(sample)


def _judge_history(history: Sample) -> Match | None:
    match = _marks(history)
    return match if match and history.values("role") else None


def _marks(history: Sample) -> Match | None:
    keys = history.keys
    function = _first_function(history) if "tool_calls" in keys else None
    if type(function) is str or ("function" in keys and history.values("function")):
        return Match(Match.MARKED, "a tool's name under 'function'")
    content = history.inner("content")
    if (blocks := content.keys) and not blocks.isdisjoint(map(_BLOCKS.get, blocks)):
        return Match(Match.MARKED, "its content blocks")
    if "refusal" in blocks and any(block.get("refusal") is True for block in content.items):
        return Match(Match.MARKED, "text that is marked as a refusal")
    if "citations" in blocks and content.inner("citations").values("type") & _CITED:
        return Match(Match.MARKED, "its citations")
    sources = history.values("source") if "source" in keys else None
    if sources and sources <= _SOURCES and function is None:
        return Match(Match.MARKED, "the sources input and generate")
    return None


def _first_function(history: Sample) -> Any:
    """One call shows how all are spelt, and a run may have thousands."""
    for message in history.items:
        if (calls := message.get("tool_calls")) and type(calls) is list and type(calls[0]) is dict:
            return calls[0].get("function")
    return None
