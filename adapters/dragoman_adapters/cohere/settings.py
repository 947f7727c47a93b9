"""A request's settings, both ways."""

from typing import Any

from dragoman import Settings, WriteContext
from dragoman.toolkit import CustomSetting, Setting, SettingsTable

# What the SDK's `chat` takes by name.
KEYWORDS = frozenset(
    """citation_options documents frequency_penalty k logprobs max_tokens messages model p
    presence_penalty priority response_format safety_mode seed stop_sequences strict_tools
    temperature thinking tool_choice tools""".split()
)


def _read_choice(choice: Any) -> dict[str, Any] | None:
    return {"tool_choice": choice.lower()} if choice in ("REQUIRED", "NONE") else None


def _write_choice(settings: Settings, context: WriteContext) -> dict[str, Any]:
    context.take(settings, "tool_choice")
    choice = settings.tool_choice
    return {"tool_choice": choice.upper()} if choice and choice != "auto" else {}


def _read_output(wanted: Any) -> dict[str, Any] | None:
    if type(wanted) is not dict or wanted.get("type") != "json_object":
        return None
    schema = wanted.get("json_schema") or wanted.get("schema") or {}  # The latter is version 1's.
    return {"output_schema": schema} if type(schema) is dict else None


def _write_output(settings: Settings, context: WriteContext) -> dict[str, Any]:
    if (schema := settings.output_schema) is None:
        return {}
    context.take(settings, "output_schema")
    return {
        "response_format": {"type": "json_object"} | ({"json_schema": schema} if schema else {})
    }


def _read_thinking(thinking: Any) -> dict[str, Any] | None:
    if type(thinking) is not dict or thinking.get("type") not in ("enabled", "disabled"):
        return None
    budget = 0 if thinking["type"] == "disabled" else thinking.get("token_budget") or -1
    return {"reasoning_budget": budget} if type(budget) is int else None


def _write_thinking(settings: Settings, context: WriteContext) -> dict[str, Any]:
    budget = settings.reasoning_budget
    if budget is None and settings.reasoning_effort == "none":
        context.take(settings, "reasoning_effort")
        budget = 0
    if budget is None:
        return {}
    context.take(settings, "reasoning_budget")
    limit = {"token_budget": budget} if budget > 0 else {}
    return {"thinking": {"type": "enabled" if budget else "disabled", **limit}}


SETTINGS = SettingsTable(
    Setting("model", "model"),
    Setting("max_tokens", "max_tokens"),
    Setting("temperature", "temperature", least=0),
    Setting("top_p", "p", least=0.01, most=0.99),
    Setting("top_k", "k", least=0, most=500),
    Setting("stop", "stop_sequences", most=5),
    Setting("seed", "seed"),
    CustomSetting(["tool_choice"], "tool_choice", read=_read_choice, write=_write_choice),
    CustomSetting(["output_schema"], "response_format", read=_read_output, write=_write_output),
    CustomSetting(["reasoning_budget"], "thinking", read=_read_thinking, write=_write_thinking),
)
