"""The SDK's objects, and its keyword arguments."""

from typing import Any

from dragoman import WriteContext
from dragoman.toolkit import attributes

from ..common import with_extra_body
from .detect import KEYWORDS, SETTINGS


def unpack(value: Any) -> Any:
    """The SDK sends only the fields that were set, and so do we."""
    if not hasattr(value, "model_fields_set"):
        return NotImplemented
    fields = attributes(value, only_set=True, by_alias=True)
    unsent = getattr(value, "__api_exclude__", ())
    return {key: item for key, item in fields.items() if key not in unsent}


def build(data: Any, context: WriteContext) -> Any:
    if context.shape != "request":
        return data
    return with_extra_body(data, KEYWORDS, context, SETTINGS)
