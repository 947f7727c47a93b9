"""The blocks of a turn's content, both ways."""

from collections.abc import Callable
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
    ToolCall,
    Unknown,
    WriteContext,
)
from dragoman.toolkit import Fields, hints_of

from .._turns.adapter import Block
from .._turns.values import bare_texts, cut, is_redacted, read_call, read_id, write_input
from .media import read_media, write_media

ISSUER = "anthropic"

# Blocks with no canonical part, which are kept whole.
_KEPT_WHOLE = frozenset(
    """browser_state compaction container_upload fallback mcp_tool_listing tool_addition
    tool_reference tool_removal""".split()
)
# For each type of block, a key that tells it from other formats' blocks of the same type.
_TELLS = {
    "text": "text",
    "image": "source",
    "document": "source",
    "search_result": "source",
    "thinking": "thinking",
    "redacted_thinking": "data",
    "tool_use": "id",
    "server_tool_use": "id",
    "mcp_tool_use": "id",
}


def is_block(data: Block) -> bool:
    """Whether `read_block` knows this block. A `tool_result` is for `read_result`."""
    kind = data.get("type")
    if type(kind) is not str:
        return False
    if kind.endswith("_tool_result"):
        return data.get("tool_use_id") is not None
    return kind in _KEPT_WHOLE or (kind in _TELLS and data.get(_TELLS[kind]) is not None)


def read_block(block: Fields, issuer: str = ISSUER) -> Part:
    """The part for one block. `issuer` is the maker of the model that signed it."""
    kind = block.take("type", str) or ""
    if kind in ("thinking", "redacted_thinking"):
        return _thinking(block, issuer)
    if kind == "tool_result":
        block.fail("a tool_result belongs directly in a user's turn")
    reader = _READERS.get(kind) or (_server_result if kind.endswith("_tool_result") else None)
    return (reader and reader(block)) or block.unknown()


def _text(block: Fields) -> Part:
    text = block.need("text", str)
    citations = list(map(_citation, block.each("citations"))) if "citations" in block.data else ()
    return Text(text, citations=citations, extras=block.extras())


def _citation_keys(kind: Any) -> tuple[str, str]:
    """The keys of a citation's address and title."""
    if kind == "search_result_location":
        return "source", "title"
    is_document = kind in ("char_location", "page_location", "content_block_location")
    return "url", "document_title" if is_document else "title"


def _citation(item: Fields) -> Citation:
    kind = item.need("type", str)
    url, title = (item.take(key, str) for key in _citation_keys(kind))
    text = item.take("cited_text", str)
    return Citation(url, title=title, text=text, extras=item.extras(citation_type=kind))


def _search_result(block: Fields) -> Part | None:
    """A retrieved passage is text with its source, so that every target gets the words."""
    if not (texts := bare_texts(block.data.get("content"), type="text")):
        return None
    block.ignore("content")
    source = Citation(block.need("source", str), title=block.need("title", str))
    extras = block.extras(search_result=list(map(len, texts)))
    return Text("\n".join(texts), citations=[source], extras=extras)


def _thinking(block: Fields, issuer: str) -> Part:
    if block.data["type"] == "redacted_thinking":
        redacted = Signature(issuer, value=block.need("data", str))
        return Reasoning(signature=redacted, redacted=True, extras=block.extras())
    text, value = block.need("thinking", str), block.take("signature", str)
    extras = block.extras(unsigned_by=None if value else issuer)
    return Reasoning(
        text, signature=Signature(issuer, value=value) if value else None, extras=extras
    )


def _server_call(block: Fields) -> Part:
    name, id, given = block.need("name", str), read_id(block, "id"), block.take("input", object)
    extras = block.extras(anthropic_type=block.data["type"])
    return ServerToolCall(name, id=id, arguments=given, extras=extras)


def _server_result(block: Fields) -> Part | None:
    if block.data.get("tool_use_id") is None:
        return None
    id, output = read_id(block, "tool_use_id"), block.take("content", object)
    flagged = bool(block.take("is_error", bool))
    failed = flagged or (type(output) is dict and str(output.get("type")).endswith("_error"))
    extras = block.extras(anthropic_type=block.data["type"], flagged=flagged)
    return ServerToolResult(output, tool_call_id=id, is_error=failed, extras=extras)


_READERS: dict[str, Callable[[Fields], Part | None]] = {
    "text": _text,
    "image": read_media,
    "document": read_media,
    "search_result": _search_result,
    "tool_use": lambda block: read_call(block, "id", block),
    "server_tool_use": _server_call,
    "mcp_tool_use": _server_call,
}


def write_block(part: Part, context: WriteContext) -> Block | None:
    """The block for a part, with its extras restored, or None if there is none for it."""
    if isinstance(part, Unknown):
        return context.restore(part, part.data) if part.format == context.format else None
    writer = _WRITERS.get(type(part))
    block = writer and writer(part, context)
    return None if block is None else restored(part, block, context)


def restored(node: Any, block: Block, context: WriteContext) -> Block:
    """A dump of the SDK's objects has nulls where the service wants no key at all."""
    context.restore(node, block)
    if context.checking or not node.extras:
        return block
    return {key: value for key, value in block.items() if value is not None}


def _write_text(text: Text, context: WriteContext) -> Block:
    block: Block = {"type": "text", "text": text.text}
    if not text.citations:
        return block
    if (cuts := context.hints(text).get("search_result")) and len(text.citations) == 1:
        context.take(text, "citations")
        content = [{"type": "text", "text": piece} for piece in cut(text.text, cuts, 1)]
        source = {"source": text.citations[0].url, "title": text.citations[0].title}
        return {"type": "search_result", **source, "content": content}
    # The service checks a citation against its own indexes, so no other can be sent.
    if all(context.hints(citation).get("citation_type") for citation in text.citations):
        context.take(text, "citations")
        block["citations"] = [_write_citation(citation, context) for citation in text.citations]
    else:
        context.omit(text, "citations")
    return block


def _write_citation(citation: Citation, context: WriteContext) -> Block:
    kind = context.hints(citation)["citation_type"]
    url, title = _citation_keys(kind)
    item = {"type": kind, url: citation.url, title: citation.title, "cited_text": citation.text}
    return context.restore(citation, {k: v for k, v in item.items() if v is not None})


def takes_reasoning(reasoning: Reasoning, context: WriteContext) -> bool:
    """Claude's thinking needs its signature. Compatible services' models may not sign theirs."""
    return (
        bool(reasoning.signature) or context.hints(reasoning).get("unsigned_by", ISSUER) != ISSUER
    )


def _write_thinking(reasoning: Reasoning, context: WriteContext) -> Block | None:
    if (signature := context.signature(reasoning)) is None:
        is_kept = context.checking and context.hints(reasoning).get("unsigned_by")
        if is_kept or takes_reasoning(reasoning, context):
            return {"type": "thinking", "thinking": reasoning.text}
        return None
    if is_redacted(reasoning, context):
        return {"type": "redacted_thinking", "data": signature}
    return {"type": "thinking", "thinking": reasoning.text, "signature": signature}


def _write_call(call: ToolCall, context: WriteContext) -> Block:
    return {"type": "tool_use", "id": call.id, "name": call.name, **write_input(call, context)}


def server_type(part: Part, context: WriteContext) -> str | None:
    """The block type of a tool that Anthropic ran. An MCP call needs its own format's extras."""
    # A format that embeds these blocks keeps the hint under its own name.
    kinds = (hints_of(part, format).get("anthropic_type") for format in part.extras)
    kind: str | None = next(filter(None, kinds), None)
    return None if kind and kind.startswith("mcp_") and not context.hints(part) else kind


def _write_server_call(call: ServerToolCall, context: WriteContext) -> Block | None:
    if (kind := server_type(call, context)) is None:
        return None
    block = {"type": kind, "id": call.id, "name": call.name, "input": call.arguments}
    if not context.checking and type(call.arguments) is not dict:
        block["input"] = {"_raw": call.arguments} if call.arguments else {}
        message = f"the arguments of {call.name!r} are no JSON object"
        context.note("change", "arguments-wrapped", message, call.arguments, at=call)
    return {key: value for key, value in block.items() if value is not None}


def _write_server_result(result: ServerToolResult, context: WriteContext) -> Block | None:
    if (kind := server_type(result, context)) is None:
        return None
    block: Block = {"type": kind, "tool_use_id": result.tool_call_id}
    if result.output is not None:
        block["content"] = result.output
    if result.is_error and context.hints(result).get("flagged"):
        block["is_error"] = True
    return block


_WRITERS: dict[type, Callable[[Any, WriteContext], Block | None]] = {
    Text: _write_text,
    Refusal: lambda refusal, _: {"type": "text", "text": refusal.text},
    Media: write_media,
    Reasoning: _write_thinking,
    ToolCall: _write_call,
    ServerToolCall: _write_server_call,
    ServerToolResult: _write_server_result,
}
