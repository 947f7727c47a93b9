"""A message's blocks, both ways. Calls are in `calls`, and media in `media`."""

from collections.abc import Callable
from typing import Any

import attrs

from dragoman import (
    AIMessage,
    Citation,
    Media,
    Message,
    Part,
    Reasoning,
    Refusal,
    Signature,
    Text,
    ToolCall,
    Unknown,
    WriteContext,
)
from dragoman.toolkit import Fields, extras_for, without_nulls

from .calls import read_call, write_call
from .media import KEYS, read_media, write_media

# The key under which each provider's plugin keeps its signature.
_ISSUERS = {"signature": "anthropic", "encrypted_content": "openai", "thought_signature": "google"}


def read_blocks(owner: Fields, hints: dict[str, Any], was_bytes: bool) -> list[Part]:
    parts: list[Part] = []
    cache_points: dict[int, Any] = {}
    for place, block in enumerate(owner.each("blocks")):
        kind = block.data.get("block_type")
        if kind == "cache":
            cache_points[place] = block.data
        elif kind == "citable":
            parts += _read_citable(block, was_bytes)
        elif kind == "citation" and _cites_last(block, parts):
            cited: Any = parts[-1]
            parts[-1] = attrs.evolve(cited, citations=(*cited.citations, _read_citation(block)))
        else:
            parts.append(_read_block(block, was_bytes))
    if cache_points:
        owner.leave("cache_points", list(cache_points.values()))
        hints["cache_places"] = list(cache_points)
    return parts


def _read_block(block: Fields, was_bytes: bool) -> Part:
    kind = block.need("block_type", str)
    if kind == "text":
        return Text(block.need("text", str), extras=block.extras())
    if kind == "tool_call":
        return read_call(block)
    if kind == "thinking":
        return _read_thinking(block)
    return read_media(block, was_bytes) if kind in KEYS else block.unknown()


def write_blocks(message: Message, kwargs: dict[str, Any], context: WriteContext) -> list[Any]:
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


def _write_text(part: Text | Refusal, context: WriteContext) -> dict[str, Any]:
    return {"block_type": "text", "text": part.text}


def _read_thinking(block: Fields) -> Part:
    text, more = block.take("content", str), block.child("additional_information")
    key = next(
        (key for key in _ISSUERS if type(more.data.get(key)) is str and more.data[key]), None
    )
    signature = Signature(_ISSUERS[key], value=more.need(key, str)) if key else None
    extras = block.extras(own=True, signed=key)
    return Reasoning(text or "", signature=signature, extras=extras)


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


def _read_citable(block: Fields, was_bytes: bool) -> list[Part]:
    """A source that the model may cite is what it holds. Its first part keeps the wrapping."""
    if type(block.data.get("content")) is not list or not block.data["content"]:
        return [block.unknown()]
    parts = [_read_block(item, was_bytes) for item in block.each("content")]
    if not all(isinstance(part, Text | Media) for part in parts):
        return [block.unknown()]
    block.ignore("block_type")
    format = block.context.format
    inner = {"citable": block.extras()}
    first = extras_for(format, parts[0].extras, inner=inner, hints={"citable": "opens"})
    later = [extras_for(format, part.extras, hints={"citable": "goes on"}) for part in parts[1:]]
    return [attrs.evolve(p, extras=e) for p, e in zip(parts, [first, *later], strict=True)]


def _cites_last(block: Fields, parts: list[Part]) -> bool:
    cited = block.data.get("cited_content")
    is_text = type(cited) is dict and cited.get("block_type") == "text"
    return is_text and bool(parts) and isinstance(parts[-1], Text)


def _read_citation(block: Fields) -> Citation:
    block.ignore("block_type")
    cited = block.child("cited_content")
    cited.ignore("block_type")
    is_url = str(block.data.get("source")).startswith(("http://", "https://"))
    return Citation(
        block.take("source", str) if is_url else None,
        title=block.take("title", str),
        text=cited.need("text", str),
        extras=block.extras(own=True),
    )


def _write_citation(citation: Citation, context: WriteContext) -> dict[str, Any]:
    cited = {"block_type": "text", "text": citation.text or ""}
    given = {"source": citation.url, "title": citation.title}
    block = {"block_type": "citation", "cited_content": cited}
    return context.restore(citation, block | without_nulls(given))


_WRITERS: dict[type, Callable[[Any, WriteContext], dict[str, Any] | None]] = {
    Text: _write_text,
    Refusal: _write_text,
    Reasoning: _write_thinking,
    Media: write_media,
    ToolCall: write_call,
}
