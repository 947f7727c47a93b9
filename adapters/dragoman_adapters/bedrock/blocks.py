"""The blocks of a turn's content, both ways. A block's one key is its type."""

from collections.abc import Callable
from functools import partial
from typing import Any

from dragoman import (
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
from dragoman.toolkit import Fields

from ..common.block_turns import Block, is_redacted, read_call, read_id, write_input
from .media import KINDS, read_blob, read_media, write_blob, write_media
from .text import read_cited, read_guarded, read_search_result, read_text, write_text

# Many makers' models speak Converse, and only a request with `modelId` says whose it is.
UNNAMED = "bedrock"

_KEPT_WHOLE = ("cachePoint", "toolAddition", "toolRemoval")


def is_block(data: Block) -> bool:
    """Whether `read_block` knows this block. A `toolResult` is for `read_result`."""
    return data.get("type") is None and any(
        type(value) is (str if key == "text" else dict)
        for key, value in data.items()
        if key in BLOCK_KEYS and key != "toolResult"
    )


def read_block(block: Fields, issuer: str = UNNAMED) -> Part:
    """The part for one block. `issuer` is the maker of the model that signed it."""
    kind = kind_of(block)
    if kind == "reasoningContent":
        return _reasoning(block, issuer) or block.unknown()
    reader = _READERS.get(kind)
    return (reader and reader(block)) or block.unknown()


def kind_of(block: Fields) -> str:
    """A block's type, or "" for one that has no canonical part."""
    kinds = [key for key, value in block.data.items() if value is not None and key in _KINDS]
    if len(kinds) > 1:
        block.fail(f"a block is one thing, but this has both {kinds[0]!r} and {kinds[1]!r}")
    return kinds[0] if kinds else ""


def _reasoning(block: Fields, issuer: str) -> Part | None:
    content = block.child("reasoningContent")
    if content.data.get("reasoningText") is None:
        if content.data.get("redactedContent") is None:
            return None
        data, spelling = read_blob(content, "redactedContent")
        return Reasoning(
            signature=Signature(issuer, value=data),
            redacted=True,
            extras=block.extras(bytes=spelling),
        )
    thought = content.child("reasoningText")
    text, value = thought.take("text", str) or "", thought.take("signature", str)
    thought.absent(text="")
    extras = block.extras(unsigned_by=None if value else issuer)
    return Reasoning(
        text, signature=Signature(issuer, value=value) if value else None, extras=extras
    )


def _call(block: Fields) -> Part:
    call = block.child("toolUse")
    call.spelling("type")
    if call.data.get("type") != "server_tool_use":
        return read_call(call, "toolUseId", block)
    name, id = call.need("name", str), read_id(call, "toolUseId")
    arguments = call.take("input", object)
    return ServerToolCall(name, id=id, arguments=arguments, extras=block.extras(served=True))


def _server_result(block: Fields) -> Part:
    """In the model's own turn, a result is that of a tool which Bedrock ran."""
    result = block.child("toolResult")
    id, output, failed = read_id(result, "toolUseId"), result.take("content", list), failure(result)
    extras = block.extras(served=True)
    return ServerToolResult(output, tool_call_id=id, is_error=failed, extras=extras)


def failure(result: Fields) -> bool:
    status = result.data.get("status")
    if status == "error":
        result.ignore("status")
    elif status == "success":
        result.spelling("status")
    return status == "error"


_READERS: dict[str, Callable[[Fields], Part | None]] = {
    "text": read_text,
    "toolUse": _call,
    "toolResult": _server_result,
    "guardContent": read_guarded,
    "citationsContent": read_cited,
    "searchResult": read_search_result,
    **{kind: partial(read_media, kind=kind) for kind in KINDS},
}

_KINDS = frozenset({*_READERS, "reasoningContent"})
BLOCK_KEYS = _KINDS.union(_KEPT_WHOLE)


def write_block(part: Part, context: WriteContext) -> Block | None:
    """The block for a part, with its extras restored, or None if there is none for it."""
    if isinstance(part, Unknown):
        return context.restore(part, part.data) if part.format == context.format else None
    writer = _WRITERS.get(type(part))
    block = writer and writer(part, context)
    return None if block is None else context.restore(part, block)


def takes_reasoning(reasoning: Reasoning, context: WriteContext) -> bool:
    """Some models don't sign their reasoning, and take it back so. Claude isn't one of them."""
    unsigned_by = context.hints(reasoning).get("unsigned_by", "anthropic")
    return bool(reasoning.signature) or unsigned_by != "anthropic"


def _write_reasoning(reasoning: Reasoning, context: WriteContext) -> Block | None:
    hints = context.hints(reasoning)
    content: Block = {"reasoningText": {"text": reasoning.text}}
    if (signature := context.signature(reasoning)) is None:
        is_kept = context.checking and hints.get("unsigned_by")
        if not (is_kept or takes_reasoning(reasoning, context)):
            return None
    elif is_redacted(reasoning, context):
        content = {"redactedContent": write_blob(signature, hints.get("bytes"), context)}
    else:
        content["reasoningText"]["signature"] = signature
    return {"reasoningContent": content}


def _write_call(call: ToolCall, context: WriteContext) -> Block:
    return {"toolUse": {"toolUseId": call.id, "name": call.name, **write_input(call, context)}}


def _write_server_call(call: ServerToolCall, context: WriteContext) -> Block | None:
    if not context.hints(call).get("served"):
        return None
    given = {} if call.arguments is None else {"input": call.arguments}
    return {"toolUse": {"toolUseId": call.id, "name": call.name, **given}}


def _write_server_result(result: ServerToolResult, context: WriteContext) -> Block | None:
    if not context.hints(result).get("served"):
        return None
    out: Block = {"toolUseId": result.tool_call_id}
    if result.output is not None:
        out["content"] = result.output
    return {"toolResult": out | {"status": "error"} if result.is_error else out}


_WRITERS: dict[type, Callable[[Any, WriteContext], Block | None]] = {
    Text: write_text,
    Refusal: lambda refusal, _: {"text": refusal.text},
    Media: write_media,
    Reasoning: _write_reasoning,
    ToolCall: _write_call,
    ServerToolCall: _write_server_call,
    ServerToolResult: _write_server_result,
}
