"""The arguments of a call that OpenAI ran itself, which come as JSON text or as an object."""

from collections.abc import Mapping
from typing import Any

from dragoman.toolkit import dump_json, from_text, json_layout

__all__ = ["read_arguments", "write_arguments"]


def read_arguments(given: Any, hints: dict[str, Any]) -> Any:
    """A server call's arguments, parsed if they are an object's text. `hints` learn the layout."""
    if given is None:
        hints["no_arguments"] = True
        return {}
    if type(given) is not str:
        return given
    arguments = from_text(given) if given.strip() else {}
    if type(arguments) is not dict:
        return given
    layout = json_layout(given, arguments)
    hints["arguments"] = {"layout": layout}
    if dump_json(arguments, layout) != given:
        hints["arguments"]["text"] = given
    return arguments


def write_arguments(arguments: Any, hints: Mapping[str, Any]) -> Any:
    """The reverse of `read_arguments`. Text in a layout of its own comes back until an edit."""
    spelling = hints.get("arguments")
    if spelling is None:
        return None if hints.get("no_arguments") and not arguments else arguments
    if "text" in spelling and from_text(spelling["text"], {}) == arguments:
        return spelling["text"]
    return dump_json(arguments, spelling.get("layout"))
