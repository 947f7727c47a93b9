"""The settings of `generateText`, both ways."""

from typing import Any

from dragoman import Settings, WriteContext
from dragoman.toolkit import CustomSetting, Setting, SettingsTable, without_nulls


def _read_choice(choice: Any, active: Any) -> dict[str, Any] | None:
    if type(choice) is dict and type(choice.get("toolName")) is str:
        return {"tool_choice": "required", "allowed_tools": (choice["toolName"],)}
    if choice not in (None, "auto", "none", "required"):
        return None
    if active is None:
        return {"tool_choice": choice}
    if type(active) is not list or not active or not all(type(name) is str for name in active):
        return None
    return {"tool_choice": choice, "allowed_tools": tuple(active)}


def _write_choice(settings: Settings, context: WriteContext) -> dict[str, Any]:
    context.take(settings, "tool_choice", "allowed_tools")
    names = list(settings.allowed_tools or ())
    if settings.tool_choice == "required" and len(names) == 1:
        return {"toolChoice": {"type": "tool", "toolName": names[0]}}
    return without_nulls({"toolChoice": settings.tool_choice, "activeTools": names or None})


SETTINGS = SettingsTable(
    Setting("max_tokens", "maxOutputTokens", "maxTokens"),
    Setting("temperature", "temperature"),
    Setting("top_p", "topP"),
    Setting("top_k", "topK"),
    Setting("stop", "stopSequences"),
    Setting("seed", "seed"),
    CustomSetting(
        ("tool_choice", "allowed_tools"),
        "toolChoice",
        "activeTools",
        read=_read_choice,
        write=_write_choice,
    ),
)
