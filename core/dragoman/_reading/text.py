"""Parses text given in place of data: one or more JSON documents, or server-sent events."""

import io
import json
import re
from typing import Any

from .._model.errors import InvalidInputError, is_system_fault, one_line
from .json_documents import TextError, documents
from .server_sent import events

_EVENTS = re.compile(r"[\s\ufeff]*+(?:(?:event|id|retry)?:[^\r\n]*+\s*+)*+data:")


def decode(data: bytes) -> str:
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InvalidInputError(
            f"line {line} is neither UTF-8 nor UTF-16; save it so, or if it is a compressed or "
            "binary file, give its path to read_file"
        ) from None


def is_open_file(data: Any) -> bool:
    """The wrappers of `tempfile` and `codecs` are files in all but their class."""
    return isinstance(data, io.IOBase) or (
        type(data).__module__ in ("tempfile", "codecs") and hasattr(data, "read")
    )


def contents(file: Any, limit: int) -> Any:
    """The rest of an open file's text or bytes. Reading stops once it is past `limit`."""
    try:
        pieces, size = [file.read(0)], 0
        while size <= limit and (piece := file.read(1 << 20)):
            pieces.append(piece)
            size += len(piece)
    except Exception as error:  # It is closed, write-only, damaged or in another encoding.
        if is_system_fault(error):
            raise
        raise InvalidInputError(f"the open file can't be read ({one_line(error)})") from error
    return pieces[0].join(pieces[1:])


def is_event_stream(text: str) -> bool:
    return _EVENTS.match(text) is not None


def parse(text: str) -> Any:
    """The document that `text` holds. Several, or a stream's events, come as a list."""
    try:
        if is_event_stream(text):
            return events(text)
        found = [document for document, _, _ in documents(text)]
    except TextError as error:
        raise InvalidInputError(f"line {error.line}: {error.message}") from None
    if not found:
        raise InvalidInputError("the text is empty; expected JSON")
    return found[0] if len(found) == 1 else found
