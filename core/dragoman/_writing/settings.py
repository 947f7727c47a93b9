"""The caller's own settings, and the model's name, which stays with its format."""

from collections.abc import Mapping
from typing import Any, get_args

import attrs

from .._contract.write_context import WriteContext
from .._model.construct import changed
from .._model.errors import InvalidInputError, OptionError, unknown_name
from .._model.messages import Conversation
from .._model.node import NOTHING
from .._model.settings import SETTINGS, Settings, ToolChoice
from .validate import validated


def checked_settings(given: Any) -> dict[str, Any]:
    """What `settings=` was given, as fields of `Settings`. `tool_choice` may name a tool."""
    if isinstance(given, Settings):
        given = {name: value for name in SETTINGS if (value := getattr(given, name)) is not None}
    if not isinstance(given, Mapping):
        raise OptionError(f"settings must be a dict, not a {type(given).__name__}")
    for name in given:
        if name not in SETTINGS:
            raise OptionError(unknown_name("setting", name, SETTINGS))
    values = dict(given)
    if "tool_choice" in values:
        choice = values["tool_choice"]
        if isinstance(choice, str) and choice not in get_args(ToolChoice):
            values |= {"tool_choice": "required", "allowed_tools": (choice,)}
        values.setdefault("allowed_tools", None)
    if "output_schema" in values:
        values = {"output_name": None, "output_strict": None} | values
    try:
        settings = validated(Conversation(settings=Settings(**values))).settings
    except (InvalidInputError, TypeError) as error:
        raise OptionError(f"a setting has the wrong type: {error}") from None
    return {name: getattr(settings, name) for name in values}


def with_settings(conversation: Conversation, given: Mapping[str, Any]) -> Conversation:
    settings = attrs.evolve(conversation.settings or Settings(), **given)
    extras = conversation.extras
    if "model" in given:  # It is the caller's now, whatever the request had.
        extras = {format: _without_model(kept) for format, kept in extras.items()}
    return changed(conversation, settings=settings, extras=extras)


def without_foreign_model(conversation: Conversation, context: WriteContext) -> Conversation:
    """A model that another format's request named is another vendor's product."""
    if (settings := conversation.settings) is None or settings.model is None:
        return conversation
    for format, kept in conversation.extras.items():
        if format != context.format and kept.get("hints", NOTHING).get("model") == settings.model:
            return context.evolve(conversation, settings=context.evolve(settings, model=None))
    return conversation


def _without_model(kept: Mapping[str, Any]) -> Mapping[str, Any]:
    hints = {name: hint for name, hint in kept.get("hints", NOTHING).items() if name != "model"}
    return {**kept, "hints": hints} if "hints" in kept else kept
