"""Parses text given in place of data: one or more JSON documents, or server-sent events."""

import io
import json
import re
from collections.abc import Iterator
from typing import Any

from .._model.errors import InvalidInputError, LimitError, is_system_fault, one_line
from .._model.json_text import MAX_DEPTH, decode_prefix

_SPACE = re.compile(r"[ \t\r\n\ufeff]*")
_EVENTS = re.compile(r"[\s\ufeff]*+(?:(?:event|id|retry)?:[^\r\n]*+\s*+)*+data:")
_PYTHON = re.compile(r"'|(None|True|False)\b|\w+\(|\(|<\w")


class TextError(InvalidInputError):
    """Text that isn't JSON. `line` counts from 1, and `cut_off` says that it merely stops early."""

    line: int = 1
    cut_off: bool = False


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
            return list(events(text))
        found = [document for document, _, _ in documents(text)]
    except TextError as error:
        raise InvalidInputError(f"line {error.line}: {error.message}") from None
    if not found:
        raise InvalidInputError("the text is empty; expected JSON")
    return found[0] if len(found) == 1 else found


def documents(text: str, start: int = 0) -> Iterator[tuple[Any, int, int]]:
    """Each JSON document in `text`, with where it starts and ends."""
    start = _skip_space(text, start)
    while start < len(text):
        try:
            document, end = decode_prefix(text, start)
        except RecursionError:
            raise LimitError(f"the data is nested over {MAX_DEPTH} levels deep") from None
        except json.JSONDecodeError as error:
            raise _explain(text, error) from None
        except OverflowError as error:
            raise LimitError(str(error)) from None
        except ValueError:
            raise LimitError("a number has more digits than Python converts") from None
        yield document, start, end
        start = _skip_space(text, end)


def _skip_space(text: str, start: int) -> int:
    match = _SPACE.match(text, start)
    return match.end() if match else start


def _explain(text: str, error: json.JSONDecodeError) -> TextError:
    rest = text[error.pos : error.pos + 4096].rstrip()
    before = text[max(error.pos - 4096, 0) : error.pos].rstrip()
    cut_off = (
        not rest
        or error.msg.startswith("Unterminated")
        or (error.msg.startswith("Invalid \\u") and len(rest) < 7)
        or any(word.startswith(rest) for word in ("true", "false", "null", "-"))
    )
    if cut_off:
        reason = "the JSON is cut off before its end"
    elif _PYTHON.match(rest):
        reason = f"a Python repr, not JSON, at column {error.colno}; save it with json.dumps"
    elif rest.startswith("```"):
        reason = "a Markdown code fence, not JSON; remove the lines with ```"
    elif rest.startswith(("//", "/*", "#")):
        reason = f"not JSON: a comment at column {error.colno}; remove it"
    elif "trailing comma" in error.msg or (rest[0] in "]}" and before.endswith(",")):
        reason = f"not JSON: a comma before a closing bracket, near column {error.colno}; remove it"
    else:
        cause = error.msg.removesuffix(" at").lower()
        reason = f"not JSON ({cause} at column {error.colno}, before {rest[:20]!r})"
    failure = TextError(reason)
    failure.line = text.rstrip().count("\n") + 1 if cut_off else error.lineno
    failure.cut_off = cut_off
    return failure


def events(text: str) -> Iterator[Any]:
    """The payloads of server-sent events.

    A last event that stops short is left out: the reader sees a stream without its end, and
    says so.
    """
    pending: list[str] = []  # An event's lines, while they aren't yet a whole document.
    lines = re.split(r"\r\n|\r|\n", text.lstrip("\ufeff").rstrip())
    for number, line in enumerate(lines, 1):
        field, _, value = line.lstrip().partition(":")
        if field[:1] in ("{", "["):  # A body, such as an error, in place of an event.
            field, value = "data", line
        if is_data := field == "data" and value.strip() not in ("", "[DONE]"):
            pending.append(value)
        is_last = number == len(lines)
        if pending and (len(pending) == 1 or not is_data or is_last):
            try:
                yield from [payload for payload, _, _ in documents("\n".join(pending))]
                pending.clear()
            except TextError as error:
                error.line = number
                if not error.cut_off or not is_data:
                    raise
