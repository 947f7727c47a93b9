"""ADK's own objects, both ways."""

from typing import Any

from dragoman import WriteContext
from dragoman.toolkit import require, unpack_model


def unpack(value: Any) -> Any:
    is_own = any(cls.__module__.startswith("google.adk.") for cls in type(value).__mro__)
    return unpack_model(value, by_alias=True) if is_own else NotImplemented


def build(data: Any, context: WriteContext) -> Any:
    event = require("google.adk.events", "google-adk").Event
    return [event.model_validate(item) for item in data]
