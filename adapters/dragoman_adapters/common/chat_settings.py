"""Rows of a `SettingsTable` for the services that spell settings as Chat Completions does."""

from typing import Any

from dragoman import Settings, WriteContext
from dragoman.toolkit import CustomSetting, without_nulls

_CHOICE = ("tool_choice", "allowed_tools")


def _named(item: Any) -> str | None:
    function = (item.get("function") or item.get("custom")) if type(item) is dict else None
    name = function.get("name") if type(function) is dict else None
    return name if type(name) is str else None


def _read_choice(choice: Any) -> dict[str, Any] | None:
    if choice in ("auto", "none", "required", "any"):  # Mistral says "any".
        return {"tool_choice": "required" if choice == "any" else choice}
    if name := _named(choice):
        return {"tool_choice": "required", "allowed_tools": (name,)}
    allowed = choice.get("allowed_tools") if type(choice) is dict else None
    if type(allowed) is not dict or allowed.get("mode") not in ("auto", "required"):
        return None
    names = tuple(map(_named, allowed["tools"])) if type(allowed.get("tools")) is list else ()
    return (
        {"tool_choice": allowed["mode"], "allowed_tools": names} if names and all(names) else None
    )


def _write_choice(settings: Settings, context: WriteContext) -> dict[str, Any]:
    context.take(settings, "tool_choice", "allowed_tools")
    mode = settings.tool_choice
    named = [
        {"type": "function", "function": {"name": name}} for name in settings.allowed_tools or ()
    ]
    if not named or mode == "none":
        return without_nulls({"tool_choice": mode})
    if mode == "required" and len(named) == 1:
        return {"tool_choice": named[0]}
    allowed = {"mode": mode or "auto", "tools": named}
    return {"tool_choice": {"type": "allowed_tools", "allowed_tools": allowed}}


def _read_output(wanted: Any) -> dict[str, Any] | None:
    if wanted == {"type": "json_object"}:
        return {"output_schema": {}}
    given = wanted.get("json_schema") if type(wanted) is dict else None
    if type(given) is not dict or type(given.get("schema")) is not dict:
        return None
    name, strict, schema = given.get("name"), given.get("strict"), given["schema"]
    if type(given.get("description")) is str:
        schema = {"description": given["description"], **schema}
    return {
        "output_schema": schema,
        "output_name": name if type(name) is str else None,
        "output_strict": strict if type(strict) is bool else None,
    }


def _write_output(settings: Settings, context: WriteContext) -> dict[str, Any]:
    if (schema := settings.output_schema) is None:
        return {}
    context.take(settings, "output_schema", "output_name", "output_strict")
    given = {
        "name": settings.output_name or "answer",
        "schema": schema,
        "strict": settings.output_strict,
    }
    wanted = {"type": "json_schema", "json_schema": without_nulls(given)}
    return {"response_format": wanted if schema else {"type": "json_object"}}


def choice_of_one(*modes: str) -> CustomSetting:
    """The tool choice of a service that has these modes, and can name one tool but not several."""

    def write(settings: Settings, context: WriteContext) -> dict[str, Any]:
        mode, names = settings.tool_choice, settings.allowed_tools or ()
        if mode == "required" and len(names) == 1:
            return _write_choice(settings, context)
        if mode not in modes:
            return {}
        context.take(settings, "tool_choice")
        return {"tool_choice": mode}

    return CustomSetting(_CHOICE, "tool_choice", read=_read_choice, write=write)


CHAT_CHOICE = CustomSetting(_CHOICE, "tool_choice", read=_read_choice, write=_write_choice)
CHAT_OUTPUT = CustomSetting(
    ("output_schema", "output_name", "output_strict"),
    "response_format",
    read=_read_output,
    write=_write_output,
)
