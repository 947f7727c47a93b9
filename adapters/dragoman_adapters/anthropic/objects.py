"""The SDK's objects, and its keyword arguments."""

from typing import Any

from dragoman import WriteContext

from ..common import sent_fields, with_extra_body
from .detect import KEYWORDS, SETTINGS

_UNSTREAMED = 21_333  # Above it, the client refuses a call that has no stream and no timeout.


def unpack(value: Any) -> Any:
    if (fields := sent_fields(value)) is NotImplemented:
        return NotImplemented
    unsent = getattr(value, "__api_exclude__", ())
    return {key: item for key, item in fields.items() if key not in unsent}


def build(data: Any, context: WriteContext) -> Any:
    if context.shape != "request":
        return data
    keywords = with_extra_body(data, KEYWORDS, context, SETTINGS)
    length = keywords.get("max_tokens")
    if not context.native and type(length) is int and length > _UNSTREAMED:
        seconds = keywords.setdefault("timeout", length * 3600 // 128_000)  # Its own estimate.
        message = f"the client needs a timeout for max_tokens of {length}; it is {seconds} seconds"
        context.note("change", "setting-missing", message, {"timeout": seconds})
    return keywords
