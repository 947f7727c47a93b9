"""What adapters are built from: a reader of JSON objects, the crossing steps, and small helpers."""

from .._contract.claim import Claim
from .._contract.documents import Document
from .._contract.fields import Fields
from .._contract.lazy import Lazy
from .._contract.renaming import Renaming
from .._model.credentials import is_credential, without_credentials
from .._model.events import (
    CallFragment,
    Delta,
    Event,
    PartEnd,
    PartStart,
    StreamError,
    TurnEnd,
    TurnStart,
    WholeMessage,
)
from .._model.json_text import from_text, to_text
from .._model.marks import bad_label, rejected_column, turn_weights
from .._model.pairing import answered_calls
from . import steps
from ._collector import collector_paused
from ._imports import require
from ._kept import extras_for, extras_without, hints_of, leftovers_of
from ._layout import dump_json, json_layout, key_order, order_keys
from ._markup import has_markup, write_markup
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
from ._settings import CustomSetting, Setting, SettingsTable
from ._tags import (
    arguments_key,
    leading_think,
    read_call_text,
    split_padding,
    write_call_text,
    write_tagged,
)
from ._times import to_time
from ._tool_lists import read_tools, with_tools
from ._turns import Turns
from ._values import (
    called_names,
    derived_extras,
    dig,
    first_value,
    merge_objects,
    one_of,
    parse_if_text,
    read_definition,
    read_role,
    take_if_string,
    take_thoughts,
    text_of,
    tool_call,
    total_usage,
    unpack_model,
    without_nulls,
    write_definition,
    write_text,
)
from .steps._edit import with_messages
from .streams._decoder import Decoder
from .streams._encoder import Encoder
from .streams._mend import fold_calls
from .tables._keys import Default, Extra, Key, Redundant, Signed, Tag
from .tables._nested_keys import Arguments, Content, Items
from .tables._rows import Custom, Shape
from .tables._table import Table

__all__ = [
    "Arguments",
    "CallFragment",
    "Claim",
    "Content",
    "Custom",
    "CustomSetting",
    "Decoder",
    "Default",
    "Delta",
    "Document",
    "Encoder",
    "Event",
    "Extra",
    "Fields",
    "Items",
    "Key",
    "Lazy",
    "PartEnd",
    "PartStart",
    "Redundant",
    "Renaming",
    "Setting",
    "SettingsTable",
    "Shape",
    "Signed",
    "StreamError",
    "Table",
    "Tag",
    "TurnEnd",
    "TurnStart",
    "Turns",
    "WholeMessage",
    "answered_calls",
    "arguments_key",
    "attributes",
    "bad_label",
    "called_names",
    "class_names",
    "collector_paused",
    "derived_extras",
    "dig",
    "dump_json",
    "extras_for",
    "extras_without",
    "first_value",
    "fold_calls",
    "from_text",
    "has_markup",
    "hints_of",
    "is_credential",
    "json_layout",
    "key_order",
    "leading_think",
    "leftovers_of",
    "media_bytes",
    "media_formats",
    "media_from_url",
    "media_kind",
    "media_text",
    "media_type_of",
    "media_types",
    "media_url",
    "merge_objects",
    "message_class",
    "one_of",
    "order_keys",
    "parse_if_text",
    "read_call_text",
    "read_definition",
    "read_role",
    "read_tools",
    "rejected_column",
    "require",
    "split_padding",
    "steps",
    "take_if_string",
    "take_thoughts",
    "text_of",
    "to_text",
    "to_time",
    "tool_call",
    "total_usage",
    "turn_weights",
    "unpack_model",
    "usual_role",
    "with_messages",
    "with_tools",
    "without_credentials",
    "without_nulls",
    "write_call_text",
    "write_definition",
    "write_markup",
    "write_tagged",
    "write_text",
]

# Tracebacks, help and pickles name a class as users import it.
for _name in __all__:
    if isinstance(_public := globals()[_name], type):
        _public.__module__ = __name__
