"""One block or one of the model's items at a time, for formats that keep them in their messages."""

from typing import Any

from dragoman import Part, Reasoning, ServerToolCall, ServerToolResult, ToolCall, WriteContext
from dragoman.toolkit import Fields

from .builtin import (
    BUILTIN_CALLS,
    BUILTIN_RESULTS,
    Item,
    read_builtin,
    read_server_result,
    write_builtin,
    write_server_result,
)
from .calls import CALL_TYPES, read_call, write_call
from .content import CONTENT_TYPES, read_content, write_content
from .reasoning import read_reasoning, write_reasoning
from .results import is_result

OPAQUE_TYPES = frozenset(
    """additional_tools compaction compaction_trigger configuration_update current_time_reminder
    item_reference mcp_approval_request mcp_approval_response mcp_list_tools
    reasoning_deadline""".split()
)
_MARKED = frozenset(
    {*CONTENT_TYPES - {"text", "input_audio"}, "input_video_reference"}
    | {*BUILTIN_CALLS, *BUILTIN_RESULTS, *OPAQUE_TYPES - {"compaction"}}
)
# Types that other formats have too, and the keys that tell them apart.
_SHARED = {
    "compaction": ("encrypted_content",),
    "custom_tool_call": ("call_id",),
    "function_call": ("call_id",),
    "input_audio": ("audio_url", "file_id"),
    "reasoning": ("summary", "encrypted_content"),
}


def is_block(data: dict[str, Any]) -> bool:
    """Whether this is a block of content, or an item of the model's, that only this API has."""
    kind = data.get("type")
    if type(kind) is not str:
        return False
    if kind in _SHARED:
        return any(data.get(key) is not None for key in _SHARED[kind])
    return kind in _MARKED and not is_result(data)


def read_block(block: Fields, *, issuer: str = "openai") -> Part:
    """The part for a block or an item. `issuer` is whose encrypted reasoning it would be.

    A hosted tool's item that also holds the outcome is one call, with all of it in `arguments`.
    """
    parts = read_item(block, issuer, split=False)
    return parts[0] if parts else read_content(block)


def read_item(item: Fields, issuer: str, *, split: bool = True) -> list[Part]:
    """The parts of one of the model's items, or none if it is of no such type."""
    kind = item.data.get("type")
    if type(kind) is not str or kind in OPAQUE_TYPES:
        return []
    if kind in CALL_TYPES:
        return [read_call(item)]
    if kind == "reasoning":
        return [read_reasoning(item, issuer)]
    if kind in BUILTIN_CALLS:
        return read_builtin(item, split=split)
    return [read_server_result(item)] if kind in BUILTIN_RESULTS else []


def write_block(part: Part, context: WriteContext) -> Item | None:
    """The block or item for a part, with its extras restored, or None if there is none for it."""
    if isinstance(part, ToolCall) and context.hints(part).get("type") not in BUILTIN_CALLS:
        return write_call(part, context)
    if isinstance(part, ToolCall | ServerToolCall):
        return write_builtin(part, context)
    if isinstance(part, ServerToolResult):
        return write_server_result(part, context)
    if isinstance(part, Reasoning):
        return write_reasoning(part, context)
    return write_content(part, context)
