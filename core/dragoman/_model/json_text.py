"""JSON text in and out, with the limits that hold everywhere."""

import contextlib
import functools
import json
from collections.abc import Callable, Iterable
from datetime import datetime
from typing import Any

MAX_DEPTH = 200
MAX_BYTES = 512 * 1024 * 1024
SCALARS = frozenset({str, int, float, bool, type(None)})

_encode = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode
_compact = json.JSONEncoder(ensure_ascii=False, check_circular=False, separators=(",", ":")).encode


def _finite(text: str) -> float:
    """Python would read 1e999 as infinity, and write that."""
    number = float(text)
    if number in _INFINITE:
        raise OverflowError(f"the number {text[:40]} is too large to hold")
    return number


_INFINITE = (float("inf"), float("-inf"))
_decoder = json.JSONDecoder(parse_float=_finite)
decode_prefix = _decoder.raw_decode
_scan = _decoder.scan_once  # type: ignore[attr-defined]


def to_text(value: Any) -> str:
    """A string as it is, and any other JSON data as JSON text with non-ASCII left unescaped."""
    return value if type(value) is str else _encode(value)


def to_line(value: Any, indent: int | None = None) -> bytes:
    """JSON as UTF-8. A lone surrogate, which UTF-8 can't hold, gets its JSON escape."""
    if not indent and (encode := _fast_encoder()) and _is_ordinary([value]):
        with contextlib.suppress(TypeError, ValueError, OverflowError):  # Odd keys, surrogates.
            return encode(value)
    text = json.dumps(value, ensure_ascii=False, indent=indent) if indent else _compact(value)
    return text.encode("utf-8", "backslashreplace")


@functools.cache
def _fast_encoder() -> Callable[[Any], bytes] | None:
    try:
        import msgspec
    except ImportError:
        return None
    return msgspec.json.Encoder().encode


def _is_ordinary(items: Iterable[Any]) -> bool:
    """Whether msgspec writes these values as Python does. They differ on NaN and exponents."""
    for item in items:
        if type(item) is str:
            continue
        if type(item) is dict:
            is_ordinary = float not in map(type, item) and _is_ordinary(item.values())
        elif type(item) is list:
            is_ordinary = _is_ordinary(item)
        elif type(item) is float:
            is_ordinary = not item or 1e-4 <= abs(item) < 1e16
        else:
            is_ordinary = type(item) in SCALARS
        if not is_ordinary:
            return False
    return True


def from_bytes(data: bytes) -> Any:
    """The one document that UTF-8 `data` spells, or None if it needs a closer look."""
    try:
        return _parser()(data)
    except (ValueError, OverflowError, RecursionError):
        return None


@functools.cache
def _parser() -> Callable[[bytes], Any]:
    """msgspec, where it is installed. It refuses NaN and lone surrogates, and alters nothing."""
    try:
        import msgspec
    except ImportError:
        return lambda data: _decoder.decode(data.decode())
    return msgspec.json.Decoder().decode


def from_text(text: str, default: Any = None) -> Any:
    """The data that `text` spells as JSON, or `default` if it isn't JSON or nests too deeply."""
    stripped = text.strip(" \t\r\n")
    try:
        value, end = _scan(stripped, 0)
    except (StopIteration, ValueError, OverflowError, RecursionError):
        return default
    if end != len(stripped) or (end > 2 * MAX_DEPTH and _too_deep(stripped, value)):
        return default
    return value


def _too_deep(text: str, value: Any) -> bool:
    if text.count("{") + text.count("[") <= MAX_DEPTH:
        return False
    level = [value]
    for _ in range(MAX_DEPTH):
        level = [
            item
            for node in level
            for item in (
                node.values() if type(node) is dict else node if type(node) is list else ()
            )
            if type(item) in (dict, list)
        ]
    return bool(level)


def copied(value: Any) -> Any:
    """JSON data that shares nothing mutable with `value`. Any other object is given as text."""
    if isinstance(value, dict):
        copy = dict(value)
        for key, item in copy.items():
            if type(item) not in SCALARS:
                copy[key] = copied(item)
        return copy
    if isinstance(value, (list, tuple)):
        return [item if type(item) in SCALARS else copied(item) for item in value]
    if isinstance(value, datetime):
        return value.isoformat()
    return value if value is None or isinstance(value, (str, int, float)) else str(value)


def is_strict(value: Any) -> bool:
    try:
        json.dumps(value, allow_nan=False)
    except ValueError:
        return False
    return True


def same(a: Any, b: Any) -> bool:
    """Whether two values are the same JSON. Unlike `==`, this tells 1 from 1.0 and from true."""
    try:
        return _encode(a) == _encode(b)
    except (TypeError, ValueError, RecursionError):
        return False


def kind_of(value: Any) -> str:
    """A value's JSON type, as an error message words it."""
    return "null" if value is None else KINDS.get(type(value), f"a {type(value).__name__}")


KINDS: dict[type, str] = {
    dict: "an object",
    list: "a list",
    str: "a string",
    int: "a whole number",
    float: "a number",
    bool: "true or false",
}
