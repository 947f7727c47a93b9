"""Content blocks, both ways: the standard ones, and the older ones of LangChain's integrations.

A part's hint `keys` says under which key its block had each value, and the writer uses the same.
"""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from dragoman import (
    Citation,
    Media,
    Part,
    Reasoning,
    Refusal,
    ServerToolCall,
    ServerToolResult,
    Text,
    Unknown,
    WriteContext,
)
from dragoman.toolkit import Custom, Fields, Table, from_text, to_text, without_nulls

from . import providers
from .keys import Written, block_extras, hinted, put, take_signature, take_text, value_at
from .media import MEDIA_KEYS, SOURCES, read_media, write_media
from .pieces import cut_again
from .server_tools import (
    read_code,
    read_code_result,
    read_server_call,
    read_server_result,
    write_server_call,
    write_server_result,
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


def write_blocks(parts: Iterable[Part], context: WriteContext) -> list[Any]:
    blocks: list[Any] = []
    for part in parts:
        add_block(part, blocks, context)
    return blocks


def add_block(part: Part, blocks: list[Any], context: WriteContext) -> None:
    if type(part) is Text and not (part.extras or part.citations or part.signature):
        context.take(part)
        blocks.append({"type": "text", "text": part.text})
    elif "outcome" in (hints := context.hints(part)):
        providers.add_outcome(part, blocks, context)
    elif (block := write_block(part, context)) is not None:
        pieces = context.native and hints.get("pieces")
        blocks += cut_again(block, pieces) if pieces else [block]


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
    return not isinstance(part, Media) or keys.keys() & SOURCES == values.keys() & SOURCES


def _as_read(
    part: Part, values: dict[str, Any], hints: Mapping[str, Any], out: Block
) -> dict[str, Any]:
    """Leaves out what the block didn't spell, and adds what only its old form has."""
    keys = hints["keys"]
    if "json" in keys:
        values["json"] = from_text(text := values.pop("text"), text)
    if "names" in hints:
        values["name"] = hints["names"].get(values["name"], values["name"])
    if "argument_keys" in hints:
        arguments = values.pop("arguments", None)
        for name, value in arguments.items() if type(arguments) is dict else ():
            out[hints["argument_keys"].get(name, name)] = value
        del values["name"]
    if isinstance(part, ServerToolResult) and not (part.is_error and "is_error" in keys):
        del values["is_error"]
    if hints.get("untyped") and values.get("media_type") == "text/plain":
        del values["media_type"]
    # Any other blank value that was spelt out is among the extras.
    needed = ("json",) if "no_text" in hints else ("json", "text")
    return {field: value for field, value in values.items() if value != "" or field in needed}


def _signature_key(part: Part) -> str:
    if not isinstance(part, Reasoning):
        return "extras.signature"
    if part.signature and part.signature.issuer == "openai":
        return "extras.encrypted_content"
    return "extras.redacted_content" if part.redacted else "extras.signature"


def _write_text(text: Text, context: WriteContext) -> Written:
    citations = [_write_citation(citation, context) for citation in text.citations]
    values = {"text": text.text, "citations": citations or None}
    return "text", {"text": "text", "citations": "annotations"}, values


def _write_citation(citation: Citation, context: WriteContext) -> Block:
    keys = context.hints(citation).get("keys")
    out = {"type": "citation"} if keys is None else context.restore(citation, {})
    for field, (_, options) in CITATION_KEYS.items():
        if (value := getattr(citation, field)) is not None:
            out[(keys or {}).get(field, options[0])] = value
    return out


def _write_reasoning(part: Reasoning, context: WriteContext) -> Written:
    is_opaque = not part.text and part.signature and part.signature.issuer == "openai"
    return "reasoning", {"text": "reasoning"}, {"text": None if is_opaque else part.text}


def _write_refusal(part: Refusal, context: WriteContext) -> Written:
    return "refusal", {"text": "refusal"}, {"text": part.text}


_WRITERS: dict[type, Callable[[Any, WriteContext], Written]] = {
    Text: _write_text,
    Reasoning: _write_reasoning,
    Refusal: _write_refusal,
    Media: write_media,
    ServerToolCall: write_server_call,
    ServerToolResult: write_server_result,
}
