"""Live objects of LlamaIndex and of its workflows, as their dumps have them."""

import io
from typing import Any

from dragoman import WriteContext
from dragoman.toolkit import attributes, class_names, require

from .media import KEYS

# Copies that no parser and no literal gives, so that `is` tells them from equal strings.
_LIVE_ROLES = {
    role: role.encode().decode()
    for role in ("system", "developer", "user", "assistant", "chatbot", "model", "tool", "function")
}


def holds_bytes(message: Any) -> bool:
    """Whether this was a live message or its `model_dump()`, and not JSON.

    Those hold base64 as bytes, which dragoman has encoded again. Only they have a `MessageRole`.
    """
    role = message.get("role")
    return type(role) is str and _LIVE_ROLES.get(role) is role


def unpack(value: Any) -> Any:
    classes = class_names(value)
    if "BaseContentBlock" in classes and getattr(value, "block_type", None) in KEYS:
        key = KEYS[value.block_type][0]
        return {**attributes(value), key: _data(getattr(value, key))}
    if "MessageRole" in classes:
        return _LIVE_ROLES.get(value.value, value.value)
    if "BaseMemory" in classes:
        return value.get_all()
    if "Context" in classes:
        return value.to_dict()
    if "StopEvent" in classes:
        return {"result": value.result}
    if "ToolOutput" in classes:  # The tool's own objects, which `blocks` has as the model saw them.
        return {key: getattr(value, key) for key in ("blocks", "tool_name", "is_error")}
    return NotImplemented


def build(data: Any, context: WriteContext) -> Any:
    message = require("llama_index.core.base.llms.types", "llama-index-core").ChatMessage
    return [message.model_validate(item) for item in data]


def _data(data: Any) -> Any:
    """Bytes, as in a `model_dump()`."""
    if isinstance(data, io.IOBase):
        place = data.tell()
        data.seek(0)
        content = data.read()
        data.seek(place)
        return content
    return data
