"""Writes content blocks, each in the form that it was read in."""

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
from dragoman.toolkit import from_text, without_nulls

from . import providers
from .blocks import CITATION_KEYS, Block
from .keys import Written, put
from .media import SOURCES, write_media
from .pieces import cut_again
from .server_tools import (
    write_server_call,
    write_server_result,
)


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
