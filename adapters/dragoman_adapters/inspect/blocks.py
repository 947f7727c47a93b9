"""The blocks of a message's content, both ways."""

from collections.abc import Callable, Sequence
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
from dragoman.toolkit import (
    Fields,
    from_text,
    media_formats,
    media_from_url,
    media_type_of,
    media_types,
    media_url,
    to_text,
    without_nulls,
)

Block = dict[str, Any]

_MEDIA_TYPES = media_types("audio", "wav", "mp3") | media_types("video", "mp4", "mpeg", "mov")
_FORMATS = media_formats(_MEDIA_TYPES)


def read_block(block: Fields, issuer: str) -> list[Part]:
    """`issuer` made the model that wrote the block."""
    reader = _READERS.get(block.take("type", str) or "")
    return reader(block, issuer) if reader else [block.unknown()]


def _text(block: Fields, issuer: str) -> list[Part]:
    text = block.need("text", str)
    if block.take("refusal", bool):
        return [Refusal(text, extras=block.extras())]
    citations = [_citation(item) for item in block.each("citations")]
    return [Text(text, citations=citations, extras=block.extras())]


def _citation(item: Fields) -> Citation:
    url, title = item.take("url", str), item.take("title", str)
    kind, cited = item.take("type", str), item.take("cited_text", object)
    start = end = None
    if type(cited) is list and [type(offset) for offset in cited] == [int, int]:
        start, end = cited
    elif cited is not None and type(cited) is not str:
        item.fail("expected a string, or a start and an end", "cited_text")
    text = cited if type(cited) is str else None
    return Citation(
        url, title=title, text=text, start=start, end=end, extras=item.extras(type=kind)
    )


def _reasoning(block: Fields, issuer: str) -> list[Part]:
    """Where it is `redacted`, `reasoning` is the provider's token and `summary` has the words."""
    text, is_redacted = block.need("reasoning", str), block.take("redacted", bool)
    block.absent(redacted=False)
    is_summary = bool(is_redacted or (not text and block.data.get("summary")))
    token = text if is_redacted else None
    if is_summary:
        text = block.take("summary", str) or ""
    # OpenAI's is the id of its reasoning item, and signs nothing.
    if not is_redacted and not str(block.data.get("signature")).startswith("rs_"):
        token = block.take("signature", str)
    extras = block.extras(own=True, redacted=is_redacted, summary=is_summary)
    signature = Signature(issuer, value=token) if token else None
    # An empty summary is thinking whose words weren't sent, which isn't the same as encrypted.
    is_encrypted = bool(is_redacted) and block.data.get("summary") is None
    return [Reasoning(text, redacted=is_encrypted, signature=signature, extras=extras)]


def _media(block: Fields, issuer: str) -> list[Part]:
    """A path is kept as the `url`, and is never opened."""
    kind = block.data["type"]
    source = block.need(kind, str)
    known: dict[str, Any] = {}
    declared = None
    if kind == "document":
        known["filename"] = block.take("filename", str) or None
        known["media_type"] = declared = block.take("mime_type", str) or None
        block.spelling(*["citations"] * (block.data.get("citations") is False))
    elif kind == "image":
        block.spelling(*["detail"] * (block.data.get("detail") == "auto"))
    else:
        declared = block.need("format", str)
        known["media_type"] = _MEDIA_TYPES.get(declared, f"{kind}/{declared}")
    media = media_from_url(source, kind, **known)
    usual = media.media_type if kind == "document" else _FORMATS.get(media.media_type or "")
    extras = block.extras(own=True, declared=None if declared == usual else declared or "")
    return [media_from_url(source, kind, **known, extras=extras)]


def _tool_use(block: Fields, issuer: str) -> list[Part]:
    id, name = block.need("id", str), block.need("name", str)
    text, result = block.need("arguments", str), block.need("result", str)
    arguments = from_text(text)
    # Text that parsing would respell stays text, so that it comes back as it was.
    if type(arguments) is not dict or to_text(arguments) != text:
        arguments = text
    failed = bool(block.data.get("error"))
    return [
        ServerToolCall(name, id=id, arguments=arguments, extras=block.extras(own=True)),
        ServerToolResult(result, tool_call_id=id, name=name, is_error=failed),
    ]


_READERS: dict[str, Callable[[Fields, str], list[Part]]] = {
    "text": _text,
    "reasoning": _reasoning,
    "tool_use": _tool_use,
    **dict.fromkeys(("image", "audio", "video", "document"), _media),
}


def takes_media(media: Media) -> bool:
    """Whether this media, from another format, can be given. Inspect would open a path."""
    if media.data is None and not (media.url or "").startswith(("https://", "http://", "data:")):
        return False
    if media.kind in ("audio", "video"):
        media_type = media_type_of(media) or ""
        return media_type in _FORMATS and media_type.startswith(media.kind)
    return True


def write_blocks(parts: Sequence[Part], context: WriteContext) -> list[Block]:
    results = {part.tool_call_id: part for part in parts if isinstance(part, ServerToolResult)}
    blocks = []
    for part in parts:
        block: Block | None = None
        if isinstance(part, Text):
            block = _write_text(part, context)
        elif isinstance(part, Refusal):
            block = {"type": "text", "text": part.text, "refusal": True}
        elif isinstance(part, Reasoning):
            block = _write_reasoning(part, context)
        elif isinstance(part, Media):
            block = _write_media(part, context)
        elif isinstance(part, ServerToolCall) and context.format in part.extras:
            block = _write_tool_use(part, results.get(part.id), context)
        elif isinstance(part, Unknown):
            block = part.data
        if block is not None:
            blocks.append(context.restore(part, block))
    return blocks


def _write_text(part: Text, context: WriteContext) -> Block:
    block: Block = {"type": "text", "text": part.text}
    for citation in part.citations:
        span = None if None in (citation.start, citation.end) else [citation.start, citation.end]
        kind = context.hints(citation).get("type", "url" if citation.url else "content")
        item = {"type": kind, "url": citation.url, "title": citation.title}
        out: Block = {**item, "cited_text": citation.text or span}
        if citation.text and span:
            note = "a citation has its quotation or its span, not both"
            context.note("detail", "extras-dropped", note, {"span": span}, at=part)
        out = without_nulls(out)
        block.setdefault("citations", []).append(context.restore(citation, out))
    return block


def _write_reasoning(part: Reasoning, context: WriteContext) -> Block | None:
    hints, token = context.hints(part), context.signature(part)
    block: Block = {"type": "reasoning", "reasoning": part.text, "redacted": False}
    if hints.get("redacted") and (token or not part.text):
        block |= {"reasoning": token or "", "redacted": True}
    elif hints.get("summary"):
        block["reasoning"] = ""
    if hints.get("summary") and part.text:
        block["summary"] = part.text
    if token and not block["redacted"]:
        block["signature"] = token
    return block if part.text or hints else None


def _write_media(media: Media, context: WriteContext) -> Block | None:
    hints = context.hints(media)
    if not (hints or takes_media(media)):
        return None
    block: Block = {"type": media.kind, media.kind: media_url(media, context)}
    if media.kind == "document":
        media_type = hints.get("declared", media.media_type) if hints else media_type_of(media)
        given = {"filename": media.filename, "mime_type": media_type}
        return block | {key: value for key, value in given.items() if value}
    context.omit(media, "filename")
    if media.kind == "image":
        # The default, spelt out: nothing else tells this block from other formats'.
        return block if hints else {**block, "detail": "auto"}
    media_type = media.media_type if hints and media.media_type else media_type_of(media)
    return {**block, "format": hints.get("declared") or _FORMATS.get(media_type or "")}


def _write_tool_use(
    call: ServerToolCall, result: ServerToolResult | None, context: WriteContext
) -> Block:
    if result:
        context.take(result)
    return {
        "type": "tool_use",
        "id": call.id,
        "name": call.name,
        "arguments": to_text(call.arguments),
        "result": to_text(result.output) if result else "",
    }
