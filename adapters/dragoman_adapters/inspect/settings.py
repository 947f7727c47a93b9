"""A `GenerateConfig`, and the tool choice of a model event."""

from typing import Any

from dragoman import Settings, WriteContext
from dragoman.toolkit import CustomSetting, Setting, SettingsTable


def _read_choice(choice: Any) -> dict[str, Any] | None:
    """Every event says "auto" unless it was told otherwise."""
    if type(choice) is dict and type(choice.get("name")) is str:
        return {"tool_choice": "required", "allowed_tools": (choice["name"],)}
    modes = {"any": "required", "none": "none"}
    return {"tool_choice": modes[choice]} if choice in ("any", "none") else None


def _unwritten(settings: Settings, context: WriteContext) -> dict[str, Any]:
    return {}


def _read_schema(wanted: Any) -> dict[str, Any] | None:
    if type(wanted) is not dict or type(wanted.get("json_schema")) is not dict:
        return None
    name, strict = wanted.get("name"), wanted.get("strict")
    return {
        "output_schema": without_keywords_unset(wanted["json_schema"]),
        "output_name": name if type(name) is str else None,
        "output_strict": strict if type(strict) is bool else None,
    }


def without_keywords_unset(schema: Any) -> Any:
    """A dump spells out every keyword of a schema."""
    if type(schema) is dict:
        return {k: without_keywords_unset(v) for k, v in schema.items() if v is not None}
    return [without_keywords_unset(item) for item in schema] if type(schema) is list else schema


SETTINGS = SettingsTable(
    Setting("max_tokens", "max_tokens"),
    Setting("temperature", "temperature"),
    Setting("top_p", "top_p"),
    Setting("top_k", "top_k"),
    Setting("stop", "stop_seqs"),
    Setting("seed", "seed"),
    Setting("parallel_calls", "parallel_tool_calls"),
    Setting("reasoning_effort", "reasoning_effort"),
    Setting("reasoning_budget", "reasoning_tokens"),
    # A written log has no events, and Inspect's class for schemas drops the keywords it lacks.
    CustomSetting(
        ("tool_choice", "allowed_tools"), "tool_choice", read=_read_choice, write=_unwritten
    ),
    CustomSetting(
        ("output_schema", "output_name", "output_strict"),
        "response_schema",
        read=_read_schema,
        write=_unwritten,
    ),
    shapes=("log",),
)
