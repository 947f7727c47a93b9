"""Tells Strands' saves from other envelopes, and its messages from plain Converse."""

from dragoman import Match, Sample

_REQUEST = ("modelId", "system", "toolConfig", "inferenceConfig")
_MEDIA = ("image", "document", "video", "audio")


def is_result(sample: Sample) -> bool:
    kind = sample.data.get("type") if sample.top else None
    return (kind == "agent_result" and "message" in sample.top) or (
        kind == "multiagent_result" and "results" in sample.top
    )


def is_envelope(sample: Sample) -> bool:
    """Whether the input starts with something other than a turn or a record of turns."""
    return "messages" not in sample.top and sample.items[0].get("role") is None


def judge_snapshot(sample: Sample) -> Match | None:
    if {"scope", "schema_version"} <= sample.top and "messages" in sample.inner("data").keys:
        return Match(Match.CERTAIN, "an agent's snapshot")
    return None


def judge_rows(sample: Sample) -> Match | None:
    turns = sample.inner("message")
    is_converse = "role" in turns.keys and "type" not in turns.inner("content").keys
    if is_converse and "created_at" in sample.keys:
        return Match(Match.CERTAIN, "a session's rows")
    return None


def judge_stream(sample: Sample) -> Match | None:
    return None if sample.top else Match(Match.CERTAIN, "the events of stream_async")


def judge_history(sample: Sample) -> Match | None:
    # With a request's keys around them, the messages are on their way to Bedrock.
    history = sample.history("messages") if sample.top.isdisjoint(_REQUEST) else sample
    if "role" in history.keys and "content" in history.keys and (reason := _marker(history)):
        return Match(Match.MARKED, reason)
    return None


def _marker(turns: Sample) -> str | None:
    """A history with none of these is plain Converse, and is read as that."""
    content = turns.inner("content")
    if not content.keys or "type" in content.keys:
        return None
    if "tracking_id" in turns.keys or "inputTokens" in turns.inner("metadata").inner("usage").keys:
        return "tracking_id or usage on its messages"
    if (
        not content.keys.isdisjoint(("summary", "injected", "offloaded"))
        or "providerData" in content.inner("reasoningContent").keys
        or "reasoningSignature" in content.inner("toolUse").keys
    ):
        return "its own blocks"
    for group in (content, content.inner("toolResult").inner("content")):
        for kind in group.keys.intersection(_MEDIA):
            source = group.inner(kind).inner("source")
            if "location" in source.keys or "__bytes_encoded__" in source.inner("bytes").keys:
                return "its spelling of media"
    return None
