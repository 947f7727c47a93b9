"""Ids of messages, calls and uploaded files."""

import re
from collections.abc import Container

from dragoman import Signature

# LiteLLM packs Gemini's signature into the call's id, which every client sends back.
PACKED = "__thought__"
_OPENAI_FILE = re.compile(r"file-(?!\d+$)[A-Za-z0-9]+")


def is_openai_file(file_id: str | None) -> bool:
    """An uploaded file is known only to the service that has it, and others' ids look different."""
    return bool(_OPENAI_FILE.fullmatch(file_id or ""))


def message_id(number: int, used: Container[str | None] = ()) -> str:
    """An id for a message that needs one. It is the same on every run, and none of the `used`."""
    id = f"msg_{number}"
    while id in used:
        id += "_"
    return id


def unpacked(id: str | None) -> tuple[str | None, Signature | None]:
    """A call's id, and the signature that was packed into it."""
    bare, _, value = (id or "").partition(PACKED)
    return (bare, Signature("google", value=value)) if bare and value else (id, None)
