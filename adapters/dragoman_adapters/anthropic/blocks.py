"""The blocks of a turn's content, both ways."""

from collections.abc import Callable
from typing import Any

import attrs

from dragoman import (
    Citation,
    Media,
    Message,
    Part,
    Reasoning,
    Refusal,
    ServerToolCall,
    ServerToolResult,
    Text,
    ToolCall,
    ToolMessage,
    Unknown,
    WriteContext,
)
from dragoman.toolkit import (
    Arguments,
    Content,
    Custom,
    Fields,
    Items,
    Key,
    Shape,
    Signed,
    Table,
    Tag,
    hints_of,
)

from ..common.block_turns import (
    ID,
    Block,
    bare_texts,
    is_redacted,
    split_text,
)
from .detect import ISSUER
from .media import read_media, write_media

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


def _read_passage(block: Fields, issuer: str) -> Part | None:
    """A retrieved passage is text with its source, so that every target gets the words."""
    if not (texts := bare_texts(block.data.get("content"), type="text")):
        return None
    block.ignore("content")
    source = Citation(block.need("source", str), title=block.need("title", str))
    extras = block.extras(search_result=list(map(len, texts)))
    return Text("\n".join(texts), citations=[source], extras=extras)


def _write_passage(text: Text, context: WriteContext) -> Block | None:
    if not (len(text.citations) == 1 and (cuts := context.hints(text).get("search_result"))):
        return None
    context.take(text, "citations")
    content = [{"type": "text", "text": piece} for piece in split_text(text.text, cuts, 1)]
    source = {"source": text.citations[0].url, "title": text.citations[0].title}
    return {"type": "search_result", **source, "content": content}


def _read_server_result(block: Fields, issuer: str) -> Part | None:
    kind = block.take("type", str) or ""
    if not kind.endswith("_tool_result") or block.data.get("tool_use_id") is None:
        return None
    if not (id := block.need("tool_use_id", str)):
        block.fail("expected an id, found an empty string", "tool_use_id")
    output = block.take("content", object)
    flagged = bool(block.take("is_error", bool))
    failed = flagged or (type(output) is dict and str(output.get("type")).endswith("_error"))
    extras = block.extras(anthropic_type=block.data["type"], flagged=flagged)
    return ServerToolResult(output, tool_call_id=id, is_error=failed, extras=extras)


def takes_reasoning(reasoning: Reasoning, context: WriteContext) -> bool:
    """Claude's thinking needs its signature. Compatible services' models may not sign theirs."""
    return (
        bool(reasoning.signature) or context.hints(reasoning).get("unsigned_by", ISSUER) != ISSUER
    )


def server_type(part: Part, context: WriteContext) -> str | None:
    """The block type of a tool that Anthropic ran. An MCP call needs its own format's extras."""
    # A format that embeds these blocks keeps the hint under its own name.
    kinds = (hints_of(part, format).get("anthropic_type") for format in part.extras)
    kind: str | None = next(filter(None, kinds), None)
    return None if kind and kind.startswith("mcp_") and not context.hints(part) else kind


def _write_server_result(result: ServerToolResult, context: WriteContext) -> Block | None:
    if (kind := server_type(result, context)) is None:
        return None
    block: Block = {"type": kind, "tool_use_id": result.tool_call_id}
    if result.output is not None:
        block["content"] = result.output
    if result.is_error and context.hints(result).get("flagged"):
        block["is_error"] = True
    return block


def _server_input(call: ServerToolCall, context: WriteContext) -> Any:
    if context.checking or type(call.arguments) is dict:
        return call.arguments
    message = f"the arguments of {call.name!r} are no JSON object"
    context.note("change", "arguments-wrapped", message, call.arguments, at=call)
    return {"_raw": call.arguments} if call.arguments else {}


def _keeps_thinking(reasoning: Reasoning, context: WriteContext) -> bool:
    is_own = context.checking and context.hints(reasoning).get("unsigned_by")
    return bool(is_own) or takes_reasoning(reasoning, context)


def _read_status(result: ToolMessage, block: Fields) -> ToolMessage:
    status = block.data.get("status")
    block.hint(running=status == "running")
    if status not in ("completed", "failed") or result.is_error:
        return result
    block.ignore("status")
    block.hint(status=True)
    return attrs.evolve(result, is_error=status == "failed")


def _write_status(result: ToolMessage, out: Block, context: WriteContext) -> None:
    if result.extras and context.hints(result).get("status"):
        out["status"] = "failed" if out.pop("is_error", False) else "completed"


def _is_in_result(part: Part, result: Message, context: WriteContext) -> bool:
    is_own = context.checking and context.format in part.extras
    return is_own or isinstance(part, Refusal | Media | Unknown)


def _citation(test: Callable[[str], object], url: str, title: str) -> Shape:
    """The service checks a citation against its own indexes, so only its own are written."""
    keys = {url: Key("url"), title: Key("title"), "cited_text": Key("text")}
    return Shape(Citation, {"type": Tag("citation_type", test), **keys})


_IN_DOCUMENT = ("char_location", "page_location", "content_block_location")
CITATIONS = Table(
    _citation(lambda kind: kind == "search_result_location", "source", "title"),
    _citation(lambda kind: kind in _IN_DOCUMENT, "url", "document_title"),
    _citation(bool, "url", "title"),
    otherwise=lambda citation, issuer: citation.fail("expected a kind of citation", "type"),
)
_TEXT, _NAME = Key("text", need=True), Key("name", need=True)
_SERVER_CALLS = Tag(
    "anthropic_type", lambda kind: kind in ("server_tool_use", "mcp_tool_use"), write=server_type
)
_ROWS: tuple[Shape | Custom, ...] = (
    Custom(Text, {"type": "search_result"}, read=_read_passage, write=_write_passage),
    Shape(Text, {"type": "text", "text": _TEXT, "citations": Items("citations", CITATIONS)}),
    Shape(Refusal, {"type": "text", "text": _TEXT}, only="writing"),
    Custom(Media, {"type": "image"}, read=read_media, write=write_media),
    Custom(Media, {"type": "document"}, read=read_media),
    Custom(None, {"type": "compaction"}, read=lambda block, _: block.unknown(summary="content")),
    Shape(
        Reasoning,
        {"type": "redacted_thinking", "data": Signed(need=True)},
        fixed={"redacted": True},
        when=lambda part, context: part.signature and is_redacted(part, context),
    ),
    Shape(
        Reasoning,
        {"type": "thinking", "thinking": _TEXT, "signature": Signed()},
        hints={"unsigned_by": lambda data, issuer: not data.get("signature") and issuer},
        when=_keeps_thinking,
    ),
    Shape(ToolCall, {"type": "tool_use", "id": ID, "name": _NAME, "input": Arguments()}),
    Shape(
        ServerToolCall,
        {
            "type": _SERVER_CALLS,
            "id": ID,
            "name": _NAME,
            "input": Key("arguments", object, write=_server_input),
        },
    ),
    Custom(ServerToolResult, read=_read_server_result, write=_write_server_result),
)
_MISPLACED = "a tool_result belongs directly in a user's turn"
BLOCKS = Table(
    Custom(None, {"type": "tool_result"}, read=lambda block, issuer: block.fail(_MISPLACED)),
    *_ROWS,
    drops_nulls=True,
)
_RESULT = Shape(
    ToolMessage,
    {
        "type": "tool_result",
        "tool_use_id": Key(
            "tool_call_id", filled=True, write=lambda result, _: result.tool_call_id or ""
        ),
        "content": Content(BLOCKS, hints_lists=True, takes=_is_in_result),
        "is_error": Key("is_error", bool),
    },
    read=_read_status,
    write=_write_status,
)
USER_BLOCKS = Table(_RESULT, *_ROWS, drops_nulls=True)


def read_block(block: Fields, issuer: str = ISSUER) -> Part:
    """The part for one block. `issuer` is the maker of the model that signed it."""
    part: Part = BLOCKS.read(block, issuer)
    return part


def write_block(part: Part, context: WriteContext) -> Block | None:
    """The block for a part, with its extras restored, or None if there is none for it."""
    return BLOCKS.write(part, context)


def is_result(data: Block) -> bool:
    """Whether this block is the result of a call that the application ran."""
    return data.get("type") == "tool_result"


def read_result(block: Fields) -> ToolMessage:
    """The message for a `tool_result`."""
    result: ToolMessage = USER_BLOCKS.read(block, ISSUER)
    return result


def write_result(message: ToolMessage, context: WriteContext) -> Block:
    """The `tool_result` for a message, with its extras restored."""
    return USER_BLOCKS.write(message, context) or {}
