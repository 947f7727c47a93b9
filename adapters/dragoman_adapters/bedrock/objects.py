"""Turns a request's base64 into bytes, since botocore would encode the text once more."""

from typing import Any

from dragoman import WriteContext

from .media import decoded

# The settings whose keys are the user's own.
FREE_FORM = ("additionalModelRequestFields", "promptVariables", "requestMetadata")
_BLOBS = ("bytes", "redactedContent")
_USER_DATA = ("input", "json")


def with_bytes(value: Any, context: WriteContext) -> Any:
    """Turns or settings with bytes for base64, and without the nulls that botocore refuses."""
    if type(value) is list:
        return [with_bytes(item, context) for item in value]
    if type(value) is not dict:
        return value
    built = {}
    for key, item in value.items():
        if key in _USER_DATA or key == "metadata" or key == "providerData":
            built[key] = item
        elif key in _BLOBS and type(item) is str:
            built[key] = _bytes(item, context)
        elif item is not None:
            built[key] = with_bytes(item, context)
    return built


def _bytes(text: str, context: WriteContext) -> bytes | str:
    if (data := decoded(text)) is not None:
        return data
    message = "this data is no base64, so it stays text where the SDK expects bytes"
    context.note("problem", "not-base64", message, text)
    return text
