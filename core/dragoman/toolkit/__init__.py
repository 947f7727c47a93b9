"""What adapters are built from: a reader of JSON objects, the crossing steps, and small helpers."""

from .._contract.fields import Fields
from .._model.credentials import is_credential
from .._model.json_text import from_text, to_text
from .._model.pairing import answered_calls
from .._reading.to_json import attributes
from . import steps
from ._imports import require
from ._kept import extras_for, extras_without, hints_of, leftovers_of
from ._media import (
    media_bytes,
    media_formats,
    media_from_url,
    media_kind,
    media_text,
    media_type_of,
    media_types,
    media_url,
)
from ._roles import message_class, usual_role
from .steps._edit import with_messages

__all__ = [
    "Fields",
    "answered_calls",
    "attributes",
    "extras_for",
    "extras_without",
    "from_text",
    "hints_of",
    "is_credential",
    "leftovers_of",
    "media_bytes",
    "media_formats",
    "media_from_url",
    "media_kind",
    "media_text",
    "media_type_of",
    "media_types",
    "media_url",
    "message_class",
    "require",
    "steps",
    "to_text",
    "usual_role",
    "with_messages",
]
