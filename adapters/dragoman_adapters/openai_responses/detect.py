"""Tells the format's documents apart, and from other formats."""

from typing import Any

from dragoman import Match, Sample

from .kinds import (
    BUILTIN_CALLS,
    CALL_TYPES,
    KEYWORDS,
    OPAQUE_TYPES,
    RESULT_TYPES,
    ROLES,
    is_block,
    is_result,
)

_ITEM_TYPES = frozenset({"reasoning", *CALL_TYPES, *BUILTIN_CALLS, *RESULT_TYPES, *OPAQUE_TYPES})
_OWN_BLOCKS = frozenset({"input_text", "output_text", "input_image", "input_file"})
_MESSAGE_KEYS = frozenset({"type", "role", "content", "id", "status", "phase"})


def is_stream(sample: Sample) -> bool:
    return any(kind.startswith("response.") for kind in sample.values("type"))


def is_items(sample: Sample) -> bool:
    """Whether this is a list, or a lone item."""
    return not sample.top or "type" in sample.top or "role" in sample.top


def is_line(record: dict[str, Any]) -> bool:
    """Whether this is an item, or one of the few events whose type doesn't name a response."""
    if is_block(record) or is_result(record):
        return True
    return record.get("type") in ("error", "keepalive") and "sequence_number" in record


def is_response(sample: Sample) -> bool:
    if not sample.top:
        return False
    if sample.data.get("object") in ("response", "response.compaction"):
        return True
    output = sample.data.get("output")
    return type(output) is list and bool(output) and all(map(_is_output_item, output))


def is_page(sample: Sample) -> bool:
    return bool(sample.top) and sample.data.get("object") == "list"


def judge_response(sample: Sample) -> Match | None:
    if "output" in sample.top:
        return Match(Match.MARKED, "a response with output items")
    return judge_request(sample)


def judge_page(sample: Sample) -> Match | None:
    return judge_items(sample.inner("data"))


def judge_request(sample: Sample) -> Match | None:
    top = sample.top
    if "messages" in top or not ("input" in top or "previous_response_id" in top):
        return None
    items = sample.inner("input")
    if match := judge_items(items):
        return match
    # Datasets have a column `input` too, so a plain one needs a setting beside it.
    is_request = top <= KEYWORDS or ("model" in top and "output" not in top)
    given = sample.data.get("input")
    if type(given) is list:
        fits = _is_plain(items) or ("role" in items.keys and _has_own_settings(sample))
        is_request = is_request and len(items.items) == len(given) and fits
    elif type(given) is not str or top <= {"input", "metadata", "text", "prompt", "image"}:
        is_request = "previous_response_id" in top
    return Match(Match.LIKELY, "input, as a request has it") if is_request else None


def judge_items(items: Sample) -> Match | None:
    types = items.values("type")
    if not types.isdisjoint(_ITEM_TYPES) and any(
        is_result(item) or (item.get("type") != "refusal" and is_block(item))
        for item in items.items
    ):
        return Match(Match.MARKED, "items such as function_call and reasoning")
    if "role" not in items.keys or "content" not in items.keys:
        return None
    blocks = items.inner("content")
    kinds = blocks.values("type")
    if not kinds.isdisjoint(_OWN_BLOCKS) or ("message" in types and "refusal" in kinds):
        return Match(Match.MARKED, "blocks such as input_text and output_text")
    if len(kinds) == 1 and "input_audio" in kinds and all(map(is_block, blocks.items)):
        return Match(Match.MARKED, "input_audio by URL or by file")
    if (types == {"message"} or "phase" in items.keys) and not kinds and _is_plain(items):
        return Match(Match.LIKELY, "messages with a type or a phase")
    return None


def _is_output_item(item: Any) -> bool:
    if type(item) is not dict or type(item.get("type")) is not str:
        return False
    if item["type"] != "message":
        return item["type"] in _ITEM_TYPES and (is_block(item) or is_result(item))
    content = item.get("content")
    return type(content) is list and any(type(b) is dict and is_block(b) for b in content)


def _has_own_settings(request: Sample) -> bool:
    """Whether it says more than its input, which reading that alone as a column would lose."""
    tools = request.inner("tools")
    has_tools = "name" in tools.keys and "function" in tools.values("type")
    return has_tools or not request.top.isdisjoint(("instructions", "previous_response_id"))


def _is_plain(items: Sample) -> bool:
    """Whether these are messages that say no more than a role and text."""
    if not items.keys <= _MESSAGE_KEYS or not items.values("type") <= {"message"}:
        return False
    blocks = items.inner("content")
    if blocks.items and (blocks.keys != {"type", "text"} or blocks.values("type") != {"text"}):
        return False
    return items.values("role") <= ROLES and all(
        type(item.get("content")) in (str, list) and type(item.get("role")) is str
        for item in items.items
    )


def is_realtime(sample: Sample) -> bool:
    """Some of that API's events have the same types as a response's."""
    kinds = sample.inner("item").values("object") | sample.inner("response").values("object")
    names = kinds | sample.values("type")
    return any(name.startswith(("realtime.", "conversation.item.")) for name in names)
