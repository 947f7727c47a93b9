"""Reads content blocks: the standard ones, and the older ones of LangChain's integrations.

A part's hint `keys` says under which key its block had each value, and the writer uses the same.
"""

from collections.abc import Callable
from typing import Any

from dragoman import (
    Citation,
    Part,
    Reasoning,
    Refusal,
    Text,
    Unknown,
)
from dragoman.toolkit import Custom, Fields, Table, to_text

from . import providers
from .keys import block_extras, hinted, take_signature, take_text, value_at
from .media import MEDIA_KEYS, SOURCES, read_media
from .server_tools import (
    read_code,
    read_code_result,
    read_server_call,
    read_server_result,
)

CITATION_KEYS: dict[str, tuple[type, tuple[str, ...]]] = {
    "url": (str, ("url",)),
    "title": (str, ("title",)),
    "text": (str, ("cited_text",)),
    "start": (int, ("start_index", "startIndex")),
    "end": (int, ("end_index", "endIndex")),
}
# Data has these types too, as a folder's listing has `file`. A block has its body as well.
_EVERYDAY_TYPES = ("text", "image", "audio", "video", "file", "document", "media", "json")
_BODY_KEYS = ("source", "source_type", *(key for field in SOURCES for key in MEDIA_KEYS[field]))

Block = dict[str, Any]


def take_content(body: Fields) -> str | list[Any]:
    content = body.take("content", object)
    if isinstance(content, (str, list)):
        return content
    if content is not None:
        body.fail("expected a string or a list of blocks", "content")
    return ""


def read_item(item: Any, body: Fields, index: int) -> Part:
    """The part for an item of a message's content: a block, or a bare string."""
    if type(item) is str:
        return hinted(Text(item), body.context.format, string=True)
    return read_block(Fields(item, body, "content", index))


def read_block(block: Fields) -> Part:
    """The part for a block of LangChain's or of any provider's."""
    part: Part = BLOCKS.read(block)
    return part


def _read_other(block: Fields, issuer: str) -> Part:
    """A provider's block, or one of langchain-aws' that go by their key and have no type."""
    block.spelling("index")
    if block.data.get("type") is None:
        key = next((key for key in _UNTYPED if block.data.get(key) is not None), None)
        if key and (part := _UNTYPED[key](block)):
            return part
    return providers.read_block(block) or block.unknown()


def _row(kind: str, read: Callable[[Fields], Part | None]) -> Custom:
    """No `Shape` fits these blocks: a value has several possible keys, and hints name the one."""

    def read_spelt(block: Fields, issuer: str) -> Part | None:
        block.leave("type", kind)  # Several types read as one class, so the type is kept.
        block.spelling("index")
        return read(block)

    return Custom(None, {"type": kind}, read=read_spelt)


def is_block(item: Any) -> bool:
    """Whether an item of a tool's result is a block, and not the tool's own data."""
    if type(item) is not dict:
        return False
    kind = item.get("type")
    if kind in _EVERYDAY_TYPES:
        return any(item.get(key) is not None for key in (kind, *_BODY_KEYS))
    return (type(kind) is str and kind in _OWN_TYPES) or providers.is_block(item)


def _text(block: Fields) -> Part | None:
    if len(block.data) == 2 and type(text := block.data.get("text")) is str:
        return Text(text)
    if block.data.get("citations") and providers.has_citations(block.data):
        return None
    block.need("text", str)
    listed = next(filter(block.data.get, ("annotations", "citations")), None)
    keys = {"text": "text", "citations": listed}
    return Text(
        block.data["text"],
        citations=map(_citation, block.each(listed)) if listed else (),
        signature=take_signature(block, keys),
        extras=block_extras(block, keys),
    )


def _citation(item: Fields) -> Citation:
    keys = {
        field: key
        for field, (kind, options) in CITATION_KEYS.items()
        for key in options
        if type(item.data.get(key)) is kind
    }
    item.ignore(*keys.values())
    values = {field: item.data[key] for field, key in keys.items()}
    return Citation(**values, extras=block_extras(item, keys))


def _words(cls: Any, *options: str, needed: bool = True) -> Callable[[Fields], Part | None]:
    """The reader of a block that holds text under one of the keys `options`."""

    def read(block: Fields) -> Part | None:
        key = next((key for key in options if type(value_at(block.data, key)) is str), None)
        if key is None and (needed or any(value_at(block.data, key) for key in options)):
            return None
        keys: dict[str, str | None] = {"text": key or options[0]}
        text, signature = take_text(block, key) if key else "", take_signature(block, keys)
        signed = keys.get("signature") or ""
        is_redacted = "redacted" in signed or ("encrypted" in signed and not text)
        flags = {"redacted": True} if cls is Reasoning and is_redacted else {}
        extras = block_extras(block, keys, no_text=key is None)
        part: Part = cls(text, signature=signature, **flags, extras=extras)
        return part

    return read


_standard_reasoning = _words(Reasoning, "reasoning", "text", needed=False)

_any_thinking = _words(Reasoning, "thinking", needed=False)


def _reasoning(block: Fields) -> Part | None:
    is_openais = block.data.get("summary") is not None or block.data.get("content")
    return None if is_openais else _standard_reasoning(block)


def _thinking(block: Fields) -> Part | None:
    """Anthropic's has a signature and Mistral's a list. Google's integration borrows the type."""
    is_anthropics = block.data.get("signature") and type(block.data.get("thinking")) is str
    return None if is_anthropics else _any_thinking(block)


def _json(block: Fields) -> Part | None:
    if "json" not in block.data:
        return None
    value = block.data["json"]
    if is_text := type(value) is str:
        block.take("json", str)
    block.ignore("json")
    return Text(to_text(value), extras=block_extras(block, {"text" if is_text else "json": "json"}))


def _non_standard(block: Fields) -> Part | None:
    """A provider's block, which LangChain wraps where it has no standard one for it."""
    value = block.data.get("value")
    if type(value) is not dict or not providers.is_block(value):
        return None
    part = providers.read_block(Fields(value, block, "value"))
    if part is None or isinstance(part, Unknown):
        return Unknown(block.context.format, data=block.data)
    wrapper = {key: item for key, item in block.data.items() if key != "value"}
    return hinted(part, block.context.format, non_standard=wrapper)


_guarded = _words(Text, "guard_content.text", "guard_content.text.text")

BLOCKS = Table(
    _row("text", _text),
    _row("reasoning", _reasoning),
    _row("refusal", _words(Refusal, "refusal")),
    _row("server_tool_call", read_server_call),
    _row("server_tool_call_chunk", read_server_call),
    _row("server_tool_result", read_server_result),
    _row("non_standard", _non_standard),
    *(_row(kind, read_media) for kind in ("image", "audio", "video", "file", "text-plain")),
    # langchain-openai
    _row("custom_tool_call_output", _words(Text, "output")),
    # langchain-aws
    _row("reasoning_content", _words(Reasoning, "reasoning_content.text", needed=False)),
    _row("guard_content", _guarded),
    _row("json", _json),
    # langchain-google-genai and langchain-google-vertexai
    _row("thinking", _thinking),
    _row("media", read_media),
    _row("file_data", read_media),
    _row("executable_code", read_code),
    _row("code_execution_result", read_code_result),
    otherwise=_read_other,
)

_OWN_TYPES = frozenset(row.keys["type"] for row in BLOCKS.rows if row.keys)

_UNTYPED = {"guard_content": _guarded, "json": _json}
