"""A request's settings, both ways."""

from typing import Any

from dragoman import Settings, WriteContext
from dragoman.toolkit import CustomSetting, Setting, SettingsTable, without_nulls

from .kinds import Item


def _named(tool: Any) -> str | None:
    if type(tool) is not dict or tool.get("type") not in ("function", "custom", "namespace"):
        return None
    name, namespace = tool.get("name"), tool.get("namespace")
    if type(name) is not str:
        return None
    return f"{namespace}.{name}" if namespace else name


def _read_choice(choice: Any) -> Item | None:
    if choice in ("auto", "none", "required"):
        return {"tool_choice": choice}
    if name := _named(choice):
        return {"tool_choice": "required", "allowed_tools": (name,)}
    if type(choice) is not dict or choice.get("mode") not in ("auto", "required"):
        return None
    names = tuple(map(_named, choice["tools"])) if type(choice.get("tools")) is list else ()
    return {"tool_choice": choice["mode"], "allowed_tools": names} if names and all(names) else None


def _write_choice(settings: Settings, context: WriteContext) -> Item:
    context.take(settings, "tool_choice", "allowed_tools")
    mode = settings.tool_choice
    named = [{"type": "function", "name": name} for name in settings.allowed_tools or ()]
    if not named or mode == "none":
        return without_nulls({"tool_choice": mode})
    if mode == "required" and len(named) == 1:
        return {"tool_choice": named[0]}
    return {"tool_choice": {"type": "allowed_tools", "mode": mode or "auto", "tools": named}}


def with_custom_choice(request: Item) -> Item:
    """A choice must name a custom tool under that type, which only the definitions show."""
    choice, tools = request.get("tool_choice"), request.get("tools")
    if type(choice) is not dict or type(tools) is not list:
        return request
    custom = [tool.get("name") for tool in tools if tool.get("type") == "custom"]

    def typed(tool: Any) -> Any:
        return tool | {"type": "custom"} if _named(tool) and tool["name"] in custom else tool

    if type(choice.get("tools")) is list:
        choice = choice | {"tools": list(map(typed, choice["tools"]))}
    return request | {"tool_choice": typed(choice)}


def binding_keys(request: Item, settings: Settings | None) -> list[str] | None:
    """What binds the model though no setting can say it, such as the choice of a hosted tool."""
    keys = (
        ["max_tool_calls"]
        if settings and settings.tool_choice
        else ["max_tool_calls", "tool_choice"]
    )
    return [key for key in keys if request.get(key)] or None


def _read_output(wanted: Any) -> Item | None:
    if wanted == {"type": "json_object"}:
        return {"output_schema": {}}
    if type(wanted) is not dict or type(schema := wanted.get("schema")) is not dict:
        return None
    name, strict = wanted.get("name"), wanted.get("strict")
    if type(wanted.get("description")) is str:
        schema = {"description": wanted["description"], **schema}
    return {
        "output_schema": schema,
        "output_name": name if type(name) is str else None,
        "output_strict": strict if type(strict) is bool else None,
    }


def _write_output(settings: Settings, context: WriteContext) -> Item:
    if (schema := settings.output_schema) is None:
        return {}
    context.take(settings, "output_schema", "output_name", "output_strict")
    if not schema:
        return {"text.format": {"type": "json_object"}}
    # As with tools, the service takes a schema for strict unless it is told otherwise.
    name, strict = settings.output_name or "answer", bool(settings.output_strict)
    return {
        "text.format": {"type": "json_schema", "name": name, "schema": schema, "strict": strict}
    }


SETTINGS = SettingsTable(
    Setting("model", "model"),
    Setting("max_tokens", "max_output_tokens", least=16),
    Setting("temperature", "temperature", least=0, most=2),
    Setting("top_p", "top_p", least=0, most=1),
    CustomSetting(
        ("tool_choice", "allowed_tools"), "tool_choice", read=_read_choice, write=_write_choice
    ),
    Setting("parallel_calls", "parallel_tool_calls"),
    CustomSetting(
        ("output_schema", "output_name", "output_strict"),
        "text.format",
        read=_read_output,
        write=_write_output,
    ),
    Setting("reasoning_effort", "reasoning.effort"),
)
