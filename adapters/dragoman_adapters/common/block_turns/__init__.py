"""What Anthropic's and Bedrock's formats share: turns of blocks, with results in the user's."""

from . import rules
from .history import Block, History, is_own
from .values import (
    ID,
    bare_texts,
    cut,
    filled,
    is_redacted,
    joined_input,
    object_schema,
    plain_type,
    read_call,
    read_id,
    text_bytes,
    write_input,
)

__all__ = [
    "ID",
    "Block",
    "History",
    "bare_texts",
    "cut",
    "filled",
    "is_own",
    "is_redacted",
    "joined_input",
    "object_schema",
    "plain_type",
    "read_call",
    "read_id",
    "rules",
    "text_bytes",
    "write_input",
]
