"""The parts that a canonical message is made of."""

import base64
from collections.abc import Iterable
from typing import Any, Literal

import attrs

from .construct import fast_init
from .json_text import from_text, is_strict, same
from .node import NOTHING, Extras, Node

MediaKind = Literal["image", "audio", "video", "document"]


@attrs.frozen(unsafe_hash=False, weakref_slot=False, repr=False)
class Signature(Node):
    """An opaque token that a model's maker put on a part. It goes back only to its `issuer`."""

    issuer: str
    value: str = attrs.field(kw_only=True)


@attrs.frozen(unsafe_hash=False, weakref_slot=False, repr=False)
class Citation(Node):
    """A source for a `Text`. `text` is the passage quoted from the source.

    `start` and `end` count characters of the `Text` that the source supports.
    """

    url: str | None = None
    title: str | None = attrs.field(default=None, kw_only=True)
    text: str | None = attrs.field(default=None, kw_only=True)
    start: int | None = attrs.field(default=None, kw_only=True)
    end: int | None = attrs.field(default=None, kw_only=True)


@attrs.frozen(unsafe_hash=False, weakref_slot=False, repr=False)
class Part(Node):
    """The base of all parts. Later releases may add kinds."""

    signature: Signature | None = attrs.field(default=None, kw_only=True)


def _citations(value: Iterable[Citation]) -> tuple[Citation, ...]:
    return tuple(value)


@fast_init
@attrs.frozen(unsafe_hash=False, weakref_slot=False, repr=False)
class Text(Part):
    """Visible text."""

    text: str
    citations: tuple[Citation, ...] = attrs.field(default=(), kw_only=True, converter=_citations)


@fast_init
@attrs.frozen(unsafe_hash=False, weakref_slot=False, repr=False)
class Reasoning(Part):
    """A model's thinking. If it is `redacted`, the `signature` is the thinking, encrypted."""

    text: str = ""
    redacted: bool = attrs.field(default=False, kw_only=True)


@attrs.frozen(unsafe_hash=False, weakref_slot=False, repr=False)
class Refusal(Part):
    """Visible text with which a model declines."""

    text: str


def _base64(value: str | bytes | None) -> str | None:
    return base64.b64encode(value).decode() if isinstance(value, bytes) else value


@attrs.frozen(unsafe_hash=False, weakref_slot=False, repr=False)
class Media(Part):
    """An image, sound, video or document, given by one of `data`, `url` and `file_id`.

    `data` is base64 text as the source had it, unvalidated. Bytes given for it are encoded.
    """

    kind: MediaKind
    media_type: str | None = attrs.field(default=None, kw_only=True)
    filename: str | None = attrs.field(default=None, kw_only=True)
    data: str | None = attrs.field(default=None, kw_only=True, converter=_base64)
    url: str | None = attrs.field(default=None, kw_only=True)
    file_id: str | None = attrs.field(default=None, kw_only=True)


def parse_arguments(text: str) -> dict[str, Any] | None:
    value = from_text(text)
    if type(value) is dict:
        # Python's parser takes NaN and Infinity, which are no JSON and which no service takes.
        return value if ("NaN" not in text and "Infinity" not in text) or is_strict(value) else None
    # Models call a tool that takes nothing with blank text, or with that blank in quotes.
    return {} if value == "" or not text.strip() else None


@fast_init
@attrs.frozen(unsafe_hash=False, weakref_slot=False, repr=False)
class ToolCall(Part):
    """A call that the application runs.

    `arguments` is None where the model's text, `raw_arguments`, is no JSON object. Text that no
    longer spells `arguments`, as after an edit, is discarded.
    """

    name: str
    id: str | None = attrs.field(default=None, kw_only=True)
    arguments: dict[str, Any] | None = attrs.field(default=None, kw_only=True)
    raw_arguments: str | None = attrs.field(default=None, kw_only=True)

    def __attrs_post_init__(self) -> None:
        raw = self.raw_arguments
        if self.arguments is None:
            object.__setattr__(self, "arguments", {} if raw is None else parse_arguments(raw))
        elif raw is not None and not same(parse_arguments(raw), self.arguments):
            object.__setattr__(self, "raw_arguments", None)

    @classmethod
    def from_json(
        cls,
        name: str,
        text: str,
        *,
        id: str | None = None,
        signature: Signature | None = None,
        extras: Extras = NOTHING,
    ) -> "ToolCall":
        """A call whose arguments are JSON text. Broken text is kept, and is no error."""
        return cls(name, id=id, raw_arguments=text, signature=signature, extras=extras)


@attrs.frozen(unsafe_hash=False, weakref_slot=False, repr=False)
class ServerToolCall(Part):
    """A call that the provider ran itself, such as a web search. `arguments` is JSON data."""

    name: str
    id: str | None = attrs.field(default=None, kw_only=True)
    arguments: Any = attrs.field(default=None, kw_only=True)


@attrs.frozen(unsafe_hash=False, weakref_slot=False, repr=False)
class ServerToolResult(Part):
    """What a `ServerToolCall` gave. `output` is JSON data in the provider's own shape."""

    output: Any
    tool_call_id: str | None = attrs.field(default=None, kw_only=True)
    name: str | None = attrs.field(default=None, kw_only=True)
    is_error: bool = attrs.field(default=False, kw_only=True)


@attrs.frozen(unsafe_hash=False, weakref_slot=False, repr=False)
class Unknown(Part):
    """A block that the reader of `format` doesn't know, kept whole for that format alone."""

    format: str
    data: Any = attrs.field(kw_only=True)
