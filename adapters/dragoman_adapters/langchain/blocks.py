"""LangChain's own content blocks, both ways: the standard ones, and its integrations' older ones.

A part's hint `keys` says under which key its block had each value. A part without it is written
as a standard block.
"""

from collections.abc import Callable, Mapping
from typing import Any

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
    WriteContext,
)
from dragoman.toolkit import Fields, from_text, media_bytes, media_kind, media_type_of, to_text

from .._values import without_nulls
from . import providers
from .keys import first_text, hinted, put, take_text, value_at

Block = dict[str, Any]

_SIGNATURE_KEYS = (
    "extras.signature",
    "extras.encrypted_content",
    "extras.redacted_content",
    "reasoning_content.signature",
    "reasoning_content.redacted_content",
    "signature",
    "encrypted_content",
)
_CITATION_KEYS: dict[str, tuple[type, tuple[str, ...]]] = {
    "url": (str, ("url",)),
    "title": (str, ("title",)),
    "text": (str, ("cited_text",)),
    "start": (int, ("start_index", "startIndex")),
    "end": (int, ("end_index", "endIndex")),
}
# Each field's standard key, and then those of 0.3, of LangChain.js and of Google's integrations.
_MEDIA_KEYS = {
    "data": ("base64", "data"),
    "text": ("text",),
    "url": ("url", "file_uri", "fileUri"),
    "file_id": ("file_id", "fileId"),
    "media_type": ("mime_type", "mimeType"),
    "filename": ("extras.filename", "filename", "metadata.filename"),
}
_SOURCES = {"data": "base64", "text": "text", "url": "url", "file_id": "id"}
# Data has these types too, as a folder's listing has `file`. A block has its body as well.
_EVERYDAY_TYPES = ("text", "image", "audio", "video", "file", "document", "media", "json")
_BODY_KEYS = ("source", "source_type", *(key for field in _SOURCES for key in _MEDIA_KEYS[field]))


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
        for field, (kind, options) in _CITATION_KEYS.items()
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
        part: Part = cls(text, signature=signature, **flags, extras=_extras(block, keys))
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
    keys = {field: first_text(data, options) for field, options in _MEDIA_KEYS.items()}
    if data.get("source_type") == "id":
        keys["file_id"] = keys["file_id"] or first_text(data, ["id"])
    if keys["data"] or kind not in ("text-plain", "file"):
        keys["text"] = None
    if not any(keys[field] for field in _SOURCES):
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
    return ServerToolCall(
        block.take("name", str) or "",
        id=block.take("id", str),
        arguments=block.take("args", object),
        signature=_signature(block, keys),
        extras=_extras(block, keys),
    )


def _server_result(block: Fields) -> Part:
    named = first_text(block.data, ["extras.name"])
    keys = {"output": "output", "tool_call_id": "tool_call_id", "is_error": "status", "name": named}
    is_error = block.data.get("status") == "error"
    (block.ignore if is_error else block.spelling)("status")
    return ServerToolResult(
        block.take("output", object),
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


def write_block(part: Part, context: WriteContext) -> Block | str | None:
    """The block for any part but a call, in the form that it was read in."""
    hints = context.hints(part)
    if isinstance(part, Unknown):
        context.take(part)
        return part.data  # type: ignore[no-any-return]
    if "provider" in hints and (block := providers.write_block(part, context)) is not None:
        return {**hints["non_standard"], "value": block} if "non_standard" in hints else block
    if hints.get("string") and isinstance(part, Text) and not (part.citations or part.signature):
        context.take(part)
        return part.text
    is_redacted = isinstance(part, Reasoning) and part.redacted and not (part.text or hints)
    if is_redacted and (block := providers.redacted_thinking(part, context)):
        return {"type": "non_standard", "value": block}
    if (writer := _WRITERS.get(type(part))) is None:
        return None
    kind, standard, values = writer(part, context)
    values["signature"] = context.signature(part)
    values = without_nulls(values)
    keys = hints.get("keys")
    if keys is None or "provider" in hints or not _fits(part, keys, values):
        context.take(part)
        out: Block = {"type": kind}
        keys = {}
    else:
        out = context.restore(part, {})
        out = {"type": out["type"], **out} if "type" in out else out
        values = _as_read(part, values, hints, out)
    for field, value in values.items():
        put(out, keys.get(field) or standard.get(field) or _signature_key(part), value)
    return out


def _fits(part: Part, keys: Mapping[str, str], values: dict[str, Any]) -> bool:
    """Whether the old block can still hold the part: media may have got another source."""
    return not isinstance(part, Media) or keys.keys() & _SOURCES == values.keys() & _SOURCES


def _as_read(
    part: Part, values: dict[str, Any], hints: Mapping[str, Any], out: Block
) -> dict[str, Any]:
    """Leaves out what the block didn't spell, and adds what only its old form has."""
    keys = hints["keys"]
    if "json" in keys:
        values["json"] = from_text(text := values.pop("text"), text)
    if "argument_keys" in hints:
        arguments = values.pop("arguments", None)
        for name, value in arguments.items() if type(arguments) is dict else ():
            out[hints["argument_keys"].get(name, name)] = value
        del values["name"]
    if isinstance(part, ServerToolResult) and not (part.is_error and "is_error" in keys):
        del values["is_error"]
    if hints.get("untyped") and values.get("media_type") == "text/plain":
        del values["media_type"]
    # A blank value that was spelt out is among the extras.
    return {field: value for field, value in values.items() if value != "" or field == "json"}


def _signature_key(part: Part) -> str:
    if not isinstance(part, Reasoning):
        return "extras.signature"
    if part.signature and part.signature.issuer == "openai":
        return "extras.encrypted_content"
    return "extras.redacted_content" if part.redacted else "extras.signature"


Written = tuple[str, Mapping[str, str], dict[str, Any]]
"""A standard block's type, its key for each field, and the values."""


def _write_text(text: Text, context: WriteContext) -> Written:
    citations = [_write_citation(citation, context) for citation in text.citations]
    values = {"text": text.text, "citations": citations or None}
    return "text", {"text": "text", "citations": "annotations"}, values


def _write_citation(citation: Citation, context: WriteContext) -> Block:
    keys = context.hints(citation).get("keys")
    out = {"type": "citation"} if keys is None else context.restore(citation, {})
    for field, (_, options) in _CITATION_KEYS.items():
        if (value := getattr(citation, field)) is not None:
            out[(keys or {}).get(field, options[0])] = value
    return out


def _write_reasoning(part: Reasoning, context: WriteContext) -> Written:
    is_opaque = not part.text and part.signature and part.signature.issuer == "openai"
    return "reasoning", {"text": "reasoning"}, {"text": None if is_opaque else part.text}


def _write_refusal(part: Refusal, context: WriteContext) -> Written:
    return "refusal", {"text": "refusal"}, {"text": part.text}


def _write_media(media: Media, context: WriteContext) -> Written:
    keys = context.hints(media).get("keys")
    values = {field: getattr(media, field) for field in ("url", "file_id", "filename")}
    values["media_type"] = media.media_type
    kind: str = "file" if media.kind == "document" else media.kind
    is_plain = "text" in keys if keys else (kind, media.media_type) == ("file", "text/plain")
    if is_plain and (text := _decoded(media)):
        kind, values["text"] = "text-plain", text
    elif media.data is not None:
        values["data"] = media.data if keys else context.base64(media)
        if "data" not in (keys or ()):  # LangChain needs a type beside inline data.
            values["media_type"] = media_type_of(media)
    return kind, {field: options[0] for field, options in _MEDIA_KEYS.items()}, values


def _decoded(media: Media) -> str | None:
    try:
        return (media_bytes(media) or b"").decode(errors="surrogatepass")
    except UnicodeDecodeError:
        return None


def _write_server_call(call: ServerToolCall, context: WriteContext) -> Written:
    values = {"id": call.id, "name": call.name, "arguments": call.arguments}
    return "server_tool_call", {"id": "id", "name": "name", "arguments": "args"}, values


def _write_server_result(result: ServerToolResult, context: WriteContext) -> Written:
    keys = {"tool_call_id": "tool_call_id", "output": "output", "name": "extras.name"}
    values = {field: getattr(result, field) for field in keys}
    values["is_error"] = "error" if result.is_error else "success"
    return "server_tool_result", {**keys, "is_error": "status"}, values


_WRITERS: dict[type, Callable[[Any, WriteContext], Written]] = {
    Text: _write_text,
    Reasoning: _write_reasoning,
    Refusal: _write_refusal,
    Media: _write_media,
    ServerToolCall: _write_server_call,
    ServerToolResult: _write_server_result,
}
