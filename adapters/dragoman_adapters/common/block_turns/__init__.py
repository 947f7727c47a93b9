"""What Anthropic's and Bedrock's formats share: turns of blocks, with results in the user's."""

from . import rules
from .history import Block, History, is_own
from .values import (
    ID,
    bare_texts,
    is_redacted,
    object_schema,
    plain_type,
    split_text,
    text_bytes,
)

__all__ = [
    "ID",
    "Block",
    "History",
    "bare_texts",
    "is_own",
    "is_redacted",
    "object_schema",
    "plain_type",
    "rules",
    "split_text",
    "text_bytes",
]
