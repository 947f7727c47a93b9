"""Reads LangChain's own content blocks: the standard ones, and its integrations' older ones.

A part's hint `keys` says under which key its block had each value.
"""

from collections.abc import Callable, Mapping
from typing import Any

import attrs

from dragoman import (
    Citation,
    Media,
    Part,
    Reasoning,
    Refusal,
    ServerToolCall,
    ServerToolResult,
    Signature,
    Text,
    Unknown,
)
from dragoman.toolkit import Fields, hints_of, media_kind, to_text

from . import providers
from .keys import first_text, hinted, take_text, value_at

_SIGNATURE_KEYS = (
    "extras.signature",
    "extras.encrypted_content",
    "extras.redacted_content",
    "reasoning_content.signature",
    "reasoning_content.redacted_content",
    "signature",
    "encrypted_content",
)
CITATION_KEYS: dict[str, tuple[type, tuple[str, ...]]] = {
    "url": (str, ("url",)),
    "title": (str, ("title",)),
    "text": (str, ("cited_text",)),
    "start": (int, ("start_index", "startIndex")),
    "end": (int, ("end_index", "endIndex")),
}
# Each field's standard key, and then those of 0.3, of LangChain.js and of Google's integrations.
MEDIA_KEYS = {
    "data": ("base64", "data"),
    "text": ("text",),
    "url": ("url", "file_uri", "fileUri"),
    "file_id": ("file_id", "fileId"),
    "media_type": ("mime_type", "mimeType"),
    "filename": ("extras.filename", "filename", "metadata.filename"),
}
SOURCES = {"data": "base64", "text": "text", "url": "url", "file_id": "id"}
# Data has these types too, as a folder's listing has `file`. A block has its body as well.
_EVERYDAY_TYPES = ("text", "image", "audio", "video", "file", "document", "media", "json")
_BODY_KEYS = ("source", "source_type", *(key for field in SOURCES for key in MEDIA_KEYS[field]))


def read_block(block: Fields) -> Part:
    """The part for a block of LangChain's or of any provider's."""
    block.spelling("index")
    kind = block.data.get("type")
    if kind is None:  # Bedrock's blocks go by their key.
        kind = next((key for key in _UNTYPED if block.data.get(key) is not None), None)
    reader = _READERS.get(kind) if type(kind) is str else None
    return (reader and reader(block)) or providers.read_block(block) or block.unknown()


def is_block(item: Any) -> bool:
    """Whether an item of a tool's result is a block, and not the tool's own data."""
    if type(item) is not dict:
        return False
    kind = item.get("type")
    if kind in _EVERYDAY_TYPES:
        return any(item.get(key) is not None for key in (kind, *_BODY_KEYS))
    return (type(kind) is str and kind in _READERS) or providers.is_block(item)


def _extras(block: Fields, keys: Mapping[str, str | None], **hints: Any) -> Any:
    block.spelling("type")
    return block.extras(keys={field: key for field, key in keys.items() if key}, **hints)


def _signature(block: Fields, keys: dict[str, str | None]) -> Signature | None:
    """The message that holds the block knows its issuer better."""
    if len(block.data) < 2 or not (key := first_text(block.data, _SIGNATURE_KEYS)):
        return None
    keys["signature"] = key
    issuer = "bedrock" if key.startswith("reasoning_content") else "unknown"
    issuer = "openai" if key.endswith("encrypted_content") else issuer
    return Signature(issuer, value=take_text(block, key))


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
        signature=_signature(block, keys),
        extras=_extras(block, keys),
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
    return Citation(**values, extras=_extras(item, keys))


def _words(cls: Any, *options: str, needed: bool = True) -> Callable[[Fields], Part | None]:
    """The reader of a block that holds text under one of the keys `options`."""

    def read(block: Fields) -> Part | None:
        key = next((key for key in options if type(value_at(block.data, key)) is str), None)
        if key is None and (needed or any(value_at(block.data, key) for key in options)):
            return None
        keys: dict[str, str | None] = {"text": key or options[0]}
        text, signature = take_text(block, key) if key else "", _signature(block, keys)
        signed = keys.get("signature") or ""
        is_redacted = "redacted" in signed or ("encrypted" in signed and not text)
        flags = {"redacted": True} if cls is Reasoning and is_redacted else {}
        extras = _extras(block, keys, no_text=key is None)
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
    return Text(to_text(value), extras=_extras(block, {"text" if is_text else "json": "json"}))


def _media(block: Fields) -> Part | None:
    data, kind = block.data, block.data["type"]
    keys = {field: first_text(data, options) for field, options in MEDIA_KEYS.items()}
    if data.get("source_type") == "id":
        keys["file_id"] = keys["file_id"] or first_text(data, ["id"])
    if keys["data"] or kind not in ("text-plain", "file"):
        keys["text"] = None
    if not any(keys[field] for field in SOURCES):
        return None
    values: dict[str, Any] = {field: take_text(block, key) for field, key in keys.items() if key}
    if "text" in values:
        values["data"] = values.pop("text").encode(errors="surrogatepass")
    untyped = "media_type" not in values and (kind == "text-plain" or bool(keys["text"]))
    if untyped:
        values["media_type"] = "text/plain"
    if kind not in ("image", "audio", "video"):
        kind = media_kind(values.get("media_type"))
    block.spelling("source_type")
    signature = _signature(block, keys)
    return Media(kind, **values, signature=signature, extras=_extras(block, keys, untyped=untyped))


def _server_call(block: Fields) -> Part:
    keys: dict[str, str | None] = {"name": "name", "id": "id", "arguments": "args"}
    name, arguments = block.take("name", str) or "", block.take("args", object)
    if name == "remote_mcp" and (key := first_text(block.data, ["extras.tool_name"])):
        block.leave("name", name)
        block.spelling("name")
        keys["name"], name = key, take_text(block, key)
    if arguments is None and (key := first_text(block.data, ["extras.arguments"])):
        keys["arguments"], arguments = key, take_text(block, key)  # They are no JSON.
    return ServerToolCall(
        name,
        id=block.take("id", str),
        arguments=arguments,
        signature=_signature(block, keys),
        extras=_extras(block, keys),
    )


def with_providers_name(part: Part, provider: str, format: str) -> Part:
    """A standard block has OpenAI's name for Anthropic's and Google's tool that runs code."""
    if not isinstance(part, ServerToolCall) or part.name != "code_interpreter":
        return part
    is_standard = hints_of(part, format).get("keys", {}).get("name") == "name"
    if not (is_standard and provider.startswith(("anthropic", "google"))):
        return part
    names = {"code_execution": part.name}
    return hinted(attrs.evolve(part, name="code_execution"), format, names=names)


def _server_result(block: Fields) -> Part:
    named = first_text(block.data, ["extras.name"])
    keys = {"output": "output", "tool_call_id": "tool_call_id", "is_error": "status", "name": named}
    is_error = block.data.get("status") == "error"
    (block.ignore if is_error else block.spelling)("status")
    output = block.take("output", object)
    if output is None and (key := first_text(block.data, ["extras.error"])):
        keys["output"], output = key, take_text(block, key)
    return ServerToolResult(
        output,
        tool_call_id=block.take("tool_call_id", str),
        name=named and take_text(block, named),
        is_error=is_error,
        signature=_signature(block, keys),
        extras=_extras(block, keys),
    )


def _code(block: Fields) -> Part | None:
    """Google's integration has the code that Gemini ran as text."""
    if type(block.data.get("executable_code")) is not str:
        return None
    spelt = {"code": "executable_code", "language": "language"}
    keys: dict[str, str | None] = {"id": "id"}
    return ServerToolCall(
        "code_execution",
        id=block.data.get("id") if type(block.data.get("id")) is str else None,
        arguments={name: block.take(k, object) for name, k in spelt.items() if block.data.get(k)},
        signature=_signature(block, keys),
        extras=_extras(block, keys, argument_keys=spelt),
    )


def _code_result(block: Fields) -> Part | None:
    if type(block.data.get("code_execution_result")) is not str:
        return None
    keys: dict[str, str | None]
    keys = {"output": "code_execution_result", "tool_call_id": "tool_call_id"}
    return ServerToolResult(
        block.take("code_execution_result", str),
        tool_call_id=block.take("tool_call_id", str),
        is_error=block.data.get("outcome") not in (None, 1, "OUTCOME_OK"),
        signature=_signature(block, keys),
        extras=_extras(block, keys),
    )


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


_READERS: dict[str, Callable[[Fields], Part | None]] = {
    "text": _text,
    "reasoning": _reasoning,
    "refusal": _words(Refusal, "refusal"),
    "server_tool_call": _server_call,
    "server_tool_call_chunk": _server_call,
    "server_tool_result": _server_result,
    "non_standard": _non_standard,
    **dict.fromkeys(("image", "audio", "video", "file", "text-plain"), _media),
    # langchain-openai
    "custom_tool_call_output": _words(Text, "output"),
    # langchain-aws
    "reasoning_content": _words(Reasoning, "reasoning_content.text", needed=False),
    "guard_content": _words(Text, "guard_content.text", "guard_content.text.text"),
    "json": _json,
    # langchain-google-genai and langchain-google-vertexai
    "thinking": _thinking,
    "media": _media,
    "file_data": _media,
    "executable_code": _code,
    "code_execution_result": _code_result,
}
_UNTYPED = ("guard_content", "json")
