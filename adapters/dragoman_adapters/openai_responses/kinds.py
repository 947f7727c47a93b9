"""The types of the format's items and blocks. Detection needs them as much as reading does."""

from typing import Any, NamedTuple

Item = dict[str, Any]

ROLES = frozenset({"system", "developer", "user", "assistant"})

# A request's other keys are a dataset's columns, or a vendor's settings that we can't tell apart
# from them.
KEYWORDS = frozenset(
    """access_programs background background_options context_management conversation image include
    input instructions max_output_tokens max_tool_calls metadata model moderation
    parallel_tool_calls previous_response_id prompt prompt_cache_key prompt_cache_options
    prompt_cache_retention reasoning safety_identifier service_tier storage_routing store stream
    stream_options temperature text tool_choice tools top_logprobs top_p truncation user""".split()
)

PLACEHOLDER_ID = "__fake_id__"  # The Agents SDK's, for what a Chat Completions model said.
# The finish reason for each cause of an incomplete response.
INCOMPLETE: dict[str, Any] = {"max_output_tokens": "length", "content_filter": "content_filter"}

# For each type of call to the application's own tools, the key of its arguments.
CALL_TYPES = {"function_call": "arguments", "custom_tool_call": "input"}


class Layout(NamedTuple):
    nested: str | None = None
    """The key of the arguments. Without one, they are the item's own fields."""
    outcomes: tuple[str, ...] = ()
    """The keys under which the same item holds the result."""


BUILTIN_CALLS = {
    "apply_patch_call": Layout("operation"),
    "clock_call": Layout(),
    "code_interpreter_call": Layout(None, ("outputs",)),
    "computer_call": Layout("action"),
    "file_search_call": Layout(None, ("results",)),
    "image_generation_call": Layout(None, ("result", "error")),
    "local_shell_call": Layout("action"),
    "mcp_approval_request": Layout("arguments"),
    "mcp_call": Layout("arguments", ("output", "error")),
    "mcp_list_tools": Layout(None, ("tools", "error")),
    "program": Layout(),
    "shell_call": Layout("action"),
    "tool_search_call": Layout("arguments"),
    "video_metadata_call": Layout(),
    "video_read_call": Layout(),
    "web_search_call": Layout("action", ("results",)),
    "x_search_call": Layout("arguments"),  # xAI's.
}

# For each item that answers one of them: the type of the call, and the key of the answer.
BUILTIN_RESULTS = {
    "apply_patch_call_output": ("apply_patch_call", "output"),
    "clock_call_output": ("clock_call", "output"),
    "computer_call_output": ("computer_call", "output"),
    "local_shell_call_output": ("local_shell_call", "output"),
    "program_output": ("program", "result"),
    "shell_call_output": ("shell_call", "output"),
    "tool_search_output": ("tool_search_call", "tools"),
    "video_metadata_call_output": ("video_metadata_call", "output"),
    "video_read_call_output": ("video_read_call", "output"),
}

# For each type of result: the type of its call, and the key of the answer.
RESULT_TYPES = {
    "function_call_output": ("function_call", "output"),
    "custom_tool_call_output": ("custom_tool_call", "output"),
    **BUILTIN_RESULTS,
}
FUNCTION_RESULTS = ("function_call_output", "custom_tool_call_output")

OPAQUE_TYPES = frozenset(
    """additional_tools compaction compaction_trigger configuration_update current_time_reminder
    item_reference mcp_approval_request mcp_approval_response mcp_list_tools
    reasoning_deadline""".split()
)
_RUN_LOCALLY = frozenset({"apply_patch_call", "computer_call", "local_shell_call", "shell_call"})
_MARKED = frozenset(
    {"input_text", "output_text", "refusal", "input_image", "input_file"}
    | {"computer_screenshot", "input_video_reference"}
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


def is_result(data: Item) -> bool:
    """Whether this item is the application's answer to a call."""
    kind = data.get("type")
    if type(kind) is not str or kind not in RESULT_TYPES:
        return False
    return kind in FUNCTION_RESULTS or is_local(data, RESULT_TYPES[kind][0])


def is_local(data: Item, call_type: str) -> bool:
    """Whether the application runs the call that this item makes or answers."""
    if data.get("execution") is not None:
        return bool(data["execution"] == "client")
    place = data.get("environment")
    return call_type in _RUN_LOCALLY and (type(place) is not dict or place.get("type") == "local")
