"""The blocks of a message's content, both ways."""

from typing import Any

from dragoman import Media, Message, Part, Reasoning, Refusal, Text, WriteContext
from dragoman.toolkit import (
    Custom,
    Fields,
    Key,
    Shape,
    Table,
    media_formats,
    media_from_url,
    media_text,
    media_type_of,
    media_types,
    media_url,
)

from ..common import is_openai_file

Block = dict[str, Any]

_AUDIO_TYPES = media_types("audio", "wav", "mp3")
_AUDIO_FORMATS = media_formats(_AUDIO_TYPES)
# Only `image_url` is OpenAI's. The others are vLLM's, OpenRouter's and Mistral's.
_LINKED: dict[str, Any] = {
    "image_url": "image",
    "audio_url": "audio",
    "video_url": "video",
    "document_url": "document",
}


def _linked(block: Fields, issuer: str) -> Part | None:
    key = block.data["type"]
    bare = type(block.data.get(key)) is str
    source = block if bare else block.child(key)
    # Tracing tools put a reference to an attachment of theirs in place of the URL.
    if type(source.data.get("url")) is dict:
        return None
    url = source.need(key if bare else "url", str)
    vendor = key if key != "image_url" or not url.startswith(("http", "data:")) else None
    return media_from_url(url, _LINKED[key], extras=block.extras(key=vendor, bare=bare))


def _audio(block: Fields, issuer: str) -> Part | None:
    if type(block.data.get("input_audio")) is str:
        return None
    audio = block.child("input_audio")
    data, format = audio.need("data", str), audio.need("format", str)
    media_type = _AUDIO_TYPES.get(format, f"audio/{format}")
    vendor = "input_audio" if format not in _AUDIO_TYPES else None
    return Media("audio", data=data, media_type=media_type, extras=block.extras(key=vendor))


def _file(block: Fields, issuer: str) -> Part | None:
    given = block.data.get("file")
    if type(given) is not dict or type(given.get("file_data")) is dict:
        return None
    file = block.child("file")
    data, file_id = file.take("file_data", str), file.take("file_id", str)
    known: dict[str, Any] = {"filename": file.take("filename", str), "file_id": file_id}
    if data and ":" in data[:12]:
        return media_from_url(data, extras=block.extras(key="file"), **known)
    if not data and not file_id:
        return None
    return Media("document", data=data, extras=block.extras(key="file", bare=True), **known)


def _thinking(block: Fields, issuer: str) -> Part | None:
    """Mistral's: a list of text chunks. Their lengths are kept, to cut the text there again."""
    chunks = block.data.get("thinking")
    if type(chunks) is str and not block.data.get("signature"):
        return Reasoning(block.need("thinking", str), extras=block.extras(block=True))
    if type(chunks) is not list or not all(map(_is_bare_text, chunks)):
        return None
    texts = [chunk["text"] for chunk in block.need("thinking", list)]
    return Reasoning("".join(texts), extras=block.extras(block=True, cuts=list(map(len, texts))))


def _is_bare_text(chunk: Any) -> bool:
    text = chunk.get("text") if type(chunk) is dict else None
    return type(text) is str and chunk == {"type": "text", "text": text}


def takes_media(media: Media) -> bool:
    """Whether OpenAI takes this media, from another format, in a user's message."""
    if media.data is None:
        if media.url is not None:
            return media.kind == "image" and media.url.startswith(("http", "data:"))
        return media.kind == "document" and is_openai_file(media.file_id)
    media_type = media_type_of(media)
    if media.kind == "audio":
        return media_type in _AUDIO_FORMATS
    if media.kind == "document":
        return media_type == "application/pdf" or bool(media_text(media))
    return media.kind == "image"


def _write_thinking(reasoning: Reasoning, context: WriteContext) -> Block | None:
    hints = context.hints(reasoning)
    if not hints.get("block"):
        return None
    return {"type": "thinking", "thinking": _chunks(reasoning.text, hints)}


def _chunks(text: str, hints: Any) -> str | list[Block]:
    if (cuts := hints.get("cuts")) is None:
        return text
    chunks, start = [], 0
    for length in cuts if sum(cuts) == len(text) else [len(text)]:
        chunks.append({"type": "text", "text": text[start : start + length]})
        start += length
    return chunks


def _write_media(media: Media, context: WriteContext) -> Block | None:
    hints = context.hints(media)
    key = hints.get("key")
    if not key and not takes_media(media):
        return None
    if key == "file" or (not key and media.kind == "document"):
        return _write_file(media, context)
    context.omit(media, "filename")
    if key == "input_audio" or (not key and media.kind == "audio" and media.data is not None):
        media_type = media_type_of(media) or ""
        format = _AUDIO_FORMATS.get(media_type, media_type.removeprefix("audio/"))
        audio = {"data": context.base64(media), "format": format}
        return {"type": "input_audio", "input_audio": audio}
    if (url := media_url(media, context)) is None or (not key and media.kind != "image"):
        return None
    key = key or "image_url"
    return {"type": key, key: url if hints.get("bare") else {"url": url}}


def _write_file(media: Media, context: WriteContext) -> Block | None:
    hints = context.hints(media)
    if not hints and not takes_media(media):
        return None
    if not hints and media.data is not None and (text := media_text(media)):
        context.omit(media, "filename")
        message = "only PDF files are taken, so this document is given as text"
        context.note("change", "media-as-text", message, media.media_type, at=media)
        return {"type": "text", "text": text}
    data = media.data if hints.get("bare") else media_url(media, context)
    file = {"file_data": data, "file_id": media.file_id, "filename": media.filename}
    if not hints and data and not media.filename:
        file["filename"] = "document.pdf"
        message = "an inline file needs a name, and got 'document.pdf'"
        context.note("change", "filename-changed", message, file["filename"], at=media)
    return {"type": "file", "file": {k: v for k, v in file.items() if v is not None}}


BLOCKS = Table(
    Shape(Text, {"type": "text", "text": Key("text", need=True)}),
    Shape(Refusal, {"type": "refusal", "refusal": Key("text", need=True)}, hints={"block": True}),
    Custom(Reasoning, {"type": "thinking"}, read=_thinking, write=_write_thinking),
    Custom(Media, {"type": "input_audio"}, read=_audio),
    Custom(Media, {"type": "file"}, read=_file),
    *[Custom(Media, {"type": kind}, read=_linked) for kind in _LINKED],
    Custom(Media, write=_write_media),
)


def read_block(block: Fields) -> Part:
    """The part for one block of a content list."""
    part: Part = BLOCKS.read(block)
    return part


def write_block(part: Part, context: WriteContext) -> Block | None:
    """The block for a part, with its extras restored, or None if there is none for it."""
    return BLOCKS.write(part, context)


def tidy_content(blocks: list[Block], message: Message, context: WriteContext) -> str | list[Block]:
    """A lone text is written as a string, unless it came as a list."""
    if not context.native:
        blocks = _without_blank_blocks(blocks)
    is_one_text = len(blocks) == 1 and is_bare(blocks[0])
    return blocks[0]["text"] if is_one_text and not context.hints(message).get("list") else blocks


def _without_blank_blocks(blocks: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """White space joins the text before it, since gateways to Claude refuse it as a block."""
    kept: list[dict[str, Any]] = []
    for block in blocks:
        if kept and is_bare(block) and is_bare(kept[-1]) and not block["text"].strip():
            kept[-1] = {"type": "text", "text": kept[-1]["text"] + block["text"]}
        else:
            kept.append(block)
    return kept


def is_bare(block: dict[str, Any]) -> bool:
    return type(text := block.get("text")) is str and block == {"type": "text", "text": text}
