"""botocore's streams in, and its keywords out. It needs bytes: it would encode base64 again."""

from typing import Any

from dragoman import WriteContext

from ..common import only_known
from .detect import SETTINGS
from .media import decoded

# The settings whose keys are the user's own.
_FREE_FORM = ("additionalModelRequestFields", "promptVariables", "requestMetadata")
_BLOBS = ("bytes", "redactedContent")
_USER_DATA = ("input", "json")


def unpack(value: Any) -> Any:
    return list(value) if type(value).__name__ == "EventStream" else NotImplemented


def build(data: Any, context: WriteContext) -> Any:
    if context.shape in ("batch", "training"):  # These go to a file, and not to the SDK.
        return data
    if type(data) is list or context.shape == "response":
        return _with_bytes(data, context)
    keywords = only_known(data, SETTINGS | {"system", "messages"}, context)
    return {
        key: value if key in _FREE_FORM else _with_bytes(value, context)
        for key, value in keywords.items()
    }


def _with_bytes(value: Any, context: WriteContext) -> Any:
    """Turns or settings with bytes for base64, and without the nulls that botocore refuses."""
    if type(value) is list:
        return [_with_bytes(item, context) for item in value]
    if type(value) is not dict:
        return value
    built = {}
    for key, item in value.items():
        if key in _USER_DATA or key == "metadata" or key == "providerData":
            built[key] = item
        elif key in _BLOBS and type(item) is str:
            built[key] = _bytes(item, context)
        elif item is not None:
            built[key] = _with_bytes(item, context)
    return built


def _bytes(text: str, context: WriteContext) -> bytes | str:
    if (data := decoded(text)) is not None:
        return data
    message = "this data is no base64, so it stays text where the SDK expects bytes"
    context.note("problem", "not-base64", message, text)
    return text
