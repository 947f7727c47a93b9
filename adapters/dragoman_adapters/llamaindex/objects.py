"""Live objects of LlamaIndex and of its workflows, as their dumps have them."""

import io
from typing import Any

from dragoman.toolkit import attributes

from .._values import class_names
from .media import KEYS


def unpack(value: Any) -> Any:
    classes = class_names(value)
    if "BaseContentBlock" in classes and getattr(value, "block_type", None) in KEYS:
        key = KEYS[value.block_type][0]
        return {**attributes(value), key: _data(getattr(value, key))}
    if "BaseMemory" in classes:
        return value.get_all()
    if "Context" in classes:
        return value.to_dict()
    if "StopEvent" in classes:
        return {"result": value.result}
    if "ToolOutput" in classes:  # The tool's own objects, which `blocks` has as the model saw them.
        return {key: getattr(value, key) for key in ("blocks", "tool_name", "is_error")}
    return NotImplemented


def _data(data: Any) -> Any:
    """Bytes are base64 already. A stream may be either, and the reader tells which."""
    if isinstance(data, io.IOBase):
        place = data.tell()
        data.seek(0)
        content = data.read()
        data.seek(place)
        return content
    return data.decode() if isinstance(data, bytes) and data.isascii() else data
