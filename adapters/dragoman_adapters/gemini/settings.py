"""A request's settings, both ways."""

from itertools import product
from typing import Any

from dragoman import Conversation, Settings, WriteContext
from dragoman.toolkit import CustomSetting, Setting, SettingsTable, without_nulls

from ..common import REQUEST_SHAPES
from .schema import to_json_schema
from .spelling import camel, snake

_CONFIG = "generationConfig."
_MODE, _NAMES = (
    f"toolConfig.functionCallingConfig.{key}" for key in ("mode", "allowedFunctionNames")
)
_TYPE, _SCHEMA, _OPENAPI = (
    _CONFIG + key for key in ("responseMimeType", "responseJsonSchema", "responseSchema")
)
_LEVEL = _CONFIG + "thinkingConfig.thinkingLevel"
_OUTPUT_KEYS = {"responseSchema", "responseJsonSchema", "responseFormat"}
_CHOICES = {"AUTO": "auto", "NONE": "none", "ANY": "required", "VALIDATED": "auto"}


def _read_top_k(value: Any) -> dict[str, Any] | None:
    """The SDK makes a float of it."""
    is_whole = type(value) is int or (type(value) is float and value.is_integer())
    return {"top_k": int(value)} if is_whole else None


def _write_top_k(settings: Settings, context: WriteContext) -> dict[str, Any]:
    context.take(settings, "top_k")
    return without_nulls({_CONFIG + "topK": settings.top_k})


def _read_choice(mode: Any, names: Any) -> dict[str, Any] | None:
    mode, names = str(mode).upper(), names or []
    if type(names) is not list or any(type(name) is not str for name in names):
        return None
    if mode not in _CHOICES or (mode == "VALIDATED" and not names):
        return None
    return {"tool_choice": _CHOICES[mode], "allowed_tools": tuple(names) or None}


def _write_choice(settings: Settings, context: WriteContext) -> dict[str, Any]:
    """Only the modes `ANY` and `VALIDATED` take names."""
    context.take(settings, "tool_choice", "allowed_tools")
    choice, names = settings.tool_choice, settings.allowed_tools
    if names and choice != "none":
        return {_MODE: "ANY" if choice == "required" else "VALIDATED", _NAMES: list(names)}
    return {_MODE: "ANY" if choice == "required" else choice.upper()} if choice else {}


def _read_output(media_type: Any, schema: Any, openapi: Any) -> dict[str, Any] | None:
    schema = to_json_schema(openapi or {}) if schema is None else schema
    is_json = media_type == "application/json" and type(schema) is dict
    return {"output_schema": schema} if is_json else None


def _write_output(settings: Settings, context: WriteContext) -> dict[str, Any]:
    if (schema := settings.output_schema) is None:
        return {}
    context.take(settings, "output_schema")
    return without_nulls({_TYPE: "application/json", _SCHEMA: schema or None})


class _Level(Setting):
    def write(self, settings: Settings, context: WriteContext) -> dict[str, Any]:
        return {path: level.upper() for path, level in super().write(settings, context).items()}


def one_way_to_think(conversation: Conversation, context: WriteContext) -> Conversation:
    """Gemini takes a level or a budget, but not both. Only a budget of 0 turns thinking off."""
    settings = conversation.settings
    if settings is None or settings.reasoning_effort is None or context.shape not in REQUEST_SHAPES:
        return conversation
    effort, budget = settings.reasoning_effort, settings.reasoning_budget
    if effort == "none" and not context.checking:
        context.take(settings, "reasoning_effort")
        settings = context.evolve(settings, reasoning_effort=None, reasoning_budget=0)
    elif budget is not None:
        # A budget of -1 leaves the amount to the model, and so says less than a level.
        name, value = ("reasoning_budget", budget) if budget < 0 else ("reasoning_effort", effort)
        problem = "Gemini takes a thinking level or a budget, but not both"
        if context.fault("setting-illegal", problem, f"remove {name}", {name: value}, at=settings):
            context.take(settings, name)
            settings = context.evolve(settings, **{name: None})
    return context.evolve(conversation, settings=settings)


def binding_keys(request: dict[str, Any], settings: Settings | None) -> list[str] | None:
    """The request's keys that still bind the model in a way that `settings` can't say."""
    settings, keys = settings or Settings(), []
    for key, config in request.items():
        if camel(key) not in ("generationConfig", "toolConfig") or type(config) is not dict:
            continue
        given = {camel(name) for name, value in config.items() if value}
        if (settings.output_schema is None and given & _OUTPUT_KEYS) or (
            settings.tool_choice is None and "functionCallingConfig" in given
        ):
            keys.append(key)
    return keys or None


def _spellings(path: str) -> list[str]:
    steps = [dict.fromkeys((step, snake(step))) for step in path.split(".")]
    # The later keys' case mostly follows the first one's, so all in snake_case comes first.
    return [".".join(keys) for keys in product(*steps)][:0:-1]


SETTINGS = SettingsTable(
    Setting("model", "model"),
    Setting("max_tokens", _CONFIG + "maxOutputTokens"),
    Setting("temperature", _CONFIG + "temperature", least=0, most=2),
    Setting("top_p", _CONFIG + "topP", least=0, most=1),
    CustomSetting(("top_k",), _CONFIG + "topK", read=_read_top_k, write=_write_top_k),
    Setting("stop", _CONFIG + "stopSequences", most=5),
    Setting("seed", _CONFIG + "seed", least=-(2**31), most=2**31 - 1),
    CustomSetting(
        ("tool_choice", "allowed_tools"), _MODE, _NAMES, read=_read_choice, write=_write_choice
    ),
    CustomSetting(
        ("output_schema",), _TYPE, _SCHEMA, _OPENAPI, read=_read_output, write=_write_output
    ),
    _Level("reasoning_effort", _LEVEL, most="xhigh"),
    Setting("reasoning_budget", _CONFIG + "thinkingConfig.thinkingBudget", least=-1),
    spellings=_spellings,
)
