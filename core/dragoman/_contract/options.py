"""A writer's own options."""

from collections.abc import Mapping
from typing import Any

from .._model.errors import OptionError, unknown_name
from .adapter import Adapter


def options_for(adapter: Adapter, given: Mapping[str, Any] | None) -> dict[str, Any]:
    options = {"issuer": None} if "signatures" in adapter.holds else {}
    options.update(adapter.options)
    if given is not None and not isinstance(given, Mapping):
        raise OptionError(f"options must be a dict, not a {type(given).__name__}")
    for name, value in (given or {}).items():
        if name not in options:
            raise OptionError(unknown_name(f"option of {adapter.name}", name, options))
        default = options[name]
        if name == "issuer" and value is not None:
            default = ""
        if default is not None and not isinstance(value, type(default)):
            raise OptionError(f"the option {name!r} takes a {type(default).__name__}: {value!r}")
        options[name] = value
    return options
