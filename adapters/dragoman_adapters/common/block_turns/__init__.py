"""What Anthropic's and Bedrock's formats share: turns of blocks, with results in the user's."""

from . import rules
from .history import Block, History, is_own
from .values import (
    ID,
    bare_texts,
    cut,
    is_redacted,
    object_schema,
    plain_type,
    text_bytes,
)

__all__ = [
    "ID",
    "Block",
    "History",
    "bare_texts",
    "cut",
    "is_own",
    "is_redacted",
    "object_schema",
    "plain_type",
    "rules",
    "text_bytes",
]
