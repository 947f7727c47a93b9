"""A model call's settings: GenAI's request attributes, and OpenInference's keyword arguments."""

from typing import Any

from dragoman import Conversation, Settings, WriteContext
from dragoman.toolkit import Fields, Setting, SettingsTable, parse_if_text, to_text

_PREFIX = "gen_ai.request."
_KEYWORDS = "llm.invocation_parameters"

# The first name is the convention's. The others are providers', which OpenInference passes on.
_NAMES = {
    "max_tokens": ("max_tokens", "max_completion_tokens", "max_output_tokens"),
    "temperature": ("temperature",),
    "top_p": ("top_p",),
    "top_k": ("top_k",),
    "stop": ("stop_sequences", "stop"),
    "seed": ("seed",),
}
_TABLE = SettingsTable(*[Setting(field, *names) for field, names in _NAMES.items()])
_KEYS = {_KEYWORDS} | {_PREFIX + name for names in _NAMES.values() for name in names}
_EXACT: dict[str, tuple[type, ...]] = {
    **dict.fromkeys(("max_tokens", "temperature", "top_p", "top_k", "seed"), (int, float)),
    "stop_sequences": (list,),
}


def read_settings(attributes: Fields, *, exact: bool = False) -> Settings | None:
    """`exact` leaves whatever `write_settings` wouldn't give back as it was."""
    if attributes.data.keys().isdisjoint(_KEYS):
        return None
    given = {
        key.removeprefix(_PREFIX): value
        for key, value in attributes.data.items()
        if type(key) is str and key.startswith(_PREFIX)
    }
    if exact:
        given = {key: value for key, value in given.items() if type(value) in _EXACT.get(key, ())}
    elif (
        type(given.get("top_k")) is float and given["top_k"].is_integer()
    ):  # The convention's type.
        given["top_k"] = int(given["top_k"])
    if settings := _TABLE.read(request := Fields(given, attributes)):
        attributes.ignore(*[_PREFIX + key for key in given.keys() - request.rest().keys()])
    elif not exact and type(keywords := parse_if_text(attributes.data.get(_KEYWORDS))) is dict:
        settings = _TABLE.read(request := Fields(keywords, attributes))
        if settings:
            attributes.leave(_KEYWORDS, to_text(request.rest()))
    return settings


def write_settings(conversation: Conversation, context: WriteContext) -> dict[str, Any]:
    request: dict[str, Any] = {}
    _TABLE.write(conversation, request, context)
    return {_PREFIX + key: value for key, value in request.items()}
