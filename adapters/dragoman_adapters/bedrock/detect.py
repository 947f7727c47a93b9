"""Tells Converse's documents from other formats'. It imports no reading or writing code."""

from typing import Any

from dragoman import Match, Sample

# Many makers' models speak Converse, and only a request with `modelId` says whose it is.
UNNAMED = "bedrock"
RECORD_VERSION = "bedrock-conversation-2024"

# A request's other keys are a dataset's columns.
SETTINGS = frozenset(
    """additionalModelRequestFields additionalModelResponseFieldPaths guardrailConfig
    inferenceConfig modelId outputConfig performanceConfig promptVariables requestMetadata
    serviceTier toolConfig""".split()
)
EVENTS = frozenset(
    {"messageStart", "contentBlockStart", "contentBlockDelta", "contentBlockStop", "messageStop"}
)
ERRORS = frozenset(
    """internalServerException modelStreamErrorException validationException throttlingException
    serviceUnavailableException""".split()
)
STREAM_KEYS = EVENTS | ERRORS

# A block's one key is its type. These types have canonical parts.
KINDS = frozenset(
    """audio citationsContent document guardContent image reasoningContent searchResult text
    toolResult toolUse video""".split()
)
BLOCK_KEYS = KINDS | {"cachePoint", "toolAddition", "toolRemoval"}
_OWN_BLOCKS = BLOCK_KEYS - {"text", "image", "document", "video", "audio"}


def has_stored_prompt(request: dict[str, Any]) -> bool:
    """Whether `modelId` names a prompt of Prompt management, which the messages only add to."""
    model = request.get("modelId")
    return type(model) is str and model.startswith("arn:") and ":prompt/" in model


def is_request(sample: Sample) -> bool:
    return "messages" in sample.top and "role" not in sample.top


def is_stream(sample: Sample) -> bool:
    if is_request(sample):
        return False
    if not STREAM_KEYS.isdisjoint(sample.keys):
        return True
    return bool(sample.top) and (type(sample.data.get("stream")) is list or is_event(sample.data))


def is_event(record: dict[str, Any]) -> bool:
    if list(record) == ["metadata"]:
        return type(record["metadata"]) is dict and "usage" in record["metadata"]
    return any(record[key] is not None for key in STREAM_KEYS.intersection(record))


def judge_stream(sample: Sample) -> Match | None:
    if STREAM_KEYS.isdisjoint(sample.history("stream").keys):
        return None
    return Match(Match.MARKED, "the events of ConverseStream")


def judge_response(sample: Sample) -> Match | None:
    is_marked = not sample.top.isdisjoint(("stopReason", "metrics", "ResponseMetadata"))
    if is_marked and "content" in sample.inner("output").inner("message").keys:
        return Match(Match.MARKED, "output.message beside stopReason")
    return None


def judge_history(sample: Sample) -> Match | None:
    top = sample.top
    # A log may have the answer beside the request.
    if "stream" in top and (match := judge_stream(sample)):
        return match
    if "output" in top and (match := judge_response(sample)):
        return match
    if "modelId" in top and has_stored_prompt(sample.data):
        return Match(Match.MARKED, "the ARN of a stored prompt")
    if "schemaVersion" in top and sample.data["schemaVersion"] == RECORD_VERSION:
        return Match(Match.MARKED, "the schemaVersion of a training record")
    history = sample.history("messages")
    if "role" not in history.keys or "meta" in history.keys:  # Haystack's text is spelt alike.
        return None
    if "messages" in top and _has_own_settings(sample):
        return Match(Match.MARKED, "its system blocks or tool definitions")
    blocks = history.inner("content")
    is_untyped = "type" not in blocks.keys and not blocks.keys.isdisjoint(BLOCK_KEYS)
    if not is_untyped and blocks.keys.isdisjoint(_OWN_BLOCKS):
        return None
    if not top.isdisjoint(SETTINGS):
        return Match(Match.MARKED, "its blocks and settings")
    return Match(Match.LIKELY, "blocks whose one key is their type")


def _has_own_settings(request: Sample) -> bool:
    """Whether a request tells by what stands beside its turns, however odd those are."""
    if "toolSpec" in request.inner("toolConfig").inner("tools").keys:
        return True
    return not request.top.isdisjoint(SETTINGS) and request.inner("system").keys == {"text"}
