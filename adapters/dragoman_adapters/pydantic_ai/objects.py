"""Pydantic AI's live objects, to data and back."""

import json
from typing import Any

from dragoman import WriteContext
from dragoman.toolkit import require


def unpack(value: Any) -> Any:
    if callable(getattr(value, "all_messages", None)):
        return {"messages": value.all_messages()}
    if getattr(value, "kind", None) not in ("request", "response"):
        return NotImplemented
    try:
        return _type_adapter().dump_python([value], mode="json", warnings=False)[0]
    except ValueError:  # A tool returned something that Pydantic AI itself can't save.
        return NotImplemented


def build(data: Any, context: WriteContext) -> Any:
    # Only from JSON text is base64 decoded to bytes.
    return _type_adapter().validate_json(json.dumps(data))


def _type_adapter() -> Any:
    return require("pydantic_ai.messages", "pydantic-ai-slim").ModelMessagesTypeAdapter
