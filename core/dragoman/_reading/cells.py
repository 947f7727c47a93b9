"""The names of columns that have a meaning, and data that a cell holds as text."""

import ast
import re
from typing import Any

from .._model.errors import LimitError
from .._model.json_text import from_text
from .to_json import plain

# For each name of a record's first half, the names of its second.
HALVES = {
    "request": ("response",),
    "request_body": ("response_body",),
    "requestBody": ("responseBody",),
    "modelInput": ("modelOutput",),
    "messages": ("response", "completion"),
    "proxy_server_request": ("response",),
    "input": ("output", "response"),
    "inputs": ("outputs",),
    "prompt": ("completion", "response"),
}


def _ids(*nouns: str) -> tuple[str, ...]:
    """Each noun's id as databases and languages spell it. The usual spelling comes first."""
    endings = ("_id", "Id", "ID", "_ID", "id", "-id", ".id", " id", " Id", " ID", "_uuid")
    cases = (str.lower, str.title, str.upper)
    return tuple(case(noun) + end for noun in nouns for case in cases for end in endings)


CONVERSATION_IDS = (
    *(*_ids("conversation"), "conversation"),
    *(*_ids("conv", "thread", "chat", "dialogue", "dialog", "session"), "thread", "session"),
)
USER_IDS = _ids("user")
SPEAKERS = ("role", "speaker", "sender", "author")
TEXTS = ("content", "text", "message", "utterance")
REFERENCES = ("reference", "ground_truth", "target", "expected", "expected_output")

_LITERAL = re.compile(r"""[\[\s]*\{\s*['"]""").match
_PAIRS = re.compile(r"""(?s)\[[\[(]['"].*?['"], ['"]""").match  # A history as pairs of texts.
_STRINGS = re.compile(r"""'(?:[^'\\]++|\\.)*+'?|"(?:[^"\\]++|\\.)*+"?""")
_LONGEST_LITERAL = 8 << 20
_MOST_SYNTAX = 250_000  # Python's parser takes 500 bytes for each character outside strings.


def is_reference(name: Any) -> bool:
    return name in REFERENCES or str(name).startswith(("expected", "reference_", "ground_truth"))


def is_message(item: Any) -> bool:
    return type(item) is dict and type(item.get("role")) is str and "content" in item


def is_unattributed(cell: Any) -> bool:
    """Whether a cell is parts of bare text, which don't show who said them."""
    match cell:
        case {"parts": [{"text": str(), **tags}, *_], **others}:
            return not any(tags.values()) and not any(others.values())
    return False


def unquoted(value: Any) -> Any:
    """The data that a cell holds as JSON text or as Python's repr, and else the cell itself."""
    if type(value) is not str or value.lstrip()[:1] not in ("[", "{"):
        return value
    data = from_text(value, value)
    return _literal(value) if data is value and (_LITERAL(value) or _PAIRS(value)) else data


def is_broken(value: Any) -> bool:
    """Whether a cell starts as a list of objects does, yet can't be parsed."""
    if type(value) is not str or not value.startswith("[") or not _LITERAL(value):
        return False
    return unquoted(value) is value


def _literal(text: str) -> Any:
    if len(text) > _LONGEST_LITERAL:
        raise LimitError(f"a Python literal is over {_LONGEST_LITERAL} bytes; save it as JSON")
    if len(text) > _MOST_SYNTAX and len(_STRINGS.sub("s", text)) > _MOST_SYNTAX:
        raise LimitError("a Python literal has too many values; save it as JSON")
    try:
        # NumPy puts a line break between an array's items. A string's repr has none.
        return plain(ast.literal_eval(text.strip().replace("}\n {", "}, {")))
    except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        return text
