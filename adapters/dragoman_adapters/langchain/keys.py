"""Dotted keys, such as `extras.signature`, and the hints that say which of them an input used."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any, TypeVar

import attrs

from dragoman import Message, Part, Signature
from dragoman.toolkit import Fields, extras_for

N = TypeVar("N", bound=Part | Message)

_SIGNATURE_KEYS = (
    "extras.signature",
    "extras.encrypted_content",
    "extras.redacted_content",
    "reasoning_content.signature",
    "reasoning_content.redacted_content",
    "signature",
    "encrypted_content",
)


def value_at(data: dict[str, Any], key: str) -> Any:
    if "." not in key:
        return data.get(key)
    outer, _, inner = key.partition(".")
    value = data.get(outer)
    return value_at(value, inner) if type(value) is dict else None


def first_text(data: dict[str, Any], keys: Iterable[str]) -> str | None:
    """The first of `keys` that has text under it."""
    for key in keys:
        if type(text := value_at(data, key)) is str and text:
            return key
    return None


def holder(fields: Fields, key: str) -> tuple[Fields, str]:
    """The object that holds a dotted key, and the key's last piece."""
    *outer, last = key.split(".")
    for name in outer:
        fields = fields.child(name)
    return fields, last


def ignore_all(fields: Fields, keys: Collection[str]) -> None:
    for key in keys:
        inner, last = holder(fields, key) if "." in key else (fields, key)
        inner.ignore(last)


def take_text(fields: Fields, key: str) -> str:
    fields, last = holder(fields, key)
    return fields.take(last, str) or ""


def put(out: dict[str, Any], key: str, value: Any) -> None:
    """Set a dotted key. Inner objects are copied, since they may be the extras' own."""
    outer, dot, inner = key.partition(".")
    if dot:
        out[outer] = dict(old) if type(old := out.get(outer)) is dict else {}
        put(out[outer], inner, value)
    else:
        out[key] = value


def copied(value: Any) -> Any:
    """A copy of JSON data, for a value that is written in two places."""
    if type(value) is dict:
        return {key: copied(item) for key, item in value.items()}
    return [copied(item) for item in value] if type(value) is list else value


def hinted(node: N, format: str, **hints: Any) -> N:
    """A copy of `node` with more hints."""
    return attrs.evolve(node, extras=extras_for(format, node.extras, hints=hints))


def block_extras(block: Fields, keys: Mapping[str, str | None], **hints: Any) -> Any:
    block.spelling("type")
    return block.extras(keys={field: key for field, key in keys.items() if key}, **hints)


def take_signature(block: Fields, keys: dict[str, str | None]) -> Signature | None:
    """The message that holds the block knows its issuer better."""
    if len(block.data) < 2 or not (key := first_text(block.data, _SIGNATURE_KEYS)):
        return None
    keys["signature"] = key
    issuer = "bedrock" if key.startswith("reasoning_content") else "unknown"
    issuer = "openai" if key.endswith("encrypted_content") else issuer
    return Signature(issuer, value=take_text(block, key))


Written = tuple[str, Mapping[str, str], dict[str, Any]]
"""A standard block's type, its key for each field, and the values."""
