"""The SDK's objects, and its keyword arguments."""

from typing import Any

from dragoman import WriteContext
from dragoman.toolkit import attributes

from ..common import with_extra_body
from .kinds import KEYWORDS


def unpack(value: Any) -> Any:
    # The SDK sends only the fields that were set, and so do we.
    is_model = hasattr(value, "model_fields_set")
    return attributes(value, only_set=True, by_alias=True) if is_model else NotImplemented


def build(data: Any, context: WriteContext) -> Any:
    return with_extra_body(data, KEYWORDS, context) if context.shape == "request" else data
