"""Tells Strands' saves from other envelopes, and its messages from plain Converse."""

from dragoman import Match, Sample

_REQUEST = ("modelId", "system", "toolConfig", "inferenceConfig")
_MEDIA = ("image", "document", "video", "audio")


def detect(sample: Sample) -> Match | None:
    keys = sample.keys
    if "init_event_loop" in keys and not sample.top:
        return Match(Match.CERTAIN, "the events of stream_async")
    if "message" in keys:
        if sample.top and sample.data.get("type") == "agent_result":
            return Match(Match.CERTAIN, "an agent's result")
        if "message_id" in keys and "created_at" in keys and _are_turns(sample.inner("message")):
            return Match(Match.CERTAIN, "a session's rows")
    elif "results" in sample.top and sample.data.get("type") == "multiagent_result":
        return Match(Match.CERTAIN, "a graph's or a swarm's result")
    elif {"scope", "schema_version"} <= sample.top and "messages" in sample.inner("data").keys:
        return Match(Match.CERTAIN, "an agent's snapshot")
    # With a request's keys around them, the messages are on their way to Bedrock.
    history = sample.history("messages") if sample.top.isdisjoint(_REQUEST) else sample
    if "role" in history.keys and "content" in history.keys and (reason := _marker(history)):
        return Match(Match.MARKED, reason)
    return None


def _are_turns(turns: Sample) -> bool:
    return "role" in turns.keys and "type" not in turns.inner("content").keys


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
