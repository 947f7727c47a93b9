"""Reads and writes the parts of model messages, but for the results of the caller's tools."""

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

from ..common.cut_text import write_pieces
from .blocks import Block, is_own, read_call, read_signature, read_words, restore, sign, write_input
from .media import SOURCE_KEYS, read_media, write_media

FAILURES = ("error-text", "error-json", "execution-denied")
_OPTIONS = "providerOptions"


def read_part(part: Fields) -> Part:
    kind = part.take("type", str)
    hints: dict[str, Any] = {}
    if kind in ("text", "reasoning"):
        signature = read_signature(part, "providerOptions", hints)
        if kind == "reasoning" and not signature and (value := part.take("signature", str)):
            signature, hints["old_key"] = Signature("anthropic", value=value), "signature"
        return read_words(part, signature, hints)
    if kind == "redacted-reasoning":
        signature = Signature("anthropic", value=part.need("data", str))
        return Reasoning(redacted=True, signature=signature, extras=part.extras(old_key="data"))
    if kind in SOURCE_KEYS:
        return read_media(part, kind, SOURCE_KEYS[kind])
    if kind == "tool-call":
        return _read_call(part)
    if kind == "tool-result":
        return _read_server_result(part)
    return part.unknown()


def _read_call(part: Fields) -> Part:
    name = part.need("toolName", str)
    key = (
        "args" if part.data.get("input") is None and part.data.get("args") is not None else "input"
    )
    if not part.take("providerExecuted", bool):
        return read_call(part, name, key, "providerOptions", {})
    id, arguments = part.need("toolCallId", str), part.take("input", object)
    return ServerToolCall(name, id=id, arguments=arguments, extras=part.extras(own=True))


def _read_server_result(part: Fields) -> Part:
    name, id = part.need("toolName", str), part.need("toolCallId", str)
    output = part.child("output")
    kind = output.need("type", str)
    return ServerToolResult(
        output.take("reason" if kind == "execution-denied" else "value", object),
        name=name,
        tool_call_id=id,
        is_error=kind in FAILURES,
        extras=part.extras(output=kind),
    )


def write_parts(parts: list[Part], role: str, context: WriteContext) -> list[Block]:
    blocks = []
    for part in parts:
        block: Block | None = None
        if isinstance(part, Text | Refusal):
            block = sign({"type": "text", "text": part.text}, _OPTIONS, part, context)
        elif isinstance(part, Media):
            block = write_media(part, role, context)
        elif isinstance(part, Unknown):
            block = part.data if is_own(part, context) else None
        elif role == "assistant" or context.checking:
            block = _write_action(part, context)
        if block is not None:
            blocks += write_pieces(part, block, "text", context, partial(restore, context=context))
    return blocks


def _write_action(part: Part, context: WriteContext) -> Block | None:
    block: Block
    if isinstance(part, Reasoning):
        old_key = context.hints(part).get("old_key") if context.checking else None
        if old_key == "data" and part.signature and not part.text:
            return {"type": "redacted-reasoning", "data": context.signature(part)}
        block = {"type": "reasoning", "text": part.text}
        if old_key and part.signature:
            return block | {"signature": context.signature(part)}
        return sign(block, _OPTIONS, part, context)
    if isinstance(part, ToolCall):
        block = {"type": "tool-call", "toolCallId": part.id or "", "toolName": part.name}
        write_input(part, block, context)
        return sign(block, _OPTIONS, part, context)
    # A provider's package parses its own tools' results, and would refuse another format's.
    if context.format not in part.extras:
        return None
    if isinstance(part, ServerToolCall):
        block = {"type": "tool-call", "toolCallId": part.id, "toolName": part.name}
        if part.arguments is not None or not context.checking:
            block["input"] = part.arguments
        return block | {"providerExecuted": True}
    if isinstance(part, ServerToolResult):
        kind = output_type(context.hints(part).get("output", "json"), part.is_error, part.output)
        output: Block = {"type": kind}
        if kind != "execution-denied" or part.output is not None:
            output["reason" if kind == "execution-denied" else "value"] = part.output
        block = {"type": "tool-result", "toolCallId": part.tool_call_id, "toolName": part.name}
        return block | {"output": output}
    return None


def output_type(given: str, is_error: bool, value: Any) -> str:
    """The output's type: the `given` one, as far as it is still true."""
    if (given == "execution-denied" and is_error) or (given == "content" and not is_error):
        return given
    kind = "json" if given.endswith("json") or type(value) is not str else "text"
    return f"error-{kind}" if is_error else kind
