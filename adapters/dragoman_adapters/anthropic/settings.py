"""A request's settings, both ways."""

from typing import Any

from dragoman import Settings, WriteContext
from dragoman.toolkit import CustomSetting, Setting, SettingsTable

from ..common.block_turns.settings import forced_tool, thinking

_MODES = {"auto": "auto", "none": "none", "any": "required", "tool": "required"}
_SERIAL = "disable_parallel_tool_use"


def _read_choice(choice: Any) -> dict[str, Any] | None:
    if type(choice) is not dict or (kind := str(choice.get("type"))) not in _MODES:
        return None
    if kind == "tool" and type(choice.get("name")) is not str:
        return None
    return {
        "tool_choice": _MODES[kind],
        "allowed_tools": (choice["name"],) if kind == "tool" else None,
        "parallel_calls": not choice[_SERIAL] if type(choice.get(_SERIAL)) is bool else None,
    }


def _write_choice(settings: Settings, context: WriteContext) -> dict[str, Any]:
    mode, parallel = settings.tool_choice, settings.parallel_calls
    context.take(settings, "tool_choice", "parallel_calls")
    if mode is None and parallel is None:
        return {}
    choice: dict[str, Any] = {"type": "any" if mode == "required" else mode or "auto"}
    if name := forced_tool(settings):
        choice = {"type": "tool", "name": name}
    if name or mode == "none":
        context.take(settings, "allowed_tools")
    if parallel is not None and mode != "none":
        choice[_SERIAL] = not parallel
    return {"tool_choice": choice}


def _read_output(wanted: Any, older: Any) -> dict[str, Any] | None:
    schema = given.get("schema") if type(given := wanted or older) is dict else None
    return {"output_schema": schema} if type(schema) is dict else None


def _write_output(settings: Settings, context: WriteContext) -> dict[str, Any]:
    if not settings.output_schema:
        return {}
    context.take(settings, "output_schema", "output_strict")  # The schema always binds.
    return {"output_config.format": {"type": "json_schema", "schema": settings.output_schema}}


# The SDK has no arguments for sampling, so a logged call has those in `extra_body`.
SETTINGS = SettingsTable(
    Setting("model", "model"),
    Setting("max_tokens", "max_tokens", required=4096),
    Setting("temperature", "temperature", "extra_body.temperature", least=0, most=1),
    Setting("top_p", "top_p", "extra_body.top_p", least=0, most=1),
    Setting("top_k", "top_k", "extra_body.top_k"),
    Setting("stop", "stop_sequences"),
    CustomSetting(
        ("tool_choice", "allowed_tools", "parallel_calls"),
        "tool_choice",
        read=_read_choice,
        write=_write_choice,
    ),
    CustomSetting(
        ("output_schema",),
        "output_config.format",
        "output_format",
        read=_read_output,
        write=_write_output,
    ),
    Setting("reasoning_effort", "output_config.effort", least="low"),
    thinking("thinking"),
)
