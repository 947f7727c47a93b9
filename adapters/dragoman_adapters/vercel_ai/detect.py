"""Recognises the format's documents."""

from typing import Any

from dragoman import Match, Sample

_PLAIN_ROLES = frozenset({"system", "user", "assistant"})
_OWN_KEYS = frozenset({"toolCallId", "providerOptions", "approvalId"})
_START_KEYS = frozenset({"type", "messageId", "messageMetadata"})
_UI_TYPES = frozenset({"step-start", "dynamic-tool", "source-url", "source-document"})

TEXT_CHUNKS = frozenset(
    f"{kind}-{phase}" for kind in ("text", "reasoning") for phase in ("start", "delta", "end")
)
_OWN_CHUNKS = TEXT_CHUNKS | frozenset(
    """start-step finish-step tool-input-start tool-input-delta tool-input-available
    tool-input-error tool-output-available tool-output-error tool-output-denied""".split()
)
# Chunks whose types other formats may have too.
_SHARED_CHUNKS = frozenset(
    """start finish abort error message-metadata reset-step steering-message source-url
    source-document file reasoning-file custom tool-approval-request tool-approval-response
    tool-call tool-result tool-error tool-input-end""".split()
)


def is_stream(sample: Sample) -> bool:
    if sample.top or sample.items[0].get("role") is not None:
        return False
    first, *others = sample.items[:8]
    is_start = first.get("type") == "start" and first.keys() <= _START_KEYS
    if is_start and ("messageId" in first or others) and all(map(is_chunk, others)):
        return True
    return any(
        type(kind := item.get("type")) is str and kind in _OWN_CHUNKS for item in sample.items[:8]
    )


def is_chunk(record: dict[str, Any]) -> bool:
    kind = record.get("type")
    if type(kind) is not str or record.get("messages") is not None:
        return False
    return kind in _OWN_CHUNKS or kind in _SHARED_CHUNKS or kind.startswith("data-")


def judge_result(sample: Sample) -> Match | None:
    if sample.inner("steps").keys >= {"content", "finishReason"}:
        return Match(Match.CERTAIN, "a result with steps")
    return judge_history(sample)


def judge_history(sample: Sample) -> Match | None:
    history = sample.history("prompt" if "prompt" in sample.top else "messages")
    if "role" not in history.keys:
        history = sample.history("messages")
    if "role" not in history.keys:
        return None
    if "toolInvocations" in history.keys or "experimental_attachments" in history.keys:
        return Match(Match.MARKED, "toolInvocations or attachments")
    if "parts" in history.keys:
        return _judge_ui(history.inner("parts"))
    blocks = history.inner("content")
    if blocks.keys & _OWN_KEYS or "providerOptions" in history.keys:
        return Match(Match.MARKED, "toolCallId or providerOptions")
    if "mediaType" in blocks.keys and blocks.keys & {"image", "data"}:
        return Match(Match.MARKED, "files with a mediaType")
    if not history.keys <= {"role", "content"} or not history.values("role") <= _PLAIN_ROLES:
        return None
    types = blocks.values("type")
    if not blocks.keys <= {"type", "text", "image"}:
        return None
    if ("image" in types and "image" in blocks.keys) or "reasoning" in types:
        return Match(Match.LIKELY, "its image or reasoning parts")
    if not sample.top & {"messages", "prompt"} and all(map(_is_plain, history.items)):
        return Match(Match.PLAIN, "messages with a role") if types <= {"text"} else None
    return None


def _judge_ui(parts: Sample) -> Match | None:
    types = parts.values("type")
    if types & _UI_TYPES or any(kind.startswith(("tool-", "data-")) for kind in types):
        return Match(Match.MARKED, "the parts of UI messages")
    if "content" not in parts.keys and types & {"text", "reasoning", "file"}:
        return Match(Match.LIKELY, "parts with a type")
    return None


def _is_plain(message: dict[str, Any]) -> bool:
    content = message.get("content")
    return type(content) is str or (type(content) is list and message.get("role") != "system")
