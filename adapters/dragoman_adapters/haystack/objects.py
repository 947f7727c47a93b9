"""Haystack's live objects, to data and back."""

from typing import Any

from dragoman import WriteContext
from dragoman.toolkit import require


def unpack(value: Any) -> Any:
    if hasattr(value, "_content") and hasattr(value, "to_dict"):
        return value.to_dict()
    if type(value).__name__ == "State":
        return value.data
    return NotImplemented


def build(data: Any, context: WriteContext) -> Any:
    message = require("haystack.dataclasses", "haystack-ai").ChatMessage
    return [message.from_dict(item) for item in data]
