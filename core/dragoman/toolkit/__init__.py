"""What adapters are built from: a reader of JSON objects, the crossing steps, and small helpers."""

from .._fields import Fields
from .._json import from_text, to_text
from .._media import media_bytes, media_from_url, media_kind, media_type_of
from .._pairing import answered_calls
from .._plain import attributes
from . import steps
from ._imports import require

__all__ = [
    "Fields",
    "answered_calls",
    "attributes",
    "from_text",
    "media_bytes",
    "media_from_url",
    "media_kind",
    "media_type_of",
    "require",
    "steps",
    "to_text",
]
