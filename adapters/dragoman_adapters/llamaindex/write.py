"""Writes messages as `ChatMessage.model_dump(mode="json")` gives them."""

from collections.abc import Callable
from typing import Any

from dragoman import (
    AIMessage,
    Citation,
    Media,
    Message,
    Part,
    Reasoning,
    Refusal,
    Text,
    ToolCall,
    ToolMessage,
    Unknown,
    WriteContext,
)
from dragoman.toolkit import without_nulls

from .calls import write_call
from .media import write_media
from .read import ROLES


def write_message(message: Message, context: WriteContext) -> dict[str, Any]:
    hints = context.hints(message)
    kwargs: dict[str, Any] = {}
    blocks = _write_blocks(message, kwargs, context)
    if isinstance(message, ToolMessage):
        if message.tool_call_id:
            kwargs["tool_call_id"] = message.tool_call_id
        if message.name and hints.get("named"):
            kwargs["name"] = message.name
            context.take(message, "name")
    elif message.name:
        kwargs["name"] = message.name
    is_respelt = context.native and ROLES.get(hints.get("role", "")) == message.role
    out: dict[str, Any] = {"role": hints["role"] if is_respelt else message.role}
    out["additional_kwargs"] = kwargs
    spelling = hints.get("content") if context.native else None
    if spelling and blocks in ([], [{"block_type": "text", "text": message.text}]):
        out["content"] = message.text or (None if spelling == "null" else "")
    else:
        out["blocks"] = blocks
    context.restore(message, out)
    for place, point in zip(
        hints.get("cache_places", ()), out.get("cache_points", ()), strict=False
    ):
        out.setdefault("blocks", []).insert(place, point)
    if "cache_places" in hints:
        del out["cache_points"]
    return out


def _write_blocks(message: Message, kwargs: dict[str, Any], context: WriteContext) -> list[Any]:
    blocks: list[Any] = []
    source: list[Any] | None = None  # The content of the citable block that is open.
    previous: Part | None = None
    for part in message.parts:
        before, previous = previous, part
        if isinstance(part, Reasoning | Refusal) and (key := context.hints(part).get("kwarg")):
            context.take(part)
            kwargs[key] = part.text
            continue
        if isinstance(part, Unknown):
            context.take(part)
            blocks.append(part.data)
            continue
        write = _WRITERS.get(type(part))
        if not write or not (block := write(part, context)):
            continue
        hints = context.hints(part)
        context.restore(part, block)
        if hints.get("citable") == "opens":
            source = []
            blocks.append({"block_type": "citable", **block.pop("citable", {}), "content": source})
        elif "citable" not in hints:
            source = None
        if "copy" in hints:
            _add_copy(block.pop("copy"), hints["copy"]["under"], kwargs)
        if _continues(message, before, part, context):
            blocks[-1]["text"] += block["text"]
        elif not (hints.get("no_block") and context.native):
            (blocks if source is None else source).append(block)
        if isinstance(part, Text) and part.citations and all(map(context.hints, part.citations)):
            context.take(part, "citations")
            blocks += [_write_citation(citation, context) for citation in part.citations]
    return blocks


def _continues(message: Message, before: Part | None, part: Part, context: WriteContext) -> bool:
    """Whether another format cut one text here. LlamaIndex puts a line break between blocks."""
    if not (isinstance(message, AIMessage) and isinstance(before, Text) and isinstance(part, Text)):
        return False
    if context.native or any(
        context.format in n.extras for n in (message, before, part, *before.citations)
    ):
        return False
    return AIMessage([before, part]).text == before.text + part.text


def _add_copy(copy: Any, under: str, kwargs: dict[str, Any]) -> None:
    if under == "function_call" and under not in kwargs:
        kwargs[under] = copy
    else:
        kwargs.setdefault("tool_calls", []).append(copy)


def _write_citation(citation: Citation, context: WriteContext) -> dict[str, Any]:
    cited = {"block_type": "text", "text": citation.text or ""}
    given = {"source": citation.url, "title": citation.title}
    block = {"block_type": "citation", "cited_content": cited}
    return context.restore(citation, block | without_nulls(given))


def _write_text(part: Text | Refusal, context: WriteContext) -> dict[str, Any]:
    return {"block_type": "text", "text": part.text}


def _write_thinking(part: Reasoning, context: WriteContext) -> dict[str, Any] | None:
    hints = context.hints(part)
    if not (part.text or hints):
        return None
    block: dict[str, Any] = {"block_type": "thinking"}
    if part.text:
        block["content"] = part.text
    if (key := hints.get("signed")) and (signature := context.signature(part)):
        block["additional_information"] = {key: signature}
    return block


_WRITERS: dict[type, Callable[[Any, WriteContext], dict[str, Any] | None]] = {
    Text: _write_text,
    Refusal: _write_text,
    Reasoning: _write_thinking,
    Media: write_media,
    ToolCall: write_call,
}
