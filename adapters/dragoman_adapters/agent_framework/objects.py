"""Agent Framework's live objects, to data and back."""

from typing import Any

from dragoman import WriteContext
from dragoman.toolkit import require


def unpack(value: Any) -> Any:
    return value.to_dict() if hasattr(value, "to_dict") else NotImplemented


def build(data: Any, context: WriteContext) -> Any:
    message = require("agent_framework", "agent-framework-core").Message
    return [message.from_dict(item) for item in data]
