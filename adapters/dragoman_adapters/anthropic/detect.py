"""Tells Anthropic's documents from others with `role` and `content`."""

import re
from typing import Any

from dragoman import Match, Sample

from ..common import issuer_of

ISSUER = "anthropic"
# What the SDK's `messages.create` takes by name, or else `beta.messages.create`.
KEYWORDS = frozenset(
    """betas cache_control container diagnostics inference_geo max_tokens messages metadata model
    output_config service_tier speed stop_sequences stream system thinking tool_choice tools
    user_profile_id workspace_id""".split()
)
# A request's other keys are a dataset's columns.
SETTINGS = KEYWORDS | frozenset(
    """anthropic_beta anthropic_version billing_policy compaction context_management extra_body
    extra_headers extra_query fallback_credit_token fallbacks mcp_servers output_format resumption
    server_timeout_minutes temperature thread timeout top_k top_p""".split()
)
EVENTS = frozenset(
    """message_start message_delta message_stop content_block_start content_block_delta
    content_block_stop""".split()
)

_SDK_EVENTS = ("ping", "text", "citation", "thinking", "signature", "input_json")
_ROLES = frozenset({"user", "assistant", "system"})
_OWN_TYPES = frozenset(
    {"redacted_thinking", "server_tool_use", "mcp_tool_use", "container_upload", "tool_addition"}
    | {"tool_removal"}
)
_OWN_SETTINGS = frozenset(
    {"system", "anthropic_version", "stop_sequences", "mcp_servers", "output_config", "container"}
)
_OTHERS_ROLES = frozenset({"tool", "function", "developer", "human", "ai", "model", "gpt"})
_TURN_KEYS = frozenset({"role", "content"})
_TEXT_KEYS = frozenset({"type", "text", "cache_control", "citations"})
_DATED = re.compile(r"_20\d{6}$").search


def is_response(data: dict[str, Any]) -> bool:
    """Whether this is a response, and not only the turn that one holds."""
    return data.get("stop_reason") is not None or (
        data.get("type") == "message" and data.get("usage") is not None
    )


def is_event(record: dict[str, Any]) -> bool:
    kind = record.get("type")
    return type(kind) is str and (
        kind in EVENTS
        or (kind in _SDK_EVENTS and (len(record) == 1 or "snapshot" in record or kind in record))
        or (kind == "error" and type(record.get("error")) is dict)
    )


def is_stream(sample: Sample) -> bool:
    return "messages" not in sample.top and (
        any(map(is_event, sample.items[:3])) or not sample.values("type").isdisjoint(EVENTS)
    )


def judge_stream(sample: Sample) -> Match | None:
    if "role" in sample.keys:
        return None
    if sample.values("type") & EVENTS:
        return Match(Match.MARKED, "its stream events")
    if sample.top and sample.values("type") == {"error"} and "type" in sample.inner("error").keys:
        return Match(Match.LIKELY, "its error response")
    return None


def judge_history(sample: Sample) -> Match | None:
    history = sample.history("messages")
    if "content" not in history.keys or "tool_calls" in history.keys:
        return None
    roles = history.values("role")
    if not roles or not (roles <= _ROLES or _has_roles_of_its_own(sample, roles)):
        return None
    blocks = history.inner("content")
    types = blocks.values("type")
    if types and _has_own_blocks(blocks, types):
        return Match(Match.MARKED, "its content blocks")
    if not types <= {"text", "thinking", "compaction", "fallback"} or (blocks.items and not types):
        return None
    if "stop_reason" in history.keys or "input_tokens" in history.inner("usage").keys:
        return Match(Match.MARKED, "a response") if "message" in history.values("type") else None
    tools = sample.inner("tools")
    if "input_schema" in tools.keys or any(map(_DATED, tools.values("type"))):
        return Match(Match.MARKED, "its tool definitions")
    system = sample.inner("system")
    is_column = type(system.data) is dict or (
        type(system.data) is list and system.data and not system.items
    )
    if "functions" in sample.top:  # Chat Completions' and ERNIE's older tools.
        return None
    if (sample.top & _OWN_SETTINGS and not is_column) or "compaction" in types:
        return Match(Match.LIKELY, "system text beside the messages, or its settings")
    if history.keys == _TURN_KEYS and blocks.keys <= _TEXT_KEYS and _is_sendable(sample, history):
        return Match(Match.PLAIN, "messages with a role")
    return None


def _has_roles_of_its_own(request: Sample, roles: frozenset[str]) -> bool:
    """A role of the user's invention doesn't hide a request whose system text or tools tell."""
    return (
        "messages" in request.top
        and roles.isdisjoint(_OTHERS_ROLES)
        and (
            "type" in request.inner("system").keys or "input_schema" in request.inner("tools").keys
        )
    )


def _has_own_blocks(blocks: Sample, types: frozenset[str]) -> bool:
    keys = blocks.keys
    return (
        "tool_use_id" in keys
        or ("tool_use" in types and "input" in keys)
        or ("thinking" in types and "signature" in keys)
        or ("search_result" in types and "source" in keys)
        or (not types.isdisjoint(("image", "document")) and _is_own_source(blocks.inner("source")))
        or not types.isdisjoint(_OWN_TYPES)
        or bool(blocks.inner("citations").values("cited_text"))
    )


def _is_own_source(source: Sample) -> bool:
    return "type" in source.keys and "value" not in source.keys


def _is_sendable(sample: Sample, history: Sample) -> bool:
    """Plain text is claimed only if it needs no change, since a native history gets none."""
    model = sample.data.get("model") if history is not sample else None
    if history is not sample and not (
        sample.top <= SETTINGS - {"tools"} and issuer_of(model, "" if model else ISSUER) == ISSUER
    ):
        return False
    if history is not sample and _has_others_settings(sample.data):
        return False
    turns = history.items
    if "system" in history.values("role") and (not model or turns[0].get("role") != "user"):
        return False
    last = _texts(turns[-1])
    if turns[-1].get("role") == "assistant" and last and last[-1][-1:].isspace():
        return False
    return all((texts := _texts(turn)) and all(map(str.strip, texts)) for turn in turns)


def _has_others_settings(request: dict[str, Any]) -> bool:
    temperature = request.get("temperature")
    is_too_high = isinstance(temperature, int | float) and temperature > 1
    return is_too_high or type(request.get("tool_choice")) is str


def _texts(turn: dict[str, Any]) -> list[str]:
    content = turn.get("content")
    if type(content) is not list:
        return [content] if type(content) is str else []
    texts = [block.get("text") if type(block) is dict else None for block in content]
    return [text if type(text) is str else "" for text in texts]
