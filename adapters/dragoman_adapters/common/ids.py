"""Ids of messages and of uploaded files."""

import re
from collections.abc import Container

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
