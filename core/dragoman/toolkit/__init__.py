"""What adapters are built from: a reader of JSON objects, the crossing steps, and small helpers."""

from .._contract.documents import Document
from .._contract.fields import Fields
from .._contract.lazy import Lazy
from .._model.credentials import is_credential
from .._model.json_text import from_text, to_text
from .._model.pairing import answered_calls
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
from ._objects import attributes, class_names
from ._roles import message_class, usual_role
from ._turns import Turns
from .steps._edit import with_messages
from .tables._keys import Arguments, Content, Default, Items, Key, Rare, Signed, Tag
from .tables._rows import Custom, Shape
from .tables._table import Table

__all__ = [
    "Arguments",
    "Content",
    "Custom",
    "Default",
    "Document",
    "Fields",
    "Items",
    "Key",
    "Lazy",
    "Rare",
    "Shape",
    "Signed",
    "Table",
    "Tag",
    "Turns",
    "answered_calls",
    "attributes",
    "class_names",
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
