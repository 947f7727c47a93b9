"""A request's settings, both ways."""

from typing import Any

from dragoman import Settings, WriteContext
from dragoman.toolkit import CustomSetting, Setting, SettingsTable, without_nulls

_CHOICE = "generation_config.tool_choice"
_CHOICES = {"auto": "auto", "none": "none", "any": "required"}
_JSON = {"type": "text", "mime_type": "application/json"}


def _read_choice(choice: Any) -> dict[str, Any] | None:
    allowed = choice.get("allowed_tools") if type(choice) is dict else {"mode": choice}
    if type(allowed) is not dict:
        return None
    mode, names = _CHOICES.get(str(allowed.get("mode") or "auto")), allowed.get("tools") or []
    if not mode or type(names) is not list or any(type(name) is not str for name in names):
        return None
    return {"tool_choice": mode, "allowed_tools": tuple(names) or None}


def _write_choice(settings: Settings, context: WriteContext) -> dict[str, Any]:
    context.take(settings, "tool_choice", "allowed_tools")
    mode = "any" if settings.tool_choice == "required" else settings.tool_choice
    if settings.allowed_tools and mode != "none":
        allowed = {"mode": mode or "auto", "tools": list(settings.allowed_tools)}
        return {_CHOICE: {"allowed_tools": allowed}}
    return without_nulls({_CHOICE: mode})


def _read_output(wanted: Any) -> dict[str, Any] | None:
    (wanted,) = wanted if type(wanted) is list and len(wanted) == 1 else [wanted]
    if type(wanted) is not dict or not _JSON.items() <= wanted.items():
        return None
    schema = wanted.get("schema") or {}
    return {"output_schema": schema} if type(schema) is dict else None


def _write_output(settings: Settings, context: WriteContext) -> dict[str, Any]:
    if (schema := settings.output_schema) is None:
        return {}
    context.take(settings, "output_schema")
    return {"response_format": without_nulls({**_JSON, "schema": schema or None})}


def binding_keys(request: dict[str, Any], settings: Settings | None) -> list[str] | None:
    """The request's keys that still bind the model in a way that `settings` can't say."""
    settings, config = settings or Settings(), request.get("generation_config")
    is_left = {
        "response_format": request.get("response_format") and settings.output_schema is None,
        "generation_config": type(config) is dict
        and config.get("tool_choice")
        and not settings.tool_choice,
    }
    return [key for key in is_left if is_left[key]] or None


SETTINGS = SettingsTable(
    Setting("model", "model"),
    Setting("max_tokens", "generation_config.max_output_tokens"),
    Setting("temperature", "generation_config.temperature", least=0, most=2),
    Setting("top_p", "generation_config.top_p", least=0, most=1),
    Setting("stop", "generation_config.stop_sequences"),
    Setting("seed", "generation_config.seed"),
    CustomSetting(
        ("tool_choice", "allowed_tools"), _CHOICE, read=_read_choice, write=_write_choice
    ),
    CustomSetting(("output_schema",), "response_format", read=_read_output, write=_write_output),
    Setting("reasoning_effort", "generation_config.thinking_level", least="minimal", most="xhigh"),
)
