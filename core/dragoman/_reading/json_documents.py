"""Finds the JSON documents in text, and explains text that is none."""

import json
import re
from collections.abc import Iterator
from typing import Any

from .._model.errors import InvalidInputError, LimitError, excerpt
from .._model.json_text import MAX_DEPTH, decode_prefix

_SPACE = re.compile(r"[ \t\r\n\ufeff]*")
_PYTHON = re.compile(r"'|(None|True|False)\b|\w+\(|\(|<\w")


class TextError(InvalidInputError):
    """Text that isn't JSON. `line` counts from 1, and `cut_off` says that it merely stops early."""

    line: int = 1
    cut_off: bool = False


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
        reason = f"not JSON ({cause} at column {error.colno}, before {excerpt(rest, 40)!r})"
    failure = TextError(reason)
    failure.line = text.rstrip().count("\n") + 1 if cut_off else error.lineno
    failure.cut_off = cut_off
    return failure
