"""A request's settings, both ways."""

from typing import Any

from dragoman import Settings, WriteContext
from dragoman.toolkit import CustomSetting, Setting, SettingsTable

from ..common import choice_of_one


def _write_output(settings: Settings, context: WriteContext) -> dict[str, Any]:
    """ERNIE can be asked for JSON, but not for a schema."""
    if (schema := settings.output_schema) is None:
        return {}
    context.take(settings, "output_schema")
    if schema:
        message = "erniebot takes no output_schema, and is asked for any JSON"
        context.note("content", "constraint-dropped", message, {"output_schema": schema})
    return {"response_format": "json_object"}


SETTINGS = SettingsTable(
    Setting("model", "model"),
    Setting("max_tokens", "max_output_tokens"),
    Setting("temperature", "temperature", least=0.0001, most=1),  # It must be above 0.
    Setting("top_p", "top_p", least=0, most=1),
    Setting("stop", "stop", most=4),
    choice_of_one(),
    CustomSetting(
        ("output_schema",),
        "response_format",
        read=lambda wanted: {"output_schema": {}} if wanted == "json_object" else None,
        write=_write_output,
    ),
)
